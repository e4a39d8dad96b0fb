import pLimit from "p-limit";
import { blockAddress, type InstanceKey } from "../config/address.ts";
import { error, UserError } from "../lang/diagnostic.ts";
import type { Recorder } from "../state/recorder.ts";
import { objectKey, type State, type StateObject, type StateOutput } from "../state/state.ts";
import { getOrAdd } from "../values/get-or-add.ts";
import { unmarkDeep } from "../values/marks.ts";
import { getAttribute, isKeyed, isWhollyKnown, objectValue, unknownValue, type Value } from "../values/value.ts";
import { Ledger } from "./applying/ledger.ts";
import { type Act, Operations } from "./applying/operations.ts";
import { type ObjectStep, orderSteps, type Step } from "./applying/order.ts";
import { runGraph } from "./graph/dag.ts";
import type { ResourceNode } from "./graph/nodes.ts";
import type { ApplyResult, ChangeOutcome, EngineContext } from "./options.ts";
import { hasEffect, type Plan, type ResourceChange } from "./plan.ts";
import { doomedObjects, placeOf, placesNeededBy } from "./planning/destroy.ts";
import { instancesOf, type Instance } from "./run/instance.ts";
import { withRun } from "./run/run.ts";
import { StoredValues } from "./run/stored-values.ts";
import { visitPassively } from "./run/stored-walk.ts";
import { Walk } from "./run/walk.ts";
import { unknownAsNull } from "./schema/consistency.ts";

/** Steps that are planned again while they wait for a slot. Few, so that no answer is old when its turn comes. */
const PREPARED_AHEAD = 20;

/** How many of a change's steps have succeeded, and whether one has failed. */
type Progress = Map<ResourceChange, { done: number; failed: boolean }>;

/** Carries out the plan. A failure skips what waits for it; the rest finishes, and all that was done is saved. */
export async function applyPlan(context: EngineContext, plan: Plan, recorder: Recorder): Promise<ApplyResult> {
  const progress: Progress = new Map();
  let saved: State | undefined;
  // The plan may import objects whose blocks it has only just generated.
  const { diagnostics, secrets } = await withRun(
    context,
    { state: plan.priorState, generateConfig: true },
    async (run) => {
      if (run.failed) return;
      const steps = orderSteps(run, plan);
      for (const step of steps)
        if (step.kind === "node" && step.node.kind === "provider") void run.pool.any(step.node.address.source);
      saved = await recorder.save(plan.priorState);
      const start = saved;
      const ledger = new Ledger(plan.priorState, recorder);
      const values = valuesAtStart(plan);
      const walk = new Walk(run, {
        phase: "apply",
        timestamp: plan.timestamp,
        lenient: plan.mode !== "normal",
        checks: plan.checks,
        stored: (module, node) => values.of(module, node),
      });
      try {
        await runSteps(walk, steps, new Operations(walk, ledger), progress);
      } finally {
        if (plan.mode === "destroy") dropUnusedData(ledger.objects, plan);
        const checks = plan.mode === "destroy" ? [] : walk.checks.results(run.graph.order);
        saved = await recorder.save({ ...start, objects: ledger.objects, outputs: finalOutputs(walk, plan), checks });
      }
    },
  );
  const outcomes = plan.changes.filter(hasEffect).map((change) => outcomeOf(change, progress, saved !== undefined));
  return { state: saved ?? plan.priorState, outcomes, diagnostics, secrets };
}

function runSteps(walk: Walk, steps: readonly Step[], operations: Operations, progress: Progress): Promise<void> {
  const { run } = walk;
  const findInstance = instanceFinder(walk);
  const underWay = pLimit(run.context.parallelism ?? run.writes.limit.concurrency + PREPARED_AHEAD);

  async function prepare(step: ObjectStep): Promise<Act | void> {
    const { change } = step;
    if (step.kind === "remove") return () => operations.remove(change);
    const instance = await findInstance(step.node, change);
    return operations.prepareWrite(instance, { ...change, createBeforeDestroy: step.storesFlag ?? false });
  }

  async function carryOut(step: ObjectStep): Promise<boolean> {
    // A step that is cancelled while it waits was skipped, and did not fail.
    let hasBegun = false;
    const begin = (): void => {
      hasBegun = false;
      run.checkNotCancelled();
      hasBegun = true;
    };
    const ok = await run.attempt(async () => {
      begin();
      const act = await prepare(step);
      if (act) await run.writes.limit(() => (begin(), act()));
    });
    const noted = getOrAdd(progress, step.change, () => ({ done: 0, failed: false }));
    if (ok) noted.done++;
    else noted.failed ||= hasBegun;
    return ok;
  }

  return runGraph(steps, async (step) => {
    if (step.kind === "barrier") return true;
    return step.kind === "node" ? run.attempt(() => visitPassively(walk, step.node)) : underWay(carryOut, step);
  });
}

/** `for_each` is evaluated once for each resource and module instance, when the first of its instances needs it. */
function instanceFinder(walk: Walk): (node: ResourceNode, change: ResourceChange) => Promise<Instance> {
  const expanded = new Map<string, Promise<Map<InstanceKey, Instance>>>();
  return async (node, change) => {
    const module = walk.moduleAt(change.address.module);
    const instances =
      module &&
      (await getOrAdd(expanded, module.qualify(node.name), async () => {
        const found = await instancesOf(walk, node, [module]);
        return new Map(found.map((instance) => [instance.address.key, instance]));
      }));
    const instance = instances?.get(change.address.key);
    if (instance) return instance;
    const detail = `${objectKey(change)} is no longer declared: count or for_each gave another result than at plan time.`;
    throw new UserError(error("The plan does not fit the configuration", detail, node.at));
  };
}

/** What references see before anything is written. In a destroy they go on seeing what is being deleted. */
function valuesAtStart({ mode, priorState, priorValues, changes, held }: Plan): StoredValues {
  const values = new StoredValues(priorState.objects.values());
  for (const [key, value] of priorValues) {
    const object = priorState.objects.get(key);
    if (object && !object.deposed) values.set(object.address, value);
  }
  const set = (change: ResourceChange, value: ResourceChange["after"]): void => {
    if (change.deposed || change.action === "open") return;
    if (change.movedFrom) values.delete(change.movedFrom);
    if (change.action === "delete" || change.action === "forget") values.delete(change.address);
    else values.set(change.address, value);
  };
  for (const change of held) set(change, priorValues.get(objectKey(change)) ?? unknownValue(change.after.type));
  if (mode !== "destroy") for (const change of changes) set(change, change.after);
  return values;
}

/** A destroy takes a data source out of the state once what depended on it is gone. */
function dropUnusedData(objects: Map<string, StateObject>, plan: Plan): void {
  const doomed = doomedObjects(plan.priorState.objects.values(), plan);
  const inUse = new Set(doomed.flatMap((object) => (objects.has(objectKey(object)) ? placesNeededBy(object) : [])));
  for (const object of doomed) {
    if (object.address.mode !== "managed" && !inUse.has(blockAddress(object.address)) && !inUse.has(placeOf(object)))
      objects.delete(objectKey(object));
  }
}

/** What a held create leaves unknown stays as it was, and the entries beside it move on. */
function withoutHeld(value: Value, earlier: Value | undefined): Value | undefined {
  if (isWhollyKnown(value)) return value;
  if (!earlier || !isKeyed(value)) return earlier;
  return objectValue(
    [...value.entries].flatMap(([key, child]): [string, Value][] => {
      const known = withoutHeld(child, getAttribute(earlier, key));
      return known ? [[key, known]] : [];
    }),
  );
}

/** An output that the plan knew takes its planned value. One that is still unknown keeps what it had. */
function finalOutputs({ root }: Walk, plan: Plan): Map<string, StateOutput> {
  // One that has turned null is in no destroy plan, and goes all the same.
  if (plan.mode === "destroy" && plan.targets.length + plan.excludes.length === 0) return new Map();
  const outputs = new Map(plan.priorState.outputs);
  for (const { name, action, after } of plan.outputs) {
    let value = isWhollyKnown(after) ? after : root.outputs.get(name);
    let sensitive = root.tree.module.outputs.get(name)?.sensitive ?? false;
    if (value && plan.held.length > 0 && !isWhollyKnown(value)) {
      const earlier = outputs.get(name);
      value = withoutHeld(value, earlier?.value);
      // What stays of a secret is still one.
      sensitive ||= earlier?.sensitive ?? false;
    }
    if (!value) continue;
    // After a refresh, OpenTofu keeps a null for the output of an object that is not there.
    const absent = value.kind === "null" || (value.kind === "unknown" && plan.mode !== "refresh-only");
    if (action === "delete" || absent) outputs.delete(name);
    else outputs.set(name, { value: unmarkDeep(unknownAsNull(value)), sensitive });
  }
  return outputs;
}

function outcomeOf(change: ResourceChange, progress: Progress, started: boolean): ChangeOutcome {
  const { address, deposed, action } = change;
  const { done = 0, failed = false } = progress.get(change) ?? {};
  const needed = action === "no-op" ? 0 : action === "replace" ? 2 : 1;
  if (started && !failed && done >= needed) return { address, deposed, status: "applied" };
  return { address, deposed, status: failed || done > 0 ? "failed" : "skipped" };
}
