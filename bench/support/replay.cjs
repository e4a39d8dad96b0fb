// Makes recorded calls again: replay.cjs FILE BUCKET_URL
// They leave in their order, 32 at a time. A change waits for the journal's write, and that for the changes before it.
const { spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const http2 = require("node:http2");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");

const AT_ONCE = 32;
const [file, bucket] = process.argv.slice(2);
const { providers, calls, hashed = [] } = JSON.parse(fs.readFileSync(file, "utf8"));
require(path.join(process.env.PLANLOCK_DIST, "chunks/launch.cjs")).launchCommandLine("");

async function start({ executable, env }) {
  const child = spawn(executable, { env: { ...env, ...process.env, PLUGIN_UNIX_SOCKET_DIR: os.tmpdir() } });
  const address = String(await once(child.stdout, "data")).split("|")[3];
  process.on("exit", () => (child.kill("SIGKILL"), fs.rmSync(address, { force: true })));
  const session = http2.connect("http://localhost", { createConnection: () => net.connect(address) });
  // A provider blocks when nobody reads what it prints.
  child.stderr.resume();
  const headers = { ":method": "POST", ":path": "/plugin.GRPCStdio/StreamStdio", "content-type": "application/grpc" };
  session.request(headers).end(Buffer.alloc(5)).resume();
  return session;
}

const sessions = providers.map(start);

function callProvider(session, { headers, body }) {
  return new Promise((resolve, reject) => {
    const judge = (trailers) => (trailers["grpc-status"] === "0" ? resolve() : reject(new Error(headers[":path"])));
    session.request(headers).on("trailers", judge).end(body, "base64").resume();
  });
}

async function callBucket({ body, status, ...options }) {
  const [response] = await once(http.request(bucket, options).end(body, "base64"), "response");
  if (response.statusCode !== status) throw new Error(`${options.path}: ${response.statusCode} in place of ${status}`);
  // MinIO hangs up after a refusal.
  if (status === 412) response.destroy();
  else await once(response.resume(), "end");
}

async function replay() {
  const running = new Set();
  let freed = () => {};
  let barriers = [];
  for (const [index, call] of calls.entries()) {
    const name = call.headers[":path"]?.split("/").at(-1);
    const isChange = name === "ApplyResourceChange";
    const isSetUp = /Schema|Configure|ProviderConfig/.test(name);
    const earlier = barriers.filter(({ endedAt }) => endedAt <= index).map(({ done }) => done);
    let done;
    if (name) {
      if (isChange || isSetUp) await Promise.all(earlier);
      while (running.size >= AT_ONCE) await new Promise((resolve) => (freed = resolve));
      done = callProvider(await sessions[call.provider], call).then(() => (running.delete(done), freed()));
      running.add(done);
      if (isSetUp) await done;
    } else {
      done = Promise.all(/\.tflock/.test(call.path) ? [...earlier, ...running] : earlier).then(() => callBucket(call));
      barriers = barriers.filter(({ endedAt }) => endedAt > index);
    }
    if (!name || isChange) barriers.push({ endedAt: call.endedAt, done });
  }
  await Promise.all([...running, ...barriers.map(({ done }) => done)]);
}

async function hash(executable) {
  const digest = createHash("sha256");
  for await (const chunk of fs.createReadStream(executable, { highWaterMark: 1 << 20 })) digest.update(chunk);
}

Promise.all([replay(), ...hashed.map(hash)]).then(() => process.exit(0));
