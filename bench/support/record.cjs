// Loaded before planlock, it writes the providers that it starts and every call that it makes to CALLS_FILE.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const http2 = require("node:http2");

const providers = [];
const calls = [];
const sockets = new Map();

function after(object, name, look) {
  const original = object[name];
  object[name] = function (...args) {
    const result = original.apply(this, args);
    look(result, ...args);
    return result;
  };
}

/** `endedAt` counts the calls that had begun by then. */
function note(call, request, end) {
  calls.push(call);
  after(request, "end", (_, body = "") => (call.body = Buffer.from(body).toString("base64")));
  request.prependOnceListener(end, (response) =>
    Object.assign(call, { endedAt: calls.length, status: response?.statusCode }),
  );
}

after(childProcess, "spawn", (_, executable, __, { env }) => {
  if (env?.PLUGIN_UNIX_SOCKET_DIR) sockets.set(env.PLUGIN_UNIX_SOCKET_DIR, providers.push({ executable, env }) - 1);
});
let address;
after(require("node:net"), "connect", (_, options) => (address = options.path));
after(http2, "connect", (session) => {
  const provider = sockets.get(require("node:path").dirname(address));
  after(session, "request", (stream, headers) => {
    if (headers[":path"].startsWith("/tfplugin")) note({ provider, headers }, stream, "trailers");
  });
});
after(http, "request", (request, { method, path, headers }) => note({ method, path, headers }, request, "response"));

process.on("exit", () => fs.writeFileSync(process.env.CALLS_FILE, JSON.stringify({ providers, calls })));
