/** Checks of a provider's answers. Each gives the first fault as a path and a reason, and never quotes a value. */
import { error, type Diagnostic, type SourceRange } from "../../lang/diagnostic.ts";
import { nestedBlockType, type BlockSchema } from "../../providers/schema.ts";
import { identical, mayBecome } from "../../values/equality.ts";
import { holdsInfinity } from "../../values/json.ts";
import { withMarks } from "../../values/marks.ts";
import { formatPath } from "../../values/path.ts";
import { hasDynamic } from "../../values/type.ts";
import {
  mapChildren,
  isKeyed,
  isSequence,
  isWhollyKnown,
  listValue,
  nullValue,
  setValue,
  type Value,
} from "../../values/value.ts";
import { emptyValue } from "./decode.ts";
import { childOf, isSingle, mapNested, nestedAt, countOf, groupedBy, primitiveAttributes } from "./nesting.ts";
import type { Key, Nested } from "./nesting.ts";

type Fault = string | undefined;

/** The first fault among the children, with the step that leads to it. Keys inside a secret are not named. */
function firstFault(parent: Value, check: (child: Value, key: Key) => Fault): Fault {
  for (const key of isKeyed(parent) ? parent.entries.keys() : isSequence(parent) ? parent.items.keys() : []) {
    const fault = check(childOf(parent, key), key);
    if (fault === undefined) continue;
    if (parent.marks) return " differs inside a sensitive value";
    const named = parent.kind === "object" && typeof key === "string";
    return formatPath([named ? { kind: "attribute", name: key } : { kind: "index", key }]) + fault;
  }
  return undefined;
}

/** A plan may fill in computed attributes and keep prior values, but must otherwise follow the configuration. */
export function planFault(schema: BlockSchema, prior: Value, config: Value, planned: Value): Fault {
  if (!isKeyed(config) || !isKeyed(planned)) {
    return config.kind === planned.kind ? undefined : " is present in only one of configuration and plan";
  }
  return firstFault(config, (configured, key) => {
    const name = String(key);
    const after = childOf(planned, name);
    if (identical(after, configured)) return undefined;
    const before = childOf(prior, name);
    const attribute = schema.attributes.get(name);
    if (attribute) {
      if (configured.kind === "null" || (attribute.computed && !attribute.optional)) {
        return attribute.computed || after.kind === "null" ? undefined : " has a value though it is not computed";
      }
      if (after.kind === "null" ? attribute.writeOnly : identical(after, before)) return undefined;
    }
    const nested = nestedAt(schema, name);
    return nested ? nestedPlanFault(nested, before, configured, after) : " differs from the configured value";
  });
}

function nestedPlanFault(nested: Nested, prior: Value, config: Value, planned: Value): Fault {
  if (isSingle(nested)) return planFault(nested.schema, prior, config, planned);
  if ((config.kind === "unknown") !== (planned.kind === "unknown")) return " is unknown in only one of the two";
  // The elements of a set cannot be paired once the provider has filled them in.
  if (nested.nesting === "set") return undefined;
  if (countOf(config) !== countOf(planned)) return " has another number of elements than the configuration";
  return firstFault(config, (one, key) => planFault(nested.schema, childOf(prior, key), one, childOf(planned, key)));
}

/** What was known must stay; an unknown may become any value that fits it. */
export function changeFault(planned: Value, actual: Value): Fault {
  if (planned.kind === "unknown") {
    return actual.kind === "unknown" || mayBecome(planned, actual) ? undefined : " does not fit what was planned";
  }
  if (planned.kind === "null" && (actual.kind === "null" || planned.type.kind === "dynamic")) return undefined;
  if (planned.kind === "null") return " was null, but now has a value";
  if (planned.kind !== actual.kind) return actual.kind === "unknown" ? " was known, but now is not" : " has changed";
  if (!isSequence(planned) && !isKeyed(planned)) return identical(planned, actual) ? undefined : " has changed";
  if (planned.kind === "set" && actual.kind === "set") {
    if (isWhollyKnown(planned) && identical(planned, actual)) return undefined;
    const telling = primitiveAttributes(planned.type.element).filter((name) =>
      planned.items.every((one) => childOf(one, name).kind !== "unknown"),
    );
    const [origins, results] = [groupedBy(telling, planned.items), groupedBy(telling, actual.items)];
    const fits =
      actual.items.length <= planned.items.length &&
      planned.items.every((one) => [...results(one)].some((other) => !changeFault(one, other))) &&
      actual.items.every((other) => [...origins(other)].some((one) => !changeFault(one, other)));
    return fits ? undefined : " has other elements";
  }
  const sameKeys =
    !isKeyed(planned) || [...planned.entries.keys()].every((key) => isKeyed(actual) && actual.entries.has(key));
  if (!sameKeys || countOf(planned) !== countOf(actual)) return " has other elements";
  return firstFault(planned, (child, key) => changeFault(child, childOf(actual, key)));
}

export function unknownAsNull(value: Value): Value {
  if (isWhollyKnown(value)) return value;
  return value.kind === "unknown" ? withMarks(nullValue(value.type), value.marks) : mapChildren(value, unknownAsNull);
}

/** Finds an infinite number before anything is changed, since a state that held one could not be written. */
export function checkStorable(value: Value, at: SourceRange | undefined): Diagnostic[] {
  if (!holdsInfinity(value)) return [];
  return [error("Infinite number", "The state cannot hold one. Look for a division by zero.", at)];
}

/** The old SDK answers null for absent blocks, where the language has an empty collection. */
export function fillAbsentBlocks(schema: BlockSchema, object: Value): Value {
  if (schema.blocks.size === 0) return object;
  return mapChildren(object, (child, name) => {
    const nested = schema.blocks.get(String(name));
    if (!nested || hasDynamic(nestedBlockType(nested))) return child;
    if (child.kind !== "null") return mapNested(nested, child, (inner) => fillAbsentBlocks(nested.schema, inner));
    if (nested.nesting === "list") return listValue(nested.schema.type, []);
    if (nested.nesting === "set") return setValue(nested.schema.type, []);
    return nested.nesting === "group" ? emptyValue(nested.schema) : child;
  });
}
