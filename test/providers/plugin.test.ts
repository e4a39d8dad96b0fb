import { afterEach, expect, test } from "@jest/globals";
import fs from "node:fs";
import path from "node:path";
import { PLATFORM } from "../../src/config/install/hosts.ts";
import { LastOutput } from "../../src/providers/plugin/output.ts";
import { getAttribute, nullValue, stringValue } from "../../src/values/value.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/servers.ts";
import { describeWith, MIRROR, toolEnv } from "../support/tools.ts";
import { catalogOf, hashicorp, isRunning, objectOf, plain } from "./support/catalog.ts";

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((catalog) => catalog.close())));

async function open(type, options) {
  const catalog = await catalogOf({ [hashicorp(type)]: [] }, options);
  opened.push(catalog);
  return catalog;
}

async function configured(type, options) {
  const catalog = await open(type, options);
  const schema = await catalog.schema(hashicorp(type));
  const provider = await catalog.start(hashicorp(type));
  expect(await provider.validateConfig(objectOf(schema.config))).toEqual({ diagnostics: [] });
  expect(await provider.configure(objectOf(schema.config))).toEqual({ diagnostics: [] });
  const object = (mode, name, data) => objectOf(schema.resource(mode, name).block, data);
  return { provider, schema, object, dir: catalog.dir };
}

/** A mirror whose `random` provider is a shell script, which first notes its process ID and its settings. */
function scripted(script) {
  const program = `mirror/${hashicorp("random")}/1.0.0/${PLATFORM}/terraform-provider-random`;
  const dir = scratch({
    [program]: `#!/bin/sh\necho $$ >> pids\necho "$GOGC $TF_LOG_SDK" > settings\n${script}\n`,
    tfrc: 'provider_installation { filesystem_mirror { path = "mirror" } }',
  });
  fs.chmodSync(path.join(dir, program), 0o755);
  const read = (name) => fs.readFileSync(path.join(dir, name), "utf8").trim();
  const pids = () => (fs.existsSync(`${dir}/pids`) ? read("pids").split("\n").map(Number) : []);
  const env = { ...toolEnv(), TF_CLI_CONFIG_FILE: "tfrc", XDG_CACHE_HOME: `${dir}/cache` };
  return { dir, env, pids, read, program: path.join(dir, program) };
}

const RANDOM = hashicorp("random");
const REAL_RANDOM = `exec ${MIRROR}/${RANDOM}/*/${PLATFORM}/terraform-provider-random*`;

describeWith(["providers"], "protocol 5", () => {
  test("takes an object through its whole life", async () => {
    const { provider, object } = await configured("random");
    const type = "random_integer";
    const config = object("managed", type, { min: 7, max: 7 });
    const none = nullValue(config.type);
    const plan = await provider.plan({ type, prior: none, next: config, config });
    expect(getAttribute(plan.value, "result").kind).toBe("unknown");
    const { value } = await provider.apply({ type, prior: none, next: plan.value, config, private: plan.private });
    expect(plain(value)).toMatchObject({ id: "7", result: 7 });

    const upgraded = await provider.upgrade(type, { schemaVersion: 0, attributes: JSON.stringify(plain(value)) });
    expect(plain((await provider.read(type, upgraded)).value)).toEqual(plain(value));
    const next = object("managed", type, { ...plain(value), max: 9 });
    const edit = await provider.plan({ type, prior: value, next, config: object("managed", type, { min: 7, max: 9 }) });
    expect(edit.requiresReplace).toEqual([[{ kind: "attribute", name: "max" }]]);
    expect((await provider.apply({ type, prior: value, next: none, config: none })).value.kind).toBe("null");
    expect(plain((await provider.import(type, "3,1,5")).objects[0].value)).toMatchObject({ result: 3, max: 5 });
  });

  test("a refusal names the attribute, also at index 0", async () => {
    const { provider, object } = await configured("cloudinit");
    const config = object("data", "cloudinit_config", { part: [] });
    const { diagnostics } = await provider.validateResource("data", "cloudinit_config", config);
    expect(diagnostics).toMatchObject([{ severity: "error", path: [{ kind: "attribute", name: "part" }] }]);

    const tls = await configured("tls");
    const data = { private_key_pem: "x", validity_period_hours: 1, allowed_uses: ["no"], subject: [] };
    const cert = tls.object("managed", "tls_self_signed_cert", data);
    const answer = await tls.provider.validateResource("managed", "tls_self_signed_cert", cert);
    expect(answer.diagnostics[0].path).toEqual([
      { kind: "attribute", name: "allowed_uses" },
      { kind: "index", key: 0 },
    ]);
  });

  test("opens and closes an ephemeral resource", async () => {
    const { provider, object } = await configured("random");
    const lease = await provider.openEphemeral(
      "random_password",
      object("ephemeral", "random_password", { length: 12 }),
    );
    expect(plain(lease.value).result).toHaveLength(12);
    expect(lease.renewAt).toBeUndefined();
    expect(await provider.closeEphemeral("random_password", lease)).toEqual({ diagnostics: [] });
  });

  test("calls a function, and blames the right argument", async () => {
    const { provider } = await configured("time");
    const { value } = await provider.callFunction("rfc3339_parse", [stringValue("2024-02-29T00:00:00Z")]);
    expect(plain(value)).toMatchObject({ year: 2024, year_day: 60 });
    expect(await provider.callFunction("rfc3339_parse", [stringValue("soon")])).toMatchObject({ argument: 0 });
  });

  test("carries a large value both ways, in the root module's directory", async () => {
    const content = "0123456789".repeat(600_000);
    const { provider, object } = await configured("local", { dir: scratch({ "big.txt": content }) });
    const { value } = await provider.readData("local_file", object("data", "local_file", { filename: "big.txt" }));
    expect(getAttribute(value, "content").value === content).toBe(true);
    const config = object("managed", "local_file", { filename: "copy.txt", content });
    const plan = await provider.plan({ type: "local_file", prior: nullValue(config.type), next: config, config });
    expect(getAttribute(plan.value, "content").value === content).toBe(true);
  });

  test("stop ends a call in flight, which still answers", async () => {
    const { provider, object, dir } = await configured("external");
    const program = ["sh", "-c", "touch started; exec sleep 100"];
    const reading = provider.readData("external", object("data", "external", { program }));
    await until("it to start", () => fs.existsSync(`${dir}/started`));
    await provider.stop();
    expect((await reading).diagnostics).toMatchObject([{ severity: "error" }]);
  });

  test("closing in the middle of a call takes the provider's children along", async () => {
    const { provider, object, dir } = await configured("external");
    const program = ["sh", "-c", "sleep 100 & echo $! > id; mv id child; wait"];
    const reading = provider.readData("external", object("data", "external", { program })).catch(() => {});
    await until("it to start", () => fs.existsSync(`${dir}/child`));
    await Promise.all([provider.close(), reading]);
    const child = Number(fs.readFileSync(`${dir}/child`, "utf8"));
    await until("the child to end", () => !isRunning(child), 20);
    expect(isRunning(child)).toBe(false);
  });

  test("a crash in a call names the call, and takes the provider's children along", async () => {
    const { provider, object, dir } = await configured("external");
    const config = object("data", "external", {
      program: ["sh", "-c", "echo $$ > child; kill -KILL $PPID; sleep 100"],
    });
    await expect(provider.readData("external", config)).rejects.toThrow(/external crashed.*SIGKILL.*ReadDataSource/);
    await expect(provider.readData("external", config)).rejects.toThrow(/external crashed/);
    await until("the processes to end", () => !isRunning(Number(fs.readFileSync(`${dir}/child`, "utf8"))));
  });
});

describeWith(["helm"], "protocol 6", () => {
  test("helm_template renders a chart from nested attributes", async () => {
    const dir = scratch({
      "chart/Chart.yaml": "apiVersion: v2\nname: demo\nversion: 0.1.0\n",
      "chart/templates/map.yaml": "kind: ConfigMap\napiVersion: v1\nmetadata:\n  name: {{ .Values.name }}\n",
    });
    const { provider, schema, object } = await configured("helm", { dir, env: { ...toolEnv(), HOME: dir } });
    const { attributes } = schema.resource("managed", "helm_release").block;
    expect(attributes.get("set")).toMatchObject({ nested: { nesting: "list" }, writeOnly: false });
    expect(attributes.get("set_wo").writeOnly).toBe(true);
    const set = [{ name: "name", value: "from-planlock" }];
    const answer = await provider.readData(
      "helm_template",
      object("data", "helm_template", { name: "a", chart: "./chart", set }),
    );
    expect(answer.diagnostics).toEqual([]);
    expect(plain(answer.value).manifest).toContain("name: from-planlock");
  });
});

describeWith(["providers"], "processes", () => {
  test("the one that gave the schema is the first to be handed out, and a cached schema needs none", async () => {
    const site = scripted(REAL_RANDOM);
    const first = await open("random", site);
    expect(site.pids()).toEqual([]);
    await Promise.all([first.schema(RANDOM), first.start(RANDOM)]);
    expect(site.pids()).toHaveLength(1);
    expect(site.read("settings")).toBe("400 off");
    await first.start(RANDOM);
    await first.close();
    expect(site.pids().map(isRunning)).toEqual([false, false]);

    expect((await (await open("random", site)).schema(RANDOM)).typeNames("managed")).toContain("random_id");
    expect(site.pids()).toHaveLength(2);

    const prepared = await open("random", site);
    prepared.prepare(RANDOM);
    await until("it to start", () => site.pids().length === 3);
    await prepared.start(RANDOM);
    expect(site.pids()).toHaveLength(3);
  });

  test("starts no process while an earlier one is still ending", async () => {
    const site = scripted(`[ -e busy ] && exit 1\ntouch busy\n(${REAL_RANDOM})\nsleep 0.2\nrm busy`);
    const catalog = await open("random", site);
    void (await catalog.start(RANDOM)).close();
    await catalog.start(RANDOM);
    expect(site.pids().map(isRunning)).toEqual([false, true]);
  });

  test("a schema is asked for again after a change of binary or environment, or damage to the cache", async () => {
    const site = scripted(REAL_RANDOM);
    const starts = async (env) => {
      await (await open("random", { ...site, env: { ...site.env, ...env }, writeLockFile: false })).schema(RANDOM);
      return site.pids().length;
    };
    expect([await starts({ RUN: "41" }), await starts({ RUN: "42" }), await starts({ TOKEN: "x" })]).toEqual([1, 1, 2]);
    const schemas = `${site.dir}/cache/planlock/schemas`;
    fs.truncateSync(path.join(schemas, fs.readdirSync(schemas)[0]), 500);
    expect(await starts({ TOKEN: "x" })).toBe(3);
    fs.appendFileSync(site.program, "\n");
    expect(await starts({ TOKEN: "x" })).toBe(4);
  });

  test("the user's own log and memory settings win", async () => {
    const site = scripted(REAL_RANDOM);
    const catalog = await open("random", {
      ...site,
      env: { ...site.env, GOGC: "50", TF_LOG: "trace", TF_LOG_PATH: "log" },
    });
    await catalog.start(RANDOM);
    expect(site.read("settings")).toBe("50");
    await until("the log", () => fs.existsSync(`${site.dir}/log`) && site.read("log").includes("GetProviderSchema"));
  });
});

test.each([
  ["exits", "echo 'no licence file' >&2; exit 3", /did not start: It exited with status 3[^]*no licence file/],
  ["hangs", "echo waiting for godot; sleep 100 & echo $! >> pids; wait", /no answer in 1 seconds[^]*waiting for godot/],
  ["is too old", "echo '1|4|unix|/none|grpc|'; sleep 100", /not compatible: It speaks plugin protocol 4/],
  ["listens nowhere", "echo '1|5|unix|/no/such/socket|grpc|'; echo gone >&2", /crashed[^]*gone/],
])("a provider that %s at start is explained, and leaves no process", async (_, script, message) => {
  const site = scripted(script);
  const catalog = await open("random", { ...site, startTimeoutMs: script.includes("godot") ? 1000 : undefined });
  await expect(catalog.schema(RANDOM)).rejects.toThrow(message);
  await until("the processes to end", () => !site.pids().some(isRunning));
});

test("an interrupt ends a provider that is still starting", async () => {
  const site = scripted("sleep 100");
  const interrupt = new AbortController();
  const starting = (await open("random", { ...site, signal: interrupt.signal })).start(RANDOM);
  await until("it to start", () => site.pids().length);
  interrupt.abort();
  await expect(starting).rejects.toThrow(/interrupted/);
  expect(site.pids().some(isRunning)).toBe(false);
});

test("a file that cannot be run is explained", async () => {
  const site = scripted("");
  fs.chmodSync(site.program, 0o644);
  await expect((await open("random", site)).start(RANDOM)).rejects.toThrow(/could not be run.*EACCES/);
});

test("last output leaves debug logs out, and keeps the start of a long panic", () => {
  const output = new LastOutput();
  output.add("2027/01/02 10:00:00 [DEBUG] request:\nAuthorization: secret\n2027/01/02 10:00:01 [ERROR] lost\n");
  output.add('{"@level":"debug","@message":"secret"}\nout of memory\n');
  expect(String(output)).toBe("2027/01/02 10:00:01 [ERROR] lost\nout of memory");
  output.add("panic: nil map\n");
  for (let i = 0; i < 500; i++) output.add("goroutine\n".repeat(100));
  expect(String(output)).toMatch(/^panic: nil map\n/);
});
