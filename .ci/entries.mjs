// The ES modules at the top of dist/. Each holds its own source, and takes what that imports from the chunks.
import fs from "node:fs";
import path from "node:path";
import { bundleWhole } from "./bundle.mjs";

/** What gives each entry its loader. The library keeps the caller's own, which may be a test runner's sandbox. */
const LAUNCHERS = { cli: "launchCommandLine", action: "launchAction", "action-post": "launchAction", index: undefined };

const LOADER = "\0loader";
const STAND_IN = "\0chunk:";

const sourceOf = (root, entry) => path.join(root, "src", `${entry}.ts`);

export function importedByEntries(root) {
  const texts = Object.keys(LAUNCHERS).map((entry) => fs.readFileSync(sourceOf(root, entry), "utf8"));
  const imports = texts.flatMap((text) => [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]);
  return [...new Set(imports.map(([, file]) => path.join(root, "src", file)))];
}

/** Jest's `createRequire` takes a file and no folder, and before version 30 it has no `import.meta.dirname`. */
function loaderSource(launcher) {
  const loader = launcher ? `load("./launch.cjs").${launcher}(import.meta.dirname + "/chunks")` : "load";
  return `import { createRequire } from "node:module";
    const load = createRequire(new URL("chunks/launch.cjs", import.meta.url).href);
    export default ${loader};`;
}

/** Puts a module in the place of each import, which gives that import's exports out of its chunk. */
function fromChunks(root, launcher, chunks) {
  const importOf = ({ facadeModuleId }) => `${STAND_IN}${facadeModuleId}.js`;
  return {
    name: "from-chunks",
    resolveId(id) {
      if (id.startsWith("./")) return importOf({ facadeModuleId: path.join(root, "src", id) });
      return id === LOADER ? id : undefined;
    },
    load(id) {
      if (id === LOADER) return loaderSource(launcher);
      const chunk = chunks.find((one) => one.isEntry && importOf(one) === id);
      return chunk && `import load from "${LOADER}"; export const { ${chunk.exports} } = load("./${chunk.fileName}");`;
    },
  };
}

export function writeEntries(root, outdir, chunks, minify) {
  const launch = path.join(outdir, "chunks/launch.cjs");
  return Promise.all([
    bundleWhole(sourceOf(root, "launch/launch"), launch, { format: "cjs", strict: true, minify }),
    ...Object.entries(LAUNCHERS).map(([entry, launcher]) =>
      bundleWhole(sourceOf(root, entry), path.join(outdir, `${entry}.js`), { minify }, [
        fromChunks(root, launcher, chunks),
      ]),
    ),
  ]);
}
