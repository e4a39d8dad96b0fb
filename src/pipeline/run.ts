import { fileURLToPath } from "node:url";
import { Fetched } from "../config/install/fetched.ts";
import { moduleInstaller } from "../config/install/modules.ts";
import { type Diagnostic, error, UserError } from "../lang/diagnostic.ts";
import { didYouMean } from "../lang/suggest.ts";
import { openStateStore, type StateStore } from "../state/store.ts";
import { getOrAdd } from "../values/get-or-add.ts";
import type { Forge } from "./forge.ts";
import { gitForge } from "./git/git-forge.ts";
import { Repository } from "./git/repository.ts";
import { relativeTo, type Tree } from "./git/tree.ts";
import { Trees } from "./git/trees.ts";
import { Hider } from "./hide.ts";
import type { PipelineOptions } from "./options.ts";
import { Shelf } from "./plans/shelf.ts";
import { Impact } from "./stacks/impact.ts";
import { Layout, readSettings } from "./stacks/layout.ts";
import { orderStacks } from "./stacks/order.ts";
import { RemoteModules } from "./stacks/remote-modules.ts";
import { NO_SETTINGS, type Settings } from "./stacks/settings.ts";
import type { Stack } from "./stacks/stack.ts";

/** Decides which of a stack's two roles is used. */
export type Phase = "plan" | "apply";

export interface Storage {
  readonly store: StateStore;
  readonly shelf: Shelf;
}

/** What one call of the pipeline opens, each thing once. */
export class Run {
  readonly options: PipelineOptions;
  readonly repository: Repository;
  readonly forge: Forge;
  readonly trees: Trees;
  readonly fetched = new Fetched(() => this.trees.newFolder());
  /** Hides what the settings of any commit that the run has opened name. */
  readonly hider: Hider;
  private readonly phase: Phase;
  private readonly started = performance.now();
  private readonly layouts = new Map<Tree, Layout>();
  private readonly sorted = new Map<Layout, Promise<{ stacks: Stack[]; mistakes: Diagnostic[] }>>();
  private readonly names = new Set<string>();
  private readonly roles = new Map<string, Promise<NodeJS.ProcessEnv>>();
  private readonly storages = new Map<string, Promise<Storage>>();
  private remoteModules?: RemoteModules;

  private constructor(options: PipelineOptions, phase: Phase, repository: Repository) {
    this.options = options;
    this.phase = phase;
    this.repository = repository;
    this.forge = options.forge ?? gitForge(repository);
    this.hider = new Hider(options.hide ?? []);
    this.trees = new Trees(repository, (message) => this.notice(message));
  }

  static async during<Result>(
    options: PipelineOptions,
    phase: Phase,
    work: (run: Run) => Promise<Result>,
  ): Promise<Result> {
    const run = new Run(options, phase, await Repository.open(options.dir, options.env));
    try {
      return await work(run);
    } finally {
      await run.trees.close();
    }
  }

  get milliseconds(): number {
    return performance.now() - this.started;
  }

  notice(message: string, stack?: Stack): void {
    this.options.onEvent?.({ kind: "notice", message }, stack?.name);
  }

  /** `fallback` stands in for settings that cannot be read, so that an old mistake blocks nothing for good. */
  async layout(
    revision: string,
    { apart = false, fallback }: { apart?: boolean; fallback?: Settings } = {},
  ): Promise<Layout> {
    const tree = await this.trees.open(revision, { apart });
    return getOrAdd(this.layouts, tree, () => {
      let settings = fallback ?? NO_SETTINGS;
      try {
        settings = readSettings(tree);
      } catch (thrown) {
        if (!fallback || !(thrown instanceof UserError)) throw thrown;
      }
      this.hider.add(settings.hide);
      return new Layout(tree, settings, this.repository.root, this.options.env);
    });
  }

  /** The tip of the base branch, which is the repository's default unless it is named. */
  async tip(branch: string | undefined): Promise<string> {
    return this.repository.fetchTip(branch ?? (await this.repository.defaultBranch()));
  }

  /** Every stack, upstream first. Only an old commit may have mistakes in how they fit together. */
  async order(layout: Layout, { isOld = false, fetchModules = true } = {}): Promise<Stack[]> {
    const { stacks, mistakes } = await getOrAdd(this.sorted, layout, async () => {
      const found = layout.mistakes();
      if (fetchModules) await this.scanRemoteModules(layout.stacksIn());
      const sorted = orderStacks(layout.stacksIn(), found);
      for (const { name } of sorted) this.names.add(name);
      return { stacks: sorted, mistakes: found };
    });
    if (mistakes.length && !isOld) throw new UserError(...mistakes);
    return stacks;
  }

  /** Those of them that this run works on. */
  async stacksOf(layout: Layout, options?: { fetchModules: boolean }): Promise<Stack[]> {
    return (await this.order(layout, options)).filter((stack) => this.covers(stack));
  }

  private async scanRemoteModules(stacks: readonly Stack[]): Promise<void> {
    const sources = stacks.filter(({ hasOutputs }) => hasOutputs);
    const callers = stacks.filter((stack) => stack.reads.remoteCalls.length && sources.some((one) => one !== stack));
    if (callers.length === 0) return;
    const { env, signal } = this.options;
    if (!this.remoteModules) {
      const dir = this.trees.newFolder();
      const installer = moduleInstaller({
        dir,
        cwd: this.repository.root,
        env,
        signal,
        fetched: this.fetched,
        onNotice: () => {},
      });
      this.remoteModules = new RemoteModules(dir, installer);
    }
    await Promise.all(callers.map((stack) => this.remoteModules?.scan(stack)));
  }

  covers({ name }: Stack): boolean {
    return this.options.only?.includes(name) ?? true;
  }

  /** A name that is mistyped would otherwise pass for a stack with nothing to do. */
  checkOnly(removed: readonly Stack[]): void {
    const names = [...this.names, ...removed.map(({ name }) => name)];
    const unknown = this.options.only?.find((name) => !names.includes(name));
    if (unknown !== undefined)
      throw new UserError(error("No such stack", `There is no stack "${unknown}".${didYouMean(unknown, names)}`));
  }

  /** What going from one revision to the next does. */
  async impact(
    before: string | undefined,
    after: string,
    layout: Layout,
    { moreFiles = [], apart }: { moreFiles?: readonly string[]; apart?: boolean } = {},
  ): Promise<Impact> {
    const [earlier, changed] = await Promise.all([
      before === undefined ? undefined : this.layout(before, { apart, fallback: layout.settings }),
      this.repository.changedFiles(before, after),
    ]);
    return new Impact(earlier, layout, [...new Set([...changed, ...moreFiles])]);
  }

  roleOf({ settings }: Stack): string | undefined {
    return this.phase === "plan" ? settings.planRole : settings.applyRole;
  }

  async envOf(stack: Stack): Promise<NodeJS.ProcessEnv> {
    const role = this.roleOf(stack);
    if (role === undefined) return stack.env;
    const assumed = await getOrAdd(this.roles, role, async () => {
      if (this.options.assumeRole) return this.options.assumeRole(role);
      if (stack.env.AWS_WEB_IDENTITY_TOKEN_FILE) return { AWS_ROLE_ARN: role };
      this.notice(
        `There is no identity token with which to assume ${role}, so the credentials at hand are used.`,
        stack,
      );
      return {};
    });
    return { ...stack.env, ...assumed };
  }

  async storage(stack: Stack): Promise<Storage> {
    const { state, home, workspace } = stack;
    if (!state) throw new UserError(...stack.problems);
    const { location, backend } = state;
    if (this.options.refuseCheckoutState && location.startsWith("file:")) {
      if (relativeTo(this.repository.root, fileURLToPath(location))) {
        const detail = `${stack.name} keeps it in the checkout, which is thrown away after the job. Use the s3, gcs or azurerm backend.`;
        throw new UserError(error("The state would be lost", detail, backend.at));
      }
    }
    return getOrAdd(this.storages, location, async () => {
      const store = await openStateStore(backend, { dir: home, env: await this.envOf(stack), workspace });
      return { store, shelf: new Shelf(store.sidecar) };
    });
  }
}
