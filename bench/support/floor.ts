// The least that a command can cost: a new Node process that sends the same bytes to the provider and to the bucket.
import fs from "node:fs";
import path from "node:path";
import { NODE, ok, planlock, run, type RunOptions } from "../../test/support/run.ts";
import { scratch } from "../../test/support/scratch.ts";
import { ROOT } from "../../test/support/tools.ts";

const program = (name: string) => path.join(ROOT, "bench/support", name);

/** Runs the commands, and gives a file of calls for each. */
export async function recordCalls(commands: string[][], { cwd, env }: RunOptions) {
  const files = commands.map((_, index) => path.join(scratch(), `${index}.json`));
  for (const [index, args] of commands.entries()) {
    const recording = { NODE_OPTIONS: `--require=${JSON.stringify(program("record.cjs"))}`, CALLS_FILE: files[index] };
    await ok(planlock(args, { cwd, env: { ...env, ...recording } }));
  }
  // The first command has to hash the providers that the later ones start.
  const [first, ...later] = files.map((file) => JSON.parse(fs.readFileSync(file, "utf8")));
  const hashed = new Set(later.flatMap(({ providers }) => providers.map(({ executable }) => executable)));
  fs.writeFileSync(files[0], JSON.stringify({ ...first, hashed: [...hashed] }));
  return files;
}

/** The requests are signed already. `bucket` has not seen them, and so answers them as the first one did. */
export const replayCalls = (file: string, bucket: string, env: RunOptions["env"]) =>
  ok(run(NODE, [program("replay.cjs"), file, bucket], { env }));
