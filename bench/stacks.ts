// Many small stacks that share a module, on MinIO, beside OpenTofu run in each one, four at a time: stacks [COUNT]
import path from "node:path";
import pLimit from "p-limit";
import { Team } from "../test/pipeline/team.ts";
import { s3Backend, startMinio } from "../test/support/minio.ts";
import { ok, planlock, tofu } from "../test/support/run.ts";
import { scratch } from "../test/support/scratch.ts";
import { seconds } from "./support/timing.ts";

const names = Array.from({ length: Number(process.argv[2] ?? 200) }, (_, index) => `s${index}`);
const minio = await startMinio();

function code(prefix: string, version: string) {
  const stacks = names.flatMap((name) => [
    [`${name}/backend.tf`, s3Backend(minio, `${prefix}/${name}`)],
    [`${name}/main.tf`, `module "unit" {\n  source = "../unit"\n}\n`],
  ]);
  const unit = `resource "random_id" "part" {\n  count = 10\n  byte_length = 6\n  keepers = { version = count.index > 0 ? "" : "${version}" }\n}\n`;
  return { ...Object.fromEntries(stacks), "unit/main.tf": unit };
}

const t = new Team();
const own = (command: string, cwd: string) => seconds(() => ok(planlock([command], { cwd })));
const times = {};
for (const version of ["first", "second"]) {
  t.commit(version, code("planlock", version));
  times.propose = await own("propose", t.clone(version));
  t.merge(version);
  times.deliver = await own("deliver", t.clone());
}
times.drift = await own("drift", t.clone());

function peer(dir: string, ...commands: string[][]) {
  const inStack = async (name: string) => {
    for (const args of commands) await ok(tofu(args, { cwd: path.join(dir, name) }));
  };
  return seconds(() => pLimit(4).map(names, inStack));
}
await peer(scratch(code("tofu", "first")), ["init"], ["apply", "-auto-approve"]);
const peers = {
  propose: await peer(scratch(code("tofu", "second")), ["init"], ["plan", "-out=next.plan"]),
  deliver: await peer(scratch(code("tofu", "second")), ["init"], ["apply", "-auto-approve"]),
  drift: await peer(scratch(code("tofu", "second")), ["init"], ["plan", "-detailed-exitcode"]),
};
for (const [name, time] of Object.entries(times)) {
  const ratio = (peers[name] / time).toFixed(1);
  console.log(`${name.padEnd(8)} planlock ${time.toFixed(1)} s  tofu ${peers[name].toFixed(1)} s  ratio ${ratio}`);
}
process.exit(0);
