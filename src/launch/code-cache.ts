import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Script } from "node:vm";
import { cachePath, fileIdentity, remember } from "../config/install/cache.ts";
import { type Compile, compileAfresh } from "./chunks.ts";

/** Anything shorter is compiled sooner than its cache is read. */
const SHORTEST_CACHED = 20_000;
const SEAL_BYTES = 32;

interface Entry {
  readonly file: string;
  /** Of the chunk as it was loaded: an upgrade may replace it before the run ends. */
  readonly identity: string;
}

/** A user with no home folder has no cache. */
function entryFor(filename: string, env: NodeJS.ProcessEnv): Entry | undefined {
  // Without the hash in its name, each release replaces the last one's entry.
  const name = path.basename(filename).replace(/\.\w+\.cjs$/, "");
  try {
    return {
      file: cachePath(env, "code", `${process.version} ${name}`),
      identity: fileIdentity(fs.statSync(filename, { bigint: true })),
    };
  } catch {
    return undefined;
  }
}

/**
 * V8 runs damaged bytecode without a check, and tells one source from another by its length alone. So the seal covers
 * the bytes and the very file that they came from, and a cache that was made on another machine never fits.
 */
function sealOf({ identity }: Entry, compiled: Buffer): Buffer {
  return createHash("sha256").update(`${identity}\n`).update(compiled).digest();
}

function recallCompiled(entry: Entry): Buffer | undefined {
  try {
    const bytes = fs.readFileSync(entry.file);
    const compiled = bytes.subarray(SEAL_BYTES);
    return sealOf(entry, compiled).equals(bytes.subarray(0, SEAL_BYTES)) ? compiled : undefined;
  } catch {
    return undefined;
  }
}

/** Compiles each chunk once for each installation. Compiling is a third of a small command's time. */
export function compileCached(env: NodeJS.ProcessEnv): Compile {
  const unsaved = new Map<Entry, Script>();
  // By then a script holds the functions that have run, too.
  process.once("exit", () => {
    for (const [entry, script] of unsaved) {
      const compiled = script.createCachedData();
      remember(entry.file, Buffer.concat([sealOf(entry, compiled), compiled]));
    }
  });
  return (source, { filename }) => {
    const entry = source.length < SHORTEST_CACHED ? undefined : entryFor(filename, env);
    const cachedData = entry && recallCompiled(entry);
    const script = compileAfresh(source, { filename, cachedData });
    if (entry && (!cachedData || script.cachedDataRejected)) unsaved.set(entry, script);
    return script;
  };
}
