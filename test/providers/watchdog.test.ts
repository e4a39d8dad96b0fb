import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "@jest/globals";
import { bundleWhole } from "../../.ci/bundle.mjs";
import { onCleanup } from "../support/cleanup.ts";
import { NODE, start } from "../support/run.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/servers.ts";
import { ROOT } from "../support/tools.ts";
import { isRunning } from "./support/catalog.ts";

const NAMES = ["earlier", "first", "dismissed", "last"];

test("a kill ends all that is still guarded, and nothing else", async () => {
  const cwd = scratch(Object.fromEntries(NAMES.map((name) => [`a folder/${name}/socket`, ""])));
  const sleepers = NAMES.map(() => spawn("sleep", ["100"], { detached: true, stdio: "ignore" }));
  onCleanup(() => sleepers.forEach((sleeper) => sleeper.kill("SIGKILL")));
  const pids = sleepers.map(({ pid }) => pid);
  const [earlier, first, dismissed, last] = NAMES.map(
    (name, index) => `guard(${pids[index]}, ${JSON.stringify(path.join(cwd, "a folder", name))})`,
  );
  await bundleWhole(path.join(ROOT, "src/providers/plugin/watchdog.ts"), path.join(cwd, "watchdog.mjs"));
  const program = `import { guard } from "./watchdog.mjs";
    ${earlier}(); ${first}; const dismiss = ${dismissed}; ${last}; dismiss();
    process.kill(process.pid, "SIGKILL");`;
  await once(start(NODE, ["--input-type=module", "-e", program], { cwd }).child, "exit");

  const folders = () => fs.readdirSync(path.join(cwd, "a folder"));
  await until("the guarded to end", () => folders().length === 2 && !isRunning(pids[1]) && !isRunning(pids[3]));
  expect(folders()).toEqual(["dismissed", "earlier"]);
  expect(pids.map(isRunning)).toEqual([true, false, true, false]);
});
