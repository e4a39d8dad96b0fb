import type { BlockSchema } from "../../providers/schema.ts";
import { deepMarks, EPHEMERAL, markedPaths, markPaths, SENSITIVE, withMarks } from "../../values/marks.ts";
import { formatPath, type Path } from "../../values/path.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { mapFlagged, nestedAt } from "./nesting.ts";

/** Marks never cross the wire, so a provider's answer gets them back from the schema and from what was sent. */
export function markSensitive(schema: BlockSchema, object: Value, paths: readonly Path[]): Value {
  const marked = mapFlagged(schema, object, "sensitive", (value) => withMarks(value, SENSITIVE));
  return paths.length ? markPaths(marked, paths, SENSITIVE) : marked;
}

export function sensitivePaths(value: Value): Path[] {
  return markedPaths(value, SENSITIVE);
}

export function sameSensitivity(a: Value, b: Value): boolean {
  if (!((deepMarks(a) | deepMarks(b)) & SENSITIVE)) return true;
  const spell = (value: Value): string => sensitivePaths(value).map(formatPath).sort().join("\n");
  return spell(a) === spell(b);
}

/** Whatever a provider answers, a write-only value reaches neither plan nor state. */
export function withoutWriteOnly(schema: BlockSchema, object: Value): Value {
  return mapFlagged(schema, object, "writeOnly", (value, { type }) =>
    value.kind === "null" ? value : nullValue(type),
  );
}

/** Whether the path leads to a write-only attribute, or into one. */
export function isWriteOnly(schema: BlockSchema, path: Path): boolean {
  let inner: BlockSchema | undefined = schema;
  for (const step of path) {
    if (step.kind !== "attribute") continue;
    if (inner?.attributes.get(step.name)?.writeOnly) return true;
    inner = inner && nestedAt(inner, step.name)?.schema;
  }
  return false;
}

/** The places where an ephemeral value would be stored. */
export function storedEphemerals(schema: BlockSchema, config: Value): Path[] {
  if (!(deepMarks(config) & EPHEMERAL)) return [];
  return markedPaths(config, EPHEMERAL).filter((path) => !isWriteOnly(schema, path));
}
