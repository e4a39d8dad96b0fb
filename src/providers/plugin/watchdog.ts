/** Ends the providers and removes their sockets when planlock dies, however that happens. */
import { spawn } from "node:child_process";
import path from "node:path";
import type { Writable } from "node:stream";
import { getOrAdd } from "../../values/get-or-add.ts";

/** Each line names all that it guards, as `PID/FOLDER`. The last one counts once its input closes. */
const SCRIPT = `while read -r line; do all=$line; done
for one in $all; do kill -s KILL -- "-\${one%/*}"; rm -rf "$1/\${one#*/}"; done`;

interface Watchdog {
  readonly input: Writable;
  readonly guarded: Set<string>;
}

/** By the folder that holds the sockets. One serves all providers, since starting a process blocks Node for milliseconds. */
const watchdogs = new Map<string, Watchdog>();

function start(root: string): Watchdog {
  const child = spawn("/bin/sh", ["-c", SCRIPT, "sh", root], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  child.on("error", () => {}).unref();
  return { input: child.stdin.on("error", () => {}), guarded: new Set() };
}

/** Guards a process group and its folder, whose name holds no space, until the function that it gives is called. */
export function guard(pid: number, folder: string): () => void {
  const root = path.dirname(folder);
  const { input, guarded } = getOrAdd(watchdogs, root, () => start(root));
  const entry = `${pid}/${path.basename(folder)}`;
  const tell = (): boolean => input.write(`${[...guarded].join(" ")}\n`);
  guarded.add(entry);
  tell();
  return () => {
    guarded.delete(entry);
    tell();
    if (guarded.size) return;
    watchdogs.delete(root);
    input.end();
  };
}
