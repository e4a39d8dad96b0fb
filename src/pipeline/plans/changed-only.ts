/** `refresh: changed`: plans a pull request by reading only the objects that it can reach. */
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { blockAddress } from "../../config/address.ts";
import type { PlanOptions } from "../../engine/options.ts";
import { hasEffect, type ResourceChange } from "../../engine/plan.ts";
import { objectKey, type State, type StateObject } from "../../state/state.ts";
import type { Value } from "../../values/value.ts";
import { textsIn } from "../stacks/mentions.ts";
import { ancestry } from "../stacks/path-set.ts";
import { byBlocks, patternOf, removes } from "./changes.ts";
import type { Planner } from "./planner.ts";
import { SettledObjects } from "./settled.ts";
import { reachOf, type Survey, surveyOf } from "./survey.ts";
import { untouchedBlocks } from "./untouched.ts";

export interface Scope {
  /** The keys of objects that are read in any case. */
  readonly owed: ReadonlyMap<string, unknown>;
  /** What differs beside the code, by path in the repository. */
  readonly files: readonly string[];
}

/** What may change a provider's answers and shows in no wish. */
function surroundingsOf(planner: Planner): unknown {
  const { providers, providerCode } = planner.versions();
  return [providers, providerCode, planner.stack.settings.env];
}

/** A provider may look into a file that an attribute names. */
function namingTest({ stack, tree }: Planner, files: readonly string[]): (config: Value) => boolean {
  const named = new Set(files.flatMap(ancestry).map((file) => tree.path(file)));
  const dir = tree.path(stack.dir);
  return (config) => named.size > 0 && [...textsIn(config)].some((text) => named.has(path.resolve(dir, text)));
}

/** Tells the objects that may have to let go of one that these changes remove. */
function dependentTest(planner: Planner, changes: readonly ResourceChange[]): (object: StateObject) => boolean {
  const removed = byBlocks(changes.filter(removes), ({ address }) => [blockAddress(address)]);
  return ({ address, dependencies }) =>
    dependencies.some((block) => removed.get(block)?.some((other) => planner.mayNeed(address, other.address)));
}

/** Most often they are, and then a plan that took them for granted stands. */
async function areAsStored(
  planner: Planner,
  state: State,
  options: PlanOptions,
  objects: ReadonlyMap<string, StateObject>,
): Promise<boolean> {
  if (objects.size === 0) return true;
  const targets = Array.from(objects.values(), ({ address }) => patternOf(address));
  const plan = await planner.attempt(state, { ...options, targets });
  return (
    plan !== undefined && ![...plan.drift, ...plan.changes.filter(hasEffect)].some((one) => objects.has(objectKey(one)))
  );
}

/**
 * An object is out of reach when both sides wish the same for it, and no change needs it. Gives nothing where the two
 * sides cannot be compared in that way.
 */
export async function surveyChanged(
  merged: Planner,
  base: Planner,
  state: State,
  { owed, files }: Scope,
): Promise<(Survey & { readonly unread: number }) | undefined> {
  const onBase = new SettledObjects();
  const untouched = files.length ? new Set<string>() : untouchedBlocks(merged.stack, base.stack, state, owed.keys());
  for (const planner of [merged, base]) planner.leaveOut(untouched);
  const earlier = await base.attempt(state, {
    refresh: false,
    isSettled(object, wish) {
      onBase.add(wish, object);
      return true;
    },
  });
  if (!earlier || !isDeepStrictEqual(surroundingsOf(merged), surroundingsOf(base))) {
    for (const planner of [merged, base]) planner.leaveOut(new Set());
    return undefined;
  }
  const passedOver = [...state.objects.values()].filter(({ address }) => untouched.has(blockAddress(address))).length;

  const namesFile = namingTest(merged, files);
  const needed = new Set(owed.keys());
  const unread = new Map<string, StateObject>();
  const options: PlanOptions = {
    timestamp: earlier.timestamp,
    isSettled(object, wish) {
      const key = objectKey(object);
      const shared = needed.has(key) ? undefined : onBase.find(object, wish);
      if (!shared || namesFile(wish.config)) return false;
      merged.settled.add(shared, object);
      unread.set(key, object);
      return true;
    },
  };
  for (;;) {
    unread.clear();
    const plan = await merged.plan(state, options);
    const changes = plan.changes.filter(hasEffect);
    const [isReached, isDependent] = [reachOf(merged, changes), dependentTest(merged, changes)];
    const more = new Map([...unread].filter(([, object]) => isReached(object.address) || isDependent(object)));
    const count = passedOver + unread.size - more.size;
    for (const [key, object] of more) {
      needed.add(key);
      merged.settled.delete(object);
    }
    if (await areAsStored(merged, state, options, more))
      return { ...surveyOf(plan, state), baseline: { plan: earlier, assumed: onBase }, unread: count };
  }
}
