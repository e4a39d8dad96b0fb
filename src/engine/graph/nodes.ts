import type { ProviderAddress, ProviderSource } from "../../config/address.ts";
import type {
  Check,
  Import,
  Local,
  ModuleCall,
  ModuleTree,
  Output,
  ProviderBlock,
  Provisioner,
  Resource,
  Variable,
} from "../../config/model.ts";
import type { Diagnostic, SourceRange } from "../../lang/diagnostic.ts";
import type { FunctionSignature } from "../../lang/functions/function.ts";
import type { Expression } from "../../lang/syntax.ts";
import type { ProviderSchema, ResourceSchema } from "../../providers/schema.ts";
import type { BoundBody } from "../schema/bind.ts";

/** A node stands for one declaration, in every instance of its module. */
interface NodeBase {
  /** Its address, free of instance keys. */
  readonly id: string;
  readonly tree: ModuleTree;
  readonly at?: SourceRange;
  readonly needs: Set<GraphNode>;
  /** The needed resources of which it names single instances only, by literal keys. */
  readonly onlyKeys: Map<GraphNode, (string | number)[]>;
  /** The needed resources of which each of its instances names only the one with its own key. */
  readonly sameKey: Set<GraphNode>;
  /** Mistakes that show without evaluating anything. A node with an error never runs. */
  readonly problems: Diagnostic[];
}

export interface VariableNode extends NodeBase {
  readonly kind: "variable";
  readonly variable: Variable;
}

export interface LocalNode extends NodeBase {
  readonly kind: "local";
  readonly local: Local;
}

export interface OutputNode extends NodeBase {
  readonly kind: "output";
  readonly output: Output;
}

/** Makes the instances of `tree`. Everything inside waits for it. */
export interface CallNode extends NodeBase {
  readonly kind: "call";
  readonly call: ModuleCall;
  readonly parent: ModuleTree;
  readonly dependsOn: Set<GraphNode>;
}

/** Waits for everything inside `tree`. */
export interface CloseNode extends NodeBase {
  readonly kind: "close";
}

export interface ProviderNode extends NodeBase {
  readonly kind: "provider";
  readonly address: ProviderAddress;
  readonly block?: ProviderBlock;
  readonly schema: ProviderSchema;
  readonly body: BoundBody;
}

export interface ProviderBinding {
  readonly node: ProviderNode;
  /** Picks the instance of a provider with `for_each`: in the resource's scope, or in that of the call that makes `via`. */
  readonly key?: { readonly expression: Expression; readonly via?: ModuleTree };
}

export interface BoundProvisioner {
  readonly provisioner: Provisioner;
  readonly body: BoundBody;
  readonly connections: readonly BoundBody[];
}

export interface ResourceNode extends NodeBase {
  readonly kind: "resource";
  /** Its name within the module. */
  readonly name: string;
  readonly resource: Omit<Resource, "body">;
  readonly provider: ProviderBinding;
  readonly schema: ResourceSchema;
  readonly body: BoundBody;
  readonly provisioners: readonly BoundProvisioner[];
  /** What `depends_on` names, and the managed resources that it refers to directly. */
  readonly dependsOn: Set<GraphNode>;
  /** Set for the target of an `import` block whose configuration is yet to be written. */
  readonly generated: boolean;
}

export interface CheckNode extends NodeBase {
  readonly kind: "check";
  readonly check: Check;
}

export interface ImportNode extends NodeBase {
  readonly kind: "import";
  readonly block: Import;
}

export type GraphNode =
  VariableNode | LocalNode | OutputNode | CallNode | CloseNode | ProviderNode | ResourceNode | CheckNode | ImportNode;

export interface ProviderFunction {
  readonly source: ProviderSource;
  readonly name: string;
  /** Absent for a function that the provider offers only once `configuredBy` has run. */
  readonly signature?: FunctionSignature;
  readonly configuredBy?: ProviderNode;
}

export function idIn(tree: ModuleTree, name: string): string {
  return tree.path.length === 0 ? name : tree.path.map((call) => `module.${call}.`).join("") + name;
}

export function moduleId(tree: ModuleTree): string {
  return idIn(tree, "").slice(0, -1);
}

export function newNode(id: string, tree: ModuleTree, at?: SourceRange): NodeBase {
  return { id, tree, at, needs: new Set(), onlyKeys: new Map(), sameKey: new Set(), problems: [] };
}
