// Runs the built Action as GitHub's runner does: a fresh shallow checkout, the event in a file, then the post step.
import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { ACTION_NODE, DIST, start } from "../run.ts";
import { scratch } from "../scratch.ts";
import { ROOT } from "../tools.ts";
import type { WorkflowEvent } from "./events.ts";
import { FULL_NAME, git } from "./repository.ts";
import { type GitHub, TOKEN } from "./server.ts";

export interface JobOptions {
  inputs?: Record<string, string>;
  env?: Record<string, string | undefined>;
}

export function checkOut(github: GitHub, { sha, ref }: WorkflowEvent) {
  const dir = scratch();
  const branch = /^refs\/heads\/(.+)/.exec(ref)?.[1];
  const tracking = branch ? `refs/remotes/origin/${branch}` : ref.replace("refs/", "refs/remotes/");
  git(dir, "init", "--quiet", "--template=");
  git(dir, "remote", "add", "origin", `file://${github.origin}`);
  git(dir, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--depth=1", "origin", `+${sha}:${tracking}`);
  git(dir, "checkout", "--quiet", "--force", ...(branch ? ["-B", branch] : []), tracking);
  return dir;
}

/** The workflow commands that the runner would act on, by its rules: `::name` starts a line, `##[name]` is anywhere. */
export function workflowCommands(log: string) {
  const commands: { name: string; properties: string; message: string }[] = [];
  let resumeToken: string | undefined;
  for (const line of log.split(/\r\n|\r|\n/)) {
    const match = /^\s*::([^\s:]+) ?(.*?)::(.*)$/s.exec(line) ?? /##\[([^\s\]]+) ?([^\]]*)\](.*)$/s.exec(line);
    if (!match) continue;
    const [, name, properties, message] = match;
    if (resumeToken) resumeToken = name === resumeToken ? undefined : resumeToken;
    else if (name === "stop-commands") resumeToken = message;
    else commands.push({ name, properties, message });
  }
  return commands;
}

const readPairs = (file: string) =>
  Object.fromEntries(
    Array.from(fs.readFileSync(file, "utf8").matchAll(/^(.+?)<<(.+)\n([^]*?)\n\2$/gm), (match) => [match[1], match[3]]),
  );

const prefixed = (prefix: string, pairs: object) =>
  Object.fromEntries(Object.entries(pairs).map(([name, value]) => [prefix + name, String(value)]));

export function startAction(github: GitHub, event: WorkflowEvent, { inputs, env }: JobOptions = {}) {
  const metadata = load(fs.readFileSync(path.join(ROOT, "action.yml"), "utf8"));
  const defaults = Object.entries(metadata.inputs).map(([name, input]) => [name, input.default ?? ""]);
  const given = Object.entries({ ...Object.fromEntries(defaults), token: TOKEN, ...inputs });
  const workspace = checkOut(github, event);
  const temp = scratch({ "event.json": JSON.stringify(event.payload), output: "", state: "", summary: "" });
  const id = github.runs.length + 1;
  const sha = event.payload.pull_request?.head.sha ?? event.sha;
  github.runs.push({ id, workflow: "planlock.yml", event: event.name, sha, reruns: 0 });

  const jobEnv = {
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_API_URL: github.url,
    GITHUB_GRAPHQL_URL: `${github.url}/graphql`,
    GITHUB_SERVER_URL: "https://github.example",
    GITHUB_REPOSITORY: FULL_NAME,
    GITHUB_WORKFLOW_REF: `${FULL_NAME}/.github/workflows/planlock.yml@${event.ref}`,
    GITHUB_RUN_ID: String(id),
    GITHUB_ACTOR: event.payload.sender?.login ?? "github-merge-queue[bot]",
    GITHUB_EVENT_NAME: event.name,
    GITHUB_EVENT_PATH: path.join(temp, "event.json"),
    GITHUB_SHA: event.sha,
    GITHUB_REF: event.ref,
    GITHUB_WORKSPACE: workspace,
    GITHUB_OUTPUT: path.join(temp, "output"),
    GITHUB_STATE: path.join(temp, "state"),
    GITHUB_STEP_SUMMARY: path.join(temp, "summary"),
    RUNNER_TEMP: temp,
    ...prefixed("INPUT_", Object.fromEntries(given.map(([name, value]) => [name.toUpperCase(), value]))),
    ...env,
  };
  const step = (script: string, state = {}) =>
    start(ACTION_NODE, [path.join(DIST, path.relative("dist", script))], {
      cwd: workspace,
      env: { ...jobEnv, ...prefixed("STATE_", state) },
    });

  const requestsBefore = github.requests.length;
  const main = step(metadata.runs.main);
  const done = main.done.then(async ({ status, stdout, stderr }) => {
    const post = await step(metadata.runs.post, readPairs(jobEnv.GITHUB_STATE)).done;
    if (github.violations.length > 0) throw new Error(github.violations.join("\n"));
    const log = stdout + stderr + post.stdout + post.stderr;
    if (post.status !== 0) throw new Error(`The post step failed:\n${log}`);
    const outputs = readPairs(jobEnv.GITHUB_OUTPUT);
    const undeclared = Object.keys(outputs).filter((name) => !metadata.outputs[name]?.description);
    if (undeclared.length > 0) throw new Error(`action.yml does not describe the outputs ${undeclared.join(", ")}`);
    return {
      status,
      log,
      // The runner reads the two streams side by side, so stopping commands on one does not protect the other.
      commands: [stdout, stderr, post.stdout, post.stderr].flatMap(workflowCommands),
      outputs,
      summary: fs.readFileSync(jobEnv.GITHUB_STEP_SUMMARY, "utf8"),
      requests: github.requests.slice(requestsBefore),
      workspace,
    };
  });
  return { child: main.child, output: main.output, done };
}

export const runAction = (github: GitHub, event: WorkflowEvent, options?: JobOptions) =>
  startAction(github, event, options).done;
