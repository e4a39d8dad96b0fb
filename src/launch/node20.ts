/** Two costs that later versions of Node have shed. Together they are a fifth of a plan of 1,000 objects. */
import { AsyncResource } from "node:async_hooks";
import { createRequire } from "node:module";

/** node:http2 binds a function for each call to a provider, and each gets two wrappers for a deprecated property. */
function bindPlainly(): void {
  AsyncResource.prototype.bind = function (this: AsyncResource, fn: (...args: unknown[]) => unknown, self?: unknown) {
    const run = this.runInAsyncScope.bind(this);
    return function (this: unknown, ...args: unknown[]) {
      return run(fn, self === undefined ? this : self, ...args);
    };
  } as AsyncResource["bind"];
}

/** With no quick optimizer in between, V8 takes a whole core from the provider for code that is about to be done. */
function optimizeLater(): void {
  const load = createRequire(import.meta.url);
  // Node's own modules come compiled for the default flags only.
  for (const name of [
    "child_process",
    "fs/promises",
    "http2",
    "https",
    "perf_hooks",
    "readline",
    "timers/promises",
    "zlib",
  ])
    load(`node:${name}`);
  (load("node:v8") as typeof import("node:v8")).setFlagsFromString("--interrupt-budget=300000");
}

export function tuneNode20(): void {
  if (!process.version.startsWith("v20.")) return;
  bindPlainly();
  optimizeLater();
}
