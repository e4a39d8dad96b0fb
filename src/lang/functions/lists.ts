/** Functions that take lists and tuples apart or put them together. */
import { convert } from "../../values/convert.ts";
import { checkedElements } from "../../values/json.ts";
import { withMarks } from "../../values/marks.ts";
import { toBigInt } from "../../values/number.ts";
import { lengthRange, refined } from "../../values/refinement.ts";
import { elementKey } from "../../values/set-order.ts";
import { compareUtf8 } from "../../values/text.ts";
import {
  type CollectionType,
  describeType,
  DYNAMIC,
  innerTypes,
  isSequenceType,
  listOf,
  NUMBER,
  STRING,
  tupleOf,
  type Type,
  typesEqual,
} from "../../values/type.ts";
import { unify } from "../../values/unify.ts";
import {
  childrenOf,
  isSequence,
  isWhollyKnown,
  listValue,
  nullValue,
  sequenceValue,
  type StringValue,
  tupleValue,
  typeOf,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import type { Budget } from "../eval/budget.ts";
import { ANYTHING, asInteger, define, integer, notWhole, OUTER_MARKS, STRINGS, value } from "./define.ts";
import { failure, type Failure, type FunctionTable, misfit } from "./function.ts";

export const ANY_LIST = listOf(DYNAMIC);
const LIST = value("list", DYNAMIC, OUTER_MARKS);

export function isOrdered({ type }: Value): boolean {
  return type.kind === "list" || type.kind === "tuple";
}

export function notOrdered({ type }: Value, argument: number): Failure {
  const advice = type.kind === "set" ? "; convert it with tolist()" : "";
  return failure(`a list or tuple is required, not ${describeType(type)}${advice}`, argument);
}

export function notSequence({ type }: Value, argument: number): Failure {
  return failure(`a list, set or tuple is required, not ${describeType(type)}`, argument);
}

export function hasKnownLength(sequence: Value): boolean {
  return isSequence(sequence) && !(sequence.kind === "set" && sequence.holdsUnknown && sequence.items.length > 1);
}

const EMPTY = failure("it must not be empty", 0);

/** In big integers, since an index that is made from a hash has more digits than a double. */
function wrappedAt<T>(items: readonly T[], index: Value): T | Failure {
  if (asInteger(index) === undefined || index.kind !== "number") return notWhole(1);
  return items.length === 0 ? EMPTY : items.at(Number(toBigInt(index.value) % BigInt(items.length)))!;
}

function elementType([list, index]: readonly Value[]): Type | Failure {
  const { type } = list!;
  if (type.kind !== "tuple") return type.kind === "list" ? type.element : notOrdered(list!, 0);
  return index!.kind === "unknown" ? DYNAMIC : wrappedAt(type.elements, index!);
}

function sliceType([list, ...bounds]: readonly Value[]): Type | Failure {
  if (!isOrdered(list!)) return notOrdered(list!, 0);
  const [least, greatest] = lengthRange(list!);
  const [start, end] = bounds.map(asInteger);
  for (const [i, at] of [start, end].entries()) {
    if (bounds[i]!.kind === "unknown") continue;
    if (at === undefined) return notWhole(i + 1);
    if (at < 0 || (least === greatest && at > least))
      return failure("it must lie between 0 and the list's length", i + 1);
  }
  const { type } = list!;
  if (start === undefined || end === undefined) return type.kind === "list" ? type : DYNAMIC;
  if (start > end) return failure("it must not be greater than the end index", 1);
  return type.kind === "tuple" ? tupleOf(type.elements.slice(start, end)) : type;
}

function concatType(lists: readonly Value[]): Type | Failure {
  if (lists.length === 0) return failure("at least one list is required");
  const shared = lists.every(({ type }) => type.kind === "list") && unify(lists.map(typeOf));
  if (shared) return shared;
  for (const [i, list] of lists.entries()) {
    if (!isOrdered(list)) return notOrdered(list, i);
    if (list.kind === "unknown" && list.type.kind === "list") return DYNAMIC;
  }
  // Where the body runs, the elements give the type.
  if (lists.every(isSequence)) return DYNAMIC;
  return tupleOf(lists.flatMap((list) => (isSequence(list) ? list.items.map(typeOf) : innerTypes(list.type))));
}

/** Where the shared type has dynamic places, each argument has filled them in its own way, and the ways may clash. */
export function joined(type: Type, items: readonly Value[]): Value | Failure {
  const result = checkedElements(sequenceValue(type, items), type);
  return result.kind === "mismatch" ? failure("the elements of all arguments must convert to one type") : result;
}

function flatten(root: Value, budget: Budget): Value {
  const items: Value[] = [];
  let marks = 0;
  let isKnown = true;
  const visit = (item: Value): void => {
    if (item.kind === "null" || !isSequenceType(item.type)) {
      // A value of no type may turn out to be a list.
      if (item.kind === "unknown" && item.type.kind === "dynamic" && !item.marks) isKnown = false;
      items.push(item);
      return;
    }
    marks |= item.marks;
    budget.spend(childrenOf(item).length);
    if (hasKnownLength(item)) childrenOf(item).forEach(visit);
    else isKnown = false;
  };
  childrenOf(root).forEach(visit);
  return withMarks(isKnown && hasKnownLength(root) ? tupleValue(items) : unknownValue(), marks);
}

function coalesceListType(lists: readonly Value[]): Type | Failure {
  for (const [i, list] of lists.entries()) {
    if (list.kind === "unknown") return DYNAMIC;
    if (!isOrdered(list)) return notOrdered(list, i);
  }
  const type = lists[0]?.type ?? DYNAMIC;
  return lists.every((list) => typesEqual(list.type, type)) ? type : DYNAMIC;
}

const MORE_THAN_ONE = failure("it must have one element or none", 0);

function oneType([list]: readonly Value[]): Type | Failure {
  if (!isSequenceType(list!.type)) return notSequence(list!, 0);
  const [first = DYNAMIC, second] = innerTypes(list!.type);
  return second ? MORE_THAN_ONE : first;
}

function reverseType([list]: readonly Value[]): Type | Failure {
  const { type } = list!;
  if (type.kind === "tuple") return tupleOf(type.elements.toReversed());
  return type.kind === "list" || type.kind === "set" ? listOf(type.element) : notSequence(list!, 0);
}

export const LIST_FUNCTIONS: FunctionTable = {
  element: define({ takes: [LIST, value("index", NUMBER)], returns: elementType, nullable: true }, ([list, index]) =>
    wrappedAt(childrenOf(list), index),
  ),

  slice: define({ takes: [LIST, integer("start"), integer("end")], returns: sliceType }, ([list, start, end], type) =>
    sequenceValue(type, childrenOf(list).slice(start, end)),
  ),

  reverse: define({ takes: [LIST], returns: reverseType }, ([list], type) =>
    sequenceValue(type, childrenOf(list).toReversed()),
  ),

  concat: define({ takes: [], rest: LIST, returns: concatType }, (lists, type, budget) => {
    const parts: (readonly Value[])[] = [];
    for (const [i, given] of lists.entries()) {
      const list = convert(given, type);
      if (list.kind === "mismatch") return misfit(list, i);
      parts.push(childrenOf(list));
      budget.spend(childrenOf(list).length);
    }
    return type.kind === "list" ? joined(type, parts.flat()) : tupleValue(parts.flat());
  }),

  flatten: define(
    {
      takes: [LIST],
      returns: ([list]) => (list!.kind === "unknown" || isSequence(list!) ? DYNAMIC : notSequence(list!, 0)),
    },
    ([list], _, budget) => flatten(list, budget),
  ),

  chunklist: define(
    {
      takes: [value("list", ANY_LIST, OUTER_MARKS), integer("size", OUTER_MARKS)],
      returns: ([list]) => listOf(list!.type),
    },
    ([list, size]) => {
      if (size < 0) return failure("it must not be negative", 1);
      const items = childrenOf(list);
      const chunks: Value[] = [];
      const step = size || items.length;
      for (let start = 0; start < items.length; start += step)
        chunks.push(sequenceValue(list.type, items.slice(start, start + step)));
      return listValue(list.type, chunks);
    },
  ),

  coalescelist: define(
    { takes: [], rest: value("lists", DYNAMIC, ANYTHING), returns: coalesceListType },
    (lists, type) => {
      const first = lists.find((list) => list.kind === "unknown" || childrenOf(list).length > 0);
      return first?.kind === "unknown" ? unknownValue(type) : (first ?? failure("every list is null or empty"));
    },
  ),

  compact: define({ takes: [value("list", STRINGS)], returns: STRINGS }, ([list]) => {
    if (!isWhollyKnown(list)) return unknownValue(STRINGS);
    return listValue(
      STRING,
      childrenOf(list).filter((item) => item.kind === "string" && item.value !== ""),
    );
  }),

  distinct: define({ takes: [value("list", ANY_LIST)], returns: ([list]) => list!.type }, ([list], type) => {
    if (!isWhollyKnown(list)) return unknownValue(type);
    const seen = new Set<string>();
    return listValue(
      (type as CollectionType).element,
      childrenOf(list).filter((item) => seen.size < seen.add(elementKey(item)).size),
    );
  }),

  sort: define({ takes: [value("list", STRINGS, { allowUnknown: true })], returns: STRINGS }, ([list]) => {
    if (!isWhollyKnown(list)) {
      const [minLength, greatest] = lengthRange(list);
      return refined(STRINGS, { minLength, maxLength: greatest < Infinity ? greatest : undefined });
    }
    const items = childrenOf(list);
    if (items.some(({ kind }) => kind === "null")) return failure("a null element cannot be sorted", 0);
    return listValue(
      STRING,
      (items as StringValue[]).toSorted((a, b) => compareUtf8(a.value, b.value)),
    );
  }),

  one: define({ takes: [value("list")], returns: oneType, nullable: true }, ([list], type) => {
    if (!hasKnownLength(list)) return unknownValue(type);
    const [first, second] = childrenOf(list);
    return second ? MORE_THAN_ONE : (first ?? nullValue(type));
  }),
};
