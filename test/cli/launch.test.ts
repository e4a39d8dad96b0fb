import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "@jest/globals";
import { chunkLoader, compileAfresh } from "../../src/launch/chunks.ts";
import { DIST, NODE, ok, run } from "../support/run.ts";
import { scratch } from "../support/scratch.ts";

describe("the chunk loader", () => {
  test("runs a chunk once, and a lazy one only when it is used", () => {
    const dir = scratch({
      "main.cjs": `const rare = require("./lazy-rare.cjs"); exports.ask = () => [rare.next(), rare.next()];`,
      "lazy-rare.cjs": `let count = 0; exports.next = () => require("node:path").join("a", String(++count));`,
    });
    const compiled = [];
    const load = chunkLoader(dir, (source, options) => {
      compiled.push(path.basename(options.filename));
      return compileAfresh(source, options);
    });
    expect(load("./main.cjs")).toBe(load("./main.cjs"));
    expect(compiled).toEqual(["main.cjs"]);
    expect(load("./main.cjs").ask()).toEqual(["a/1", "a/2"]);
    expect(compiled).toEqual(["main.cjs", "lazy-rare.cjs"]);
  });
});

describe("the code cache", () => {
  function site(value = '"plain"') {
    const cwd = scratch({ "main.tf": `output "a" { value = ${value} }` });
    const dir = path.join(cwd, "cache/planlock/code");
    const files = () => fs.readdirSync(dir).map((name) => path.join(dir, name));
    const plan = async (dist = DIST) =>
      (await ok(run(NODE, [path.join(dist, "cli.js"), "plan"], { cwd, env: { XDG_CACHE_HOME: `${cwd}/cache` } })))
        .stdout;
    // A new entry is renamed into place, and so has a new inode.
    return { cwd, plan, files, inodes: () => files().map((file) => fs.statSync(file).ino) };
  }

  test("is written by the first run and serves the next", async () => {
    const { plan, inodes } = site();
    const first = await plan();
    const written = inodes();
    expect(written).not.toEqual([]);
    expect(await plan()).toBe(first);
    expect(inodes()).toEqual(written);
  });

  test.each([
    ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
    ["emptied", () => ""],
    ["overwritten in part", (bytes) => bytes.fill(7, 4000, 9000)],
  ])("is made anew when it was %s", async (_, damage) => {
    const { plan, files, inodes } = site();
    const first = await plan();
    for (const file of files()) fs.writeFileSync(file, damage(fs.readFileSync(file)));
    const damaged = inodes();
    expect(await plan()).toBe(first);
    for (const [index, inode] of inodes().entries()) expect(inode).not.toBe(damaged[index]);
  });

  test("of another installation is not run, though the files have the same names and lengths", async () => {
    const { plan, files } = site();
    const other = path.join(scratch(), "dist");
    fs.cpSync(DIST, other, { recursive: true });
    const engine = fs.readdirSync(`${other}/chunks`).find((name) => name.startsWith("engine."));
    const file = path.join(other, "chunks", engine);
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("Changes to outputs", "Changes to OUTPUTS"));
    expect(await plan(other)).toContain("Changes to OUTPUTS");
    const count = files().length;
    expect(await plan()).toContain("Changes to outputs");
    expect(files()).toHaveLength(count);
  });

  test("that cannot be written costs nothing but time", async () => {
    const { cwd, plan } = site();
    fs.writeFileSync(path.join(cwd, "cache"), "a file");
    expect(await plan()).toContain('a = "plain"');
  });

  test("shows that the libraries for patterns and YAML are loaded only for a configuration that uses them", async () => {
    const [plain, rare] = [site(), site('regex("[a-z]+", yamldecode("a: 1b").a)')];
    await plain.plan();
    expect(await rare.plan()).toContain('a = "b"');
    expect(rare.files()).toHaveLength(plain.files().length + 2);
  });

  test("is left alone by the Action", async () => {
    const cwd = scratch();
    const { stdout } = await run(NODE, [path.join(DIST, "action.js")], { cwd, env: { XDG_CACHE_HOME: cwd } });
    expect(stdout).toContain("::error title=planlock::");
    expect(fs.readdirSync(cwd)).toEqual([]);
  });
});
