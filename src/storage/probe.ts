import { randomUUID } from "node:crypto";
import { error, UserError } from "../lang/diagnostic.ts";
import type { ObjectStore } from "./store.ts";

/** No backend gives out this version. */
const IMPOSSIBLE_VERSION = "1";

/** Some S3-compatible stores take a conditional write and ignore the condition. A lock in one keeps nobody out. */
export async function requireConditionalWrites(store: ObjectStore, key: string, location: string): Promise<void> {
  const isAccepted = async (ifVersion: string | null): Promise<boolean> =>
    (await store.put(key, randomUUID(), { ifVersion })).kind === "written";
  // One at a time, since stores hold back or refuse writes that meet on one key. The first may find the key missing.
  const ignored = [
    ...((await isAccepted(null)) && (await isAccepted(null)) ? ["If-None-Match"] : []),
    ...((await isAccepted(IMPOSSIBLE_VERSION)) ? ["If-Match"] : []),
  ];
  if (!ignored.length) return;
  throw new UserError(
    error(
      "The store ignores conditional writes",
      `The store behind ${location} accepted a write that its ${ignored.join(" and ")} header forbade, so it cannot ` +
        "keep two applies apart. The state was not changed. Upgrade the store, or move the state to another.",
    ),
  );
}
