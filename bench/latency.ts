// A no-op plan with the real AWS provider on moto, and 50 ms added to every call to it. MIRROR is a filesystem mirror
// that holds hashicorp/aws: .ci/offline npm run bench -- latency MIRROR [RESOURCES]
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { forward, serveHttp } from "../test/storage/support/http.ts";
import { ok, planlock, terraform, tofu } from "../test/support/run.ts";
import { scratch } from "../test/support/scratch.ts";
import { startMoto } from "../test/support/servers.ts";
import { seconds } from "./support/timing.ts";
import { filesOf, mirrorSettings } from "./support/workloads.ts";

const DELAY_MS = 50;
const [mirror, resources = "300"] = process.argv.slice(2);

const moto = await startMoto();
let requests = [];
const delayed = async (request) => (await sleep(DELAY_MS), forward(moto, request));
const distant = await serveHttp((request) => (requests.push(request), delayed(request)));

const files = filesOf(`aws:${resources}`);
const settings = mirrorSettings(mirror);
const at = (cwd, url) => ({ cwd, env: { ...settings, AWS_ENDPOINT_URL: url } });
const first = scratch(files);
await ok(terraform(["init"], at(first, moto)));
await ok(terraform(["apply", "-auto-approve"], at(first, moto)));
files["terraform.tfstate"] = fs.readFileSync(path.join(first, "terraform.tfstate"), "utf8");

const times = {};
for (const [name, engine] of Object.entries({ tofu, terraform, planlock })) {
  const cwd = scratch(files);
  await ok(engine(["init"], at(cwd, moto)));
  await ok(engine(["validate"], at(cwd, moto)));
  requests = [];
  times[name] = await seconds(() => ok(engine(["plan"], at(cwd, distant))));
}
const floor = await seconds(() => pLimit(32).map(requests, delayed));
for (const [name, time] of Object.entries(times)) console.log(`${name.padEnd(10)} ${time.toFixed(2)} s`);
console.log(`ratio ${(Math.min(times.tofu, times.terraform) / times.planlock).toFixed(2)}`);
console.log(
  `its ${requests.length} requests alone take ${floor.toFixed(2)} s: ${(times.planlock / floor).toFixed(2)} times`,
);
process.exit(0);
