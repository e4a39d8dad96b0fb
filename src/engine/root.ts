import { type BackendSettings, resolveBackend } from "../config/backend.ts";
import { type ConfigFiles, diskFiles } from "../config/files.ts";
import type { Fetched } from "../config/install/fetched.ts";
import { moduleInstaller, type SelectedModule } from "../config/install/modules.ts";
import { loadModule, loadTree } from "../config/load.ts";
import type { GivenValue, Module, ModuleTree } from "../config/model.ts";
import { collectVariables, type VariableOption } from "../config/variables.ts";
import { type Diagnostic, hasErrors, UserError } from "../lang/diagnostic.ts";
import type { SelectedProvider } from "../providers/catalog.ts";
import { FileCatalog } from "../providers/typescript/catalog.ts";
import { EMPTY_STATE, type State, type StateOutput } from "../state/state.ts";
import { openStateStore, type StateStore } from "../state/store.ts";
import type { EngineContext } from "./options.ts";
import { providerRequirements } from "./requirements.ts";
import { RootProviders } from "./root-providers.ts";

export interface Versions {
  readonly providers: readonly SelectedProvider[];
  readonly modules: readonly SelectedModule[];
  /** By source, the hash of each provider that the configuration names by its file. */
  readonly providerCode: Readonly<Record<string, string>>;
}

export type Variables = ReadonlyMap<string, GivenValue>;

export interface RootOptions extends Pick<
  EngineContext,
  "dir" | "cwd" | "env" | "parallelism" | "signal" | "onEvent" | "onSecrets" | "onFileRead"
> {
  /** `TF_WORKSPACE` or `default` by default. */
  readonly workspace?: string;
  readonly variables?: readonly VariableOption[];
  /** Has the last word on the variables, before anything uses them. */
  readonly completeVariables?: (given: Variables, module: Module) => Promise<Variables>;
  /** The values of `-backend-config`. */
  readonly backendOverrides?: readonly string[];
  /** For work that needs no state: the backend block is not evaluated. */
  readonly withoutBackend?: boolean;
  readonly files?: ConfigFiles;
  /** The root module, where the caller has loaded it from those files. */
  readonly loaded?: { readonly module: Module; readonly problems: readonly Diagnostic[] };
  readonly upgrade?: boolean;
  readonly pinned?: Versions;
  /** Given where one run opens many roots. */
  readonly fetched?: Fetched;
  readonly writeLockFile?: boolean;
  /** Drops the lock file's entries that the first call of `context` does not need. */
  readonly pruneLockFile?: boolean;
  /** Stands in for the outputs of another stack that is planned but not applied. */
  readonly plannedOutputs?: (stateLocation: string) => Promise<ReadonlyMap<string, StateOutput> | undefined>;
}

/** The root module's own files, and the way to its state. */
export interface RootBackend {
  readonly module: Module;
  readonly variables: Variables;
  readonly backend: BackendSettings;
  readonly workspace: string;
  readonly warnings: readonly Diagnostic[];
  store(): Promise<StateStore>;
}

/** A root module with everything that the engine needs to run it. */
export interface Root extends RootBackend {
  readonly config: ModuleTree;
  readonly providerFiles: FileCatalog["named"];
  /** Installs the providers that the configuration and the state need. */
  context(state: State): Promise<EngineContext>;
  /** Gets the configuration's providers ready while the caller waits for the state. `context` reports any failure. */
  warmUp(): void;
  versions(): Versions;
  close(): Promise<void>;
}

function throwErrors(diagnostics: readonly Diagnostic[]): void {
  if (hasErrors(diagnostics)) throw new UserError(...diagnostics);
}

/** Leaves the mistakes that do not stop the loading in `diagnostics`. */
async function loadBackend(options: RootOptions, files: ConfigFiles, diagnostics: Diagnostic[]): Promise<RootBackend> {
  const { dir, cwd, env, workspace = env.TF_WORKSPACE || "default" } = options;
  const module = options.loaded?.module ?? loadModule(files, ".", diagnostics);
  for (const problem of options.loaded?.problems ?? []) diagnostics.push(problem);
  // Anything that follows would only repeat these: a variable in a broken file looks undeclared.
  throwErrors(diagnostics);
  const given = collectVariables(module, { dir, env, options: [...(options.variables ?? [])] }, diagnostics);
  throwErrors(diagnostics);
  const variables = (await options.completeVariables?.(given, module)) ?? given;
  const overrides = [...(options.backendOverrides ?? [])];
  const backend = options.withoutBackend
    ? { type: "local", settings: new Map() }
    : resolveBackend(module, { variables, dir, cwd, env, workspace, overrides }, diagnostics);
  let store: Promise<StateStore> | undefined;
  return {
    module,
    variables,
    backend,
    workspace,
    warnings: diagnostics,
    store: () => (store ??= openStateStore(backend, { dir, env, workspace })),
  };
}

/** For work on the state alone: it reads no child module and installs nothing. */
export async function openBackend(options: RootOptions): Promise<RootBackend> {
  const opened = await loadBackend(options, options.files ?? diskFiles(options.dir), []);
  throwErrors(opened.warnings);
  return opened;
}

/** Throws a `UserError` with all the mistakes that loading finds. */
export async function openRoot(options: RootOptions): Promise<Root> {
  const { dir, cwd, env, upgrade, pinned, fetched, parallelism, signal, onEvent, files = diskFiles(dir) } = options;
  const listeners = { onEvent, onSecrets: options.onSecrets, onFileRead: options.onFileRead };
  const diagnostics: Diagnostic[] = [];
  const base = await loadBackend(options, files, diagnostics);
  const { variables, workspace } = base;
  const onNotice = (message: string): void => onEvent?.({ kind: "notice", message });
  const installer = moduleInstaller({ dir, cwd, env, signal, upgrade, pinned: pinned?.modules, fetched, onNotice });
  const { fetchModule } = installer;
  const config = await loadTree(base.module, { files, variables, dir, cwd, env, workspace, fetchModule }, diagnostics);
  throwErrors(diagnostics);

  const fileCatalog = new FileCatalog(config, { dir, env, signal, onNotice, onSecrets: options.onSecrets });
  const providerCode = Object.fromEntries([...fileCatalog.named].map(([source, { code }]) => [source, code.hash]));
  const providers = new RootProviders(options, fileCatalog, onNotice);
  return {
    ...base,
    config,
    providerFiles: fileCatalog.named,
    async context(state) {
      await providers.install(providerRequirements(config, state));
      return { dir, cwd, env, workspace, config, variables, providers, parallelism, signal, ...listeners };
    },
    warmUp: () => providers.prepare(providerRequirements(config, EMPTY_STATE)),
    versions: () => ({ providers: providers.selected, modules: installer.selected(), providerCode }),
    close: () => providers.close(),
  };
}
