import { blockAddress, formatModule } from "../../config/address.ts";
import { objectKey, type State, type StateObject } from "../../state/state.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import { reachable } from "../graph/dag.ts";
import { isSibling } from "../graph/dependencies.ts";
import type { ProviderNode } from "../graph/nodes.ts";
import { namedBy, type Targeting } from "../graph/selection.ts";
import { walkStored } from "../run/stored-walk.ts";
import type { Run } from "../run/run.ts";
import { clientOf, nodeOf, planRemoval, providerOf } from "./orphans.ts";
import type { Planning } from "./planning.ts";

/** What a destroy takes: a target with all that depends on it, and never what an excluded object depends on. */
export function doomedObjects(objects: Iterable<StateObject>, targeting: Targeting): StateObject[] {
  const all = [...objects];
  const isNamed = namedBy(targeting);
  const named = all.filter(({ address }) => isNamed(address));
  if (named.length === all.length) return all;
  const next = new Map<string, Set<string>>();
  const targeted = targeting.targets.length > 0;
  const link = (need: string, user: string): unknown =>
    getOrAdd(next, targeted ? need : user, () => new Set()).add(targeted ? user : need);
  for (const object of all) {
    const place = placeOf(object);
    link(place, blockAddress(object.address));
    for (const need of placesNeededBy(object)) link(need, place);
  }
  const isIn = new Set(named);
  const step = (place: string): string[] => [...(next.get(place) ?? [])];
  const starts = all.filter((object) => isIn.has(object) === targeted).map(placeOf);
  const following = reachable([...new Set(starts)].flatMap(step), step);
  return all.filter((object) => (following.has(placeOf(object)) ? targeted : isIn.has(object)));
}

/** The object's block in one instance of its module. */
export function placeOf({ address }: StateObject): string {
  return `${blockAddress(address)} ${formatModule(address.module)}`;
}

/** A block of the object's own module counts in that instance of the module alone; any other block counts as a whole. */
export function placesNeededBy({ address, dependencies }: StateObject): string[] {
  const module = formatModule(address.module);
  return dependencies.map((block) => (isSibling(address, block) ? `${block} ${module}` : block));
}

/** Plans the deletion of what is in the refreshed state, with providers configured from that state. */
export async function planDestroy(planning: Planning, state: State, targeting: Targeting): Promise<void> {
  const { draft, refresher, walk } = planning;
  const { run } = walk;
  const doomed = doomedObjects(draft.objects.values(), targeting).filter(({ address }) => address.mode === "managed");
  await walkStored(run, { ...state, objects: draft.objects }, providersOf(run, doomed), walk.options);
  if (run.failed) return;
  await run.all(doomed, async (object) => {
    const client = clientOf(run, object);
    const key = objectKey(object);
    const known = draft.values.get(key);
    const prior = known ? { value: known, private: object.private } : await refresher.refresh(client, object);
    if ("stored" in prior) draft.noteRefresh(client, prior, object);
    // A move that the refresh has carried out is part of the state by now.
    const movedFrom = known ? undefined : draft.moved.origins.get(key)?.address;
    if (prior.value.kind !== "null")
      await planRemoval(planning, client, object, prior, { action: "delete", movedFrom });
  });
}

export function providersOf(run: Run, objects: readonly StateObject[]): ProviderNode[] {
  return objects.flatMap(
    (object) => run.graph.providers.find(providerOf(run, object, nodeOf(run, object.address))) ?? [],
  );
}
