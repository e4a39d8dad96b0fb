/** How requests leave the machine: through the proxies, and trusting the certificates, that the environment names. */
import tls from "node:tls";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { error, UserError } from "../../lang/diagnostic.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import { recall } from "./cache.ts";
import { shownUrl } from "./hosts.ts";

const STALL_MS = 120_000;
/** tofu trusts what the system trusts, such as a company's own CA. Node alone would not. */
const SYSTEM_CERTIFICATES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

/** Each takes a tenth of a second to read its certificates, and keeps its connections for the next stack. */
const dispatchers = new Map<string, Dispatcher>();

export function dispatcherFor(env: NodeJS.ProcessEnv, timeoutMs: number): Dispatcher {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = (name: string): string => {
    const url = variable(name).replace(/^(?!$|\w+:\/\/)/, "http://");
    if (!url || (/^https?:/.test(url) && URL.canParse(url))) return url;
    throw new UserError(error(`Cannot use the proxy in ${name}`, `"${shownUrl(url)}" is not an http: or https: URL.`));
  };
  const system = env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : SYSTEM_CERTIFICATES;
  const extra = [...new Set([...system, env.NODE_EXTRA_CA_CERTS])].flatMap((file) => (file && recall(file)) || []);
  const settings = {
    httpProxy: proxy("HTTP_PROXY"),
    httpsProxy: proxy("HTTPS_PROXY"),
    noProxy: variable("NO_PROXY") === "*" ? "*" : `${variable("NO_PROXY")},localhost,127.0.0.1,[::1]`,
    headersTimeout: timeoutMs,
    bodyTimeout: STALL_MS,
  };
  return getOrAdd(dispatchers, [JSON.stringify(settings), ...extra].join("\n"), () => {
    const trust = { secureContext: tls.createSecureContext({ ca: [...tls.rootCertificates, ...extra] }) };
    return new EnvHttpProxyAgent({ ...settings, connect: trust, requestTls: trust, proxyTls: trust });
  });
}
