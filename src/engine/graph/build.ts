import { formatResourceName, type ProviderSource } from "../../config/address.ts";
import { allModules, type ModuleTree } from "../../config/model.ts";
import { error, type Diagnostic } from "../../lang/diagnostic.ts";
import type { FunctionSignature } from "../../lang/functions/function.ts";
import { didYouMean } from "../../lang/suggest.ts";
import type { Expression } from "../../lang/syntax.ts";
import type { ProviderSchema } from "../../providers/schema.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import { findCycles, topologicalOrder } from "./dag.ts";
import { declareGenerated, declareModule } from "./declare.ts";
import { Dependencies } from "./dependencies.ts";
import { Linker, type FunctionUse, type Site } from "./links.ts";
import {
  idIn,
  moduleId,
  newNode,
  type GraphNode,
  type ImportNode,
  type ProviderFunction,
  type ProviderNode,
  type ResourceNode,
} from "./nodes.ts";
import { ProviderNodes, sourceOf } from "./provider-nodes.ts";

/** The declarations of a configuration and what each one needs. */
export interface ConfigGraph {
  readonly nodes: ReadonlyMap<string, GraphNode>;
  /** Each after what it needs. Nodes on or behind a cycle are left out. */
  readonly order: readonly GraphNode[];
  readonly dependencies: Dependencies;
  readonly providers: ProviderNodes;
  /** By the name that the module calls them. */
  readonly functions: ReadonlyMap<ModuleTree, ReadonlyMap<string, ProviderFunction>>;
  readonly diagnostics: readonly Diagnostic[];
  /** A node for an expression that is not part of the configuration, as if it stood in the root module. */
  linkExpression(expression: Expression): Promise<GraphNode>;
}

export interface GraphSources {
  readonly config: ModuleTree;
  readonly schemas: ReadonlyMap<ProviderSource, ProviderSchema>;
  readonly functionsOf: (source: ProviderSource) => Promise<ReadonlyMap<string, FunctionSignature>>;
  /** Called before the provider blocks are linked, to ask for those that only the state uses. */
  readonly useProviders: (providers: ProviderNodes) => void;
  readonly generateConfig?: boolean;
}

export async function buildGraph(sources: GraphSources): Promise<ConfigGraph> {
  const diagnostics: Diagnostic[] = [];
  const providers = new ProviderNodes(sources.config, sources.schemas);
  const nodes = new Map<string, GraphNode>();
  for (const tree of allModules(sources.config)) {
    for (const node of declareModule(tree, providers, diagnostics)) nodes.set(node.id, node);
  }
  const linker = new Linker(nodes);
  for (const node of nodes.values()) {
    if (node.kind === "import") linkImportTarget(node, nodes, providers, sources.generateConfig ?? false);
    linkNode(node, nodes, linker);
  }
  sources.useProviders(providers);

  const functions = new Map<ModuleTree, Map<string, ProviderFunction>>();
  // A provider block may call a provider's function, which may in turn need another provider block.
  const linkProviders = async (): Promise<void> => {
    do {
      for (const use of linker.providerFunctionUses.splice(0)) {
        const found = await findFunction(use, providers, sources);
        if ("severity" in found) use.node.problems.push(found);
        else getOrAdd(functions, use.tree, () => new Map()).set(use.name, found);
        if ("configuredBy" in found && found.configuredBy) linker.need(use.node, found.configuredBy);
      }
      for (const node of providers.byId.values()) {
        if (!nodes.has(node.id)) linkNode(node, nodes.set(node.id, node), linker);
      }
    } while (linker.providerFunctionUses.length > 0);
  };
  await linkProviders();

  const { order, stuck } = topologicalOrder([...nodes.values()]);
  const problems = [...nodes.values()].flatMap((node) => node.problems);
  return {
    nodes,
    order,
    dependencies: new Dependencies({ nodes, order }),
    providers,
    functions,
    diagnostics: [...diagnostics, ...problems, ...findCycles(stuck).map(describeCycle)],
    async linkExpression(value) {
      const tree = sources.config;
      const local = { name: "", value, at: value.range };
      const node: GraphNode = { ...newNode("the expression", tree, value.range), kind: "local", local };
      linkNode(node, nodes, linker);
      await linkProviders();
      return node;
    },
  };
}

function linkNode(node: GraphNode, nodes: ReadonlyMap<string, GraphNode>, linker: Linker): void {
  const { tree } = node;
  const inModule: Site = { tree };
  const outer = node.kind === "call" || node.kind === "close" ? tree.parent : tree;
  if (outer?.parent) {
    const [call, close] = [nodes.get(moduleId(outer)), nodes.get(idIn(outer, "close"))];
    if (call) node.needs.add(call);
    close?.needs.add(node);
  }
  switch (node.kind) {
    case "variable":
      if (tree.parent) {
        const site = { tree: tree.parent, repetition: tree.call?.repetition?.kind };
        linker.expression(node, site, tree.call?.arguments.get(node.variable.name)?.value);
      }
      return linker.conditions(node, inModule, node.variable.validations);
    case "local":
      return linker.expression(node, inModule, node.local.value);
    case "output":
      linker.expression(node, inModule, node.output.value);
      linker.dependsOn(node, inModule, node.output.dependsOn);
      return linker.conditions(node, inModule, node.output.preconditions);
    case "call": {
      const site = { tree: node.parent };
      nodes.get(idIn(tree, "close"))?.needs.add(node);
      linker.expression(node, site, node.call.repetition?.expression);
      for (const { key } of node.call.providers?.values() ?? []) {
        linker.expression(node, { ...site, repetition: node.call.repetition?.kind }, key);
      }
      return linker.dependsOn(node, site, node.call.dependsOn);
    }
    case "provider":
      linker.expression(node, inModule, node.block?.forEach);
      return linker.body(node, { tree, repetition: node.block?.forEach && "for_each" }, node.body);
    case "resource":
      return linkResource(node, nodes, linker);
    case "check":
      for (const [name, { check }] of tree.module.resources) {
        const data = check === node.check.name ? nodes.get(idIn(tree, name)) : undefined;
        if (data) node.needs.add(data);
      }
      return linker.conditions(node, { tree, check: node.check.name }, node.check.asserts);
    case "import": {
      const { forEach, id, key, module } = node.block;
      linker.expression(node, inModule, forEach);
      for (const part of [id, key, ...module.map((step) => step.key)]) {
        linker.expression(node, { tree, repetition: forEach && "for_each" }, part);
      }
      return;
    }
    case "close":
      return;
  }
}

function linkResource(node: ResourceNode, nodes: ReadonlyMap<string, GraphNode>, linker: Linker): void {
  const { tree, resource } = node;
  const site: Site = { tree, repetition: resource.repetition?.kind, check: resource.check };
  const withSelf: Site = { self: node, ...site };
  node.needs.add(node.provider.node);
  linker.expression(node, { tree }, resource.repetition?.expression);
  linker.expression(node, site, resource.provider.key);
  linker.body(node, site, node.body);
  linker.dependsOn(node, site, resource.dependsOn);
  linker.conditions(node, site, resource.preconditions);
  linker.conditions(node, withSelf, resource.postconditions);
  for (const { body, connections } of node.provisioners) {
    for (const part of [body, ...connections]) linker.body(node, withSelf, part);
  }
  for (const trigger of resource.replaceTriggers) {
    const name = formatResourceName(trigger.resource);
    const target = nodes.get(idIn(tree, name));
    linker.expression(node, site, trigger.key);
    if (target === node) {
      node.problems.push(error("Self-reference", `${name} cannot trigger its own replacement.`, trigger.at));
    } else if (target) linker.need(node, target);
    else if (!tree.module.resources.has(name)) {
      const detail = `This module has no resource "${name}".${didYouMean(name, tree.module.resources.keys())}`;
      node.problems.push(error("Reference to undeclared resource", detail, trigger.at));
    }
  }
}

function linkImportTarget(
  node: ImportNode,
  nodes: Map<string, GraphNode>,
  providers: ProviderNodes,
  generate: boolean,
): void {
  const { block } = node;
  const id = block.module.map(({ name }) => `module.${name}.`).join("") + formatResourceName(block.resource);
  if (generate && !nodes.has(id) && block.module.length === 0 && !block.key) {
    const generated = declareGenerated(node.tree, block, providers);
    if ("severity" in generated) return void node.problems.push(generated);
    nodes.set(id, generated);
  }
  const target = nodes.get(id);
  if (target) return void target.needs.add(node);
  const hint = generate
    ? "A block can be generated only in the root module, and only for an address with no key."
    : "Write one, or let plan -generate-config-out=FILE write it.";
  node.problems.push(error("Import target is not declared", `${id} has no resource block. ${hint}`, block.at));
}

async function findFunction(
  { tree, name: called, range }: FunctionUse,
  providers: ProviderNodes,
  { functionsOf }: GraphSources,
): Promise<ProviderFunction | Diagnostic> {
  const [, localName = "", ...rest] = called.split("::");
  const name = rest.pop() ?? "";
  const source = sourceOf(tree, localName);
  if (!source || rest.length > 1) {
    return error("Unknown function provider", `Declare "${localName}" in required_providers to call ${called}.`, range);
  }
  const offered = await functionsOf(source);
  const signature = offered.get(name);
  if (signature && rest.length === 0) return { source, name, signature };
  const binding = providers.bind(tree, { name: localName, alias: rest[0], at: range });
  if ("severity" in binding) return binding;
  const configuredBy: ProviderNode = binding.node;
  if (configuredBy.block) return { source, name, configuredBy };
  return error("Unknown function", `${source} has no function "${name}".${didYouMean(name, offered.keys())}`, range);
}

function describeCycle(cycle: GraphNode[]): Diagnostic {
  const shown = cycle.filter(({ kind }) => kind !== "close");
  const path = [...shown, ...shown.slice(0, 1)].map(({ id }) => id).join(" → ");
  return {
    ...error("Cycle", `Each of these needs the next: ${path}. Remove one of the references.`, shown[0]?.at),
    related: shown.slice(1, 20).flatMap(({ id, at }) => (at ? [{ at, note: `${id} is part of the cycle` }] : [])),
  };
}
