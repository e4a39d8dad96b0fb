import { formatPattern, formatResourceName } from "../../config/address.ts";
import type { Import, ModuleTree, Provisioner, Resource } from "../../config/model.ts";
import { error, warning, type Diagnostic } from "../../lang/diagnostic.ts";
import { didYouMean } from "../../lang/suggest.ts";
import { CONNECTION_SCHEMA, provisionerSchema } from "../provisioners/provisioner.ts";
import { bindBody } from "../schema/bind.ts";
import { checkSteps, namesMapKey } from "../schema/static-steps.ts";
import { idIn, moduleId, newNode, type BoundProvisioner, type GraphNode, type ResourceNode } from "./nodes.ts";
import type { ProviderNodes } from "./provider-nodes.ts";

const MODE_NOUNS = { managed: "resource type", data: "data source", ephemeral: "ephemeral resource type" } as const;

/** One node, with no edges yet, for each declaration of a module. */
export function declareModule(tree: ModuleTree, providers: ProviderNodes, diagnostics: Diagnostic[]): GraphNode[] {
  const { module, call, parent } = tree;
  const nodes: GraphNode[] = [];
  if (call && parent) {
    nodes.push({ kind: "call", call, parent, dependsOn: new Set(), ...newNode(moduleId(tree), tree, call.at) });
    nodes.push({ kind: "close", ...newNode(idIn(tree, "close"), tree, call.at) });
  }
  for (const [name, variable] of module.variables) {
    nodes.push({ kind: "variable", variable, ...newNode(idIn(tree, `var.${name}`), tree, variable.at) });
  }
  for (const [name, local] of module.locals) {
    nodes.push({ kind: "local", local, ...newNode(idIn(tree, `local.${name}`), tree, local.at) });
  }
  for (const resource of module.resources.values()) {
    const node = declareResource(tree, resource, providers, false);
    if ("severity" in node) diagnostics.push(node);
    else nodes.push(node);
  }
  for (const [name, output] of module.outputs) {
    nodes.push({ kind: "output", output, ...newNode(idIn(tree, `output.${name}`), tree, output.at) });
  }
  for (const [name, check] of module.checks) {
    nodes.push({ kind: "check", check, ...newNode(idIn(tree, `check.${name}`), tree, check.at) });
  }
  for (const [position, block] of module.imports.entries()) {
    nodes.push({ kind: "import", block, ...newNode(idIn(tree, `import[${position}]`), tree, block.at) });
  }
  for (const { from, at } of module.removed) {
    const inner = from.module.reduce<ModuleTree | undefined>((outer, { name }) => outer?.children.get(name), tree);
    if (from.resource ? inner?.module.resources.has(formatResourceName(from.resource)) : inner) {
      const detail = `${formatPattern(from)} is still declared. Delete its block, or the removed block.`;
      diagnostics.push(error("Removed object still exists", detail, at));
    }
  }
  return nodes;
}

/** A node for the target of an `import` block that has no `resource` block yet. */
export function declareGenerated(tree: ModuleTree, block: Import, providers: ProviderNodes): ResourceNode | Diagnostic {
  const { at } = block;
  const resource: Omit<Resource, "body"> = {
    ...block.resource,
    at,
    provider: block.provider ?? { name: block.resource.type.split("_")[0] ?? "", at },
    dependsOn: [],
    preconditions: [],
    postconditions: [],
    provisioners: [],
    createBeforeDestroy: false,
    preventDestroy: false,
    ignoreChanges: [],
    replaceTriggers: [],
  };
  return declareResource(tree, resource, providers, true);
}

function declareResource(
  tree: ModuleTree,
  resource: ResourceNode["resource"] & Partial<Pick<Resource, "body">>,
  providers: ProviderNodes,
  generated: boolean,
): ResourceNode | Diagnostic {
  const provider = providers.bind(tree, resource.provider);
  if ("severity" in provider) return provider;
  const { mode, type } = resource;
  const schema = provider.node.schema.resource(mode, type);
  if (!schema) {
    const otherMode = mode === "data" ? "managed" : "data";
    const hint = provider.node.schema.resource(otherMode, type)
      ? ` It has a ${MODE_NOUNS[otherMode]} of that name.`
      : didYouMean(type, provider.node.schema.typeNames(mode));
    const detail = `The provider ${provider.node.address.source} has no ${MODE_NOUNS[mode]} "${type}".${hint}`;
    return error(`Invalid ${MODE_NOUNS[mode]}`, detail, resource.at);
  }
  const name = formatResourceName(resource);
  const base = newNode(idIn(tree, name), tree, resource.at);
  for (const { path, at } of resource.ignoreChanges === "all" ? [] : resource.ignoreChanges) {
    const problem = checkSteps(
      schema.block.type,
      path.map((step) => ({ ...step, range: at })),
    );
    if (problem) base.problems.push(problem);
    else if (namesMapKey(schema.block.type, path)) {
      const detail = 'A key of a map takes brackets here, as in tags["Name"]. Written with a dot, it is not ignored.';
      base.problems.push(warning("This entry of ignore_changes has no effect", detail, at));
    }
  }
  return {
    kind: "resource",
    name,
    resource,
    provider,
    schema,
    body: bindBody(resource.body, schema.block, generated ? [] : base.problems),
    provisioners: bindProvisioners(resource.provisioners, base.problems),
    dependsOn: new Set(),
    generated,
    // Last, since Node 20 gives each object that starts with a spread a shape of its own, and is then slow to read it.
    ...base,
  };
}

export function bindProvisioners(provisioners: readonly Provisioner[], diagnostics: Diagnostic[]): BoundProvisioner[] {
  return provisioners.flatMap((provisioner) => {
    const schema = provisionerSchema(provisioner.type);
    if (!schema) {
      const detail = `planlock has local-exec, remote-exec and file, but no "${provisioner.type}".`;
      diagnostics.push(error("Unsupported provisioner", detail, provisioner.at));
      return [];
    }
    const connections = provisioner.connections.map((body) => bindBody(body, CONNECTION_SCHEMA, diagnostics, true));
    return [{ provisioner, body: bindBody(provisioner.body, schema, diagnostics), connections }];
  });
}
