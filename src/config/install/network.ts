import { createHash } from "node:crypto";
import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fetch, type Dispatcher, type Response } from "undici";
import * as v from "valibot";
import { error, messageOf, UserError } from "../../lang/diagnostic.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import type { CliConfig } from "./cli-config.ts";
import { loginFor, tokenFor } from "./credentials.ts";
import { dispatcherFor } from "./dispatcher.ts";
import type { Fetched } from "./fetched.ts";
import { shownUrl } from "./hosts.ts";

export interface NetworkOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly onNotice: (message: string) => void;
  readonly signal?: AbortSignal;
  readonly fetched?: Fetched;
}

export interface RequestOptions {
  /** The registry whose token goes with the request. */
  readonly tokenOf?: string;
  /** Sends the login in the URL or in `.netrc`. */
  readonly login?: boolean;
  readonly retries?: number;
}

export interface Reply {
  /** After redirects. */
  readonly url: URL;
  readonly headers: Response["headers"];
  readonly body: Buffer;
}

const PROGRESS_INTERVAL_MS = 3000;
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

export function parseJson<T>({ url, body }: Reply, schema: v.GenericSchema<unknown, T>): T {
  try {
    return v.parse(schema, JSON.parse(body.toString()));
  } catch (cause) {
    const where = v.isValiError(cause) ? `${v.getDotPath(cause.issues[0]) ?? "The answer"}: ` : "It is not JSON: ";
    throw new UserError(error(`Unexpected answer from ${shownUrl(url)}`, where + messageOf(cause)));
  }
}

export function resolveUrl(reference: string, base: URL): URL {
  if (URL.canParse(reference, base.href)) return new URL(reference, base);
  throw new UserError(error(`Unexpected answer from ${shownUrl(base)}`, `"${shownUrl(reference)}" is not a URL.`));
}

/** The one door to registries, mirrors and archive servers. */
export class Network {
  readonly #options: NetworkOptions;
  readonly #config: CliConfig;
  #dispatcher?: Dispatcher;
  readonly #tokens = new Map<string, Promise<string | undefined>>();
  readonly #documents = new Map<string, Promise<{ url: URL; services: Readonly<Record<string, unknown>> }>>();

  constructor(config: CliConfig, options: NetworkOptions) {
    this.#config = config;
    this.#options = options;
  }

  /** The base URL of a registry's service, such as `providers.v1`. */
  async discover(host: string, service: string): Promise<URL> {
    const { url, services } = await getOrAdd(this.#documents, host, () => this.#readDiscovery(host));
    const base = services[service];
    if (typeof base === "string") return resolveUrl(base.replace(/\/?$/, "/"), url);
    throw new UserError(error(`${host} is not a registry for this`, `${url.href} names no "${service}" service.`));
  }

  async #readDiscovery(host: string) {
    const url = new URL(`https://${host}/.well-known/terraform.json`);
    const given = this.#config.services.get(host);
    if (given) return { url, services: given };
    const reply = await this.get(url, { tokenOf: host });
    return { url: reply?.url ?? url, services: reply ? parseJson(reply, v.record(v.string(), v.unknown())) : {} };
  }

  /** Gives undefined for a 404. */
  async get(url: URL, options: RequestOptions = {}): Promise<Reply | undefined> {
    const { fetched, env } = this.#options;
    if (!fetched) return this.#get(url, options);
    return fetched.once([url, await this.#authorization(url, options), env], () => this.#get(url, options));
  }

  #get(url: URL, options: RequestOptions): Promise<Reply | undefined> {
    const retries = this.#count("TF_REGISTRY_DISCOVERY_RETRY") ?? this.#config.retries;
    return this.#request(url, { retries, ...options }, async (response) => ({
      url: new URL(response.url),
      headers: response.headers,
      body: Buffer.from(await response.arrayBuffer()),
    }));
  }

  async mustGet(url: URL, options?: RequestOptions): Promise<Reply> {
    return (await this.get(url, options)) ?? this.#notFound(url);
  }

  /** Saves the file and gives its SHA-256 in hex. */
  async download(url: URL, file: string, label: string, options: RequestOptions = {}): Promise<string> {
    const retries = options.retries ?? this.#count("TF_PROVIDER_DOWNLOAD_RETRY");
    const { onNotice } = this.#options;
    const digest = await this.#request(url, { ...options, retries }, async ({ body, headers }) => {
      const total = Number(headers.get("content-length"));
      const hash = createHash("sha256");
      let received = 0;
      onNotice(`Downloading ${label}${total >= 1e5 ? ` (${megabytes(total)} MB)` : ""}`);
      const tell = (): void => onNotice(`${label}: ${megabytes(received)}${total ? ` of ${megabytes(total)}` : ""} MB`);
      const progress = setInterval(tell, PROGRESS_INTERVAL_MS);
      async function* measured(): AsyncIterable<Uint8Array> {
        for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
          hash.update(chunk);
          received += chunk.length;
          yield chunk;
        }
      }
      await pipeline(measured, fs.createWriteStream(file)).finally(() => clearInterval(progress));
      return hash.digest("hex");
    });
    return digest ?? this.#notFound(url);
  }

  #count(variable: string): number | undefined {
    const text = this.#options.env[variable] ?? "";
    return /^\d+$/.test(text) ? Number(text) : undefined;
  }

  #notFound(url: URL): never {
    throw new UserError(error(`Cannot fetch ${shownUrl(url)}`, "The server answered 404 Not Found."));
  }

  async #authorization(url: URL, { tokenOf, login }: RequestOptions): Promise<string | undefined> {
    if (tokenOf) {
      const token = await getOrAdd(this.#tokens, tokenOf, () => tokenFor(tokenOf, this.#config, this.#options.env));
      // fetch would quote a malformed header in its error.
      if (/[^ -~]/.test(token ?? ""))
        throw new UserError(error(`The token for ${tokenOf} holds a character that no token has`));
      if (token) return `Bearer ${token}`;
    }
    const basic = (login || url.username) && loginFor(url, this.#options.env);
    return basic ? `Basic ${Buffer.from(basic).toString("base64")}` : undefined;
  }

  async #request<T>(
    url: URL,
    options: RequestOptions,
    read: (response: Response) => Promise<T>,
  ): Promise<T | undefined> {
    const failure = (detail: string): UserError => new UserError(error(`Cannot fetch ${shownUrl(url)}`, detail));
    if (!/^https?:$/.test(url.protocol)) throw failure("Only https: and http: URLs can be fetched.");
    const authorization = await this.#authorization(url, options);
    const headers = { "user-agent": "planlock", ...(authorization ? { authorization } : {}) };
    const target = Object.assign(new URL(url), { username: "", password: "" });
    const { signal, env } = this.#options;
    const seconds = Number(env.TF_REGISTRY_CLIENT_TIMEOUT) || this.#config.timeoutSeconds || 30;
    this.#dispatcher ??= dispatcherFor(env, seconds * 1000);
    for (let attempt = 0; ; attempt++) {
      let problem;
      try {
        // fetch drops the credentials when a redirect leaves the origin.
        const response = await fetch(target, { headers, signal, dispatcher: this.#dispatcher });
        const isDowngraded = url.protocol === "https:" && !response.url.startsWith("https:");
        if (response.ok && !isDowngraded) return await read(response);
        await response.body?.cancel();
        if (isDowngraded) throw failure("The server redirected to a URL without TLS.");
        if (response.status === 404) return undefined;
        problem = `The server answered ${response.status} ${response.statusText}.`;
        if (options.tokenOf && [401, 403].includes(response.status)) {
          const variable = `TF_TOKEN_${options.tokenOf.replaceAll(".", "_").replaceAll("-", "__")}`;
          problem += ` Give a valid token in ${variable}, or in a credentials block of the CLI configuration.`;
        }
        if (response.status < 500 && response.status !== 429) throw failure(problem);
      } catch (cause) {
        if (cause instanceof UserError) throw cause;
        if (signal?.aborted) throw failure("The run was interrupted.");
        problem = messageOf((cause as Error).cause ?? cause) || messageOf(cause);
      }
      if (attempt >= (options.retries ?? 2)) throw failure(problem);
      await sleep(Math.min(250 * 3 ** attempt, 10_000));
    }
  }
}
