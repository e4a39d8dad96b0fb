import { spawn } from "node:child_process";
import path from "node:path";
import { onCleanup } from "./cleanup.ts";
import { findProgram, ROOT, toolEnv } from "./tools.ts";

export const DIST = path.resolve(ROOT, process.env.PLANLOCK_DIST ?? "dist");
/** The Node that runs the bundles. */
export const NODE = process.env.PLANLOCK_NODE ?? process.execPath;
/** The one that action.yml asks GitHub for. */
export const ACTION_NODE = findProgram("node24") ?? process.execPath;

export interface RunOptions {
  cwd?: string;
  /** Laid over `toolEnv()`; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
}

export interface RunResult {
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

/** Starts a program, for a test that signals it. One that outlives the test file is killed. */
export function start(program: string, args: string[], { cwd, env, input }: RunOptions = {}) {
  const child = spawn(program, args, { cwd, env: { ...toolEnv(), ...env } });
  onCleanup(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  // A program may end without reading its input.
  child.stdin.on("error", () => {}).end(input);
  const done = new Promise<RunResult>((resolve, reject) => {
    child.on("error", reject).on("close", (status, signal) => resolve({ status, signal, ...output }));
  });
  return { child, output, done };
}

export const run = (program: string, args: string[], options?: RunOptions) => start(program, args, options).done;

export const startPlanlock = (args: string[], options?: RunOptions) =>
  start(NODE, [path.join(DIST, "cli.js"), ...args], options);

export const planlock = (args: string[], options?: RunOptions) => startPlanlock(args, options).done;

const peer =
  (program: string) =>
  (args: string[], options: RunOptions = {}) =>
    run(program, args, { ...options, env: { TF_INPUT: "0", TF_CLI_ARGS: "-no-color", ...options.env } });

export const tofu = peer("tofu");
export const terraform = peer("terraform");

/** The result of a run that must succeed: `await ok(tofu(["init"], { cwd }))`. */
export async function ok(running: Promise<RunResult>) {
  const result = await running;
  if (result.status !== 0) throw new Error(`Exit ${result.status ?? result.signal}\n${result.stdout}${result.stderr}`);
  return result;
}
