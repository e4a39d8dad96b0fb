/** Connections carry no credentials, so all the stacks of a run share them and spare a handshake each. */
import http from "node:http";
import https from "node:https";
import tls from "node:tls";
import { getOrAdd } from "../../values/get-or-add.ts";

export interface Trust {
  /** Replaces Node's own authorities. */
  readonly ca?: string;
  readonly rejectUnauthorized: boolean;
}

/** Given `ca` as an option, Node would parse the whole bundle again for each connection. */
class TrustingAgent extends https.Agent {
  readonly #ca?: string;
  #context?: tls.SecureContext;

  constructor({ ca, rejectUnauthorized }: Trust) {
    super({ keepAlive: true, rejectUnauthorized });
    this.#ca = ca;
  }

  override createConnection(
    ...[options, callback]: Parameters<https.Agent["createConnection"]>
  ): ReturnType<https.Agent["createConnection"]> {
    const trusted = { ...options, secureContext: (this.#context ??= tls.createSecureContext({ ca: this.#ca })) };
    return super.createConnection(trusted, callback);
  }
}

const httpAgent = new http.Agent({ keepAlive: true });
const httpsAgents = new Map<string, https.Agent>();

/** They open any number of connections, so that one stack's lease never waits behind another's requests. */
export function sharedAgents(trust: Trust): { httpAgent: http.Agent; httpsAgent: https.Agent } {
  const key = `${trust.rejectUnauthorized} ${trust.ca}`;
  return { httpAgent, httpsAgent: getOrAdd(httpsAgents, key, () => new TrustingAgent(trust)) };
}
