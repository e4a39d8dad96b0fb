// YAML 1.2 into the same tree as JSON, from js-yaml's events, which carry the offsets.
import {
  type AliasEvent,
  CORE_SCHEMA,
  type Event,
  EVENT_ID,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from "js-yaml";
import { parseNumber } from "../../values/number.ts";
import { boolValue, nullValue, numberValue, type Value } from "../../values/value.ts";
import type { SourceFile, SourceRange } from "../diagnostic.ts";
import { MAX_ALIASED_VALUES, MAX_NESTING } from "../limits.ts";
import { formatLocation } from "../position.ts";
import type { Expression, ObjectItem } from "../syntax.ts";
import { nestedTooDeeply, SyntaxProblem } from "../syntax-error.ts";
import { DataString, textOf } from "./string.ts";

function plainTag(type: number): string {
  return type === EVENT_ID.SCALAR ? "!!str" : type === EVENT_ID.SEQUENCE ? "!!seq" : "!!map";
}

function invalid(detail: string, at: SourceRange): SyntaxProblem {
  return new SyntaxProblem("Invalid YAML", detail, at);
}

/** Undefined for text. Digits with a leading zero stay text, since as a number a file mode or an account would lose it. */
function plainValue(text: string): Value | undefined {
  const { value } = CORE_SCHEMA.resolveImplicitScalarTag(text);
  if (value === null) return nullValue();
  if (typeof value === "boolean") return boolValue(value);
  if (typeof value !== "number" || /^[+-]?0\d/.test(text)) return undefined;
  const number = parseNumber(/^0[xo]/.test(text) ? BigInt(text).toString() : text);
  return number === undefined ? undefined : numberValue(number);
}

interface Anchored {
  readonly node: Expression;
  readonly size: number;
  readonly height: number;
}

class YamlReader {
  private readonly file: SourceFile;
  private readonly events: readonly Event[];
  private readonly anchors = new Map<string, Anchored>();
  private next = 1;
  /** Where the latest scalar ended: collections and empty values have no end of their own. */
  private offset = 0;
  private written = 0;
  private aliased = 0;
  private deepest = 0;

  constructor(file: SourceFile, events: readonly Event[]) {
    this.file = file;
    this.events = events;
  }

  document(): Expression {
    const root = this.node(0) ?? { kind: "literal", value: nullValue(), range: this.range(0, 0) };
    this.next += 2;
    const second = this.node(0);
    if (!second || (second.kind === "literal" && second.value.kind === "null")) {
      if (this.next + 1 >= this.events.length) return root;
    }
    throw invalid("A file holds one document. Put each further one into a file of its own.", (second ?? root).range);
  }

  /** Undefined at the end of a collection. */
  private node(depth: number, isKey = false): Expression | undefined {
    const event = this.events[this.next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    if (event.type === EVENT_ID.ALIAS) return this.alias(event, depth);
    if (event.tagStart >= 0 && this.file.text.slice(event.tagStart, event.tagEnd) !== plainTag(event.type)) {
      const detail = "Tags other than !!str are not supported. If this is text, put it in quotes.";
      throw invalid(detail, this.range(event.tagStart, event.tagEnd));
    }
    const before = this.written++ + this.aliased;
    const outerDeepest = this.deepest;
    this.deepest = depth;
    const node = event.type === EVENT_ID.SCALAR ? this.scalar(event, isKey) : this.collection(event, depth + 1);
    if (event.anchorStart >= 0) {
      const anchored = { node, size: this.written + this.aliased - before, height: this.deepest - depth };
      this.anchors.set(this.file.text.slice(event.anchorStart, event.anchorEnd), anchored);
    }
    this.deepest = Math.max(this.deepest, outerDeepest);
    return node;
  }

  private alias({ anchorStart, anchorEnd }: AliasEvent, depth: number): Expression {
    const at = this.range(anchorStart - 1, anchorEnd);
    const anchored = this.anchors.get(this.file.text.slice(anchorStart, anchorEnd));
    if (!anchored)
      throw invalid("No anchor of this name is complete before here. If this is text, put it in quotes.", at);
    this.offset = anchorEnd;
    this.aliased += anchored.size;
    this.deepest = Math.max(this.deepest, depth + anchored.height);
    if (this.deepest > MAX_NESTING) throw nestedTooDeeply(at);
    if (this.aliased <= MAX_ALIASED_VALUES) return anchored.node;
    throw invalid(
      `The aliases of one file may stand for at most ${MAX_ALIASED_VALUES} values. Use locals instead.`,
      at,
    );
  }

  private scalar(event: ScalarEvent, isKey: boolean): Expression {
    const text = getScalarValue(this.file.text, event);
    const { style, valueStart, valueEnd } = event;
    const quote = style === SCALAR_STYLE.DOUBLE_QUOTED ? '"' : style === SCALAR_STYLE.SINGLE_QUOTED ? "'" : "";
    const range =
      valueStart < 0 ? this.range(this.offset) : this.range(valueStart - quote.length, valueEnd + quote.length);
    this.offset = range.end;
    const value = style === SCALAR_STYLE.PLAIN && event.tagStart < 0 && !isKey ? plainValue(text) : undefined;
    return value ? { kind: "literal", value, range } : new DataString(text, range, quote);
  }

  private collection({ type, start }: SequenceEvent | MappingEvent, depth: number): Expression {
    this.offset = start + 1;
    if (type === EVENT_ID.MAPPING)
      return { kind: "object", items: this.pairs(depth), uniqueKeys: true, range: this.range(start) };
    const items: Expression[] = [];
    for (let item = this.node(depth); item; item = this.node(depth)) items.push(item);
    return { kind: "tuple", items, range: this.range(start) };
  }

  private pairs(depth: number): ObjectItem[] {
    const pairs = new Map<string | undefined, ObjectItem>();
    const merged: Expression[] = [];
    for (let key = this.node(depth, true); key; key = this.node(depth, true)) {
      const name = textOf(key);
      if (name === undefined)
        throw invalid("A key must be text. Put quotes around one that starts with a bracket.", key.range);
      const earlier = pairs.get(name);
      if (earlier) throw invalid(`This key is already set at ${formatLocation(earlier.key.range)}.`, key.range);
      const value = this.node(depth) ?? key;
      if (name === "<<" && key.range.end - key.range.start === 2) merged.push(value);
      else pairs.set(name, { key, value });
    }
    for (const source of merged.flatMap((value) => (value.kind === "tuple" ? value.items : value))) {
      if (source.kind !== "object") throw invalid("<< takes a mapping or a list of mappings.", source.range);
      for (const item of source.items) if (!pairs.has(textOf(item.key))) pairs.set(textOf(item.key), item);
    }
    return [...pairs.values()];
  }

  private range(start: number, end = this.offset): SourceRange {
    return { file: this.file, start, end };
  }
}

/** Throws a `SyntaxProblem`. */
export function readYaml(file: SourceFile): Expression {
  try {
    return new YamlReader(file, parseEvents(file.text, { maxDepth: MAX_NESTING })).document();
  } catch (thrown) {
    if (!(thrown instanceof YAMLException)) throw thrown;
    const start = Math.min(thrown.mark?.position ?? 0, file.text.length);
    // Text that is pasted from a web page has these, and the parser notices only further on.
    const found = /^ *(?:- ?)?(?:\w[\w.-]*:)?\u00a0/m.exec(file.text);
    const blank = found ? found.index + found[0].length - 1 : -1;
    if (blank >= 0 && blank <= start)
      throw invalid("This is a no-break space. Type a plain one.", { file, start: blank, end: blank + 1 });
    throw invalid(`${thrown.reason.charAt(0).toUpperCase()}${thrown.reason.slice(1)}.`, { file, start, end: start });
  }
}
