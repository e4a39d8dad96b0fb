import { mapEntries, sortedMap } from "./text.ts";

export interface PrimitiveType {
  readonly kind: "string" | "number" | "bool";
}

/** `any` in a constraint; in a value, a type that is not decided yet. */
export interface DynamicType {
  readonly kind: "dynamic";
}

interface Composite {
  /** Whether a dynamic type or an optional attribute occurs inside, so that neither question walks a large schema. */
  readonly contains: number;
}

export interface CollectionType extends Composite {
  readonly kind: "list" | "set" | "map";
  readonly element: Type;
}

export interface TupleType extends Composite {
  readonly kind: "tuple";
  readonly elements: readonly Type[];
}

export interface ObjectType extends Composite {
  readonly kind: "object";
  /** In UTF-8 key order. */
  readonly attributes: ReadonlyMap<string, Type>;
  /** Only constraints have optional attributes; the type of a value never does. */
  readonly optional?: ReadonlySet<string>;
}

export type Type = PrimitiveType | DynamicType | CollectionType | TupleType | ObjectType;

const HAS_DYNAMIC = 1;
const HAS_OPTIONAL = 2;

export const STRING: PrimitiveType = { kind: "string" };
export const NUMBER: PrimitiveType = { kind: "number" };
export const BOOL: PrimitiveType = { kind: "bool" };
export const DYNAMIC: DynamicType = { kind: "dynamic" };

function contents(type: Type): number {
  return "contains" in type ? type.contains : type.kind === "dynamic" ? HAS_DYNAMIC : 0;
}

export function collectionOf(kind: CollectionType["kind"], element: Type): CollectionType {
  return { kind, element, contains: contents(element) };
}

export function listOf(element: Type): CollectionType {
  return collectionOf("list", element);
}

export function setOf(element: Type): CollectionType {
  return collectionOf("set", element);
}

export function mapOf(element: Type): CollectionType {
  return collectionOf("map", element);
}

export function tupleOf(elements: readonly Type[]): TupleType {
  let contains = 0;
  for (const element of elements) contains |= contents(element);
  return { kind: "tuple", elements, contains };
}

export function objectOf(entries: Iterable<readonly [string, Type]>, optional?: Iterable<string>): ObjectType {
  const type = sortedObjectOf(sortedMap(entries));
  const names = optional && new Set(optional);
  return names?.size ? { ...type, optional: names, contains: type.contains | HAS_OPTIONAL } : type;
}

/** Takes over a map whose keys are already normalized and in order. */
export function sortedObjectOf(attributes: ReadonlyMap<string, Type>): ObjectType {
  let contains = 0;
  for (const attribute of attributes.values()) contains |= contents(attribute);
  return { kind: "object", attributes, contains };
}

export function isPrimitiveType(type: Type): type is PrimitiveType {
  return type.kind === "string" || type.kind === "number" || type.kind === "bool";
}

export function isCollectionType(type: Type): type is CollectionType {
  return type.kind === "list" || type.kind === "set" || type.kind === "map";
}

export function isSequenceType(type: Type): boolean {
  return type.kind === "list" || type.kind === "set" || type.kind === "tuple";
}

export function isKeyedType(type: Type): boolean {
  return type.kind === "map" || type.kind === "object";
}

export function hasDynamic(type: Type): boolean {
  return (contents(type) & HAS_DYNAMIC) !== 0;
}

const valueTypes = new WeakMap<Type, Type>();

/** The type that a value of this constraint has. */
export function withoutOptional(type: Type): Type {
  if (!(contents(type) & HAS_OPTIONAL)) return type;
  if (!valueTypes.has(type)) valueTypes.set(type, mapInnerTypes(type, withoutOptional));
  return valueTypes.get(type)!;
}

/** The same kind of type with each element or attribute type replaced, and no attribute optional. */
export function mapInnerTypes(type: Type, change: (inner: Type, key?: string | number) => Type): Type {
  if (type.kind === "object") return sortedObjectOf(mapEntries(type.attributes, change));
  if (type.kind === "tuple") return tupleOf(type.elements.map(change));
  return isCollectionType(type) ? collectionOf(type.kind, change(type.element)) : type;
}

/** The type of an element or attribute. */
export function innerType(type: Type, key: string | number): Type | undefined {
  if (type.kind === "object") return type.attributes.get(key as string);
  if (type.kind === "tuple") return type.elements[key as number];
  return isCollectionType(type) ? type.element : undefined;
}

export function innerTypes(type: Type): readonly Type[] {
  if (type.kind === "object") return [...type.attributes.values()];
  if (type.kind === "tuple") return type.elements;
  return isCollectionType(type) ? [type.element] : [];
}

/** Whether `type` is `constraint`, but for the places that the constraint leaves dynamic. */
export function conformsTo(type: Type, constraint: Type): boolean {
  if (type === constraint || constraint.kind === "dynamic") return true;
  if (type.kind !== constraint.kind) return false;
  if (type.kind === "object") {
    const { attributes } = constraint as ObjectType;
    if (attributes.size !== type.attributes.size) return false;
    for (const name of attributes.keys()) {
      const given = type.attributes.get(name);
      if (!given || !conformsTo(given, attributes.get(name)!)) return false;
    }
    return true;
  }
  const given = innerTypes(type);
  const wanted = innerTypes(constraint);
  return given.length === wanted.length && given.every((inner, i) => conformsTo(inner, wanted[i]!));
}

export function typesEqual(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind) return false;
  switch (a.kind) {
    case "list":
    case "set":
    case "map":
      return typesEqual(a.element, (b as CollectionType).element);
    case "tuple": {
      const { elements } = b as TupleType;
      return a.elements.length === elements.length && a.elements.every((type, i) => typesEqual(type, elements[i]!));
    }
    case "object": {
      const { attributes, optional } = b as ObjectType;
      if (a.attributes.size !== attributes.size) return false;
      for (const name of a.attributes.keys()) {
        const other = attributes.get(name);
        if (!other || !typesEqual(a.attributes.get(name)!, other)) return false;
        if (!a.optional?.has(name) !== !optional?.has(name)) return false;
      }
      return true;
    }
    default:
      return true;
  }
}

/** A short name for messages, such as `list of string`. It names no attribute, since keys may be secret. */
export function describeType(type: Type): string {
  if (isCollectionType(type)) return `${type.kind} of ${describeType(type.element)}`;
  return type.kind === "dynamic" ? "any type" : type.kind;
}
