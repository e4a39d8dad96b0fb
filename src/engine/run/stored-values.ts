import { formatModule, formatResourceName, type InstanceAddress, type InstanceKey } from "../../config/address.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import type { StateObject } from "../../state/state.ts";
import { getOrAdd } from "../../values/get-or-add.ts";
import { decodeJson } from "../../values/json.ts";
import { type Type, typesEqual } from "../../values/type.ts";
import { unknownValue, type Value } from "../../values/value.ts";
import type { ResourceNode } from "../graph/nodes.ts";
import { markSensitive } from "../schema/secrecy.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** A pull request's plans go over the same stored objects several times. */
const decoded = new WeakMap<
  InstanceAddress,
  { readonly attributes: string; readonly type: Type; readonly value: Value }
>();

/** Reads an object without its provider's help; undefined where it was stored under another schema. */
export function decodeStored(schema: BlockSchema, object: StateObject): Value | undefined {
  const { address, attributes } = object;
  const { type } = schema;
  const known = decoded.get(address);
  const value =
    known?.attributes === attributes && typesEqual(known.type, type) ? known.value : decodeJson(attributes, type);
  if (value.kind === "mismatch") return undefined;
  if (value !== known?.value) decoded.set(address, { attributes, type, value });
  return markSensitive(schema, value, object.sensitivePaths);
}

/** What references see of instances that a walk does not work on. Each is decoded only if its resource is asked for. */
export class StoredValues {
  readonly #byResource = new Map<string, Map<InstanceKey, StateObject | Value>>();

  constructor(objects: Iterable<StateObject>) {
    for (const object of objects) if (!object.deposed) this.#instances(object.address).set(object.address.key, object);
  }

  set(address: InstanceAddress, value: Value): void {
    this.#instances(address).set(address.key, value);
  }

  delete(address: InstanceAddress): void {
    this.#instances(address).delete(address.key);
  }

  *of(module: ModuleInstance, { name, schema }: ResourceNode): Generator<[InstanceKey, Value]> {
    for (const [key, one] of this.#byResource.get(`${module.id} ${name}`) ?? []) {
      yield [key, "kind" in one ? one : (decodeStored(schema.block, one) ?? unknownValue(schema.block.type))];
    }
  }

  #instances(address: InstanceAddress): Map<InstanceKey, StateObject | Value> {
    return getOrAdd(
      this.#byResource,
      `${formatModule(address.module)} ${formatResourceName(address)}`,
      () => new Map(),
    );
  }
}
