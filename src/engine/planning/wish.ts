/** Lets a caller that has planned an object before spare the provider the same questions. */
import { formatProvider } from "../../config/address.ts";
import type { StateObject } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import { formatPath } from "../../values/path.ts";
import type { Value } from "../../values/value.ts";
import type { Instance } from "../run/instance.ts";
import type { ResourceClient } from "../run/resource-client.ts";
import { decodeStored } from "../run/stored-values.ts";
import { sameSensitivity } from "../schema/secrecy.ts";
import type { Planning } from "./planning.ts";

/** All that the configuration puts into the choice of an instance's change. */
export interface Wish {
  readonly config: Value;
  readonly providerSettings: Value | undefined;
  readonly meta: Value | undefined;
  /** The provider's address and `ignore_changes`. */
  readonly rules: string;
}

export function wishOf({ run, node, providerAddress, meta }: ResourceClient, config: Value): Wish {
  const ignored = node?.resource.ignoreChanges ?? [];
  return {
    config,
    providerSettings: run.pool.settingsOf(providerAddress),
    meta,
    rules: `${formatProvider(providerAddress)} ${ignored === "all" ? ignored : ignored.map(({ path }) => formatPath(path))}`,
  };
}

export function sameWish(a: Wish, b: Wish): boolean {
  const same = (one: Value | undefined, other: Value | undefined): boolean =>
    one && other ? identical(one, other) : one === other;
  return (
    a.rules === b.rules &&
    identical(a.config, b.config) &&
    sameSensitivity(a.config, b.config) &&
    same(a.providerSettings, b.providerSettings) &&
    same(a.meta, b.meta)
  );
}

/** Plans no change for the instance if the caller says that it is settled, and tells whether it did. */
export async function planIfSettled(
  { draft, options }: Planning,
  instance: Instance,
  client: ResourceClient,
  stored: StateObject,
): Promise<boolean> {
  if (stored.tainted || stored.schemaVersion !== client.schemaVersion || draft.moved.origins.has(instance.id))
    return false;
  await instance.checkPreconditions();
  const isSettled = options.isSettled?.(stored, wishOf(client, await instance.config()));
  const value = isSettled && decodeStored(client.block, stored);
  if (!value) return false;
  draft.setPrior(instance.id, stored, value);
  draft.add(client, { action: "no-op", before: value, after: value, createBeforeDestroy: stored.createBeforeDestroy });
  await instance.finish(value);
  return true;
}
