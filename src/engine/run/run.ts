import { formatProvider, type ProviderAddress } from "../../config/address.ts";
import { allModules, type ModuleTree, type Removed } from "../../config/model.ts";
import { error, hasErrors, UserError, type Diagnostic, type SourceRange } from "../../lang/diagnostic.ts";
import type { Answer } from "../../providers/provider.ts";
import type { ObjectAddress, State } from "../../state/state.ts";
import { deepMarks } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import type { Operation } from "../operation.ts";
import { buildGraph, type ConfigGraph } from "../graph/build.ts";
import type { Dependencies } from "../graph/dependencies.ts";
import { PatternIndex } from "../graph/patterns.ts";
import type { EngineContext } from "../options.ts";
import { ProviderHosts, providerRequirements } from "../requirements.ts";
import { locate, type BoundBody } from "../schema/bind.ts";
import { Pace } from "./pace.ts";
import { ProviderFunctions } from "./provider-functions.ts";
import { ProviderPool } from "./provider-pool.ts";

const WRITES_AT_ONCE = 10;
const READS_AT_ONCE = 32;

/** What a provider's complaint is about. */
export interface Subject {
  readonly at?: SourceRange;
  readonly body?: BoundBody;
  readonly address?: () => string;
}

/** What the walks of one validate, plan or apply share: the graph, the providers and what went wrong. */
export class Run {
  readonly context: EngineContext;
  readonly graph: ConfigGraph;
  readonly dependencies: Dependencies;
  readonly removals: PatternIndex<Removed>;
  readonly pool: ProviderPool;
  readonly functions: ProviderFunctions;
  readonly hosts: ProviderHosts;
  readonly reads: Pace;
  readonly writes: Pace;
  readonly secrets = new Set<Value>();
  /** Run last first, while the providers are still there. */
  readonly cleanups: (() => Promise<void>)[] = [];
  readonly #diagnostics = new Map<string, Diagnostic>();

  constructor(context: EngineContext, graph: ConfigGraph, pool: ProviderPool, hosts: ProviderHosts) {
    this.context = context;
    this.graph = graph;
    this.pool = pool;
    this.hosts = hosts;
    this.dependencies = graph.dependencies;
    this.removals = new PatternIndex(removedBlocks(context.config), ({ from }) => from);
    this.functions = new ProviderFunctions(graph, pool);
    const pace = (what: string, usual: number): Pace =>
      new Pace(context.parallelism ?? usual, context.signal, (width) =>
        context.onEvent?.({
          kind: "notice",
          message: `A provider is being throttled. Slowing to ${width} ${what} at once.`,
        }),
      );
    this.reads = pace("reads", READS_AT_ONCE);
    this.writes = pace("changes", WRITES_AT_ONCE);
    this.report(graph.diagnostics);
  }

  get diagnostics(): Diagnostic[] {
    return [...this.#diagnostics.values()];
  }

  takeDiagnostics(): Diagnostic[] {
    const { diagnostics } = this;
    this.#diagnostics.clear();
    return diagnostics;
  }

  get failed(): boolean {
    return hasErrors(this.diagnostics);
  }

  /** A mistake in a block is reported once, however many instances run into it. */
  report(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) {
      const { summary, detail, at } = diagnostic;
      const key = JSON.stringify([summary, detail, at?.file.path, at?.start]);
      if (!this.#diagnostics.has(key)) this.#diagnostics.set(key, diagnostic);
    }
  }

  /** Ends the current step if there is an error among them. */
  require(diagnostics: readonly Diagnostic[]): void {
    this.report(diagnostics);
    if (hasErrors(diagnostics)) throw new UserError();
  }

  accept<T extends Answer>(answer: T, { at, body, address }: Subject): T {
    this.require(
      answer.diagnostics.map(({ severity, summary, detail, path }) => ({
        severity,
        summary,
        detail,
        at: (body && path && locate(body, path)) ?? at,
        address: address?.(),
      })),
    );
    return answer;
  }

  /** Runs one step, whose failure is recorded and leaves the other steps alone. */
  async attempt(step: () => unknown): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (thrown) {
      if (!(thrown instanceof UserError)) throw thrown;
      this.report(thrown.diagnostics);
      return false;
    }
  }

  /** Runs all the steps to their end, and fails the current one if any of them fails. */
  async all<T>(items: Iterable<T>, step: (item: T) => unknown): Promise<void> {
    const faults: unknown[] = [];
    let hasFailed = false;
    const attempt = async (item: T): Promise<void> => {
      try {
        await step(item);
      } catch (thrown) {
        if (thrown instanceof UserError) this.report(thrown.diagnostics);
        else faults.push(thrown);
        hasFailed = true;
      }
    };
    await Promise.all(Array.from(items, attempt));
    if (hasFailed) throw faults[0] ?? new UserError();
  }

  /** Repeats the computation until no provider function that it calls is waiting for its answer. */
  async evaluating<T>(compute: (diagnostics: Diagnostic[]) => T): Promise<T> {
    for (;;) {
      const diagnostics: Diagnostic[] = [];
      const result = compute(diagnostics);
      const pending = this.functions.takePending();
      if (pending.length === 0) {
        this.require(diagnostics);
        return result;
      }
      await Promise.all(pending);
    }
  }

  /** Notes a value that may hold secrets, so that their copies can be hidden. `type` is given for an object. */
  seen(value: Value, type?: string): Value {
    if (type) this.context.onObject?.(type, value);
    if (deepMarks(value) && !this.secrets.has(value)) {
      this.secrets.add(value);
      this.context.onSecrets?.([value]);
    }
    return value;
  }

  checkNotCancelled(): void {
    const { signal } = this.context;
    if (!signal?.aborted) return;
    if (signal.reason instanceof UserError) throw signal.reason;
    throw new UserError(error("Cancelled", "The run was asked to stop, so it started nothing new."));
  }

  /** Tells the listener when the operation starts and how it ends. */
  async observed<T>(operation: Operation, { address, deposed }: ObjectAddress, act: () => Promise<T>): Promise<T> {
    const { onEvent } = this.context;
    const object = { address, deposed };
    const start = performance.now();
    let ok = false;
    onEvent?.({ kind: "started", operation, object });
    try {
      const result = await act();
      ok = true;
      return result;
    } finally {
      onEvent?.({ kind: "finished", operation, object, ok, milliseconds: performance.now() - start });
    }
  }
}

/** With their addresses as seen from the root module. */
function removedBlocks(config: ModuleTree): Removed[] {
  return allModules(config).flatMap(({ path, module }) => {
    const base = path.map((name) => ({ name, key: undefined }));
    return module.removed.map((block) => ({
      ...block,
      from: { ...block.from, module: [...base, ...block.from.module] },
    }));
  });
}

export interface RunOutcome<T> {
  /** Absent if the run ended early; the diagnostics say why. */
  readonly result?: T;
  readonly diagnostics: Diagnostic[];
  readonly secrets: Value[];
}

/** Builds the graph, lends out the run, and ends its providers. */
export async function withRun<T>(
  context: EngineContext,
  { state, generateConfig }: { readonly state: State; readonly generateConfig?: boolean },
  use: (run: Run) => Promise<T>,
): Promise<RunOutcome<T>> {
  const { config, providers, signal } = context;
  const pool = new ProviderPool(providers);
  const stop = (): void => void pool.stop();
  signal?.addEventListener("abort", stop);
  try {
    const hosts = new ProviderHosts(config, state);
    const sources = [...providerRequirements(config, state).keys()];
    const schemas = await Promise.all(sources.map(async (source) => [source, await providers.schema(source)] as const));
    const stored = new Map<string, ProviderAddress>();
    for (const provider of new Set(Array.from(state.objects.values(), (object) => object.provider)))
      stored.set(formatProvider(provider), hosts.fromState(provider));
    const kind = [!!generateConfig && config.module.imports.length > 0, ...stored.keys()].join();
    const graph =
      context.graphs?.get(kind) ??
      (await buildGraph({
        config,
        generateConfig,
        schemas: new Map(schemas),
        functionsOf: async (source) => (await pool.any(source)).functions(),
        useProviders(blocks) {
          for (const provider of stored.values()) blocks.find(provider);
        },
      }));
    context.graphs?.set(kind, graph);
    const run = new Run(context, graph, pool, hosts);
    let result: T | undefined;
    try {
      await run.attempt(async () => (result = await use(run)));
    } finally {
      for (const cleanup of run.cleanups.toReversed()) await run.attempt(cleanup);
    }
    return { result, diagnostics: run.diagnostics, secrets: [...run.secrets] };
  } catch (thrown) {
    if (!(thrown instanceof UserError)) throw thrown;
    return { diagnostics: [...thrown.diagnostics], secrets: [] };
  } finally {
    signal?.removeEventListener("abort", stop);
    // The caller goes on while they end. The catalog waits for them before it starts another, and when it closes.
    void pool.close();
  }
}
