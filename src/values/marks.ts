import type { Path, PathStep } from "./path.ts";
import { mapEntries } from "./text.ts";
import type { Value } from "./value.ts";

export const SENSITIVE = 1;
export const EPHEMERAL = 2;

/** Adds marks to the value itself. */
export function withMarks<V extends Value>(value: V, marks: number): V {
  return (marks & ~value.marks) === 0 ? value : { ...value, marks: value.marks | marks };
}

/** Removes the value's own marks; those of its elements stay. */
export function unmark<V extends Value>(value: V): V {
  return value.marks === 0 ? value : { ...value, marks: 0 };
}

/** The marks of the value and of everything in it. */
export function deepMarks(value: Value): number {
  return "innerMarks" in value ? value.marks | value.innerMarks : value.marks;
}

export function unmarkDeep(value: Value): Value {
  if (!("innerMarks" in value) || value.innerMarks === 0) return unmark(value);
  return "items" in value
    ? { ...value, marks: 0, innerMarks: 0, items: value.items.map(unmarkDeep) }
    : { ...value, marks: 0, innerMarks: 0, entries: mapEntries(value.entries, unmarkDeep) };
}

/** Every place that carries the mark, outer ones first. */
export function markedPaths(value: Value, mark: number): Path[] {
  const paths: Path[] = [];
  if (!(deepMarks(value) & mark)) return paths;
  const visit = (current: Value, path: Path): void => {
    if (current.marks & mark) paths.push(path);
    if (!("innerMarks" in current) || (current.innerMarks & mark) === 0) return;
    for (const [key, child] of "items" in current ? current.items.entries() : current.entries) {
      if ((deepMarks(child) & mark) === 0) continue;
      const step: PathStep =
        current.kind === "object" ? { kind: "attribute", name: String(key) } : { kind: "index", key };
      visit(child, [...path, step]);
    }
  };
  visit(value, []);
  return paths;
}

/** A path that is not there is skipped. One that leads into a set marks the whole set. */
export function markPaths(value: Value, paths: readonly Path[], mark: number): Value {
  return paths.length === 0 ? value : markFrom(0, value, paths, mark);
}

function markFrom(depth: number, value: Value, paths: readonly Path[], mark: number): Value {
  const below = new Map<string | number, Path[]>();
  let marks = value.marks;
  for (const path of paths) {
    const step = path[depth];
    if (!step || value.kind === "set") {
      marks |= mark;
      continue;
    }
    const key = step.kind === "attribute" ? step.name : step.key;
    if (!below.get(key)?.push(path)) below.set(key, [path]);
  }
  if (below.size === 0 || !("innerMarks" in value)) return withMarks(value, marks);

  let { innerMarks } = value;
  const visit = (child: Value, key: string | number): Value => {
    const inner = below.get(key);
    if (!inner) return child;
    const marked = markFrom(depth + 1, child, inner, mark);
    innerMarks |= deepMarks(marked);
    return marked;
  };
  return "items" in value
    ? { ...value, marks, items: value.items.map(visit), innerMarks }
    : { ...value, marks, entries: mapEntries(value.entries, visit), innerMarks };
}
