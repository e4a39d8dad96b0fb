import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

/** The library's types stand in these files, which name no others. */
const PUBLIC = [
  "src/index.ts",
  "src/engine/operation.ts",
  "src/library/types.ts",
  "src/providers/typescript/definition.ts",
];

/** Without a type check, which would take ten times as long: `npm run typecheck` does that. */
export async function writeDeclarations(root, outdir) {
  const types = path.join(outdir, "types");
  fs.rmSync(types, { recursive: true, force: true });
  const flags = "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve --lib es2023 --rootDir src";
  const args = ["node_modules/typescript/bin/tsc", ...flags.split(" "), "--outDir", types, ...PUBLIC];
  await promisify(execFile)(process.execPath, args, { cwd: root });
}
