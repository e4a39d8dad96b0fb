// One change in a large stack, beside OpenTofu's plan and apply, with the state on MinIO:
// one-change [WORKLOAD[:INSTANCES]...] [--alone]
import { once } from "node:events";
import net from "node:net";
import { Team } from "../test/pipeline/team.ts";
import { s3Backend, startMinio } from "../test/support/minio.ts";
import { ok, planlock, tofu } from "../test/support/run.ts";
import { scratch } from "../test/support/scratch.ts";
import { seconds } from "./support/timing.ts";

const id = (name: string, keeper: string, more = "") =>
  `resource "random_id" "${name}" {\n${more}  byte_length = 6\n  keepers = { value = ${keeper} }\n}\n`;
const map = (size: number, version: string) =>
  `locals {\n  m = {\n${Array.from({ length: size }, (_, index) => `    k${index} = "${index ? "same" : version}"\n`).join("")}  }\n}\n`;

/** Another version changes one object. */
const WORKLOADS = {
  /** One block for each instance, in a binary tree of references. */
  blocks: (size: number, version: string) => ({
    "main.tf": Array.from({ length: size }, (_, index) =>
      id(`n${index}`, index === size - 1 ? `"${version}"` : index ? `random_id.n${(index - 1) >> 1}.hex` : '"root"'),
    ).join(""),
  }),
  /** One `for_each` that indexes another. It runs only when named, since OpenTofu needs many minutes for it. */
  pairs: (size: number, version: string) => ({
    "main.tf":
      map(size / 2, version) +
      id("left", "each.key", "  for_each = local.m\n") +
      id("right", '"${each.value} ${random_id.left[each.key].hex}"', "  for_each = local.m\n"),
  }),
  /** Many instances of a module with five objects. */
  modules: (size: number, version: string) => ({
    "main.tf": `${map(size / 5, version)}module "unit" {\n  source = "./unit"\n  for_each = local.m\n  text = each.value\n}\n`,
    "unit/main.tf": `variable "text" {}\n${id("part", "count.index", "  count = 4\n")}${id("top", '"${var.text} ${random_id.part[0].hex}"')}`,
  }),
};

/** Passes requests on to MinIO, and sees in them when the lock is taken and freed. */
async function watchLock(minio: string) {
  const lock = { url: "", taken: 0, freed: 0 };
  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port: Number(new URL(minio).port), host: "127.0.0.1", noDelay: true });
    client.on("data", (chunk) => {
      const method = /^(PUT|DELETE) \S+\.tflock/.exec(chunk.toString("latin1", 0, 200))?.[1];
      if (method === "PUT") lock.taken ||= performance.now();
      if (method === "DELETE") lock.freed = performance.now();
    });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  lock.url = `http://127.0.0.1:${server.address().port}`;
  return lock;
}

const timed = (engine: typeof planlock, args: string[], cwd: string) => seconds(() => ok(engine(args, { cwd })));

const chosen = process.argv.slice(2).filter((word) => !word.startsWith("--"));
const lock = await watchLock(await startMinio());

for (const choice of chosen.length ? chosen : ["blocks", "modules"]) {
  const [name, size = "5000"] = choice.split(":");
  const code = (version: string) => ({
    ...WORKLOADS[name](Number(size), version),
    "backend.tf": s3Backend(lock.url, choice),
  });
  const t = new Team();
  t.commit("start", code("first"));
  await ok(planlock(["propose"], { cwd: t.clone("start") }));
  t.merge("start");
  await ok(planlock(["deliver"], { cwd: t.clone() }));

  t.commit("one", code("second"));
  const full = await timed(planlock, ["propose"], t.clone("one"));
  const changed = await timed(planlock, ["propose", "--refresh", "changed"], t.clone("one"));
  t.merge("one");
  lock.taken = 0;
  const deliver = await timed(planlock, ["deliver"], t.clone());
  const held = (lock.freed - lock.taken) / 1000;

  let [plan, apply] = [NaN, NaN];
  if (!process.argv.includes("--alone")) {
    const cwd = scratch(code("third"));
    await ok(tofu(["init"], { cwd }));
    plan = await timed(tofu, ["plan", "-out=one.plan"], cwd);
    apply = await timed(tofu, ["apply", "one.plan"], cwd);
  }
  const row = (title: string, time: number, peer: number) =>
    console.log(
      `  ${title.padEnd(26)}${time.toFixed(2).padStart(6)} s${peer ? `  ratio ${(peer / time).toFixed(1)}` : ""}`,
    );
  console.log(
    `${name}:${size}${plan ? `: tofu plans in ${plan.toFixed(1)} s and applies in ${apply.toFixed(1)} s` : ""}`,
  );
  row("propose", full, plan);
  row("propose --refresh changed", changed, plan);
  row("deliver", deliver, plan + apply);
  row("of that, under the lock", held, plan + apply);
}
process.exit(0);
