import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const ROOT = process.env.PLANLOCK_ROOT ?? path.resolve(import.meta.dirname, "../..");
export const OFFLINE = path.join(ROOT, ".ci/offline");

const CACHE = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), ".cache");
const TOOLS = process.env.PLANLOCK_TOOLS ?? path.join(CACHE, "planlock-tools");
const PATH = [path.join(TOOLS, "bin"), process.env.PATH].join(path.delimiter);

/** The filesystem mirror that holds the providers, unpacked, under both default registry hosts. */
export const MIRROR = path.join(TOOLS, "mirror");

export function findProgram(name: string) {
  return PATH.split(path.delimiter)
    .map((dir) => path.join(dir, name))
    .find((file) => fs.existsSync(file));
}

/** `tool` is a name in .ci/tools.txt, "offline" for the loopback-only wrapper, or any program's name. */
function isAvailable(tool: string) {
  if (tool === "offline") return spawnSync(OFFLINE, ["true"]).status === 0;
  const rows = fs.readFileSync(path.join(ROOT, ".ci/tools.txt"), "utf8").split("\n");
  const programs = rows.map((row) => row.split(/\s+/)).find(([name]) => name === tool)?.[1] ?? tool;
  if (programs === "-") return fs.existsSync(path.join(TOOLS, tool, ".installed"));
  return programs.split(",").every((program) => findProgram(program.split("=")[0]));
}

/** A suite that needs outside programs. Without them it is skipped with the reason; under .ci/run it fails. */
export function describeWith(tools: string[], title: string, body: () => void) {
  const { describe, test } = globalThis;
  const missing = tools.filter((tool) => !isAvailable(tool));
  if (missing.length === 0) return describe(title, body);

  const remedy = missing.includes("offline")
    ? ".ci/offline takes Linux network namespaces and iproute2"
    : "with micromamba on PATH, `npm test` installs what it needs";
  const reason = `"${title}" needs ${missing.join(", ")} (${remedy})`;
  if (process.env.PLANLOCK_SKIP_NOTHING) return test(title, () => Promise.reject(new Error(reason)));
  process.stderr.write(`SKIPPED ${reason}\n`);
  return describe.skip(title, body);
}

const OUTSIDE_SETTINGS =
  /^(TF_|AWS_|GOOGLE_|ARM_|AZURE_|GIT_|GITHUB_|ACTIONS_|RUNNER_|INPUT_|STATE_|FORCE_COLOR$|NODE_EXTRA_CA_CERTS$)|_proxy$/i;

/** The environment for any program that a test starts: none of the user's credentials, and no outside look-ups. */
export function toolEnv(): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTSIDE_SETTINGS.test(name))),
    PATH,
    PLANLOCK_TOOLS: TOOLS,
    NO_COLOR: "1",
    XDG_CACHE_HOME: path.join(TOOLS, "cache"),
    TF_CLI_CONFIG_FILE: path.join(TOOLS, "tfrc"),
    CHECKPOINT_DISABLE: "1",
    MINIO_UPDATE: "off",
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    AWS_CONFIG_FILE: os.devNull,
    AWS_SHARED_CREDENTIALS_FILE: os.devNull,
    AWS_ACCESS_KEY_ID: "testuser",
    AWS_SECRET_ACCESS_KEY: "testpassword",
    AWS_REGION: "us-east-1",
    GIT_CONFIG_GLOBAL: os.devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "Test",
    GIT_AUTHOR_EMAIL: "test@example.invalid",
    GIT_COMMITTER_NAME: "Test",
    GIT_COMMITTER_EMAIL: "test@example.invalid",
  };
}
