import type { PlanAnswer, ResourceObject } from "../../providers/provider.ts";
import { identical } from "../../values/equality.ts";
import { formatPath, valueAt, type Path } from "../../values/path.ts";
import { isWhollyKnown, nullValue, type Value } from "../../values/value.ts";
import { planFault } from "../schema/consistency.ts";
import { ignoreChanges, withoutReadOnly } from "../schema/ignore-changes.ts";
import { propose } from "../schema/proposal.ts";
import { isWriteOnly, markSensitive, sameSensitivity, sensitivePaths, withoutWriteOnly } from "../schema/secrecy.ts";
import type { ResourceClient } from "./resource-client.ts";

export interface Chosen {
  readonly action: "no-op" | "create" | "update" | "replace";
  readonly after: Value;
  readonly private?: string;
  readonly replacePaths: readonly Path[];
}

/** Asks the provider what it takes to get from `prior` to `config`. Apply asks again, once all values are known. */
export async function chooseChange(
  client: ResourceClient,
  prior: ResourceObject,
  config: Value,
  forceReplace = false,
): Promise<Chosen> {
  const { block, node } = client;
  const ignored = node?.resource.ignoreChanges ?? [];
  await client.validate(config);
  let wanted = ignoreChanges(ignored, prior.value, config);
  if (ignored === "all") wanted = withoutReadOnly(block, wanted);

  const answer = await askProvider(client, prior, wanted);
  // The old SDK plans changes that nobody asked for, also to what is ignored.
  const planned = answer.legacyTypeSystem ? ignoreChanges(ignored, prior.value, answer.value) : answer.value;
  const after = markSensitive(block, planned, sensitivePaths(wanted));
  if (prior.value.kind === "null") return { action: "create", after, private: answer.private, replacePaths: [] };

  const replacePaths = changedPaths(client, answer.requiresReplace, prior.value, after);
  if (forceReplace || replacePaths.length > 0) {
    const anew = await askProvider(client, { value: client.absent, private: answer.private }, config);
    const paths = [...sensitivePaths(wanted), ...sensitivePaths(config)];
    return { action: "replace", after: markSensitive(block, anew.value, paths), private: anew.private, replacePaths };
  }
  const same = identical(prior.value, after) && sameSensitivity(prior.value, after);
  return { action: same ? "no-op" : "update", after, private: answer.private, replacePaths };
}

async function askProvider(client: ResourceClient, prior: ResourceObject, config: Value): Promise<PlanAnswer> {
  const { type, block, meta } = client;
  const next = propose(block, prior.value, config);
  const request = { type, prior: prior.value, next, config, private: prior.private, meta };
  const answer = client.accept(await client.run.reads.patiently(() => client.provider.plan(request)));
  const lenient = answer.legacyTypeSystem && answer.value.kind === "object";
  const fault = lenient ? undefined : planFault(block, prior.value, config, answer.value);
  if (fault !== undefined) throw client.providerFault("Provider produced an invalid plan", type + fault);
  return { ...answer, value: withoutWriteOnly(block, answer.value) };
}

/** Providers may name paths that would force a replacement if they changed; only those that do change count. */
function changedPaths(client: ResourceClient, paths: readonly Path[], prior: Value, planned: Value): Path[] {
  if (paths.length === 0) return [];
  const distinct = new Map(paths.map((path) => [formatPath(path), path]));
  return [...distinct.values()].filter((path) => {
    const before = valueAt(prior, path) ?? nullValue();
    const after = valueAt(planned, path) ?? nullValue();
    const hidden = path.some((_, length) => valueAt(planned, path.slice(0, length))?.kind === "unknown");
    const same = before.kind === "null" ? after.kind === "null" : isWhollyKnown(after) && identical(before, after);
    return hidden || !same || isWriteOnly(client.block, path);
  });
}
