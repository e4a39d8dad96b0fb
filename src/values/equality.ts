import { numbersEqual } from "./number.ts";
import { isNotNull, satisfies } from "./refinement.ts";
import { conformsTo, hasDynamic, typesEqual } from "./type.ts";
import { childrenOf, isKeyed, isSequence, isWhollyKnown, sizeOf, type Value } from "./value.ts";

/** The same type and content, whatever the marks. An unknown is identical to any unknown of its type. */
export function identical(a: Value, b: Value): boolean {
  return a === b || (a.kind === b.kind && typesEqual(a.type, b.type) && sameContent(a, b));
}

function sameContent(a: Value, b: Value): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case "null":
    case "unknown":
      return a.kind === b.kind;
    case "string":
    case "bool":
      return b.kind === a.kind && a.value === b.value;
    case "number":
      return b.kind === "number" && numbersEqual(a.value, b.value);
    case "map":
    case "object":
      if (!isKeyed(b) || a.entries.size !== b.entries.size) return false;
      for (const key of a.entries.keys()) {
        const other = b.entries.get(key);
        if (!other || !sameContent(a.entries.get(key)!, other)) return false;
      }
      return true;
    default:
      return (
        isSequence(b) && a.items.length === b.items.length && a.items.every((item, i) => sameContent(item, b.items[i]!))
      );
  }
}

/** Whether `later` has the type and keeps to the refinements of `unknown`. */
export function mayBecome(unknown: Value, later: Value): boolean {
  if (later.kind === "null") return !isNotNull(unknown);
  if (later.type.kind === "dynamic") return true;
  if (!conformsTo(later.type, unknown.type)) return false;
  return unknown.kind !== "unknown" || later.kind === "unknown" || satisfies(later, unknown.refinement ?? {});
}

function hasUndecidedType(value: Value): boolean {
  if (isWhollyKnown(value) || !hasDynamic(value.type)) return false;
  return value.kind === "unknown" || childrenOf(value).some(hasUndecidedType);
}

/** The verdict of `==`, or undefined while unknowns leave it open. It converts nothing, and any two nulls are equal. */
export function areEqual(a: Value, b: Value): boolean | undefined {
  if (a.kind === "unknown") return b.kind === "unknown" || mayBecome(a, b) ? undefined : false;
  if (b.kind === "unknown") return mayBecome(b, a) ? undefined : false;
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (isWhollyKnown(a) && isWhollyKnown(b)) return identical(a, b);
  if (hasUndecidedType(a) || hasUndecidedType(b)) {
    return conformsTo(a.type, b.type) || conformsTo(b.type, a.type) ? undefined : false;
  }
  if (!typesEqual(a.type, b.type) || !("depth" in a && "depth" in b)) return false;
  if (a.kind === "set") return undefined;
  if (sizeOf(a) !== sizeOf(b)) return false;
  const others = childrenOf(b);
  for (const [key, item] of isKeyed(a) ? a.entries : a.items.entries()) {
    const other = isKeyed(b) ? b.entries.get(key as string) : others[key as number];
    const verdict = other ? areEqual(item, other) : false;
    if (verdict !== true) return verdict;
  }
  return true;
}
