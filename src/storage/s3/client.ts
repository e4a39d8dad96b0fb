import fs from "node:fs";
import { state as sdkState } from "@aws-sdk/core/client";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import type { BackendContext } from "../backend.ts";
import { requestFailure } from "../retry.ts";
import { settingPath } from "../settings.ts";
import { StorageError } from "../store.ts";
import { sharedAgents } from "./agents.ts";
import { credentialChain, type Credentials } from "./credentials.ts";
import type { S3Settings } from "./settings.ts";

// The SDK warns that its future versions drop Node 20, which says nothing to the user of a bundle.
sdkState.warningEmitted = true;

/** What the clients of all services share. */
export type ClientOptions = Pick<
  S3ClientConfig,
  "requestHandler" | "useDualstackEndpoint" | "useFipsEndpoint" | "retryMode" | "maxAttempts" | "defaultsMode"
> & { readonly region: string; readonly credentials?: Credentials };

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 20_000;

async function transport(settings: S3Settings, context: BackendContext): Promise<ClientOptions["requestHandler"]> {
  const { custom_ca_bundle: bundle, insecure } = settings;
  const ca = bundle ? fs.readFileSync(settingPath(bundle, context), "utf8") : undefined;
  const trust = { ca, rejectUnauthorized: !insecure };
  if (settings.http_proxy || settings.https_proxy) {
    return (await import("./proxy.ts")).proxyHandler(settings, trust, SILENCE_TIMEOUT_MS);
  }
  return { ...sharedAgents(trust), connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS };
}

export async function clientOptions(settings: S3Settings, context: BackendContext): Promise<ClientOptions> {
  const anonymous: ClientOptions = {
    region: settings.region,
    useDualstackEndpoint: settings.use_dualstack_endpoint,
    useFipsEndpoint: settings.use_fips_endpoint,
    requestHandler: await transport(settings, context).catch((thrown: unknown) => {
      throw awsFailure("set up the connection to AWS", thrown);
    }),
    retryMode: settings.retry_mode || "standard",
    // The SDK would hide that a write was sent twice, so retry.ts repeats calls instead.
    maxAttempts: 1,
    // `auto` would ask the instance metadata service.
    defaultsMode: "legacy",
  };
  const options = { ...anonymous, credentials: credentialChain(settings, context, anonymous) };
  if (settings.allowed_account_ids?.length || settings.forbidden_account_ids?.length) {
    await (await import("./sts.ts")).checkAccount(settings, options);
  }
  return options;
}

export function statusOf(thrown: unknown): number | undefined {
  return (thrown as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
}

/** Worth another try, though their status is in the 400s. */
const PASSING =
  /^(ConditionalRequestConflict|OperationAborted|RequestTimeout|.*Throttl.*|.*(Throughput|Limit)Exceeded.*)$/;

export function awsFailure(what: string, thrown: unknown): StorageError {
  if (thrown instanceof Error && PASSING.test(thrown.name)) {
    return new StorageError(`Cannot ${what}`, thrown.message, true);
  }
  return requestFailure(what, thrown, statusOf(thrown));
}
