import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { cachePath, fileIdentity, remember } from "../config/install/cache.ts";
import { type Compile, compileAfresh } from "./chunks.ts";

/** Anything shorter is compiled sooner than its cache is read. */
const SHORTEST_CACHED = 20_000;
const SEAL_BYTES = 32;

/**
 * V8 runs damaged bytecode without a check, and tells one source from another by its length alone. So the seal covers
 * the bytes and the very file that they came from, and a cache that was made on another machine never fits.
 */
function sealOf(filename: string, compiled: Buffer): Buffer {
  const identity = fileIdentity(fs.statSync(filename, { bigint: true }));
  return createHash("sha256").update(`${identity}\n`).update(compiled).digest();
}

function recallCompiled(entry: string, filename: string): Buffer | undefined {
  try {
    const bytes = fs.readFileSync(entry);
    const compiled = bytes.subarray(SEAL_BYTES);
    return sealOf(filename, compiled).equals(bytes.subarray(0, SEAL_BYTES)) ? compiled : undefined;
  } catch {
    return undefined;
  }
}

/** Compiles each chunk once for each installation. Compiling is a third of a small command's time. */
export function compileCached(env: NodeJS.ProcessEnv): Compile {
  return (source, { filename }) => {
    if (source.length < SHORTEST_CACHED) return compileAfresh(source, { filename });
    // Without the hash in its name, each release replaces the last one's entry.
    const entry = cachePath(env, "code", `${process.version} ${path.basename(filename).replace(/\.\w+\.cjs$/, "")}`);
    const cachedData = recallCompiled(entry, filename);
    const script = compileAfresh(source, { filename, cachedData });
    // By then it holds the functions that have run, too.
    if (!cachedData || script.cachedDataRejected) {
      process.once("exit", () => {
        const compiled = script.createCachedData();
        remember(entry, Buffer.concat([sealOf(filename, compiled), compiled]));
      });
    }
    return script;
  };
}
