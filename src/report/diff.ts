import type { InstanceAddress } from "../config/address.ts";
import type { Action, OutputChange } from "../engine/plan.ts";
import { identical } from "../values/equality.ts";
import { deepMarks } from "../values/marks.ts";
import { goQuote } from "../values/notation.ts";
import { keyOf, type Path } from "../values/path.ts";
import { markCopies } from "../values/secrets/copies.ts";
import { compareUtf8 } from "../values/text.ts";
import { isKeyed, isSequence, type KeyedValue, type SequenceValue, sizeOf, type Value } from "../values/value.ts";
import { alignItems, fingerprint, isBlank } from "./align.ts";
import { readDocuments } from "./documents.ts";
import { HIDDEN, type Redactor } from "./secrets.ts";
import { plural, printable } from "./text.ts";
import { changedLines, changedMiddle } from "./text-diff.ts";
import { formatLeaf, heredocMarker, UNKNOWN } from "./value.ts";

export type Sign = "+" | "-" | "~" | " ";

export interface DiffLine {
  readonly sign: Sign;
  readonly depth: number;
  /** Free of secrets, newlines and control characters. */
  readonly text: string;
}

/** A planned change, or drift. */
export interface Difference {
  readonly address: InstanceAddress;
  readonly before: Value;
  readonly after: Value;
  readonly action?: Action;
  readonly replacePaths?: readonly Path[];
}

export interface DiffOptions {
  /** Leaves out what sets one instance apart from another that changes alike: its ID, and old values that are recomputed. */
  readonly shared?: boolean;
}

/** Where a value stands in the diff. */
interface Slot {
  readonly depth: number;
  /** What comes before and after the value: `name = `, or a comma. */
  readonly label: string;
  readonly tail: string;
  /** The rest of each path that forces a replacement at or below this value. */
  readonly forces: readonly Path[];
  /** Inside a JSON or YAML string, where null and empty are things that somebody wrote. */
  readonly inDocument: boolean;
}

/** Unchanged attributes that tell which object the changed ones belong to. */
const IDENTIFYING = new Set(["id", "name", "Sid"]);
const MAX_LABEL_WIDTH = 40;
const MAX_BRIEF_LENGTH = 100;
const FORCES = " # forces replacement";

function same(before: Value | undefined, after: Value | undefined): boolean {
  if (!before || !after || !identical(before, after)) return false;
  return !(deepMarks(before) | deepMarks(after)) || fingerprint(before) === fingerprint(after);
}

/** Of the sides that are there. */
function both(before: Value | undefined, after: Value | undefined, test: (side: Value) => boolean): boolean {
  return (!before || test(before)) && (!after || test(after));
}

function keysOf(before: KeyedValue | undefined, after: KeyedValue | undefined): Iterable<string> {
  if (!before || !after) return (before ?? after)?.entries.keys() ?? [];
  return [...new Set([...before.entries.keys(), ...after.entries.keys()])].sort(compareUtf8);
}

/** The first pattern spares most runs the second, which takes milliseconds to compile. */
function isName(text: string): boolean {
  return /^[a-z_][\w-]*$/.test(text) || /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(text);
}

const hasLines = (text: string | undefined): boolean => text?.trimEnd().includes("\n") ?? false;

function signOf(before: unknown, after: unknown): Sign {
  return before === undefined ? "+" : after === undefined ? "-" : "~";
}

function below(forces: readonly Path[], ...keys: (string | number | undefined)[]): readonly Path[] {
  if (!forces.length) return forces;
  return forces.filter(([step]) => step && keys.includes(keyOf(step))).map((path) => path.slice(1));
}

/** A null attribute, or a kind of block of which there is none. */
function isUnset(value: Value): boolean {
  if (value.kind === "list" || value.kind === "set") return !value.items.length && value.type.element.kind === "object";
  return value.kind === "null";
}

class DiffWriter {
  readonly lines: DiffLine[] = [];
  readonly #redactor: Redactor;
  readonly #shared: boolean;
  readonly #mayShow = (value: Value): boolean => !this.#redactor.hides(value);

  constructor(redactor: Redactor, shared = false) {
    this.#redactor = redactor;
    this.#shared = shared;
  }

  /** One side is absent for something that is added or removed. */
  value(before: Value | undefined, after: Value | undefined, slot: Slot): void {
    if (!both(before, after, this.#mayShow)) this.#hidden(before, after, slot);
    else if (both(before, after, isKeyed)) {
      this.#enclose(before, after, "{", "}", slot, (inner) =>
        this.entries(before as KeyedValue, after as KeyedValue, inner),
      );
    } else if (both(before, after, isSequence)) {
      this.#enclose(before, after, "[", "]", slot, (inner) =>
        this.#items(before as SequenceValue, after as SequenceValue, inner),
      );
    } else if (!this.#text(before, after, slot)) this.#whole(before, after, slot);
  }

  entries(before: KeyedValue | undefined, after: KeyedValue | undefined, slot: Slot): void {
    const isObject = (after ?? before)?.kind === "object";
    const { depth, inDocument } = slot;
    const shown = [];
    let width = 0;
    let unchanged = 0;
    for (const key of keysOf(before, after)) {
      let old = before?.entries.get(key);
      let next = after?.entries.get(key);
      const forces = below(slot.forces, key);
      const onBothSides = (old || !before) && (next || !after);
      if (isObject && onBothSides && !inDocument) {
        const allUnset = both(old, next, isUnset);
        if (allUnset && !forces.length && (!old || !next || same(old, next))) continue;
        if (!allUnset && old && isUnset(old)) old = undefined;
        if (!allUnset && next && isUnset(next)) next = undefined;
      }
      const kept = !forces.length && same(old, next);
      const identifies = kept && IDENTIFYING.has(key) && !(this.#shared && depth === 0);
      const context = identifies && old && !isBlank(old) ? formatLeaf(old, this.#redactor) : undefined;
      if (kept && !context) {
        unchanged++;
        continue;
      }
      const text = this.#redactor.text(key);
      const name = isObject && isName(text) ? text : goQuote(text);
      if (name.length <= MAX_LABEL_WIDTH) width = Math.max(width, name.length);
      shown.push({ name, old, next, forces, context });
    }

    for (const { name, old, next, forces, context } of shown) {
      const label = `${name.padEnd(width)} = `;
      if (context) this.#line(" ", depth, label + context);
      else this.value(old, next, { depth, label, tail: "", forces, inDocument });
    }
    this.#skipped(unchanged, isObject ? "attribute" : "element", depth);
  }

  #items(before: SequenceValue | undefined, after: SequenceValue | undefined, slot: Slot): void {
    const [oldItems, newItems] = [before?.items ?? [], after?.items ?? []];
    const ordered = (after ?? before)?.kind !== "set";
    const pairs =
      before && after
        ? alignItems(oldItems, newItems, ordered)
        : [...oldItems, ...newItems].map((_, index) => (before ? { before: index } : { after: index }));
    let unchanged = 0;
    for (const pair of pairs) {
      const [old, next] = [oldItems[pair.before ?? -1], newItems[pair.after ?? -1]];
      if (same(old, next)) {
        unchanged++;
        continue;
      }
      this.#skipped(unchanged, "element", slot.depth);
      unchanged = 0;
      this.value(old, next, {
        ...slot,
        label: "",
        tail: ",",
        forces: ordered ? below(slot.forces, pair.before, pair.after) : [],
      });
    }
    this.#skipped(unchanged, "element", slot.depth);
  }

  #enclose(
    before: Value | undefined,
    after: Value | undefined,
    open: string,
    close: string,
    slot: Slot,
    fill: (inner: Slot) => void,
  ): void {
    const { depth, label, tail, forces } = slot;
    const sign = signOf(before, after);
    const start = this.lines.push({ sign, depth, text: "" });
    fill({ ...slot, depth: depth + 1 });
    const inner = this.lines.slice(start);
    const markedInside = forces.every(({ length }) => length > 0) && inner.some(({ text }) => text.endsWith(FORCES));
    const sameContent = before && after && inner.every((line) => line.sign === " ");
    const note =
      (sameContent && !identical(before, after) ? " # only its type changes" : "") +
      (forces.length && !markedInside ? FORCES : "");
    this.lines[start - 1] = { sign, depth, text: label + open + (inner.length ? "" : close + tail) + note };
    if (inner.length) this.#line(sign === "~" ? " " : sign, depth, close + tail);
  }

  /** Shows neither side, since a value that is about to become sensitive, or just was, is as secret as one that is. */
  #hidden(before: Value | undefined, after: Value | undefined, slot: Slot): void {
    const shownAs = after?.kind === "unknown" && !after.marks ? `${before ? `${HIDDEN} -> ` : ""}${UNKNOWN}` : HIDDEN;
    const onlyMarks = before && after && identical(before, after) && before.marks !== after.marks;
    const note = onlyMarks ? ` # the same value, ${after.marks ? "now" : "no longer"} sensitive` : "";
    this.#leaf(signOf(before, after), shownAs, slot, note);
  }

  /** Writes a string by its structure, its lines or the part that changes, if that is shorter or clearer than the whole. */
  #text(before: Value | undefined, after: Value | undefined, slot: Slot): boolean {
    if ((before && before.kind !== "string") || (after && after.kind !== "string")) return false;
    const old = before && this.#redactor.text(before.value);
    const next = after && this.#redactor.text(after.value);
    if (old === next && before?.value !== after?.value) {
      this.#leaf("~", HIDDEN, slot, " # a sensitive part of it changes");
      return true;
    }
    // With their secrets cut out, the parts that hold them look unchanged.
    const oldSecrets = before && after && this.#redactor.copiedInto([before]).sort().join();
    const newSecrets = oldSecrets && this.#redactor.copiedInto([after]).sort().join();
    if (oldSecrets && newSecrets && oldSecrets !== newSecrets) {
      this.#line(" ", slot.depth, "# A sensitive part of the next value changes too.");
    }
    const documents = readDocuments(old, next);
    if (documents?.before && same(documents.before, documents.after)) {
      this.#leaf("~", `${documents.encoder}(...)`, slot, " # only its layout or key order changes");
    } else if (documents) {
      const label = `${slot.label}${documents.encoder}(`;
      this.value(documents.before, documents.after, { ...slot, label, tail: `)${slot.tail}`, inDocument: true });
    } else if (hasLines(old) || hasLines(next)) this.#heredoc(old, next, slot);
    else return this.#longLine(old, next, slot);
    return true;
  }

  #longLine(before: string | undefined, after: string | undefined, slot: Slot): boolean {
    const middle = before && after && changedMiddle(before, after);
    if (middle) this.#leaf("~", middle.sides.join(" -> "), slot, ` # (${middle.hidden} unchanged characters hidden)`);
    return Boolean(middle);
  }

  #heredoc(before: string | undefined, after: string | undefined, slot: Slot): void {
    // A final newline is shown only where it is what changes.
    const trim = [before, after].every((text) => text?.endsWith("\n") ?? true);
    const [old = [], next = []] = [before, after].map((text) => (trim ? text?.slice(0, -1) : text)?.split("\n"));
    const marker = heredocMarker([...old, ...next]);
    const sign = signOf(before, after);
    this.#leaf(sign, `<<-${marker}`, { ...slot, tail: "" });
    for (const row of sign === "~" ? changedLines(old, next) : [...old, ...next].map((text) => ({ sign, text }))) {
      if (typeof row === "number") this.#skipped(row, "line", slot.depth + 1);
      else this.#line(row.sign, slot.depth + 1, printable(row.text));
    }
    this.#line(sign === "~" ? " " : sign, slot.depth, marker + slot.tail);
  }

  /** Primitives, and values whose two sides are of different kinds. */
  #whole(before: Value | undefined, after: Value | undefined, slot: Slot): void {
    const recomputed = after?.kind === "unknown";
    const old = !before || (recomputed && this.#shared && !slot.forces.length) ? "" : this.#oneLine(before, recomputed);
    const next = after ? this.#oneLine(after, recomputed) : "";
    if (old !== undefined && next !== undefined)
      return this.#leaf(signOf(before, after), old && next ? `${old} -> ${next}` : old + next, slot);
    this.value(before, undefined, { ...slot, forces: [] });
    this.value(undefined, after, slot);
  }

  /** With `brief`, something long is summed up: it is only what a value not yet known will replace. */
  #oneLine(value: Value, brief: boolean): string | undefined {
    if (isSequence(value) || isKeyed(value)) {
      const content = sizeOf(value) ? "..." : "";
      return content && !brief ? undefined : isKeyed(value) ? `{${content}}` : `[${content}]`;
    }
    const text = value.kind === "string" ? this.#redactor.text(value.value) : "";
    const lines = hasLines(text) ? text.trimEnd().split("\n").length : 1;
    if (brief && lines === 1 && text.length > MAX_BRIEF_LENGTH) return `${goQuote(text.slice(0, MAX_BRIEF_LENGTH))}...`;
    return lines === 1 ? formatLeaf(value, this.#redactor) : brief ? `(${lines} lines)` : undefined;
  }

  #leaf(sign: Sign, text: string, { depth, label, tail, forces }: Slot, note = ""): void {
    this.#line(sign, depth, label + text + tail + note + (forces.length ? FORCES : ""));
  }

  #skipped(count: number, noun: string, depth: number): void {
    if (count) this.#line(" ", depth, `# (${plural(count, `unchanged ${noun}`)} hidden)`);
  }

  #line(sign: Sign, depth: number, text: string): void {
    this.lines.push({ sign, depth, text });
  }
}

const TOP: Slot = { depth: 0, label: "", tail: "", forces: [], inDocument: false };

/** The attributes of one object that differ. */
export function diffLines(change: Difference, redactor: Redactor, { shared }: DiffOptions = {}): DiffLine[] {
  if (change.action === "forget" || change.action === "open") return [];
  const writer = new DiffWriter(redactor, shared);
  const [before, after] = [change.before, change.after].map((side) =>
    side.kind === "null" ? undefined : markCopies(change.address.type, side),
  );
  const slot = { ...TOP, forces: change.replacePaths ?? [] };
  if (both(before, after, (side) => isKeyed(side) && !side.marks)) {
    writer.entries(before as KeyedValue | undefined, after as KeyedValue | undefined, slot);
  } else writer.value(before, after, slot);
  return writer.lines;
}

export function outputDiffLines(outputs: readonly OutputChange[], redactor: Redactor): DiffLine[] {
  const writer = new DiffWriter(redactor);
  const changed = outputs.filter(({ action }) => action !== "no-op");
  const width = changed.reduce((most, { name }) => Math.max(most, name.length), 0);
  for (const { name, action, before, after } of changed) {
    const slot = { ...TOP, label: `${printable(name).padEnd(width)} = ` };
    writer.value(action === "create" ? undefined : before, action === "delete" ? undefined : after, slot);
  }
  return writer.lines;
}
