// Bundles the command line, the Action and the library into dist/, or into the folder given as the first argument.
import fs from "node:fs";
import path from "node:path";
import { bundle } from "./bundle.mjs";
import { importedByEntries, writeEntries } from "./entries.mjs";
import { completePackage } from "./package.mjs";

const root = path.resolve(import.meta.dirname, "..");
const outdir = path.resolve(process.argv[2] ?? path.join(root, "dist"));
const minify = !process.env.PLANLOCK_READABLE_BUILD;

const own = (...modules) => `src/(${modules.join("|")})\\.ts$`;

/**
 * Each file takes time to load, so what is used together is kept together. A group holds its modules and all that they
 * import, apart from what an earlier group has. Few runs need the `lazy-` ones, which are loaded at their first use.
 */
const GROUPS = {
  "lazy-regex": "node_modules/re2js/",
  "lazy-yaml": "node_modules/js-yaml/",
  "lazy-bcrypt": "node_modules/bcryptjs/",
  "lazy-diff": "node_modules/diff/",
  "lazy-oidc": "node_modules/@actions/http-client/",
  base: own("cli/main", "cli/commands/init"),
  engine: own("cli/commands/(plan|apply|state|output|show)", "cli/view-text", "engine/inspect"),
  s3: own("storage/s3/connect"),
  pipeline: own("pipeline/(propose|deliver)"),
};

const groups = Object.entries(GROUPS).map(([name, pattern], index, all) => ({
  name,
  priority: all.length - index,
  test: (id) => new RegExp(`^${pattern}`).test(path.relative(root, id).replaceAll("\\", "/")),
}));

async function bundleAll() {
  const chunks = await bundle(importedByEntries(root), {
    dir: path.join(outdir, "chunks"),
    format: "cjs",
    strict: true,
    dynamicImportInCjs: false,
    hashCharacters: "base36",
    entryFileNames: "[name].[hash].cjs",
    chunkFileNames: "[name].[hash].cjs",
    codeSplitting: { groups },
    minify,
  });
  return [chunks, ...(await writeEntries(root, outdir, chunks.output, minify))];
}

fs.rmSync(path.join(outdir, "chunks"), { recursive: true, force: true });
await completePackage(root, outdir, bundleAll());
