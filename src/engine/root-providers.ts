import { BUILTIN_PROVIDER, FILE_PROVIDER_PREFIX, PLANLOCK_PROVIDER, type ProviderSource } from "../config/address.ts";
import type { BackendSettings } from "../config/backend.ts";
import { type Catalog, openCatalog, type SelectedProvider } from "../providers/catalog.ts";
import { fileProvider } from "../providers/file.ts";
import type { Provider, ProviderCatalog } from "../providers/provider.ts";
import type { ProviderSchema } from "../providers/schema.ts";
import { providerOf } from "../providers/typescript/adapter.ts";
import type { FileCatalog } from "../providers/typescript/catalog.ts";
import type { StateOutput } from "../state/state.ts";
import { openStateStore, stateLocation } from "../state/store.ts";
import { terraformProvider } from "./builtin/terraform.ts";
import type { RootOptions } from "./root.ts";

const isFile = (source: ProviderSource): boolean => source.startsWith(FILE_PROVIDER_PREFIX);

/** A catalog that grows: the configuration's providers can start before the state has told which others it needs. */
export class RootProviders implements ProviderCatalog {
  readonly selected: SelectedProvider[] = [];
  readonly #catalogs = new Map<ProviderSource, Promise<Catalog>>();
  readonly #files: FileCatalog;
  readonly #options: RootOptions;
  readonly #onNotice: (message: string) => void;

  constructor(options: RootOptions, files: FileCatalog, onNotice: (message: string) => void) {
    this.#files = files;
    this.#options = options;
    this.#onNotice = onNotice;
  }

  async install(requirements: ReadonlyMap<ProviderSource, string[]>): Promise<void> {
    const missing = new Map([...requirements].filter(([source]) => !this.#catalogs.has(source) && !isFile(source)));
    if (missing.size || !this.#catalogs.size) {
      const opening = this.#open(missing);
      for (const source of [BUILTIN_PROVIDER, ...missing.keys()]) {
        if (!this.#catalogs.has(source)) this.#catalogs.set(source, opening);
      }
    }
    await Promise.all(this.#catalogs.values());
  }

  /** Gets the providers going ahead of their first use, which reports any failure. */
  prepare(requirements: ReadonlyMap<ProviderSource, string[]>): void {
    const start = async (): Promise<void> => {
      await this.install(requirements);
      for (const source of requirements.keys()) if (!isFile(source)) (await this.#catalogOf(source)).prepare(source);
    };
    start().catch(() => undefined);
  }

  async schema(source: ProviderSource): Promise<ProviderSchema> {
    return (isFile(source) ? this.#files : await this.#catalogOf(source)).schema(source);
  }

  async start(source: ProviderSource): Promise<Provider> {
    return (isFile(source) ? this.#files : await this.#catalogOf(source)).start(source);
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [this.#files, ...new Set(this.#catalogs.values())].map(async (catalog) => (await catalog).close()),
    );
  }

  async #catalogOf(source: ProviderSource): Promise<Catalog> {
    const catalog = this.#catalogs.get(source) ?? this.#catalogs.get(BUILTIN_PROVIDER);
    if (!catalog) throw new Error(`${source} was used before any provider was installed`);
    return catalog;
  }

  async #open(requirements: Map<ProviderSource, string[]>): Promise<Catalog> {
    const { dir, cwd, env, signal, upgrade, pinned, fetched, writeLockFile = false, pruneLockFile } = this.#options;
    const catalog = await openCatalog({
      requirements,
      dir,
      cwd,
      env,
      signal,
      pruneLockFile,
      upgrade,
      writeLockFile,
      pinned: pinned?.providers,
      fetched,
      onNotice: this.#onNotice,
      inProcess: new Map([
        [
          BUILTIN_PROVIDER,
          terraformProvider({ readOutputs: (backend, workspace) => this.#readOutputs(backend, workspace) }),
        ],
        [PLANLOCK_PROVIDER, providerOf(fileProvider)],
      ]),
    });
    this.selected.push(...catalog.selected);
    return catalog;
  }

  async #readOutputs(
    backend: BackendSettings,
    workspace: string,
  ): Promise<ReadonlyMap<string, StateOutput> | undefined> {
    const { dir, env, plannedOutputs, onSecrets } = this.#options;
    const planned = await plannedOutputs?.(stateLocation(backend, { dir, env, workspace }));
    const state = planned ? undefined : await (await openStateStore(backend, { dir, env, workspace })).readFile();
    const outputs = state?.lineage || state?.outputs.size ? state.outputs : planned;
    onSecrets?.([...(outputs?.values() ?? [])].filter(({ sensitive }) => sensitive).map(({ value }) => value));
    return outputs;
  }
}
