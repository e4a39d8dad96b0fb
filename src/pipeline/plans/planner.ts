import { blockAddress, type InstanceAddress } from "../../config/address.ts";
import type { ModuleTree } from "../../config/model.ts";
import { planJson, planSources } from "../../engine/json/plan-json.ts";
import type { EngineContext, PlanOptions, PlanResult } from "../../engine/options.ts";
import type { Plan, ResourceChange } from "../../engine/plan.ts";
import { createPlan } from "../../engine/planner.ts";
import { openRoot, type Root, type Versions } from "../../engine/root.ts";
import { UserError } from "../../lang/diagnostic.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import { secretsIn } from "../../state/secrets.ts";
import type { State } from "../../state/state.ts";
import { groupBy } from "../../values/group-by.ts";
import { writeJson } from "../../values/json-text.ts";
import { deepMarks } from "../../values/marks.ts";
import { Secrets } from "../../values/secrets/secrets.ts";
import type { Value } from "../../values/value.ts";
import type { Tree } from "../git/tree.ts";
import type { Stack } from "../stacks/stack.ts";
import { unlessBug, type Work } from "../work.ts";
import { requireCommittedCode } from "./provider-code.ts";
import type { Selection } from "./selection.ts";
import { SettledObjects } from "./settled.ts";
import { type DataAnswers, sharingReads } from "./shared-reads.ts";
import { withoutBlocks } from "./untouched.ts";
import { type AssumedOutputs, Upstream } from "./upstream.ts";

export interface PlannerOptions {
  /** The code to plan: the work's own stack by default, or that stack at another commit. */
  readonly code?: Stack;
  readonly pinned?: Versions;
  readonly outputs?: AssumedOutputs;
  readonly signal?: AbortSignal;
  /** Another planner's, where the files that data sources may look at are the same for both. */
  readonly answers?: DataAnswers;
}

/** One stack's code at one commit, ready to be planned any number of times. */
export class Planner {
  readonly tree: Tree;
  readonly stack: Stack;
  /** The absolute paths that functions have looked at. */
  readonly filesRead = new Set<string>();
  readonly answers: DataAnswers;
  readonly upstream: Upstream;
  readonly settled = new SettledObjects();
  /** For each of its plans, the configuration behind each change. */
  readonly configs = new WeakMap<Plan, ReadonlyMap<string, Value>>();
  private readonly work: Work;
  private readonly graphs: EngineContext["graphs"] = new Map();
  private part?: Pick<EngineContext, "config" | "graphs"> & { readonly leftOut: ReadonlySet<string> };
  private root!: Root;
  private latest?: EngineContext;
  private dependencies: PlanResult["dependencies"];

  private constructor(work: Work, { code = work.stack, outputs, answers = new Map() }: PlannerOptions) {
    this.answers = answers;
    this.work = work;
    this.stack = code;
    this.tree = code.tree;
    this.upstream = new Upstream(work, code.tree, outputs);
  }

  /** It is closed with the work's current attempt. */
  static async open(work: Work, options: PlannerOptions = {}): Promise<Planner> {
    const planner = new Planner(work, options);
    const { run } = work;
    const { stack, tree } = planner;
    if (!options.code) await tree.complete();
    tree.adopt((entry) => stack.reads.named.meets(entry));
    const dir = tree.path(stack.dir);
    const root = await openRoot({
      dir,
      cwd: dir,
      env: { ...(await run.envOf(work.stack)), ...Object.fromEntries(stack.settings.env) },
      workspace: stack.workspace,
      variables: stack.variables,
      loaded: stack.loaded,
      withoutBackend: true,
      pinned: options.pinned,
      fetched: run.fetched,
      signal: options.signal ?? run.options.signal,
      onEvent: (event) => run.options.onEvent?.(event, work.stack.name),
      onSecrets: (secrets) => work.note([], secrets),
      onFileRead: (file) => planner.filesRead.add(file),
      plannedOutputs: (location) => planner.upstream.at(location),
    });
    work.defer(() => root.close());
    requireCommittedCode(root, tree, run.repository.root);
    if (!options.code) work.note(root.warnings);
    planner.root = root;
    return planner;
  }

  /** For code that only serves as a comparison, whose mistakes are not this work's. */
  static async openIfSound(work: Work, options: PlannerOptions): Promise<Planner | undefined> {
    return Planner.open(work, options).catch(unlessBug);
  }

  get config(): ModuleTree {
    return this.root.config;
  }

  get variables(): Root["variables"] {
    return this.root.variables;
  }

  versions(): Versions {
    return this.root.versions();
  }

  /** Starts the providers for a plan or an apply that is about to begin. */
  warmUp(): void {
    this.root.warmUp();
  }

  async context(state: State): Promise<EngineContext> {
    const onObject = (type: string, value: Value): void => {
      const marked = this.work.run.hider.object(type, value);
      if (deepMarks(marked)) this.work.note([], [marked]);
    };
    return (this.latest = { ...(await this.root.context(state)), onObject, graphs: this.graphs });
  }

  secretsCopiedInto(values: readonly Value[]): string[] {
    return new Secrets(this.work.report().secrets).copiedInto(values);
  }

  /** What `show -json` prints for the selection, secrets and all. */
  async json({ plan, outputs }: Selection): Promise<string> {
    const kept = plan.outputs.filter((output) => output.action === "no-op" || outputs.includes(output));
    const sources = await planSources(await this.context(plan.priorState), plan);
    return writeJson(planJson(this.work.run.hider.plan({ ...plan, outputs: kept }), sources));
  }

  async schemaOf({ provider, address }: ResourceChange): Promise<BlockSchema | undefined> {
    return (await this.latest?.providers.schema(provider.source))?.resource(address.mode, address.type)?.block;
  }

  mayNeed(dependent: InstanceAddress, other: InstanceAddress): boolean {
    return this.dependencies?.mayNeed(dependent, other) ?? true;
  }

  /** Its further plans pass over those blocks of the root module, whose objects stay as they are. */
  leaveOut(blocks: ReadonlySet<string>): void {
    this.part = blocks.size
      ? { leftOut: blocks, config: withoutBlocks(this.config, blocks), graphs: new Map() }
      : undefined;
    this.dependencies = undefined;
  }

  async plan(state: State, options: PlanOptions): Promise<Plan> {
    const { plan, diagnostics } = await this.create(state, options);
    this.work.note(diagnostics);
    if (!plan) throw new UserError(...diagnostics);
    return plan;
  }

  /** For a comparison: nothing where what it plans has an error. */
  async attempt(state: State, options: PlanOptions): Promise<Plan | undefined> {
    const result = await this.create(state, { ...options, skipsValidation: true }).catch(unlessBug);
    // A plan that was cut short says nothing about the code.
    if (!result?.plan && this.latest?.signal?.aborted) throw new UserError(...(result?.diagnostics ?? []));
    return result?.plan;
  }

  private async create(state: State, options: PlanOptions): Promise<PlanResult> {
    const context = await this.context(state);
    const { refresh = true, isSettled = this.recollection(refresh) } = options;
    const configs = new Map<string, Value>();
    const result = await this.planPart(
      { ...context, providers: sharingReads(context.providers, this.answers) },
      state,
      {
        ...options,
        isSettled,
        onChange: (key, config) => configs.set(key, config),
        onSettled: (wish, ...forms) => this.settled.add(wish, ...forms),
        digests: true,
        digestRoot: this.tree.root,
      },
    );
    this.work.note([], result.secrets);
    // The engine reads data sources anew, and so never meets a secret that only their last results hold.
    const lastReads = [...state.objects.values()].filter(({ address }) => address.mode === "data");
    this.work.note([], lastReads.flatMap(secretsIn));
    if (result.plan) this.configs.set(result.plan, configs);
    this.dependencies ??= result.dependencies;
    return result;
  }

  private async planPart(context: EngineContext, state: State, options: PlanOptions): Promise<PlanResult> {
    if (!this.part) return createPlan(context, state, options);
    const { leftOut, ...code } = this.part;
    const objects = groupBy(state.objects, ([, { address }]) => leftOut.has(blockAddress(address)));
    const { plan, ...result } = await createPlan(
      { ...context, ...code },
      { ...state, objects: new Map(objects.get(false)) },
      options,
    );
    const all = new Map([...(objects.get(true) ?? []), ...(plan?.priorState.objects ?? [])]);
    return { ...result, plan: plan && { ...plan, priorState: { ...plan.priorState, objects: all } } };
  }

  private recollection(refresh: NonNullable<PlanOptions["refresh"]>): PlanOptions["isSettled"] {
    if (refresh === true || this.settled.isEmpty) return undefined;
    return (object, wish) => !(refresh && refresh(object.address)) && this.settled.has(object, wish);
  }
}
