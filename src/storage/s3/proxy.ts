import { createSecureContext } from "node:tls";
import { buildQueryString, type HttpRequest, HttpResponse } from "@smithy/core/protocols";
import { EnvHttpProxyAgent } from "undici";
import { getOrAdd } from "../../values/get-or-add.ts";
import type { Trust } from "./agents.ts";
import type { S3Settings } from "./settings.ts";

interface Handler {
  handle(request: HttpRequest): Promise<{ response: HttpResponse }>;
}

/** Shared among stacks, as the agents for direct connections are. */
const agents = new Map<string, EnvHttpProxyAgent>();

/** Carries the SDK's requests through a proxy, which its own handler cannot. */
export function proxyHandler(settings: S3Settings, trust: Trust, timeoutMs: number): Handler {
  const options = {
    httpProxy: settings.http_proxy ?? "",
    httpsProxy: settings.https_proxy ?? "",
    // As in OpenTofu, the machine itself is never reached through a proxy.
    noProxy: settings.no_proxy === "*" ? "*" : `localhost,127.0.0.1,${settings.no_proxy ?? ""}`,
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
  };
  const agent = getOrAdd(agents, JSON.stringify([options, trust]), () => {
    const connect = {
      rejectUnauthorized: trust.rejectUnauthorized,
      secureContext: createSecureContext({ ca: trust.ca }),
    };
    return new EnvHttpProxyAgent({ ...options, connect, requestTls: connect });
  });
  return {
    async handle({ protocol, hostname, port, method, path, query, headers, body }) {
      const search = buildQueryString(query);
      const reply = await agent.request({
        origin: `${protocol}//${hostname}${port ? `:${port}` : ""}`,
        path: search ? `${path}?${search}` : path,
        method,
        headers,
        body,
      });
      const replyHeaders = Object.fromEntries(Object.entries(reply.headers).map(([name, value]) => [name, `${value}`]));
      return { response: new HttpResponse({ statusCode: reply.statusCode, headers: replyHeaders, body: reply.body }) };
    },
  };
}
