import type { ProviderSource, ResourceMode } from "../../config/address.ts";
import { LANGUAGE_VERSION } from "../../config/version-constraint.ts";
import { error, messageOf, UserError } from "../../lang/diagnostic.ts";
import type { FunctionSignature } from "../../lang/functions/function.ts";
import { conforming, decodeJson } from "../../values/json.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { decodeMsgpack, encodeMsgpack } from "../../values/msgpack.ts";
import type { Path } from "../../values/path.ts";
import type { Type } from "../../values/type.ts";
import { nullValue, type Value } from "../../values/value.ts";
import type { Lease, Provider, ProviderDiagnostic } from "../provider.ts";
import { StatusError, UNIMPLEMENTED } from "./grpc.ts";
import * as wire from "./messages.ts";
import type { PluginProcess } from "./process.ts";
import type { Decoded } from "./protobuf.ts";
import { decodeSignature, type PluginSchema } from "./wire-schema.ts";

const capabilities = { writeOnly: true };

/** Keeps the memory for encodings and validations small. Long configurations are seldom alike. */
const LONGEST_REMEMBERED = 4096;

type WireDiagnostics = { readonly diagnostics: readonly Decoded<typeof wire.WireDiagnostic>[] };

type Sent = { readonly value: Value; readonly type: Type; readonly msgpack: Uint8Array };

/** One plan sends the same value in up to three calls. */
const encodings = new WeakMap<Value, Omit<Sent, "value">>();

function encode(value: Value, type: Type): Sent {
  const known = encodings.get(value);
  if (known?.type === type) return { value, type, msgpack: known.msgpack };
  const msgpack = encodeMsgpack(value, type);
  if (msgpack.length <= LONGEST_REMEMBERED && value.kind === "object") encodings.set(value, { type, msgpack });
  return { value, type, msgpack };
}

const fromBase64 = (text?: string): Uint8Array | undefined => (text ? Buffer.from(text, "base64") : undefined);
const toBase64 = (data: Uint8Array): string | undefined =>
  data.length ? Buffer.from(data).toString("base64") : undefined;

function decodePath({ steps }: Decoded<typeof wire.WirePath>): Path {
  return steps.map((step) => {
    if (Object.hasOwn(step, "name")) return { kind: "attribute", name: step.name };
    return { kind: "index", key: Object.hasOwn(step, "key") ? step.key : step.index };
  });
}

export function decodeDiagnostics({ diagnostics }: WireDiagnostics): ProviderDiagnostic[] {
  return diagnostics.map(({ severity, summary, detail, path }) => ({
    severity: severity === wire.SEVERITY_WARNING ? "warning" : "error",
    summary,
    detail,
    path: path?.steps.length ? decodePath(path) : undefined,
  }));
}

function decodeLease({ renewAt, private: data }: Decoded<typeof wire.RENEW.response>): Lease {
  return { private: toBase64(data), renewAt: renewAt ? renewAt.seconds * 1000 + renewAt.nanos / 1e6 : undefined };
}

/** The `Provider` interface over a plugin process. */
export function pluginClient(source: ProviderSource, plugin: PluginProcess, schema: PluginSchema): Provider {
  const fault = (detail: string): UserError => new UserError(error(`The provider ${source} failed`, detail));

  async function call<In, Out>(method: wire.Method<In, Out>, request: In, optional = false): Promise<Out> {
    try {
      return method.response.decode(await plugin.send(method, request));
    } catch (cause) {
      if (!(cause instanceof StatusError)) throw cause;
      if (optional && cause.code === UNIMPLEMENTED) return method.response.decode(new Uint8Array());
      throw fault(`It refused the call ${method.paths[plugin.protocol]}: ${cause.message}`);
    }
  }

  function typeOf(mode: ResourceMode, name: string): Type {
    const found = schema.resource(mode, name);
    if (!found) throw fault(`Its schema has no ${mode} resource type "${name}".`);
    return found.block.type;
  }

  function decode(encoded: Decoded<typeof wire.WireValue> | null, type: Type): Value {
    try {
      if (encoded?.msgpack.length) return decodeMsgpack(encoded.msgpack, type);
      if (!encoded?.json.length) return nullValue(type);
      const value = decodeJson(Buffer.from(encoded.json).toString(), type);
      if (value.kind === "mismatch") throw new Error(value.message);
      return value;
    } catch (cause) {
      throw fault(`Its answer does not fit its own schema: ${messageOf(cause)}`);
    }
  }

  function decodeObject(
    answer: WireDiagnostics & { value: Decoded<typeof wire.WireValue> | null; private?: Uint8Array },
    type: Type,
    sent?: Sent,
  ) {
    // Most objects come back byte for byte, and are then neither decoded nor held twice.
    const isEcho = sent && answer.value && Buffer.compare(sent.msgpack, answer.value.msgpack) === 0;
    const value = isEcho ? unmarkDeep(conforming(sent.value, type)) : decode(answer.value, type);
    return { diagnostics: decodeDiagnostics(answer), value, private: answer.private && toBase64(answer.private) };
  }

  // A provider with a `provider_meta` schema expects a value even where the module gives none.
  const noMeta = schema.meta && encode(nullValue(schema.meta.type), schema.meta.type);
  const encodeMeta = (meta?: Value) => (meta && schema.meta ? encode(meta, schema.meta.type) : noMeta);

  const encodeChange = (change: Parameters<Provider["plan"]>[0], shape: Type) => ({
    type: change.type,
    prior: encode(change.prior, shape),
    next: encode(change.next, shape),
    config: encode(change.config, shape),
    private: fromBase64(change.private),
    meta: encodeMeta(change.meta),
  });

  /** Validation sees the configuration alone, so instances that are configured alike share one call. */
  const verdicts = new Map<string, Promise<WireDiagnostics>>();

  let signatures: Promise<ReadonlyMap<string, FunctionSignature>> | undefined;

  /** Some providers add functions once they are configured, and older ones do not know the call. */
  async function listFunctions(): Promise<ReadonlyMap<string, FunctionSignature>> {
    const { functions } = await call(wire.GET_FUNCTIONS, {}, true);
    const all = [...schema.response.functions, ...functions];
    return new Map(all.map(({ name, encoded }) => [name, decodeSignature(encoded)]));
  }

  const functions = () => (signatures ??= listFunctions());

  return {
    async validateConfig(config) {
      const answer = await call(wire.VALIDATE_CONFIG, { config: encode(config, schema.config.type) });
      return { diagnostics: decodeDiagnostics(answer) };
    },

    async configure(config) {
      const request = { version: LANGUAGE_VERSION, config: encode(config, schema.config.type), capabilities };
      const answer = await call(wire.CONFIGURE, request);
      signatures = undefined;
      verdicts.clear();
      return { diagnostics: decodeDiagnostics(answer) };
    },

    async validateResource(mode, type, config) {
      const request = { type, config: encode(config, typeOf(mode, type)) };
      const question = `${mode} ${type} ${Buffer.from(request.config.msgpack).toString("latin1")}`;
      const verdict =
        verdicts.get(question) ??
        call(wire.VALIDATE[mode], mode === "managed" ? { capabilities, ...request } : request);
      if (question.length <= LONGEST_REMEMBERED) verdicts.set(question, verdict);
      return { diagnostics: decodeDiagnostics(await verdict) };
    },

    async upgrade(type, { schemaVersion, attributes }) {
      const request = { type, version: schemaVersion, state: { json: Buffer.from(attributes) } };
      return decodeObject(await call(wire.UPGRADE, request), typeOf("managed", type));
    },

    async move(type, from) {
      const shape = typeOf("managed", type);
      if (!schema.response.capabilities?.move) {
        const detail = `The provider ${source} cannot turn a ${from.type} into a ${type}. Use a removed block and an import block instead.`;
        return { value: nullValue(shape), diagnostics: [{ severity: "error", summary: "Unsupported move", detail }] };
      }
      const answer = await call(wire.MOVE, {
        type,
        fromProvider: from.provider,
        fromType: from.type,
        version: from.schemaVersion,
        state: { json: Buffer.from(from.attributes) },
        private: fromBase64(from.private),
      });
      return decodeObject(answer, shape);
    },

    async read(type, object, meta) {
      const shape = typeOf("managed", type);
      const value = encode(object.value, shape);
      const request = { type, value, private: fromBase64(object.private), meta: encodeMeta(meta), capabilities };
      return decodeObject(await call(wire.READ, request), shape, value);
    },

    async plan(change) {
      if (change.next.kind === "null" && !schema.plansDestroy) {
        return {
          value: change.next,
          private: change.private,
          diagnostics: [],
          requiresReplace: [],
          legacyTypeSystem: false,
        };
      }
      const shape = typeOf("managed", change.type);
      const request = { capabilities, ...encodeChange(change, shape) };
      const answer = await call(wire.PLAN, request);
      const requiresReplace = answer.requiresReplace.map(decodePath);
      return { requiresReplace, legacyTypeSystem: answer.legacy, ...decodeObject(answer, shape, request.prior) };
    },

    async apply(change) {
      const shape = typeOf("managed", change.type);
      const answer = await call(wire.APPLY, encodeChange(change, shape));
      return { legacyTypeSystem: answer.legacy, ...decodeObject(answer, shape) };
    },

    async import(type, id) {
      const answer = await call(wire.IMPORT, { type, id, capabilities });
      const objects = answer.objects.map((object) => ({
        type: object.type,
        value: decode(object.value, typeOf("managed", object.type)),
        private: toBase64(object.private),
      }));
      return { diagnostics: decodeDiagnostics(answer), objects };
    },

    async readData(type, config, meta) {
      const shape = typeOf("data", type);
      const request = { type, config: encode(config, shape), meta: encodeMeta(meta), capabilities };
      return decodeObject(await call(wire.READ_DATA, request), shape);
    },

    async openEphemeral(type, config) {
      const shape = typeOf("ephemeral", type);
      const answer = await call(wire.OPEN, { type, config: encode(config, shape), capabilities });
      return { ...decodeObject(answer, shape), ...decodeLease(answer) };
    },

    async renewEphemeral(type, lease) {
      const answer = await call(wire.RENEW, { type, private: fromBase64(lease.private) });
      return { diagnostics: decodeDiagnostics(answer), ...decodeLease(answer) };
    },

    async closeEphemeral(type, lease) {
      return { diagnostics: decodeDiagnostics(await call(wire.CLOSE, { type, private: fromBase64(lease.private) })) };
    },

    functions,

    async callFunction(name, values) {
      const signature = (await functions()).get(name);
      if (!signature) return { error: `The provider ${source} has no function named "${name}".` };
      const args = values.map((value, index) =>
        encode(value, (signature.parameters[index] ?? signature.variadic ?? value).type),
      );
      const { value, error: refusal } = await call(wire.CALL_FUNCTION, { name, args });
      if (!refusal) return { value: decode(value, signature.returns) };
      return { error: refusal.text, argument: Object.hasOwn(refusal, "argument") ? refusal.argument : undefined };
    },

    async stop() {
      // If the provider is gone, the calls in flight say so.
      await call(wire.STOP, {}).catch(() => {});
    },

    close: () => plugin.close(),
  };
}
