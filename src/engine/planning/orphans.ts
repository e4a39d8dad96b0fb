import {
  blockAddress,
  formatAddress,
  formatProvider,
  type InstanceAddress,
  type ProviderAddress,
} from "../../config/address.ts";
import type { ResourceObject } from "../../providers/provider.ts";
import { objectKey, type ObjectAddress, type StateObject } from "../../state/state.ts";
import type { ResourceNode } from "../graph/nodes.ts";
import type { ChangeReason } from "../plan.ts";
import { destroyProvisioning, refusals } from "../run/provisioning.ts";
import { ResourceClient } from "../run/resource-client.ts";
import type { Run } from "../run/run.ts";
import type { ChangeDetails } from "./draft.ts";
import { refuseIfProtected } from "./managed.ts";
import type { Planning } from "./planning.ts";

export function nodeOf(run: Run, address: InstanceAddress): ResourceNode | undefined {
  const node = run.graph.nodes.get(blockAddress(address));
  return node?.kind === "resource" ? node : undefined;
}

/** The block's provider while there is a block; the instance of it, and otherwise all, as the state remembers. */
export function providerOf(run: Run, object: StateObject, node: ResourceNode | undefined): ProviderAddress {
  if (!node) {
    const stored = run.hosts.fromState(object.provider);
    return { ...(run.graph.providers.find(stored)?.address ?? stored), key: stored.key };
  }
  const { address } = node.provider.node;
  return node.provider.key ? { ...address, key: object.provider.key } : address;
}

/** The state has room for one provider block per resource, so instances that a plan leaves out follow the others to a new one. */
export function alignProviders({ draft, walk: { run } }: Planning): void {
  const leftOut = [...draft.objects].filter(([key]) => !draft.values.has(key));
  if (leftOut.length === 0) return;
  const resourceOf = ({ address }: ObjectAddress): string => formatAddress({ ...address, key: undefined });
  const refreshed = [...draft.values.keys()].flatMap((key) => draft.objects.get(key) ?? []);
  const planned = new Set([...refreshed, ...draft.changes.values()].map(resourceOf));
  for (const [key, object] of leftOut) {
    const node = planned.has(resourceOf(object)) && nodeOf(run, object.address);
    if (!node) continue;
    const provider = run.hosts.toState(providerOf(run, object, node));
    if (formatProvider(provider) !== formatProvider(object.provider)) draft.objects.set(key, { ...object, provider });
  }
}

export function clientOf(run: Run, object: StateObject): ResourceClient {
  const node = nodeOf(run, object.address);
  return new ResourceClient(run, object, providerOf(run, object, node), node);
}

/** Plans a stored object that no declared instance claims. */
export async function planOrphan(planning: Planning, object: StateObject): Promise<void> {
  const { draft, options, walk } = planning;
  if (object.address.mode !== "managed") return draft.setPrior(objectKey(object));
  const client = clientOf(walk.run, object);
  const refreshed = await planning.refresher.refresh(client, object);
  draft.noteRefresh(client, refreshed, object);
  if (options.mode === "refresh-only" || options.mode === "destroy") return;
  if (refreshed.value.kind === "null") {
    if (object.deposed) draft.add(client, { action: "no-op", before: client.absent, after: client.absent });
    return;
  }
  const reason = object.deposed ? undefined : reasonOf(planning, object, client.node);
  const forget = walk.run.removals.find(object.address)?.destroy === false;
  await planRemoval(planning, client, object, refreshed, { action: forget ? "forget" : "delete", reason });
}

export async function planRemoval(
  { draft, digests, walk }: Planning,
  client: ResourceClient,
  object: StateObject,
  prior: ResourceObject,
  details: Pick<ChangeDetails, "action" | "reason" | "movedFrom">,
): Promise<void> {
  const { run, type, meta, absent } = client;
  const deletes = details.action === "delete";
  let privateData = prior.private;
  if (deletes && client.providerSchema.plansDestroy) {
    const request = { type, prior: prior.value, next: absent, config: absent, private: prior.private, meta };
    const answer = client.accept(await run.reads.limit(() => run.reads.patiently(() => client.provider.plan(request))));
    if (answer.value.kind !== "null")
      throw client.providerFault("Provider produced an invalid plan", "It plans to keep a deleted object");
    privateData = answer.private;
  }
  const provisioning = deletes ? destroyProvisioning(walk, client, prior.value) : undefined;
  const added = draft.add(client, {
    ...details,
    before: prior.value,
    after: absent,
    private: privateData,
    createBeforeDestroy: object.createBeforeDestroy || object.deposed !== undefined,
    dependencies: object.dependencies,
    inputsDigest: provisioning && digests?.ofRemoval(provisioning.provisioners),
  });
  if (!added || !provisioning || object.deposed) return;
  refuseIfProtected(client);
  if (!object.tainted) await run.evaluating((diagnostics) => diagnostics.push(...refusals(provisioning)));
}

function reasonOf({ draft, walk }: Planning, object: StateObject, node: ResourceNode | undefined): ChangeReason {
  const { module, key } = object.address;
  if (!node) {
    return draft.moved.origins.has(objectKey(object))
      ? "delete_because_no_move_target"
      : "delete_because_no_resource_config";
  }
  if (!walk.moduleAt(module)) return "delete_because_no_module";
  const repetition = node.resource.repetition?.kind;
  if (key === undefined && repetition === "enabled") return "delete_because_enabled_false";
  if (typeof key === "number" && repetition === "count") return "delete_because_count_index";
  if (typeof key === "string" && repetition === "for_each") return "delete_because_each_key";
  return "delete_because_wrong_repetition";
}
