// Plays a pull request and its merge through the README's workflow, and prints what each run left behind.
// workflow.test.ts runs it under .ci/offline.
import fs from "node:fs";
import path from "node:path";
import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { pullRequestEvent, pushEvent, type WorkflowEvent } from "../support/github/events.ts";
import { FULL_NAME } from "../support/github/repository.ts";
import { checkOut } from "../support/github/runner.ts";
import { TOKEN } from "../support/github/server.ts";
import { ACTION_NODE, DIST, ok, run } from "../support/run.ts";
import { scratch } from "../support/scratch.ts";
import { ROOT, toolEnv } from "../support/tools.ts";
import { ACTION, codeBlocks } from "./documents.ts";
import { serveRoles } from "./roles.ts";
import { startTeam } from "./team.ts";

const team = await startTeam();
const { github } = team;
const [planPolicy, applyPolicy] = codeBlocks("docs/security.md", "json").map((text) =>
  text.replaceAll("BUCKET", "state"),
);
const roles = await serveRoles(team.bucketUrl, { "planlock-plan": planPolicy, "planlock-apply": applyPolicy });

const action = scratch({ "action.yml": fs.readFileSync(path.join(ROOT, "action.yml")) });
fs.cpSync(DIST, path.join(action, "dist"), { recursive: true });
// act runs an action with the `node` on its PATH.
const bin = scratch();
fs.symlinkSync(ACTION_NODE, path.join(bin, "node"));

const pull = github.open({
  ".github/workflows/planlock.yml": codeBlocks("README.md", "yaml")[0],
  ...team.stack("app", { a: "one" }),
});

async function act(event: WorkflowEvent) {
  const home = scratch({ "event.json": JSON.stringify(event.payload) });
  const jobEnv = { ...roles.env, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: FULL_NAME };
  const options = {
    platform: "ubuntu-latest=-self-hosted",
    eventpath: path.join(home, "event.json"),
    "local-repository": `${ACTION}=${action}`,
    secret: `GITHUB_TOKEN=${TOKEN}`,
    "artifact-server-addr": "127.0.0.1",
    "container-daemon-socket": "-",
    "no-cache-server": true,
    "action-offline-mode": true,
  };
  const args = [
    event.name,
    ...Object.entries(options).map(([name, value]) => `--${name}=${value}`),
    ...Object.entries(jobEnv).map(([name, value]) => `--env=${name}=${value}`),
  ];
  const env = {
    HOME: home,
    XDG_CONFIG_HOME: home,
    XDG_CACHE_HOME: home,
    PATH: bin + path.delimiter + toolEnv().PATH,
    ACT_DISABLE_VERSION_CHECK: "1",
    // The roles are the only way into the bucket.
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
  };
  roles.assumed.clear();
  await ok(run("act", args, { cwd: checkOut(github, event), env }));
  if (github.violations.length > 0) throw new Error(github.violations.join("\n"));
  return { roles: [...roles.assumed], cloud: team.cloud(), comments: team.botComments(pull) };
}

/** Shows that the policies bind. */
async function plannerWriting(Key: string) {
  const client = new S3Client({
    endpoint: team.bucketUrl,
    region: "us-east-1",
    forcePathStyle: true,
    credentials: await roles.keysOf("planlock-plan"),
  });
  return client.send(new PutObjectCommand({ Bucket: "state", Key, Body: "" })).catch(({ name }) => name);
}

const planned = await act(pullRequestEvent(github, pull, "opened"));
github.merge(pull);
const applied = await act(pushEvent(github));
process.stdout.write(JSON.stringify([planned, applied, await plannerWriting("app/terraform.tfstate")]), () =>
  process.exit(),
);
