import { buildQueryString, type HttpRequest, HttpResponse } from "@smithy/core/protocols";
import { EnvHttpProxyAgent } from "undici";
import type { Trust } from "./agents.ts";
import type { S3Settings } from "./settings.ts";

interface Handler {
  handle(request: HttpRequest): Promise<{ response: HttpResponse }>;
}

/** Carries the SDK's requests through a proxy, which its own handler cannot. */
export function proxyHandler(settings: S3Settings, trust: Trust, timeoutMs: number): Handler {
  const agent = new EnvHttpProxyAgent({
    httpProxy: settings.http_proxy ?? "",
    httpsProxy: settings.https_proxy ?? "",
    // As in OpenTofu, the machine itself is never reached through a proxy.
    noProxy: settings.no_proxy === "*" ? "*" : `localhost,127.0.0.1,${settings.no_proxy ?? ""}`,
    connect: trust,
    requestTls: trust,
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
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
