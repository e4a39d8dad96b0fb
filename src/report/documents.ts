import { CORE_SCHEMA, load } from "js-yaml";
import { identical } from "../values/equality.ts";
import type { Json } from "../values/json-text.ts";
import { decodeUntypedJson, valueFromJson } from "../values/json.ts";
import { isKeyed, isSequence, type Value } from "../values/value.ts";

/** Two versions of a string, read as the documents that they hold. */
export interface Documents {
  /** The function that would write them. */
  readonly encoder: "jsonencode" | "yamlencode";
  readonly before?: Value;
  readonly after?: Value;
}

function container(value: Value | { kind: "mismatch" }): Value | undefined {
  return value.kind !== "mismatch" && (isKeyed(value) || isSequence(value)) ? value : undefined;
}

function readJson(text = ""): Value | undefined {
  return /^\s*[[{]/.test(text) ? container(decodeUntypedJson(text)) : undefined;
}

function readYaml(text: string): Value | undefined {
  if (!text.trimEnd().includes("\n") || !/^[\w"'.-]+:(\s|$)|^- /m.test(text)) return undefined;
  try {
    // Aliases can make a short text into a huge document, so a text with one is compared by line.
    return container(valueFromJson(load(text, { schema: CORE_SCHEMA, maxAliases: 0 }) as Json));
  } catch {
    return undefined;
  }
}

/** What reading YAML loses, though it can matter: a comment such as `#cloud-config`, or the spelling of `1.10`. */
function lostInReading(text: string): string {
  const candidates = text.match(/#.*|(?<= )[\d.]+$/gm) ?? [];
  return candidates
    .filter((found) => found.startsWith("#") || ![found, "NaN"].includes(String(Number(found))))
    .join("\n");
}

export function readDocuments(before: string | undefined, after: string | undefined): Documents | undefined {
  const old = readJson(before);
  const next = readJson(after);
  if ((old || before === undefined) && (next || after === undefined))
    return { encoder: "jsonencode", before: old, after: next };

  // YAML reads well as it is, so its structure serves only to compare two versions.
  if (before === undefined || after === undefined || lostInReading(before) !== lostInReading(after)) return undefined;
  const [oldYaml, nextYaml] = [before, after].map(readYaml);
  const differ = oldYaml && nextYaml && !identical(oldYaml, nextYaml);
  return differ ? { encoder: "yamlencode", before: oldYaml, after: nextYaml } : undefined;
}
