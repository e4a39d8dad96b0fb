import { blockAddress, formatAddress } from "../../config/address.ts";
import { error, UserError } from "../../lang/diagnostic.ts";
import { objectKey, type StateObject } from "../../state/state.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import { unknownValue } from "../../values/value.ts";
import { withNeeds } from "../graph/dag.ts";
import type { GraphNode, ImportNode, ProviderNode, ResourceNode } from "../graph/nodes.ts";
import type { Selection } from "../graph/selection.ts";
import { visitDeclaration } from "../run/declarations.ts";
import { instancesOf } from "../run/instance.ts";
import { decodeStored } from "../run/stored-values.ts";
import { providersOf } from "./destroy.ts";
import { importRequests } from "./imports.ts";
import { planManaged } from "./managed.ts";
import { clientOf, nodeOf, planOrphan } from "./orphans.ts";
import type { Planning } from "./planning.ts";
import { planRead } from "./reads.ts";

/** Plans every selected instance and stored object. Returns the nodes that were evaluated for at least one instance. */
export async function walkPlan(planning: Planning, selection: Selection): Promise<Set<GraphNode>> {
  const { walk, draft, refresher } = planning;
  const { run } = walk;
  const byBlock = new Map<string, StateObject[]>();
  const byProvider = new Map<ProviderNode | undefined, StateObject[]>();
  const blockless: StateObject[] = [];
  for (const object of draft.moved.objects.values()) {
    const node = nodeOf(run, object.address);
    if (node) getOrAdd(byBlock, blockAddress(object.address), () => []).push(object);
    if (!selection.includes(object.address, node)) continue;
    if (!node) blockless.push(object);
    // Which instance of a provider serves an object is known only when its turn comes.
    if (object.address.mode !== "managed" || node?.provider.key) continue;
    getOrAdd(byProvider, node?.provider.node ?? providersOf(run, [object])[0], () => []).push(object);
  }

  const managed = blockless.filter(({ address }) => address.mode === "managed");
  const nodes = withNeeds([...selection.nodes, ...providersOf(run, managed)]);
  for (const node of nodes) if (node.kind === "provider") void run.pool.any(node.address.source);
  const evaluated = new Set<GraphNode>();
  await walk.visit(nodes, async (node) => {
    if (node.kind === "resource") return planResource(planning, selection, node, byBlock.get(node.id) ?? [], evaluated);
    if (walk.instancesOf(node.kind === "call" ? node.parent : node.tree).length > 0) evaluated.add(node);
    if (node.kind === "import") return collectImports(planning, node);
    await visitDeclaration(walk, node);
    // Whether an object is settled shows only when its turn comes.
    if (node.kind !== "provider" || planning.options.isSettled) return;
    await run.all(byProvider.get(node) ?? [], (object) => void refresher.refresh(clientOf(run, object), object));
  });
  if (!run.failed) await run.attempt(() => run.all(blockless, (object) => planOrphan(planning, object)));
  await refresher.settle();
  return evaluated;
}

async function planResource(
  planning: Planning,
  selection: Selection,
  node: ResourceNode,
  stored: readonly StateObject[],
  evaluated: Set<GraphNode>,
): Promise<void> {
  const { walk, draft, declared } = planning;
  const steps: (() => Promise<void>)[] = [];
  const plan = node.resource.mode === "managed" ? planManaged : planRead;
  // A plan runs no provisioner, and a refresh reads no resource block, so validation is left to find their mistakes.
  const whole = node.provisioners.length === 0 && planning.options.mode !== "refresh-only";
  for (const instance of await instancesOf(walk, node)) {
    declared.add(instance.id);
    if (selection.includes(instance.address, node) || !selection.nodes.has(node)) {
      if (whole) evaluated.add(node);
      steps.push(() => plan(planning, instance));
    } else {
      const object = draft.moved.objects.get(instance.id);
      if (object) publishStored(planning, node, object);
    }
  }
  for (const object of stored) {
    if (!object.deposed && declared.has(formatAddress(object.address))) continue;
    // References go on seeing an instance that is no longer declared, until a plan deletes it.
    if (!selection.includes(object.address, node)) publishStored(planning, node, object);
    else {
      steps.push(async () => {
        await planOrphan(planning, object);
        const refreshed = planning.options.mode === "refresh-only" && draft.objects.get(objectKey(object));
        if (refreshed) publishStored(planning, node, refreshed);
      });
    }
  }
  await walk.run.all(steps, (step) => step());
}

function publishStored({ walk }: Planning, { name, schema: { block } }: ResourceNode, object: StateObject): void {
  if (object.deposed) return;
  const { module, type, key } = object.address;
  const value = decodeStored(block, object) ?? unknownValue(block.type);
  walk.moduleAt(module)?.resource(name).set(key, walk.run.seen(value, type));
}

async function collectImports({ walk, imports, options }: Planning, { block }: ImportNode): Promise<void> {
  if ((options.mode ?? "normal") !== "normal") return;
  for (const request of await walk.run.evaluating((diagnostics) => importRequests(block, walk.root, diagnostics))) {
    const id = formatAddress(request.address);
    const other = imports.get(id)?.block;
    if (other) {
      const related = [{ at: other.at, note: "this is the other one" }];
      throw new UserError({ ...error("Duplicate import", `${id} is imported twice.`, block.at), related });
    }
    imports.set(id, request);
  }
}
