// The stacks of one run share what they fetch.
import { expect, test } from "@jest/globals";
import { tarball } from "../providers/support/archives.ts";
import { startRegistry } from "../providers/support/registry.ts";
import { results, Team } from "./team.ts";

const STACKS = ["a", "b", "c"];

/** Each stack calls the module and stores its output in a file of its own name. */
const callers = (t: Team, call: string, stacks = STACKS) =>
  Object.fromEntries(
    stacks.map((name) => [
      `${name}/main.tf`,
      `${t.backend(name)}module "m" {\n${call}\n}\n${t.file(name, "module.m.text")}`,
    ]),
  );

async function published(files: Record<string, string>) {
  const registry = await startRegistry();
  registry.routes.set("/1.tar.gz", tarball(files));
  registry.publishModule("acme/app/aws", "1.0.0", "/1.tar.gz");
  const t = new Team();
  t.commit("pr", callers(t, `source = "${registry.host}/acme/app/aws"`));
  return { registry, t, env: registry.env() };
}

const output = (expression: string) => ({ "main.tf": `output "text" { value = ${expression} }\n` });

test("a registry is asked each question once in a run, and again in the next", async () => {
  const { registry, t, env } = await published(output('"one"'));
  const asked = () => registry.requests.splice(0).map(({ url }) => url);
  const once = [
    "/.well-known/terraform.json",
    "/v1/modules/acme/app/aws/versions",
    "/v1/modules/acme/app/aws/1.0.0/download",
    "/1.tar.gz",
  ];
  await t.propose("pr", undefined, { env });
  expect(asked()).toEqual(once);
  t.merge("pr");
  await t.deliver({ env });
  expect(asked()).toEqual(once);
  expect(t.objects()).toEqual({ a: "one", b: "one", c: "one" });
});

test("what one stack writes into its copy of a module stays out of the others", async () => {
  const t = new Team();
  const other = new Team();
  const note = `resource "planlock_file" "note" {\n  filename = "\${path.module}/\${var.name}.note"\n  content = "x"\n}\n`;
  other.commit("main", {
    "note.tf": `variable "name" {}\n${note}`,
    ...output(`join(",", setsubtract(fileset(path.module, "*.note"), ["\${var.name}.note"]))`),
  });
  const source = `source = "git::file://${other.repo}?ref=main"`;
  await t.propose("pr", {
    ...callers(t, `${source}\nname = "a"`, ["a"]),
    ...callers(t, `${source}\nname = "b"`, ["b"]),
    "b/after.tf": t.remoteState("a"),
  });
  t.merge("pr");
  expect(results(await t.deliver())).toEqual(["a applied", "b applied"]);
  expect(t.objects()).toEqual({ a: "", b: "" });
});

test("stacks that were reviewed at different commits of a branch each get their own", async () => {
  const t = new Team();
  const other = new Team();
  const call = `source = "git::file://${other.repo}?ref=main"`;
  for (const name of STACKS) {
    other.commit("main", output(`"for ${name}"`));
    await t.propose(name, callers(t, call, [name]));
  }
  for (const name of STACKS) t.merge(name);
  await t.deliver();
  expect(t.objects()).toEqual({ a: "for a", b: "for b", c: "for c" });
});

test("a download that failed for one stack is tried again for the others", async () => {
  const { registry, t, env } = await published(output('"one"'));
  await t.propose("pr", undefined, { env });
  t.merge("pr");
  const archive = registry.routes.get("/1.tar.gz");
  registry.routes.set("/1.tar.gz", (_, response) => {
    registry.routes.set("/1.tar.gz", archive);
    response.writeHead(403).end();
  });
  await t.deliver({ env, status: null });
  expect(Object.keys(t.objects()).length).toBeGreaterThanOrEqual(STACKS.length - 1);
});
