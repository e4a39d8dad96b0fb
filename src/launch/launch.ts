/** What the entries of dist/ run before their first chunk. The library does without: its process is the caller's. */
import { chunkLoader, compileAfresh, type Load } from "./chunks.ts";
import { compileCached } from "./code-cache.ts";
import { tuneNode20 } from "./node20.ts";

export function launchCommandLine(dir: string): Load {
  tuneNode20();
  return chunkLoader(dir, compileCached(process.env));
}

/** With no cache: a job runs once on its machine, with credentials that nothing in a cache should get at. */
export function launchAction(dir: string): Load {
  return chunkLoader(dir, compileAfresh);
}
