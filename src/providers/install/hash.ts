import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cachePath, fileIdentity, recall, remember } from "../../config/install/cache.ts";
import { compareUtf8 } from "../../values/text.ts";

const CHUNK_BYTES = 1 << 20;

/** By `fileIdentity`. */
const digests = new Map<string, Promise<string>>();

/** Reads the next chunk while it hashes the last. */
async function readDigest(file: string): Promise<string> {
  const hash = createHash("sha256");
  const handle = await fs.promises.open(file);
  try {
    let idle = Buffer.allocUnsafe(CHUNK_BYTES);
    let pending = handle.read(Buffer.allocUnsafe(CHUNK_BYTES));
    for (;;) {
      const { buffer, bytesRead } = await pending;
      if (bytesRead === 0) return hash.digest("hex");
      pending = handle.read(idle);
      hash.update(buffer.subarray(0, bytesRead));
      idle = buffer;
    }
  } finally {
    await handle.close();
  }
}

async function digestOnce(file: string, stats: fs.BigIntStats, env: NodeJS.ProcessEnv): Promise<string> {
  const identity = fileIdentity(stats);
  const note = cachePath(env, "digests", identity);
  const noted = recall(note);
  if (noted?.length === 64) return noted;
  // A write in the same tick of the file system's clock would leave the identity as it is, so that tick must be over.
  const settledAt = Number(stats.ctimeMs) + (stats.ctimeNs % 1_000_000_000n ? 20 : 2000);
  if (settledAt > Date.now()) await sleep(25);
  const isSettled = settledAt <= Date.now();
  const digest = await readDigest(file);
  if (isSettled && fileIdentity(fs.statSync(file, { bigint: true })) === identity) remember(note, digest);
  return digest;
}

/** A file's SHA-256 in hex. It is read again only when it has changed: a provider can be over a gigabyte. */
export function fileDigest(file: string, env: NodeJS.ProcessEnv): Promise<string> {
  const stats = fs.statSync(file, { bigint: true });
  const digest = digests.get(fileIdentity(stats)) ?? digestOnce(file, stats, env);
  digests.set(fileIdentity(stats), digest);
  return digest;
}

function filesUnder(dir: string, prefix = ""): string[] {
  return fs
    .readdirSync(path.join(dir, prefix), { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(dir, `${prefix}${entry.name}/`) : prefix + entry.name));
}

/** The `h1:` hash of an unpacked package. */
export async function contentHash(dir: string, env: NodeJS.ProcessEnv): Promise<string> {
  const hash = createHash("sha256");
  for (const name of filesUnder(dir).sort(compareUtf8)) {
    hash.update(`${await fileDigest(path.join(dir, name), env)}  ${name}\n`);
  }
  return `h1:${hash.digest("base64")}`;
}
