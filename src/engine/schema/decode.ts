import { error, type Diagnostic } from "../../lang/diagnostic.ts";
import { evaluate } from "../../lang/evaluate.ts";
import { constantScope, withNames, type Scope } from "../../lang/scope.ts";
import { nestedBlockType, type AttributeSchema, type BlockSchema } from "../../providers/schema.ts";
import { convert } from "../../values/convert.ts";
import { withMarks } from "../../values/marks.ts";
import { formatPath } from "../../values/path.ts";
import { mapEntries } from "../../values/text.ts";
import { describeType, listOf, mapOf, objectOf, setOf, STRING, type Type } from "../../values/type.ts";
import {
  isKeyed,
  isSequence,
  keyedValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import { bindBody, type BoundBlock, type BoundBlocks, type BoundBody } from "./bind.ts";

/** The value of a block's configuration, in the shape of its schema. `marks` go on every argument. */
export function decodeBody(body: BoundBody, scope: Scope, diagnostics: Diagnostic[], marks = 0): Value {
  const entries = mapEntries(body.schema.type.attributes, (type, name) => {
    const written = body.attributes.get(name);
    const attribute = body.schema.attributes.get(name);
    const blocks = body.blocks.get(name);
    let value = blocks ? decodeBlocks(body, name, blocks, scope, diagnostics, marks) : nullValue(type);
    if (written && attribute) {
      const converted = convert(evaluate(written.value, scope, diagnostics), constraintOf(attribute));
      if (converted.kind === "mismatch") {
        const detail = `${name}${formatPath(converted.path)}: ${converted.message}.`;
        diagnostics.push(error("Incorrect attribute value type", detail, written.value.range));
      }
      value = converted.kind === "mismatch" ? unknownValue(type) : withMarks(converted, marks);
    }
    return value;
  });
  return keyedValue(body.schema.type, entries);
}

const constraints = new WeakMap<AttributeSchema, Type>();

/** Nested attributes that are not required may be left out. */
function constraintOf(attribute: AttributeSchema): Type {
  if (!attribute.nested) return attribute.type;
  let constraint = constraints.get(attribute);
  if (!constraint) {
    const { nesting, schema } = attribute.nested;
    const members = [...schema.attributes];
    const object = objectOf(
      members.map(([name, member]) => [name, constraintOf(member)]),
      new Set(members.filter(([, { required }]) => !required).map(([name]) => name)),
    );
    constraint = nesting === "single" || nesting === "group" ? object : COLLECTIONS[nesting](object);
    constraints.set(attribute, constraint);
  }
  return constraint;
}

const COLLECTIONS = { list: listOf, set: setOf, map: mapOf };

function decodeBlocks(
  parent: BoundBody,
  name: string,
  { nested, written }: BoundBlocks,
  scope: Scope,
  diagnostics: Diagnostic[],
  inherited: number,
): Value {
  const type = nestedBlockType(nested);
  const blocks: [string, Value][] = [];
  let unknown: Value | undefined;
  for (const block of written) {
    const { scopes, marks, known } = iterations(block, scope, diagnostics);
    for (const inner of scopes) {
      blocks.push([labelOf(block, inner, diagnostics), decodeBody(block.body, inner, diagnostics, marks | inherited)]);
    }
    if (!known) unknown = withMarks(unknownValue(type), marks);
  }
  if (unknown) return unknown;
  // An attribute that may be written as blocks is unset when there are none.
  if (blocks.length === 0 && parent.schema.attributes.has(name)) return nullValue(type);

  const items = blocks.map(([, value]) => value);
  const single = nested.nesting === "single" || nested.nesting === "group";
  const most = single ? 1 : nested.maxItems || Infinity;
  if (items.length > most) {
    const detail = `At most ${most} of them may stand here, but there are ${items.length}.`;
    diagnostics.push(error(`Too many "${name}" blocks`, detail, (written[most] ?? written.at(-1))?.header));
  } else if (items.length < nested.minItems) {
    diagnostics.push(error(`Too few "${name}" blocks`, `At least ${nested.minItems} must stand here.`, parent.range));
  }
  const element = nested.schema.type;
  switch (nested.nesting) {
    case "single":
      return items[0] ?? nullValue(type);
    case "group":
      return items[0] ?? emptyValue(nested.schema);
    case "list":
      return type.kind === "list" ? listValue(element, items) : tupleValue(items);
    case "set":
      return setValue(element, items);
    case "map":
      if (new Map(blocks).size < blocks.length) {
        diagnostics.push(error(`Duplicate "${name}" block`, "Each needs a label of its own.", written.at(-1)?.header));
      }
      return type.kind === "map" ? mapValue(element, blocks) : objectValue(blocks);
  }
}

/** A block with nothing written in it. */
export function emptyValue(schema: BlockSchema): Value {
  return decodeBody(bindBody(undefined, schema, []), constantScope(), []);
}

/** One scope for each block that a written block stands for. An unknown `for_each` gets one, to check the content. */
function iterations(
  { dynamic }: BoundBlock,
  scope: Scope,
  diagnostics: Diagnostic[],
): { scopes: Scope[]; marks: number; known: boolean } {
  if (!dynamic) return { scopes: [scope], marks: 0, known: true };
  const collection = evaluate(dynamic.forEach, scope, diagnostics);
  const { marks, type } = collection;
  const bind = (key: Value, value: Value): Scope => {
    const iterator = objectValue(Object.entries({ key: withMarks(key, marks), value: withMarks(value, marks) }));
    return withNames(scope, new Map([[dynamic.iterator, iterator]]));
  };
  if (isSequence(collection)) {
    const scopes = collection.items.map((item, at) => bind(collection.kind === "set" ? item : numberValue(at), item));
    return { scopes, marks, known: true };
  }
  if (isKeyed(collection)) {
    return { scopes: [...collection.entries].map(([key, item]) => bind(stringValue(key), item)), marks, known: true };
  }
  if (collection.kind !== "unknown" || type.kind === "string" || type.kind === "number" || type.kind === "bool") {
    const found = collection.kind === "null" ? "null" : `a ${describeType(type)}`;
    const detail = `It must be a list, set or map, but it is ${found}.`;
    diagnostics.push(error("Invalid dynamic for_each value", detail, dynamic.forEach.range));
    return { scopes: [], marks, known: false };
  }
  return { scopes: [bind(unknownValue(), unknownValue())], marks, known: false };
}

function labelOf({ label }: BoundBlock, scope: Scope, diagnostics: Diagnostic[]): string {
  if (typeof label !== "object") return label ?? "";
  const value = convert(evaluate(label, scope, diagnostics), STRING);
  if (value.kind === "string" && !value.marks) return value.value;
  const detail = "A label must be a string that is known and neither sensitive nor ephemeral.";
  diagnostics.push(error("Invalid dynamic block label", detail, label.range));
  return "";
}
