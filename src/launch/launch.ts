/** What the entries of dist/ run before their first chunk. The library does without: its process is the caller's. */
import { AsyncResource } from "node:async_hooks";
import { chunkLoader, compileAfresh, type Load } from "./chunks.ts";
import { compileCached } from "./code-cache.ts";

/**
 * node:http2 binds a function for each request, and Node 20 wraps each in two warnings about a deprecated property. That
 * is a third of what it takes to send a call to a provider. Later versions have dropped the property.
 */
function bindPlainly(): void {
  AsyncResource.prototype.bind = function (this: AsyncResource, fn: (...args: unknown[]) => unknown, self?: unknown) {
    const run = this.runInAsyncScope.bind(this);
    return function (this: unknown, ...args: unknown[]) {
      return run(fn, self === undefined ? this : self, ...args);
    };
  } as AsyncResource["bind"];
}

export function launchCommandLine(dir: string): Load {
  bindPlainly();
  return chunkLoader(dir, compileCached(process.env));
}

/** With no cache: a job runs once on its machine, with credentials that nothing in a cache should get at. */
export function launchAction(dir: string): Load {
  bindPlainly();
  return chunkLoader(dir, compileAfresh);
}
