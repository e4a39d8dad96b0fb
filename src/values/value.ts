import { deepMarks, unmarkDeep } from "./marks.ts";
import { fromDouble, INTEGER_PRECISION, type Num } from "./number.ts";
import { orderSet } from "./set-order.ts";
import { mapEntries, normalize, sortedMap } from "./text.ts";
import {
  BOOL,
  type CollectionType,
  collectionOf,
  DYNAMIC,
  hasDynamic,
  NUMBER,
  type ObjectType,
  sortedObjectOf,
  STRING,
  tupleOf,
  type TupleType,
  type Type,
  typesEqual,
  withoutOptional,
} from "./type.ts";

interface Common<Kind, T extends Type = Type> {
  readonly kind: Kind;
  readonly type: T;
  /** The marks of this value itself; see marks.ts. */
  readonly marks: number;
}

/** What a container knows of everything below it, so that nobody has to walk it to find out. */
interface Summary {
  readonly innerMarks: number;
  readonly holdsUnknown: boolean;
  readonly depth: number;
  /** The values below it, with text counted by the 16 characters. A shared value counts each time. */
  readonly weight: number;
}

export interface Bound {
  readonly value: Num;
  readonly inclusive: boolean;
}

/** What is already certain about an unknown value. */
export interface Refinement {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly min?: Bound;
  readonly max?: Bound;
  readonly minLength?: number;
  readonly maxLength?: number;
}

export type NullValue = Common<"null">;
export type UnknownValue = Common<"unknown"> & { readonly refinement?: Refinement };
export type StringValue = Common<"string"> & { readonly value: string };
export type BoolValue = Common<"bool"> & { readonly value: boolean };
export type NumberValue = Common<"number"> & { readonly value: Num };

interface Items extends Summary {
  readonly items: readonly Value[];
}

interface Entries extends Summary {
  /** In UTF-8 key order. */
  readonly entries: ReadonlyMap<string, Value>;
}

export type ListValue = Common<"list", CollectionType> & Items;
/** Its elements carry no marks: the set carries them all. */
export type SetValue = Common<"set", CollectionType> & Items;
export type TupleValue = Common<"tuple", TupleType> & Items;
export type MapValue = Common<"map", CollectionType> & Entries;
export type ObjectValue = Common<"object", ObjectType> & Entries;
export type SequenceValue = ListValue | SetValue | TupleValue;
export type KeyedValue = MapValue | ObjectValue;
export type Value = NullValue | UnknownValue | StringValue | BoolValue | NumberValue | SequenceValue | KeyedValue;

/** Far beyond real data, and shallow enough that walking a value cannot exhaust the stack. */
export const MAX_VALUE_DEPTH = 512;

export const TRUE: BoolValue = { kind: "bool", type: BOOL, marks: 0, value: true };
export const FALSE: BoolValue = { kind: "bool", type: BOOL, marks: 0, value: false };

export function nullValue(type: Type = DYNAMIC): NullValue {
  return { kind: "null", type: withoutOptional(type), marks: 0 };
}

export function unknownValue(type: Type = DYNAMIC): UnknownValue {
  return { kind: "unknown", type: withoutOptional(type), marks: 0 };
}

export function stringValue(text: string): StringValue {
  return { kind: "string", type: STRING, marks: 0, value: normalize(text) };
}

export function boolValue(value: boolean): BoolValue {
  return value ? TRUE : FALSE;
}

/** A JavaScript integer gets the precision of a count, and any other JavaScript number that of a double. */
export function numberValue(n: number | Num): NumberValue {
  const value = typeof n === "number" ? fromDouble(n, Number.isSafeInteger(n) ? INTEGER_PRECISION : undefined) : n;
  return { kind: "number", type: NUMBER, marks: 0, value };
}

function summarize(children: Iterable<Value>): Summary {
  let innerMarks = 0;
  let holdsUnknown = false;
  let depth = 0;
  let weight = 0;
  for (const child of children) {
    innerMarks |= child.marks;
    weight++;
    if (child.kind === "string") weight += child.value.length >> 4;
    else if (child.kind === "unknown") holdsUnknown = true;
    else if ("depth" in child) {
      innerMarks |= child.innerMarks;
      holdsUnknown ||= child.holdsUnknown;
      depth = Math.max(depth, child.depth);
      weight += child.weight;
    }
  }
  return { innerMarks, holdsUnknown, depth: depth + 1, weight };
}

/** For callers that know the exact type. The items of a set must be unmarked and in order. */
function sequenceOfType(type: CollectionType | TupleType, items: readonly Value[], marks = 0): SequenceValue {
  const { innerMarks, holdsUnknown, depth, weight } = summarize(items);
  return { kind: type.kind, type, marks, items, innerMarks, holdsUnknown, depth, weight } as SequenceValue;
}

/** For callers that know the exact type. It takes over a map whose keys are normalized and in order. */
function keyedOfType(type: CollectionType | ObjectType, entries: ReadonlyMap<string, Value>, marks = 0): KeyedValue {
  const { innerMarks, holdsUnknown, depth, weight } = summarize(entries.values());
  return { kind: type.kind, type, marks, entries, innerMarks, holdsUnknown, depth, weight } as KeyedValue;
}

/** Where the element type is left open, the elements decide it. */
function collectionType(kind: CollectionType["kind"], element: Type, items: Iterable<Value>): CollectionType {
  if (hasDynamic(element)) {
    for (const { type } of items) if (type.kind !== "dynamic") return collectionOf(kind, type);
  }
  return collectionOf(kind, withoutOptional(element));
}

function isUntyped({ type }: Value): boolean {
  return type.kind === "dynamic";
}

/** An untyped null or unknown takes the type of the collection that it joins. */
function asElement(item: Value, { element }: CollectionType): Value {
  return isUntyped(item) ? ({ ...item, type: element } as Value) : item;
}

function asElements(items: readonly Value[], type: CollectionType): readonly Value[] {
  return items.some(isUntyped) ? items.map((item) => asElement(item, type)) : items;
}

export function listValue(elementType: Type, items: readonly Value[]): ListValue {
  const type = collectionType("list", elementType, items);
  return sequenceOfType(type, asElements(items, type)) as ListValue;
}

export function setValue(elementType: Type, items: readonly Value[]): SetValue {
  const type = collectionType("set", elementType, items);
  let marks = 0;
  for (const item of items) marks |= deepMarks(item);
  return sequenceOfType(type, orderSet(asElements(marks ? items.map(unmarkDeep) : items, type)), marks) as SetValue;
}

export function tupleValue(items: readonly Value[]): TupleValue {
  return sequenceOfType(tupleOf(items.map(typeOf)), items) as TupleValue;
}

export function mapValue(elementType: Type, entries: Iterable<readonly [string, Value]>): MapValue {
  const sorted = sortedMap(entries);
  const type = collectionType("map", elementType, sorted.values());
  sorted.forEach((item, key) => isUntyped(item) && sorted.set(key, asElement(item, type)));
  return keyedOfType(type, sorted) as MapValue;
}

export function objectValue(entries: Iterable<readonly [string, Value]>): ObjectValue {
  return sortedObjectValue(sortedMap(entries));
}

/** Takes over a map whose keys are already normalized and in order. */
export function sortedObjectValue(entries: ReadonlyMap<string, Value>): ObjectValue {
  return keyedOfType(sortedObjectOf(mapEntries(entries, typeOf)), entries) as ObjectValue;
}

/** A list, set or tuple from items that fit `type`. It shares the type object unless that has dynamic places. */
export function sequenceValue(type: Type, items: readonly Value[]): SequenceValue {
  if (type.kind === "set") return setValue(type.element, items);
  if (!hasDynamic(type)) return sequenceOfType(withoutOptional(type) as CollectionType | TupleType, items);
  return type.kind === "list" ? listValue(type.element, items) : tupleValue(items);
}

/** The same for a map or object. It takes over a map whose keys are normalized and in order. */
export function keyedValue(type: Type, entries: ReadonlyMap<string, Value>): KeyedValue {
  if (!hasDynamic(type)) return keyedOfType(withoutOptional(type) as CollectionType | ObjectType, entries);
  return type.kind === "map" ? mapValue(type.element, entries) : sortedObjectValue(entries);
}

export function typeOf({ type }: Value): Type {
  return type;
}

export function isSequence(value: Value): value is SequenceValue {
  return value.kind === "tuple" || value.kind === "list" || value.kind === "set";
}

export function isKeyed(value: Value): value is KeyedValue {
  return value.kind === "object" || value.kind === "map";
}

export function isWhollyKnown(value: Value): boolean {
  return "holdsUnknown" in value ? !value.holdsUnknown : value.kind !== "unknown";
}

export function sizeOf(value: SequenceValue | KeyedValue): number {
  return "items" in value ? value.items.length : value.entries.size;
}

/** The items or entry values of a container, in order. Other values have none. */
export function childrenOf(value: Value): readonly Value[] {
  return isSequence(value) ? value.items : isKeyed(value) ? [...value.entries.values()] : [];
}

/** An attribute or map element. It inherits the marks of its container. */
export function getAttribute(value: Value, name: string): Value | undefined {
  const found = isKeyed(value) ? value.entries.get(name) : undefined;
  return found && value.marks ? { ...found, marks: found.marks | value.marks } : found;
}

/** The same kind of container, with the same marks and each child replaced. Other values come back as they are. */
export function mapChildren(value: Value, change: (child: Value, key: string | number) => Value): Value {
  const changed = rebuild(value, change);
  return changed.marks === value.marks ? changed : { ...changed, marks: changed.marks | value.marks };
}

function rebuild(value: Value, change: (child: Value, key: string | number) => Value): Value {
  switch (value.kind) {
    case "list":
      return listValue(value.type.element, value.items.map(change));
    case "set":
      return setValue(value.type.element, value.items.map(change));
    case "tuple":
      return tupleValue(value.items.map(change));
    case "map":
      return mapValue(value.type.element, mapEntries(value.entries, change));
    case "object": {
      // Sharing the type saves building it, and every later comparison with it.
      let keepsType = true;
      const entries = mapEntries(value.entries, (child, name) => {
        const changed = change(child, name);
        keepsType &&= typesEqual(changed.type, child.type);
        return changed;
      });
      return keepsType ? keyedOfType(value.type, entries) : sortedObjectValue(entries);
    }
    default:
      return value;
  }
}
