// The configurations that are timed as whole commands, and the commands of each stage.
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../../test/support/scratch.ts";

const keys = (count: number) => `toset(${JSON.stringify(Array.from({ length: count }, (_, index) => `k${index}`))})`;
const id = (name: string, rest: string) => `resource "random_id" "${name}" {\n  byte_length = 6\n  ${rest}\n}\n`;

const WORKLOADS = {
  /** One block for each instance, in a binary tree of references. */
  blocks: (size: number) => ({
    "main.tf": Array.from({ length: size }, (_, index) =>
      id(`n${index}`, index ? `keepers = { above = random_id.n${(index - 1) >> 1}.hex }` : ""),
    ).join(""),
  }),
  /** One `for_each` that indexes another. */
  pairs: (size: number) => ({
    "main.tf":
      `locals { keys = ${keys(size / 2)} }\n` +
      id("left", "for_each = local.keys") +
      id("right", "for_each = local.keys\n  keepers = { left = random_id.left[each.key].hex }"),
  }),
  /** Many instances of a module with five objects. */
  modules: (size: number) => ({
    "main.tf": `module "unit" {\n  source = "./unit"\n  for_each = ${keys(size / 5)}\n  name = each.key\n}\n`,
    "unit/main.tf": `variable "name" {}\n${id("unit", "keepers = { name = var.name }")}
resource "terraform_data" "part" {
  count = 4
  input = format("%s-%d-%s", var.name, count.index, random_id.unit.hex)
}
output "parts" { value = terraform_data.part[*].output }\n`,
  }),
  /** The real AWS provider, on moto. */
  aws: (size: number) => ({
    "main.tf": `provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
}
resource "aws_cloudwatch_log_group" "logs" {
  count = ${size / 3}
  name  = "/service/\${count.index}"
}
resource "aws_sns_topic" "topic" {
  count = ${size / 3}
  name  = "service-\${count.index}"
}
resource "aws_secretsmanager_secret" "secret" {
  count       = ${size / 3}
  name        = "service-\${count.index}"
  description = aws_sns_topic.topic[count.index].arn
}
`,
  }),
};

export const USUAL = ["blocks:20", "blocks", "modules", "pairs"];

/** The environment in which providers come from that filesystem mirror. */
export function mirrorSettings(mirror: string) {
  const tfrc = `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(path.resolve(mirror))} }\n}\n`;
  return { TF_CLI_CONFIG_FILE: path.join(scratch({ tfrc }), "tfrc") };
}

/** `choice` is `WORKLOAD[:INSTANCES]`, or a folder with a configuration that has no backend. */
export function filesOf(choice: string): Record<string, string> {
  const [name, size = "1000"] = choice.split(":");
  if (WORKLOADS[name]) return WORKLOADS[name](Number(size));
  const files = fs.readdirSync(choice, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".tf"));
  return Object.fromEntries(files.map((file) => [file, fs.readFileSync(path.join(choice, file), "utf8")]));
}

export const STAGES = {
  cold: [["init"], ["plan", "-out=next.plan"]],
  apply: [["apply", "next.plan"]],
  "no-op": [["plan", "-detailed-exitcode"]],
};

/** Options for a run whose caches are in its own folder, so that a new folder starts cold. */
export const within = (cwd: string, env = {}) => ({ cwd, env: { XDG_CACHE_HOME: path.join(cwd, ".cache"), ...env } });
