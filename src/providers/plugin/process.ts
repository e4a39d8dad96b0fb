import { spawn, type ChildProcessByStdio } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { error, messageOf, UserError } from "../../lang/diagnostic.ts";
import { forwardLog, type LogOptions, wantsLog } from "../log.ts";
import { connect, StatusError, type Transport } from "./grpc.ts";
import type { Method, Protocol } from "./messages.ts";
import { LastOutput } from "./output.ts";
import { guard } from "./watchdog.ts";

export interface Launch extends LogOptions {
  readonly executable: string;
  /** Ends a process that is still starting. */
  readonly signal?: AbortSignal;
  readonly startTimeoutMs?: number;
}

const START_TIMEOUT_MS = 60_000;
const EXIT_GRACE_MS = 2000;
const HANDSHAKE = /^1\|(\d+)\|(unix|tcp)\|([^|]+)\|(\w+)/;
const IS_POSIX = process.platform !== "win32";

/** Left on, the SDKs spend much of their time on trace logs that nobody reads. */
const QUIET = { TF_LOG_SDK: "off", TF_LOG_PROVIDER: "off", TF_LOG_SDK_PROTO: "off", TF_LOG_SDK_FRAMEWORK: "off" };

function pluginEnvironment(env: NodeJS.ProcessEnv, socketDir: string): NodeJS.ProcessEnv {
  return {
    GOGC: "400",
    ...(wantsLog(env) ? {} : QUIET),
    ...env,
    TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_UNIX_SOCKET_DIR: socketDir,
    PLUGIN_MIN_PORT: "10000",
    PLUGIN_MAX_PORT: "25000",
    PLUGIN_CLIENT_CERT: undefined,
  };
}

/** A socket's path has about 100 bytes at most, of which 35 come after this. */
function socketRoot(): string {
  return IS_POSIX && Buffer.byteLength(os.tmpdir()) > 64 ? "/tmp" : os.tmpdir();
}

/** One plugin process and the connection to it. */
export class PluginProcess {
  /** Known once `ready` has resolved. */
  protocol: Protocol = 5;
  readonly ready: Promise<void>;
  readonly #launch: Launch;
  readonly #child: ChildProcessByStdio<null, Readable, Readable>;
  readonly #output = new LastOutput();
  /** Resolves, with words that say how, once the process has ended and been cleaned up after. */
  readonly #ended: Promise<string>;
  #transport?: Transport;
  #running = true;
  #callsInFlight = 0;
  /** Set by `close`. */
  closing?: Promise<void>;

  constructor(launch: Launch) {
    this.#launch = launch;
    const socketDir = fs.mkdtempSync(path.join(socketRoot(), "planlock-"));
    // A process group of its own keeps a terminal's Ctrl-C from the provider and from the programs that it runs.
    this.#child = spawn(launch.executable, [], {
      cwd: launch.dir,
      env: pluginEnvironment(launch.env, socketDir),
      stdio: ["ignore", "pipe", "pipe"],
      detached: IS_POSIX,
      windowsHide: true,
    });
    this.#ended = this.#supervise(socketDir);
    for (const stream of [this.#child.stdout, this.#child.stderr]) stream.setEncoding("utf8");
    this.#child.stderr.on("data", (chunk: string) => this.#output.add(chunk));
    forwardLog(this.#child.stderr, launch);
    this.ready = this.whileStarting(this.#handshake());
  }

  async #supervise(socketDir: string): Promise<string> {
    const child = this.#child;
    const dismiss = IS_POSIX && child.pid !== undefined ? guard(child.pid, socketDir) : undefined;
    const drained = new Promise((resolve) => child.once("close", resolve));
    const how = await new Promise<string>((resolve) => {
      child.on("error", (cause) => resolve(`could not be run (${cause.message})`));
      child.once("exit", (status, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`),
      );
    });
    // After an orderly end, what the provider left running is meant to last, such as a tunnel that the apply needs.
    if (!this.closing || this.#callsInFlight) this.#kill();
    this.#running = false;
    dismiss?.();
    if (!this.closing) await Promise.race([drained, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
    child.stdout.destroy();
    child.stderr.destroy();
    fs.rmSync(socketDir, { recursive: true, force: true });
    return how;
  }

  async #handshake(): Promise<void> {
    const greeting = new Promise<RegExpExecArray>((resolve) => {
      readline.createInterface(this.#child.stdout).on("line", (line) => {
        const fields = HANDSHAKE.exec(line);
        if (fields) resolve(fields);
        else this.#output.add(`${line}\n`);
      });
    });
    const answer = await Promise.race([greeting, this.#ended]);
    if (typeof answer === "string") throw this.#failure("did not start", `It ${answer}.`);
    const [, version, network, address = "", rpc] = answer;
    if ((version !== "5" && version !== "6") || rpc !== "grpc") {
      throw this.#failure("is not compatible", `It speaks plugin protocol ${version}; planlock speaks 5 and 6.`);
    }
    this.protocol = version === "5" ? 5 : 6;
    const port = Number(address.split(":").at(-1));
    this.#transport = connect(network === "unix" ? { path: address } : { host: "127.0.0.1", port, noDelay: true });
    // From here on the plugin sends what it prints through this stream, and blocks when nobody reads it.
    this.#transport.drain("/plugin.GRPCStdio/StreamStdio");
  }

  /** Puts a time limit on a step of the start, and ends the process if the step fails. */
  async whileStarting<T>(step: Promise<T>): Promise<T> {
    const { signal, startTimeoutMs = START_TIMEOUT_MS } = this.#launch;
    let giveUp: (reason: string) => void = () => {};
    const givenUp = new Promise<never>((_, reject) => {
      giveUp = (reason) => reject(this.#failure("did not start", reason));
    });
    const timer = setTimeout(giveUp, startTimeoutMs, `It gave no answer in ${startTimeoutMs / 1000} seconds.`);
    const interrupt = (): void => giveUp("The run was interrupted.");
    signal?.addEventListener("abort", interrupt);
    try {
      return await Promise.race([step, givenUp]);
    } catch (cause) {
      this.#kill();
      await this.close();
      throw cause;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", interrupt);
    }
  }

  /** Rejects with a `StatusError` if the provider refuses the call, and with a `UserError` if it is gone. */
  async send<In>(method: Method<In, unknown>, request: In): Promise<Uint8Array> {
    const route = method.paths[this.protocol];
    const encoded = method.request.encode(request);
    this.#callsInFlight++;
    try {
      if (!this.#transport) throw new Error("it has not started");
      return await this.#transport.call(route, encoded);
    } catch (cause) {
      if (cause instanceof StatusError) throw cause;
      const how = await this.#endWithinGrace();
      const what = how ? `It ${how}` : `The connection to it broke (${messageOf(cause)})`;
      throw this.#failure("crashed", `${what} before it answered ${path.posix.basename(route)}.`);
    } finally {
      this.#callsInFlight--;
    }
  }

  #failure(summary: string, detail: string): UserError {
    const output = this.#output.toString();
    const shown = output ? ` Its last output:\n\n${output}` : "";
    return new UserError(error(`The provider ${this.#launch.source} ${summary}`, detail + shown));
  }

  /** Kills a process that does not end by itself, and then gives undefined. */
  async #endWithinGrace(): Promise<string | undefined> {
    let killed = false;
    const timer = setTimeout(() => {
      killed = this.#running;
      this.#kill();
    }, EXIT_GRACE_MS);
    const how = await this.#ended;
    clearTimeout(timer);
    return killed ? undefined : how;
  }

  #kill(): void {
    const { pid } = this.#child;
    if (!this.#running || pid === undefined) return;
    try {
      process.kill(IS_POSIX ? -pid : pid, "SIGKILL");
    } catch {
      // Nothing was left of the group.
    }
  }

  close(): Promise<void> {
    this.closing ??= (async () => {
      // The plugin drops the connection as it obeys, so no answer is expected.
      if (this.#transport) this.#transport.call("/plugin.GRPCController/Shutdown", new Uint8Array()).catch(() => {});
      else this.#kill();
      await this.#endWithinGrace();
      this.#transport?.close();
    })();
    return this.closing;
  }
}
