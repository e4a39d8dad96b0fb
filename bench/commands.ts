// The other commands beside OpenTofu, on stacks of awkward shapes, with a local state: commands [SHAPE[:SIZE]...]
import fs from "node:fs";
import { ok, planlock, tofu } from "../test/support/run.ts";
import { scratch } from "../test/support/scratch.ts";
import { seconds } from "./support/timing.ts";

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");
const data = (name: string, body: string) => `resource "terraform_data" "${name}" {\n${body}\n}`;

/** Each has a `terraform_data.n0` to move, and changes throughout when `var.edition` does. */
const SHAPES = {
  /** Each object waits for the one before it. */
  chain: [
    300,
    (size) => lines(size, (i) => data(`n${i}`, `input = ${i ? `terraform_data.n${i - 1}.output` : "var.edition"}`)),
  ],
  /** One attribute with very many keys, built by functions. */
  map: [
    20_000,
    (size) => `locals {
      given = { ${lines(size, (i) => `key${i} = "value ${i}"`)} }
      all   = merge({ for key, value in local.given : key => upper(value) }, { key7 = var.edition })
    }
    ${data("n0", "input = local.all")}
    output "keys" { value = length(keys(local.all)) }`,
  ],
  /** A state of about 50 MB. */
  state: [
    1000,
    (size) => `${data("n0", "input = var.edition")}
    ${data("big", `count = ${size}\ninput = [for i in range(250) : "\${count.index}-\${i}-${"x".repeat(80)}"]`)}`,
  ],
  /** Every instance of one block reads every instance of another. */
  fan: [
    300,
    (size) => `${data("n0", "input = var.edition")}
    ${data("a", `count = ${size}\ninput = "\${count.index}\${terraform_data.n0.output}"`)}
    ${data("b", `count = ${size}\ninput = element(sort(terraform_data.a[*].output), count.index)`)}`,
  ],
};

const STEPS = {
  validate: ["validate"],
  apply: ["apply", "-auto-approve"],
  "no-op plan": ["plan", "-detailed-exitcode"],
  "plan -out": ["plan", "-var=edition=2", "-out=next.plan"],
  "show -json PLAN": ["show", "-json", "next.plan"],
  show: ["show"],
  "show -json": ["show", "-json"],
  graph: ["graph"],
  "state list": ["state", "list"],
  output: ["output", "-json"],
  "state mv": ["state", "mv", "terraform_data.n0", "terraform_data.moved"],
  destroy: ["destroy", "-auto-approve"],
};

const chosen = process.argv.slice(2).filter((word) => !word.startsWith("--"));
const engines = process.argv.includes("--alone") ? { planlock } : { planlock, tofu };

for (const choice of chosen.length ? chosen : Object.keys(SHAPES)) {
  const [name, size = SHAPES[name][0]] = choice.split(":");
  const text = `variable "edition" { default = "1" }\n${SHAPES[name][1](Number(size))}\n`;
  const lanes = Object.entries(engines).map(([label, engine]) => ({
    label,
    engine,
    cwd: scratch({ "main.tf": text }),
  }));
  for (const [step, args] of Object.entries(STEPS)) {
    const times = [];
    for (const { engine, cwd } of lanes) times.push(await seconds(() => ok(engine(args, { cwd }))));
    const shown = times.map((time, index) => `${lanes[index].label} ${time.toFixed(2)} s`);
    const ratio = times[1] ? `ratio ${(times[1] / times[0]).toFixed(1)}` : "";
    const megabytes = step === "apply" && (fs.statSync(`${lanes[0].cwd}/terraform.tfstate`).size / 1e6).toFixed(1);
    console.log(
      `${name}:${size} ${step}`.padEnd(28),
      [...shown, ratio, megabytes ? `(${megabytes} MB)` : ""].join("  "),
    );
  }
}
