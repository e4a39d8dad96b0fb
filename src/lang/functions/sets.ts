import { convert } from "../../values/convert.ts";
import { lengthRange, refined } from "../../values/refinement.ts";
import { elementKey } from "../../values/set-order.ts";
import {
  DYNAMIC,
  innerTypes,
  isSequenceType,
  listOf,
  setOf,
  tupleOf,
  type Type,
  typesEqual,
} from "../../values/type.ts";
import { unify } from "../../values/unify.ts";
import { childrenOf, isWhollyKnown, sequenceValue, tupleValue, unknownValue, type Value } from "../../values/value.ts";
import type { Budget } from "../eval/budget.ts";
import { define, value } from "./define.ts";
import { type Definition, failure, type Failure, type FunctionTable, misfit } from "./function.ts";
import { hasKnownLength, joined, notSequence } from "./lists.ts";

const SET = value("set", setOf(DYNAMIC), { allowUntyped: true });

function sharedSetType(sets: readonly Value[]): Type | Failure {
  const isUndecided = (set: Value): boolean =>
    set.kind === "set" && set.items.length === 0 && set.type.element.kind === "dynamic";
  const types = sets.filter((set) => !isUndecided(set)).flatMap(({ type }) => innerTypes(type));
  const element = types.length === 0 ? DYNAMIC : unify(types);
  return element ? setOf(element) : failure("the elements of all sets must convert to one type");
}

/** `combine` gives undefined when unknown elements leave the result open. */
function setOperation(combine: (sets: readonly Value[]) => readonly Value[] | undefined, isBinary = false): Definition {
  const signature = { takes: isBinary ? [SET, SET] : [SET], rest: isBinary ? undefined : SET, returns: sharedSetType };
  return define(signature, (given, type) => {
    const sets: Value[] = [];
    for (const [i, set] of given.entries()) {
      const converted = convert(set, type);
      if (converted.kind === "mismatch") return misfit(converted, i);
      sets.push(converted);
    }
    const items = combine(sets);
    return items ? joined(type, items) : unknownValue(type);
  });
}

/** The elements of the first set that all the others hold, or that none does. */
function filterFirst(sets: readonly Value[], isHeld: boolean): Value[] | undefined {
  if (!sets.every(isWhollyKnown)) return undefined;
  const others = sets.slice(1).map((set) => new Set(childrenOf(set).map(elementKey)));
  return childrenOf(sets[0]!).filter((item) => others.every((keys) => keys.has(elementKey(item)) === isHeld));
}

function productType(factors: readonly Value[]): Type | Failure {
  if (factors.length < 2) return failure("at least two sets or lists are required");
  const elements: Type[] = [];
  for (const [i, factor] of factors.entries()) {
    if (!isSequenceType(factor.type)) return notSequence(factor, i);
    const types = innerTypes(factor.type);
    const element = types.length === 0 ? DYNAMIC : unify(types);
    if (!element) return failure("all elements must have the same type", i);
    elements.push(element);
  }
  return (factors.some(({ type }) => type.kind === "set") ? setOf : listOf)(tupleOf(elements));
}

/** OpenTofu bounds the length of an unknown product only while the bounds are small. */
function unknownProduct(factors: readonly Value[], type: Type): Value {
  let maxLength = 1;
  for (const factor of factors) {
    const greatest = factor.kind === "set" && !hasKnownLength(factor) ? Infinity : lengthRange(factor)[1];
    maxLength *= greatest;
    if (greatest > 1024 || maxLength > 2048) return unknownValue(type);
  }
  return refined(type, { minLength: factors.some((factor) => lengthRange(factor)[0] === 0) ? 0 : 1, maxLength });
}

function product(factors: readonly Value[], type: Type, budget: Budget): Value | Failure {
  if (!factors.every(hasKnownLength)) return unknownProduct(factors, type);
  const size = factors.reduce((total, factor) => total * childrenOf(factor).length, 1);
  if (size === 0) return sequenceValue(type, []);
  budget.build(size * factors.length);
  const types = innerTypes(innerTypes(type)[0]!);
  let rows: Value[][] = [[]];
  for (const [i, factor] of factors.entries()) {
    const items = childrenOf(factor).map((item) => convert(item, types[i]!));
    if (
      !items.every((item) => item.kind !== "mismatch") ||
      items.some((item) => !typesEqual(item.type, items[0]!.type))
    )
      return failure("all elements must have the same type", i);
    rows = rows.flatMap((row) => items.map((item) => [...row, item]));
  }
  return sequenceValue(type, rows.map(tupleValue));
}

export const SET_FUNCTIONS: FunctionTable = {
  setunion: setOperation((sets) => sets.flatMap(childrenOf)),
  setintersection: setOperation((sets) => filterFirst(sets, true)),
  setsubtract: setOperation((sets) => filterFirst(sets, false), true),
  setproduct: define(
    { takes: [], rest: value("sets", DYNAMIC, { allowUnknown: true, marks: "outer" }), returns: productType },
    product,
  ),
};
