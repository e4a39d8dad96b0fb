import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { error, UserError } from "../../lang/diagnostic.ts";
import { sha256 } from "../../values/digest.ts";

export function homeDir(env: NodeJS.ProcessEnv): string {
  return env.HOME || os.homedir();
}

/** Where the user's cache keeps the entry for a key, which may be any text. */
export function cachePath(env: NodeJS.ProcessEnv, kind: string, key: string): string {
  return path.resolve(env.XDG_CACHE_HOME || path.join(homeDir(env), ".cache"), "planlock", kind, sha256(key));
}

/** Changes with every write: no program can set a file's change time. */
export function fileIdentity({ dev, ino, size, mtimeNs, ctimeNs }: fs.BigIntStats): string {
  return [dev, ino, size, mtimeNs, ctimeNs].join(" ");
}

/** Readers see the old content or the new, never a part. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  const staged = `${file}.${randomUUID()}.tmp`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  try {
    fs.writeFileSync(staged, content);
    fs.renameSync(staged, file);
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

/** Stores something that can be worked out again. */
export function remember(file: string, content: string | Uint8Array): void {
  try {
    replaceFile(file, content);
  } catch {
    // A full or read-only cache costs time and nothing else.
  }
}

export function recall(file: string): string | undefined {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** Lends an empty folder in `parent`, so that what is built there can be moved into place in one step. */
export async function withStaging<T>(parent: string, use: (staging: string) => Promise<T>): Promise<T> {
  fs.mkdirSync(parent, { recursive: true });
  const staging = fs.mkdtempSync(path.join(parent, ".staging-"));
  try {
    return await use(staging);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

const turns = new Map<string, Promise<unknown>>();

/** Runs the jobs of one key one after another, so that stacks in one process share a download instead of racing. */
export function takeTurn<T>(key: string, job: () => Promise<T>): Promise<T> {
  const result = (turns.get(key) ?? Promise.resolve()).then(job, job);
  turns.set(key, result);
  return result;
}

/** Gives false when the place is taken: by a run beside this one, usually. */
export function moveIntoPlace(staged: string, target: string): boolean {
  fs.mkdirSync(path.dirname(target), { recursive: true });
  try {
    fs.renameSync(staged, target);
    return true;
  } catch (cause) {
    if (fs.existsSync(target)) return false;
    throw cause;
  }
}

/** A full disk or a folder that cannot be read is for the user to mend. Anything else is a bug, and is thrown on. */
export function explainSystemError(cause: unknown, summary: string): UserError {
  if (cause instanceof UserError) return cause;
  const { syscall, message } = cause as NodeJS.ErrnoException;
  if (syscall) return new UserError(error(summary, message));
  throw cause;
}
