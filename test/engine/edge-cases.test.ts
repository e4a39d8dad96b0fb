import { describe, expect, test } from "@jest/globals";
import { covers, formatProvider } from "../../src/config/address.ts";
import { parseInstanceAddress, parsePattern } from "../../src/config/parse-address.ts";
import { PatternIndex } from "../../src/engine/graph/patterns.ts";
import { validate } from "../../src/engine/validate.ts";
import { deepMarks } from "../../src/values/marks.ts";
import { nullValue, stringValue } from "../../src/values/value.ts";
import { fakeCloud, server } from "./support/fake-cloud.ts";

const call = (name: string, body = "") => `module "${name}" {\n source = "./m"\n${body}\n}\n`;
const given = (values) =>
  new Map(Object.entries(values).map(([name, text]) => [name, { value: stringValue(text), origin: "a test" }]));

describe("provisioners that could never run", () => {
  const remote = (own: string, when = "create") =>
    `provisioner "remote-exec" {\n when = ${when}\n inline = ["true"]\n connection { ${own} }\n}`;

  test("are refused by validate, with the two connection blocks merged", async () => {
    const check = async (body) => validate(await fakeCloud().context(server("a", body)));
    const [winrm] = await check(`connection { type = "winrm" }\n${remote("host = self.id")}`);
    expect(winrm.detail).toMatch(/"winrm" is not supported/);
    expect(winrm.at.file.text.slice(winrm.at.start)).toMatch(/^provisioner "remote-exec"/);
    expect((await check(remote('user = "u"')))[0].summary).toMatch(/has no host/);
    expect(await check(`connection { host = self.id }\n${remote('user = "u"')}`)).toEqual([]);
  });

  test("are refused by a plan that would run them, whose variables are known", async () => {
    const config = (count) =>
      `variable "t" {\n default = "winrm"\n sensitive = true\n}\n` +
      server("a", `count = ${count}\nconnection { type = var.t }\n${remote("host = self.id")}`);
    expect((await fakeCloud().plan(config(1))).errors).toMatch(/Its value is not supported/);
    expect((await fakeCloud().plan(config(0))).errors).toBe("");
  });

  test("are refused in a removed block", async () => {
    const cloud = fakeCloud();
    await cloud.apply(server("a"));
    const removed = `removed {\n from = fake_server.a\n lifecycle { destroy = true }\n${remote("port = 22", "destroy")}\n}`;
    expect((await cloud.plan(removed)).errors).toMatch(/has no host/);
  });

  test("include those with a mistake in an expression", async () => {
    const config = server("a", 'provisioner "local-exec" { command = upper([]) }');
    expect((await fakeCloud().plan(config)).errors).toMatch(/Invalid function argument/);
  });
});

test("a secret is announced before a provisioner can print a copy of it", async () => {
  const cloud = fakeCloud();
  const heard = [];
  cloud.settings = {
    onSecrets: ([value]) => deepMarks(value) && value.entries?.get("id")?.kind === "string" && heard.push("secret"),
    onEvent: ({ kind }) => kind === "output" && heard.push("output"),
  };
  await cloud.apply(server("a", 'login { key = "k" }\nprovisioner "local-exec" { command = "echo ${self.id}" }'));
  expect([heard[0], heard.at(-1)]).toEqual(["secret", "output"]);
});

test("an empty provider block in a module inherits nothing, but stands in for one that is passed", async () => {
  const cloud = fakeCloud();
  const root = 'provider "fake" { token = "root" }\n';
  const files = (calls, inner) => ({ "main.tf": root + calls, "m/main.tf": `provider "fake" {}\n${inner}` });
  await cloud.apply(files(call("own", "count = 1") + call("passed", "providers = { fake = fake }"), server("a")));
  const homes = [...cloud.state.objects].map(([key, { provider }]) => [key, formatProvider(provider).split("[")[0]]);
  expect(Object.fromEntries(homes)).toEqual({
    "module.own[0].fake_server.a": "module.own.provider",
    "module.passed.fake_server.a": "provider",
  });
  expect((await cloud.apply(files(call("own", "count = 0"), server("a")))).errors).toBe("");
  expect(cloud.state.objects.size).toBe(0);
});

describe("a destroy", () => {
  const pair = { "main.tf": call("m", "count = 2"), "m/main.tf": server("a") + server("b", "size = fake_server.a.id") };

  test("with -target or -exclude follows dependencies within one instance of a module", async () => {
    const cloud = fakeCloud();
    await cloud.apply(pair);
    const doomed = async (option, address) =>
      Object.keys((await cloud.plan(pair, { mode: "destroy", [option]: [parsePattern(address)] })).actions);
    const first = ["module.m[0].fake_server.a", "module.m[0].fake_server.b"];
    expect(await doomed("targets", "module.m[0].fake_server.a")).toEqual(first);
    expect(await doomed("excludes", "module.m[1].fake_server.b")).toEqual(first);
  });

  test("leaves no output behind, and reports no drift", async () => {
    const cloud = fakeCloud();
    await cloud.apply(`${server("a")}output "o" { value = 1 }`);
    cloud.provider.read = async () => ({ diagnostics: [], value: nullValue() });
    const { plan } = await cloud.apply(`${server("a")}output "o" { value = null }`, { mode: "destroy" });
    expect([cloud.state.outputs.size, plan.drift]).toEqual([0, []]);
  });
});

test("a refresh shows references only the instances that exist", async () => {
  const cloud = fakeCloud();
  const config = (count) => `${server("a", `count = ${count}`)}output "n" { value = length(fake_server.a) }`;
  await cloud.apply(config(1));
  const { plan } = await cloud.plan(config(3), { mode: "refresh-only" });
  expect(plan.outputs.map(({ action }) => action)).toEqual(["no-op"]);
});

test("a key in a module's depends_on holds back no read", async () => {
  const opens = async (target) => {
    const cloud = fakeCloud();
    const main = server("a", "count = 1") + call("m", `depends_on = [${target}]`);
    await cloud.plan({ "main.tf": main, "m/main.tf": 'ephemeral "fake_token" "t" {}' });
    return cloud.calls.includes("open");
  };
  expect([await opens("fake_server.a"), await opens("fake_server.a[0]")]).toEqual([false, true]);
});

test("an implied move does not overwrite an object that a moved block has put there", async () => {
  const cloud = fakeCloud();
  await cloud.apply({ "main.tf": server("a") + call("m"), "m/main.tf": server("b") });
  const moved = "moved {\n from = fake_server.a\n to = module.m[0].fake_server.b\n}";
  const { plan } = await cloud.plan({ "main.tf": call("m", "count = 1") + moved, "m/main.tf": server("b") });
  expect(plan.priorState.objects.size).toBe(2);
});

test("the index of patterns finds what covers an address, and nothing else", () => {
  const modules = ["", ...["a", "a[0]", "a[1]", "b"].map((step) => `module.${step}.`)];
  const paths = modules.flatMap((outer) => modules.map((inner) => outer + inner));
  const resources = paths.flatMap((path) => ["t.x", "t.x[0]", 't.x["0"]', "data.t.x"].map((name) => path + name));
  const addresses = resources.map(parseInstanceAddress);
  for (const text of [...resources, ...paths.filter(Boolean).map((path) => path.slice(0, -1))]) {
    const pattern = parsePattern(text);
    const index = new PatternIndex([pattern], (one) => one);
    expect(addresses.filter((one) => index.find(one))).toEqual(addresses.filter((one) => covers(pattern, one)));
  }
});

describe("the digest of a change's inputs", () => {
  const digest = async (cloud, config) =>
    (await cloud.plan(config, { digests: true })).plan.changes.at(-1).inputsDigest;

  test("covers how an ephemeral value comes about, and not the value", async () => {
    const cloud = fakeCloud();
    const config = (command) =>
      `variable "t" { ephemeral = true }\n${server("a", `provisioner "local-exec" { command = "${command} \${var.t}" }`)}`;
    const digests = [];
    for (const [command, t] of [
      ["x", "1"],
      ["x", "2"],
      ["y", "2"],
    ]) {
      cloud.settings = { variables: given({ t }) };
      digests.push(await digest(cloud, config(command)));
    }
    expect(digests.map((one) => one === digests[0])).toEqual([true, true, false]);
  });

  test("follows a chain of thousands of unknown values to its end", async () => {
    const chain = Array.from({ length: 2500 }, (_, index) => `l${index + 1} = local.l${index}`).join("\n");
    const config = (start) =>
      `${server("a")}locals {\nl0 = ${start}(fake_server.a.id)\n${chain}\n}\n${server("b", "size = local.l2500")}`;
    expect(await digest(fakeCloud(), config("upper"))).not.toBe(await digest(fakeCloud(), config("lower")));
  });
});

test("a list that instances share is worked out again once what it reads has changed", async () => {
  const cloud = fakeCloud();
  const size = 'element(concat(fake_server.a[*].id, [""]), count.index)';
  await cloud.apply(server("a", "count = 40") + server("b", `count = 40\nsize = ${size}`));
  expect(cloud.stored("fake_server.b[39]").size).toBe(cloud.stored("fake_server.a[39]").id);
});

test("the blocks of a set keep their computed attributes when one is added", async () => {
  const cloud = fakeCloud();
  const config = (count) =>
    server("a", `dynamic "rule" {\n for_each = range(${count})\n content { port = rule.value }\n}`);
  await cloud.apply(config(100));
  const before = cloud.stored("fake_server.a").rule;
  expect((await cloud.apply(config(101))).errors).toBe("");
  expect(cloud.stored("fake_server.a").rule.filter(({ port }) => port < 100)).toEqual(before);
});

test("ignore_changes takes a map's key in brackets, and says so where it has a dot", async () => {
  const cloud = fakeCloud();
  const config = (tag, entry) => server("a", `tags = { k = ${tag} }\nlifecycle { ignore_changes = [${entry}] }`);
  await cloud.apply(config(1, ""));
  expect((await cloud.plan(config(2, 'tags["k"]'))).actions).toEqual({ "fake_server.a": "no-op" });
  const { actions, diagnostics } = await cloud.plan(config(2, "tags.k"));
  expect(actions).toEqual({ "fake_server.a": "update" });
  expect(diagnostics[0].summary).toMatch(/has no effect/);
});

test("a resource cannot trigger its own replacement", async () => {
  const { errors } = await fakeCloud().plan(server("a", "lifecycle { replace_triggered_by = [fake_server.a] }"));
  expect(errors).toMatch(/^Self-reference/);
});

test.each([
  ["count = 0", "[0]"],
  ["for_each = {}", '["k"]'],
  ["lifecycle { enabled = false }", ""],
])("a resource with %s triggers no replacement, and its missing instance is refused", async (repetition, key) => {
  const cloud = fakeCloud();
  const config = (trigger) =>
    server("a", repetition) + server("b", `lifecycle { replace_triggered_by = [${trigger}] }`);
  await cloud.apply(config("fake_server.a"));
  expect((await cloud.plan(config("fake_server.a"))).actions).toEqual({ "fake_server.b": "no-op" });
  expect((await cloud.plan(config(`fake_server.a${key}.id`))).errors).toMatch(/^Invalid replace_triggered_by/);
});

test("an infinite number is refused, and keeps no object out of the state", async () => {
  const cloud = fakeCloud();
  expect((await cloud.plan(server("a", "rule { port = 1 / 0 }"))).errors).toMatch(/^Infinite number/);
  const late = 'output "o" { value = 1 / length(regexall("none", fake_server.a.id)) }';
  expect((await cloud.apply(server("a") + late)).errors).toMatch(/^Infinite number/);
  expect([[...cloud.state.objects.keys()], cloud.state.outputs.size]).toEqual([["fake_server.a"], 0]);
});

test("a plan applies the imports whose blocks it generated", async () => {
  const cloud = fakeCloud();
  await cloud.apply(server("a"));
  const { value } = await cloud.honest.upgrade("fake_server", cloud.state.objects.get("fake_server.a"));
  cloud.provider.import = async (type) => ({ diagnostics: [], objects: [{ type, value }] });
  const config = `${server("a")}import {\n to = fake_server.b\n id = "b"\n}`;
  expect((await cloud.apply(config, { generateConfig: true })).statuses).toEqual({ "fake_server.b": "applied" });
});
