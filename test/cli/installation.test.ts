// What the code cache may not cost, wherever and however the command line is installed.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "@jest/globals";
import { DIST, NODE, run } from "../support/run.ts";
import { scratch } from "../support/scratch.ts";

const QUIET = { status: 0, stdout: expect.stringContaining("planlock"), stderr: "" };

/** Runs `planlock version` with an empty cache, after the given CommonJS program. */
function versionAfter(preload: string, dist = DIST, env = {}) {
  const cwd = scratch({ "preload.cjs": preload });
  const args = ["--require", "./preload.cjs", path.join(dist, "cli.js"), "version"];
  return run(NODE, args, { cwd, env: { XDG_CACHE_HOME: cwd, ...env } });
}

test("a user with no home folder can run it", async () => {
  const homeless = `require("node:os").homedir = () => { throw new Error("uv_os_homedir returned ENOENT"); };`;
  expect(await versionAfter(homeless, DIST, { HOME: undefined, XDG_CACHE_HOME: undefined })).toMatchObject(QUIET);
});

test("a run ends well though an upgrade has taken its files away", async () => {
  const dist = path.join(scratch(), "a folder é#%20");
  fs.cpSync(DIST, dist, { recursive: true });
  const upgrade = `process.on("exit", () => require("node:fs").renameSync(...${JSON.stringify([dist, `${dist}.old`])}));`;
  expect(await versionAfter(upgrade, dist)).toMatchObject(QUIET);
});

test("every chunk loads, and a first run that needs them all warns of nothing", async () => {
  const cwd = scratch({
    "all.cjs": `const dir = process.argv[2];
      const load = require(dir + "/launch.cjs").launchCommandLine(dir);
      for (const name of require("node:fs").readdirSync(dir)) load("./" + name).anything;`,
  });
  const result = await run(NODE, ["all.cjs", path.join(DIST, "chunks")], { cwd, env: { XDG_CACHE_HOME: cwd } });
  expect(result).toMatchObject({ status: 0, stderr: "" });
  expect(fs.readdirSync(`${cwd}/planlock/code`).length).toBeGreaterThan(10);
});
