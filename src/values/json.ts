import { convert } from "./convert.ts";
import { isJsonObject, type Json, type JsonObject, quoteJson, RawJson, readJson, writeJson } from "./json-text.ts";
import { describeMismatch, type Mismatch, mismatch, within } from "./mismatch.ts";
import { formatNumber, isInfinite, parseNumber } from "./number.ts";
import { mapEntries, sortedMap } from "./text.ts";
import {
  BOOL,
  collectionOf,
  conformsTo,
  describeType,
  DYNAMIC,
  hasDynamic,
  innerType,
  isPrimitiveType,
  isSequenceType,
  NUMBER,
  objectOf,
  STRING,
  tupleOf,
  type Type,
  typesEqual,
} from "./type.ts";
import {
  boolValue,
  isSequence,
  isWhollyKnown,
  keyedValue,
  MAX_VALUE_DEPTH,
  nullValue,
  numberValue,
  sequenceValue,
  sortedObjectValue,
  stringValue,
  tupleValue,
  type Value,
} from "./value.ts";

/** As in `["list", "string"]`. */
export function typeToJson(type: Type): unknown {
  if ("element" in type) return [type.kind, typeToJson(type.element)];
  if (type.kind === "tuple") return ["tuple", type.elements.map(typeToJson)];
  if (type.kind !== "object") return type.kind;
  const attributes = Object.fromEntries(mapEntries(type.attributes, typeToJson));
  return type.optional ? ["object", attributes, [...type.optional]] : ["object", attributes];
}

/** Throws on anything that is not a type. */
export function typeFromJson(json: unknown): Type {
  if (json === "string") return STRING;
  if (json === "number") return NUMBER;
  if (json === "bool") return BOOL;
  if (json === "dynamic") return DYNAMIC;
  const [kind, inner, optional]: unknown[] = Array.isArray(json) ? json : [];
  if (kind === "list" || kind === "set" || kind === "map") return collectionOf(kind, typeFromJson(inner));
  if (kind === "tuple" && Array.isArray(inner)) return tupleOf(inner.map(typeFromJson));
  if (kind !== "object" || !isJsonObject(inner)) throw new Error("a type description is not valid");
  const attributes = Object.entries(inner).map(([name, type]) => [name, typeFromJson(type)] as const);
  return objectOf(attributes, Array.isArray(optional) ? optional.map(String) : undefined);
}

/** For the encoders, whose callers have checked the value already. Throws if it does not convert. */
export function conforming(value: Value, type: Type): Value {
  const result = conformsTo(value.type, type) ? value : convert(value, type);
  if (result.kind === "mismatch") throw new Error(`Cannot encode a value: ${describeMismatch(result)}`);
  return result;
}

/** Whether JSON can hold the value: it has no form for unknowns and infinities. */
export function fitsJson(value: Value): boolean {
  return isWhollyKnown(value) && !holdsInfinity(value);
}

export function holdsInfinity(value: Value): boolean {
  if (!("depth" in value)) return value.kind === "number" && isInfinite(value.value);
  for (const child of isSequence(value) ? value.items : value.entries.values()) if (holdsInfinity(child)) return true;
  return false;
}

/** Ignores marks. A dynamic place of `type` becomes `{"value", "type"}`. Throws on a value that JSON cannot hold. */
export function encodeJson(value: Value, type: Type = value.type): string {
  return encode(conforming(value, type), type);
}

function encode(value: Value, type: Type): string {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    return `{"value":${encode(value, value.type)},"type":${writeJson(typeToJson(value.type))}}`;
  }
  switch (value.kind) {
    case "null":
      return "null";
    case "string":
      return quoteJson(value.value);
    case "bool":
      return String(value.value);
    case "number":
      if (isInfinite(value.value)) throw new Error("JSON cannot hold an infinite number");
      return formatNumber(value.value);
    case "unknown":
      throw new Error("JSON cannot hold an unknown value");
    case "map":
    case "object": {
      // Joined, since text built with `+` keeps all its pieces in memory.
      const members: string[] = [];
      value.entries.forEach((item, key) => members.push(`${quoteJson(key)}:${encode(item, innerType(type, key)!)}`));
      return `{${members.join(",")}}`;
    }
    default:
      return `[${value.items.map((item, i) => encode(item, innerType(type, i)!)).join(",")}]`;
  }
}

/** The reverse of `encodeJson`. An attribute that is left out is null. */
export function decodeJson(text: string, type: Type): Value | Mismatch {
  const read = readJson(text);
  return read.kind === "mismatch" ? read : valueFromJson(read.json, type);
}

/** Arrays become tuples and objects stay objects, as in `jsondecode`. */
export function decodeUntypedJson(text: string): Value | Mismatch {
  const read = readJson(text, { mayRepeat: haveSameType, endsAtStrayBracket: true });
  return read.kind === "mismatch" ? read : valueFromJson(read.json);
}

function haveSameType(earlier: Json, later: Json): boolean {
  const a = valueFromJson(earlier);
  const b = valueFromJson(later);
  return a.kind !== "mismatch" && b.kind !== "mismatch" && typesEqual(a.type, b.type);
}

/** From what `readJson` gives. Without a type, the data's own shape decides it. */
export function valueFromJson(json: Json, type?: Type, depth = 0): Value | Mismatch {
  if (json === null) return nullValue(type);
  if (depth > MAX_VALUE_DEPTH) return mismatch(`a value may be nested at most ${MAX_VALUE_DEPTH} levels deep`);
  if (type?.kind === "dynamic") return fromEnvelope(json, depth);
  if (typeof json !== "object" || json instanceof RawJson) return fromScalar(json, type);
  if (type && (isPrimitiveType(type) || isSequenceType(type) !== Array.isArray(json))) {
    return mismatch(`${describeType(type)} is required`);
  }
  return Array.isArray(json) ? fromArray(json, type, depth) : fromObject(membersOf(json, type), type, depth);
}

/** An object type gives the order, and its names are in normal form already. */
function membersOf(json: JsonObject, type: Type | undefined): ReadonlyMap<string, Json> {
  const names = Object.keys(json);
  if (type?.kind !== "object" || !names.every((name) => type.attributes.has(name)))
    return sortedMap(Object.entries(json));
  const members = new Map<string, Json>();
  for (const name of names) members.set(name, json[name]!);
  return members;
}

function fromScalar(json: boolean | number | string | RawJson, type: Type = DYNAMIC): Value | Mismatch {
  if (typeof json === "string") return convert(stringValue(json), type);
  if (typeof json === "boolean") return convert(boolValue(json), type);
  const digits = typeof json === "number" ? String(json) : json.text;
  if (type.kind === "string") return stringValue(digits);
  const number = parseNumber(digits);
  return number ? convert(numberValue(number), type) : mismatch("a number is too large or too small");
}

function fromEnvelope(json: Json, depth: number): Value | Mismatch {
  const invalid = mismatch('a value of any type needs a "value" and a valid "type"');
  if (!isJsonObject(json) || json["value"] === undefined) return invalid;
  let type: Type;
  try {
    type = typeFromJson(json["type"]);
  } catch {
    return invalid;
  }
  return valueFromJson(json["value"], type, depth);
}

function fromArray(array: Json[], type: Type | undefined, depth: number): Value | Mismatch {
  if (type?.kind === "tuple" && type.elements.length !== array.length) {
    return mismatch(`a tuple of length ${type.elements.length} is required`);
  }
  const items: Value[] = [];
  for (const json of array) {
    const item = valueFromJson(json, type && innerType(type, items.length), depth + 1);
    if (item.kind === "mismatch") return depth < MAX_PATH ? within({ kind: "tuple" }, items.length, item) : item;
    items.push(item);
  }
  return type ? checkedElements(sequenceValue(type, items), type) : tupleValue(items);
}

/** Keeps the message short for a fault that lies very deep. */
const MAX_PATH = 16;

function fromObject(given: ReadonlyMap<string, Json>, type: Type | undefined, depth: number): Value | Mismatch {
  const entries = new Map<string, Value>();
  if (type?.kind === "object") {
    for (const key of given.keys()) {
      if (!type.attributes.has(key)) return mismatch(`the attribute ${JSON.stringify(key)} is not expected`);
    }
  }
  for (const key of (type?.kind === "object" ? type.attributes : given).keys()) {
    const item = valueFromJson(given.get(key) ?? null, type && innerType(type, key), depth + 1);
    if (item.kind === "mismatch") return depth < MAX_PATH ? within(type ?? { kind: "object" }, key, item) : item;
    entries.set(key, item);
  }
  return type ? checkedElements(keyedValue(type, entries), type) : sortedObjectValue(entries);
}

/** The elements of a collection with dynamic places each bring their own type, and these must agree. */
export function checkedElements(value: Value, declared: Type): Value | Mismatch {
  if (!hasDynamic(declared) || !("element" in value.type && "depth" in value)) return value;
  for (const { type } of isSequence(value) ? value.items : value.entries.values()) {
    if (!typesEqual(type, value.type.element)) return mismatch("all elements must have the same type");
  }
  return value;
}
