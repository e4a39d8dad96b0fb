import { blockAddress, formatModule, type InstanceAddress } from "../../config/address.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import type { ConfigGraph } from "./build.ts";
import { reachable, withNeeds } from "./dag.ts";
import { moduleId, type GraphNode, type ResourceNode } from "./nodes.ts";

const NONE: readonly string[] = [];

/** What follows from the graph for each resource, worked out once for all its instances. */
export class Dependencies {
  readonly #graph: Pick<ConfigGraph, "nodes" | "order">;
  readonly #above: ReadonlyMap<GraphNode, readonly string[]>;
  readonly #aboveWithoutImports: ReadonlyMap<GraphNode, readonly string[]>;
  readonly #wholly = new Map<GraphNode, readonly string[]>();
  readonly #awaited = new Map<GraphNode, readonly string[]>();

  constructor(graph: Pick<ConfigGraph, "nodes" | "order">) {
    this.#graph = graph;
    this.#above = resourcesAbove(graph.order);
    const applied = graph.order.filter(({ kind }) => kind !== "import");
    this.#aboveWithoutImports = applied.length === graph.order.length ? this.#above : resourcesAbove(applied);
  }

  /** The resources that it depends on, directly or not, sorted. */
  of(node: GraphNode): readonly string[] {
    return this.#above.get(node) ?? NONE;
  }

  /** The same where `import` blocks play no part, as in an apply or a refresh. */
  withoutImports(node: GraphNode): readonly string[] {
    return this.#aboveWithoutImports.get(node) ?? NONE;
  }

  /** For an instance whose block depends on another's: false where it is certain not to need that very instance. */
  mayNeed(dependent: InstanceAddress, other: InstanceAddress): boolean {
    const block = blockAddress(other);
    if (!isSibling(dependent, block)) return true;
    if (formatModule(dependent.module) !== formatModule(other.module)) return false;
    const node = this.#graph.nodes.get(blockAddress(dependent));
    if (!node || dependent.key === other.key || !this.of(node).includes(block)) return true;
    return this.#neededWhole(node).includes(block);
  }

  /** The resources that it reaches other than from key to same key. */
  #neededWhole(node: GraphNode): readonly string[] {
    return getOrAdd(this.#wholly, node, () => {
      const paired = reachable([node], ({ sameKey }) => sameKey);
      const others = [...paired].flatMap(({ needs, sameKey }) => [...needs].filter((need) => !sameKey.has(need)));
      return union(others.flatMap((need) => [[need.id], this.of(need)]));
    });
  }

  /** The resources whose pending change makes a read wait for apply. */
  awaitedBy(node: ResourceNode): readonly string[] {
    return getOrAdd(this.#awaited, node, () => {
      const { preconditions, postconditions } = node.resource;
      if (preconditions.length + postconditions.length > 0) return this.of(node);
      const lists = [...node.dependsOn].map((target) => (target.kind === "resource" ? [target.id] : this.of(target)));
      for (let { tree } = node; tree.parent; tree = tree.parent) {
        const call = this.#graph.nodes.get(moduleId(tree));
        for (const target of call?.kind === "call" ? call.dependsOn : []) lists.push([target.id], this.of(target));
      }
      return union(lists);
    });
  }
}

function resourcesAbove(order: readonly GraphNode[]): Map<GraphNode, readonly string[]> {
  const result = new Map<GraphNode, readonly string[]>();
  const including = new Map<GraphNode, readonly string[]>();
  for (const node of order) {
    const above = union([...node.needs].map((need) => including.get(need) ?? NONE));
    result.set(node, above);
    including.set(node, node.kind === "resource" ? withItem(above, node.id) : above);
  }
  return result;
}

/** Whether a stored dependency is in the object's own module, and so means only that instance of the module. */
export function isSibling({ module }: InstanceAddress, block: string): boolean {
  let end = 0;
  for (const { name } of module) {
    const step = `module.${name}.`;
    if (!block.startsWith(step, end)) return false;
    end += step.length;
  }
  return !block.startsWith("module.", end);
}

/** `create_before_destroy` spreads to all that a flagged resource depends on. */
export function creatingFirst(nodes: Iterable<GraphNode>): Set<GraphNode> {
  return withNeeds([...nodes].filter((node) => node.kind === "resource" && node.resource.createBeforeDestroy));
}

/** The resources that a node reaches without passing through another. */
export function nearestResources(node: GraphNode): ResourceNode[] {
  const reached = reachable(node.needs, (other) => (other.kind === "resource" ? [] : other.needs));
  return [...reached].filter((other) => other.kind === "resource");
}

function withItem(sorted: readonly string[], item: string): readonly string[] {
  return sorted.toSpliced(sorted.findLastIndex((other) => other < item) + 1, 0, item);
}

/** Sorted lists into one. A list that already holds the rest is shared, not copied. */
export function union(lists: readonly (readonly string[])[]): readonly string[] {
  const filled = [...new Set(lists)].filter((list) => list.length > 0);
  const first = filled[0] ?? NONE;
  if (filled.every((list) => list.length === first.length && list.every((item, at) => item === first[at])))
    return first;
  const all = new Set<string>();
  for (const list of filled) for (const item of list) all.add(item);
  return filled.find((list) => list.length === all.size) ?? [...all].sort();
}
