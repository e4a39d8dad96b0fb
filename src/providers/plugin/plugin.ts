import { explainSystemError } from "../../config/install/cache.ts";
import { error, hasErrors, UserError } from "../../lang/diagnostic.ts";
import type { Provider } from "../provider.ts";
import { decodeDiagnostics, pluginClient } from "./client.ts";
import { StatusError } from "./grpc.ts";
import { GET_SCHEMA } from "./messages.ts";
import { PluginProcess, type Launch } from "./process.ts";
import { cachedSchema, cacheSchema } from "./schema-cache.ts";
import { decodeSchema, type PluginSchema } from "./wire-schema.ts";

/** One provider binary, and every process that was started from it. */
export class Plugin {
  readonly #launch: Launch;
  /** Absent for a development build, whose schema is never cached. */
  readonly #packageHash?: string;
  readonly #processes: PluginProcess[] = [];
  #schema?: Promise<PluginSchema>;
  /** A process that was started for the schema or ahead of need, until `start` hands it out. */
  #spare?: Promise<PluginProcess>;
  #closed = false;

  constructor(launch: Launch, packageHash?: string) {
    this.#launch = launch;
    this.#packageHash = packageHash;
  }

  schema(): Promise<PluginSchema> {
    return (this.#schema ??= this.#loadSchema());
  }

  /** Gets a process going for the next `start`, which reports any failure. */
  prepare(): void {
    const preparing = async (schema: PluginSchema): Promise<unknown> => (this.#spare ??= this.#spawnFor(schema));
    this.schema()
      .then(preparing)
      .catch(() => {});
  }

  async start(): Promise<Provider> {
    const schema = await this.schema();
    const starting = this.#spare ?? this.#spawnFor(schema);
    this.#spare = undefined;
    return pluginClient(this.#launch.source, await starting, schema);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#processes.map((plugin) => plugin.close()));
  }

  async #spawn(): Promise<PluginProcess> {
    // One that is still ending may hold a port or a file that the next needs.
    await Promise.all(this.#processes.map(({ closing }) => closing));
    if (this.#closed) throw new UserError(error(`The provider ${this.#launch.source} was closed before it started`));
    try {
      const plugin = new PluginProcess(this.#launch);
      this.#processes.push(plugin);
      await plugin.ready;
      return plugin;
    } catch (cause) {
      throw explainSystemError(cause, `The provider ${this.#launch.source} did not start`);
    }
  }

  async #spawnFor(schema: PluginSchema): Promise<PluginProcess> {
    const plugin = await this.#spawn();
    // Older providers set themselves up while they answer this call.
    if (!schema.response.capabilities?.schemaOptional) await this.#askSchema(plugin);
    return plugin;
  }

  async #askSchema(plugin: PluginProcess): Promise<Uint8Array> {
    try {
      return await plugin.whileStarting(plugin.send(GET_SCHEMA, {}));
    } catch (cause) {
      throw cause instanceof StatusError ? this.#noSchema([cause.message]) : cause;
    }
  }

  async #loadSchema(): Promise<PluginSchema> {
    const { env } = this.#launch;
    const cached = this.#packageHash && cachedSchema(this.#packageHash, env);
    if (cached) return cached;
    const plugin = await this.#spawn();
    const response = await this.#askSchema(plugin);
    const schema = decodeSchema(response, plugin.protocol);
    const diagnostics = decodeDiagnostics(schema.response);
    if (hasErrors(diagnostics)) throw this.#noSchema(diagnostics.map(({ summary, detail }) => `${summary}: ${detail}`));
    if (this.#packageHash) cacheSchema(this.#packageHash, env, plugin.protocol, response);
    this.#spare = Promise.resolve(plugin);
    return schema;
  }

  #noSchema(reasons: readonly string[]): UserError {
    return new UserError(error(`The provider ${this.#launch.source} gave no schema`, reasons.join("\n")));
  }
}
