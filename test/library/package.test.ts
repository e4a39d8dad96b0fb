// The package as a user gets it: outside the checkout, with today's bundle and no registry.
import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { load } from "js-yaml";
import semver from "semver";
import { INPUTS } from "../../src/github/inputs.ts";
import { codeBlocks } from "../action/documents.ts";
import { exampleFile, startTickets } from "../providers/typescript/support.ts";
import { DIST, NODE, ok, run } from "../support/run.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { describeWith, ROOT } from "../support/tools.ts";

const read = (file: string) => fs.readFileSync(path.resolve(ROOT, file), "utf8");
const manifest = JSON.parse(read("package.json"));
const source = scratch();
const npm = (cwd: string, ...args: string[]) =>
  ok(run("npm", [...args, "--offline", "--no-audit", `--cache=${scratch()}`], { cwd }));

async function install(spec: string) {
  const cwd = scratch({ "package.json": '{ "type": "module" }' });
  await npm(cwd, "install", spec);
  expect(fs.readdirSync(`${cwd}/node_modules`).filter((name) => !name.startsWith("."))).toEqual(["planlock"]);
  return cwd;
}

const demo = async (cwd: string) => (await ok(run(`${cwd}/node_modules/.bin/planlock`, ["demo"], { cwd }))).stdout;

let consumer: string;

beforeAll(async () => {
  for (const name of [...manifest.files, "package.json", "package-lock.json", "LICENSE", "README.md"])
    fs.cpSync(name === "dist" ? DIST : path.join(ROOT, name), path.join(source, name), { recursive: true });
  await ok(run("sh", ["-c", "git init -q && git add -A && git commit -qm Release"], { cwd: source }));
  const tarball = (await npm(source, "pack")).stdout.trim();
  consumer = await install(path.join(source, tarball));
  writeFiles(consumer, {
    "tickets.ts": exampleFile("tickets.ts"),
    "tickets.test.ts": exampleFile("tickets.test.ts"),
    "embed.ts": codeBlocks("docs/library.md", "ts")[0],
    "documented.ts": codeBlocks("docs/writing-a-provider.md", "ts")[0],
    "site/main.tf": 'variable "size" {}\nresource "terraform_data" "web" {\n  input = var.size\n}\n',
  });
});

describe("planlock demo runs", () => {
  test("from the tarball", async () => {
    expect(await demo(consumer)).toContain("The cloud now holds");
  });

  test("from a git URL", async () => {
    expect(await demo(await install(`git+file://${source}`))).toContain("The cloud now holds");
  });
});

test("the manual's program embeds the engine", async () => {
  const { transformSync } = await import("@swc/core");
  writeFiles(consumer, {
    "embed.js": transformSync(read(`${consumer}/embed.ts`), { filename: "embed.ts", jsc: { target: "es2023" } }).code,
  });
  const { stdout, stderr } = await ok(run(NODE, ["embed.js"], { cwd: consumer }));
  expect([stdout, stderr]).toEqual([expect.stringMatching(/1 to add[^]*create terraform_data\.web/), ""]);
});

test("the library works inside Jest's sandbox", async () => {
  const program = `import { plan } from "planlock";
    test("plans", () => expect(plan({ dir: "site" })).rejects.toThrow(/size/));`;
  writeFiles(consumer, { "sandboxed.js": program });
  const jest = ["--experimental-vm-modules", path.join(ROOT, "node_modules/jest/bin/jest.js")];
  const { stderr } = await ok(run(NODE, [...jest, "-i", "--testMatch=**/sandboxed.js"], { cwd: consumer }));
  expect(stderr).toMatch(/Tests: +1 passed/);
});

test("a strict consumer compiles against the declarations, which refuse what is wrong", async () => {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
    skipLibCheck: false,
    module: "nodenext",
    allowImportingTsExtensions: true,
    noEmit: true,
    lib: ["es2023"],
    types: ["node"],
    typeRoots: [path.join(ROOT, "node_modules/@types")],
  };
  const wrong = [
    'import { plan, testResource } from "planlock";',
    'import tickets from "./tickets.ts";',
    'await plan({ dir: ".", mode: "remove" });',
    'await testResource(tickets, "tickets_topic");',
    'await (await testResource(tickets, "tickets_queue")).apply({ name: "no team" });',
  ];
  writeFiles(consumer, {
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "wrong.ts": wrong.join("\n"),
    "wrong-provider.ts": exampleFile("tickets.ts").replace('revision: { type: "number"', 'revision: { type: "bool"'),
  });
  const { stdout } = await run(NODE, [path.join(ROOT, "node_modules/typescript/bin/tsc")], { cwd: consumer });
  const places = stdout.match(/^\S+(?=,\d+\): error)/gm).map((place) => place.replace(/(?<=provider\.ts).*/, ""));
  expect([...new Set(places)]).toEqual(["wrong-provider.ts", "wrong.ts(3", "wrong.ts(4", "wrong.ts(5"]);
});

describeWith(["node24"], "the example provider's own test", () => {
  test("passes under node --test", async () => {
    const { env } = await startTickets();
    expect((await ok(run("node24", ["--test"], { cwd: consumer, env }))).stdout).toMatch(/pass 1/);
  });
});

describeWith(["actionlint"], "a release", () => {
  test("has a workflow that passes actionlint, and notes for the package's own version only", async () => {
    await ok(run("actionlint", [".github/workflows/release.yml"], { cwd: ROOT }));
    const notes = (tag: string) => run(process.execPath, [".ci/release-notes.mjs", tag], { cwd: ROOT });
    expect((await ok(notes(`v${manifest.version}`))).stdout).toMatch(/^- /m);
    expect((await notes("v99.0.0")).stderr).toContain(`package.json has ${manifest.version}`);
  });
});

test("action.yml describes each input that the Action reads", () => {
  const described = Object.entries(load(read("action.yml")).inputs).filter(([, { description }]) => description);
  expect(described.map(([name]) => name).sort()).toEqual(Object.keys(INPUTS.entries).sort());
});

test("the notices name what is bundled, and nothing that only the tests use", () => {
  const notices = read(`${consumer}/node_modules/planlock/dist/NOTICES.txt`);
  for (const name of ["@aws-sdk/client-s3", "openpgp", "ssh2", "sucrase"])
    expect(notices).toMatch(new RegExp(`^${name} \\d`, "m"));
  expect(notices).not.toMatch(/^(jest|rolldown|fast-check) \d/m);
});

test("each locked package supports the oldest Node that planlock does, and none names a registry", () => {
  const oldest = semver.minVersion(manifest.engines.node);
  const { packages } = JSON.parse(read("package-lock.json"));
  const unfit = Object.entries(packages).filter(
    ([, { engines, resolved }]) => resolved || !semver.satisfies(oldest, engines?.node ?? "*"),
  );
  expect(unfit.map(([name]) => name)).toEqual([]);
});
