// Whole commands beside OpenTofu and Terraform, with default settings and the state on MinIO. `tuned` is OpenTofu with
// the providers' logs off, GOGC=400 and -parallelism=32; the ratio leaves it out. `floor` makes planlock's calls to the
// provider and the bucket again, with no engine around them.
// peers [WORKLOAD[:INSTANCES] | FOLDER]... [--alone] [--rounds=5]
// For the AWS provider: .ci/offline npm run bench -- peers aws:60 --mirror=FOLDER, where that mirror holds it.
import { parseArgs } from "node:util";
import { s3Backend, startMinio } from "../test/support/minio.ts";
import { ok, planlock, terraform, tofu } from "../test/support/run.ts";
import { scratch } from "../test/support/scratch.ts";
import { startMoto } from "../test/support/servers.ts";
import { recordCalls, replayCalls } from "./support/floor.ts";
import { median, seconds } from "./support/timing.ts";
import { filesOf, mirrorSettings, STAGES, USUAL, within } from "./support/workloads.ts";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { alone: { type: "boolean" }, mirror: { type: "string" }, rounds: { type: "string", default: "5" } },
});
const [minio, replica] = await Promise.all([startMinio(), startMinio()]);

const TUNED = {
  GOGC: "400",
  TF_LOG_SDK: "off",
  TF_LOG_PROVIDER: "off",
  TF_LOG_SDK_PROTO: "off",
  TF_LOG_SDK_FRAMEWORK: "off",
};
const tuned = ([verb, ...rest], { cwd, env }) =>
  tofu([verb, ...(verb === "init" ? [] : ["-parallelism=32"]), ...rest], { cwd, env: { ...env, ...TUNED } });

/** Each stack gets an empty cloud. */
const newCloud = async () =>
  flags.mirror ? { ...mirrorSettings(flags.mirror), AWS_ENDPOINT_URL: await startMoto() } : {};

let stacks = 0;
const newStack = (files) => scratch({ ...files, "backend.tf": s3Backend(minio, `stack-${stacks++}`) });

/** Each lane makes a new stack ready, and gives the work of one of its commands. */
const whole = (engine) => async (files) => {
  const options = within(newStack(files), await newCloud());
  return (args) => ok(engine(args, options));
};

async function floor(files) {
  const recordings = await recordCalls(Object.values(STAGES).flat(), within(newStack(files), await newCloud()));
  const cloud = await newCloud();
  return () => replayCalls(recordings.shift(), replica, cloud);
}

const others = { tofu: whole(tofu), terraform: whole(terraform), tuned: whole(tuned), floor };
const lanes = Object.entries({ planlock: whole(planlock), ...(!flags.alone && others) });

for (const choice of positionals.length ? positionals : USUAL) {
  const samples = Object.keys(STAGES).map(() => lanes.map(() => []));
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const [lane, [, prepare]] of lanes.entries()) {
      const work = await prepare(filesOf(choice));
      for (const [stage, commands] of Object.values(STAGES).entries()) {
        const all = async () => {
          for (const args of commands) await work(args);
        };
        samples[stage][lane].push(await seconds(all));
      }
    }
  }
  for (const [index, stage] of Object.keys(STAGES).entries()) {
    const time = Object.fromEntries(lanes.map(([name], lane) => [name, median(samples[index][lane])]));
    const peer = Math.min(time.tofu, time.terraform);
    const ratios = [
      `ratio ${(peer / time.planlock).toFixed(2)}`,
      `the floor's ${(peer / time.floor).toFixed(2)}`,
      `over the floor ${(time.planlock / time.floor).toFixed(2)}`,
    ];
    const times = Object.entries(time).map(([name, taken]) => `${name} ${taken.toFixed(2)} s`);
    console.log(`${choice} ${stage}`.padEnd(18), [...times, ...(flags.alone ? [] : ratios)].join("  "));
  }
}
process.exit(0);
