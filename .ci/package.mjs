// What dist/ holds beside the bundles of the command line, the Action and the library.
import fs from "node:fs";
import path from "node:path";
import { bundleWhole } from "./bundle.mjs";
import { writeDeclarations } from "./declarations.mjs";
import { writeNotices } from "./notices.mjs";

/** `bundling` gives the results of the other builds. */
export async function completePackage(root, outdir, bundling) {
  // Built apart, so that what it shares with the command line does not split that into more files to load.
  const host = bundleWhole("src/providers/typescript/host.ts", path.join(outdir, "provider-host.js"), { minify: true });
  const [results] = await Promise.all([Promise.all([bundling, host]), writeDeclarations(root, outdir)]);
  writeNotices(root, outdir, results.flat());
  const manifest = { type: "module", imports: { "#provider-host": "./provider-host.js" } };
  fs.writeFileSync(path.join(outdir, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}
