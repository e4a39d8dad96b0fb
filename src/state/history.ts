/** A record of each apply, with the state from before it. */
import { promisify } from "node:util";
import zlib from "node:zlib";
import pLimit from "p-limit";
import * as v from "valibot";
import { PARALLEL_REQUESTS } from "../storage/backend.ts";
import type { ObjectStore } from "../storage/store.ts";
import { checked, damaged, decodeDocument, requireFormat } from "./document.ts";

const FORMAT = 1;
export const HISTORY = "history/";
const KEPT_STATES = 20;
const KEPT_RECORDS = 200;

const RecordData = v.object({
  operation: v.string(),
  who: v.string(),
  started: v.string(),
  finished: v.optional(v.string()),
  /** `unfinished` stays on the record of a run that was killed. */
  outcome: v.picklist(["unfinished", "applied", "failed", "cancelled"]),
  commit: v.optional(v.string()),
  pullRequest: v.optional(v.number()),
  planId: v.optional(v.string()),
  serialBefore: v.number(),
  counts: v.optional(v.object({ create: v.number(), update: v.number(), delete: v.number() })),
});

export type HistoryRecord = v.InferOutput<typeof RecordData>;
export type HistoryLabels = Readonly<Pick<HistoryRecord, "commit" | "pullRequest" | "planId">>;
export type HistoryEntry = HistoryRecord & { readonly number: number; readonly hasState: boolean };

const recordKey = (number: number): string => `${HISTORY}${String(number).padStart(8, "0")}.json`;
const stateKey = (number: number): string => recordKey(number).replace(".json", ".tfstate.gz");
const numberOf = (key: string): number => parseInt(key.slice(HISTORY.length), 10) || 0;

const encodeRecord = (record: HistoryRecord): string => JSON.stringify({ format: FORMAT, ...record });

async function listKeys(sidecar: ObjectStore): Promise<string[]> {
  return (await sidecar.list(HISTORY)).map(({ key }) => key).filter(numberOf);
}

export async function writeRecord(sidecar: ObjectStore, number: number, record: HistoryRecord): Promise<void> {
  await sidecar.put(recordKey(number), encodeRecord(record));
}

/** Stores a new entry, drops the oldest, and gives the entry's number. */
export async function addEntry(sidecar: ObjectStore, record: HistoryRecord, before: Buffer): Promise<number> {
  const [keys, packed] = await Promise.all([listKeys(sidecar), promisify(zlib.gzip)(before, { level: 1 })]);
  let number = Math.max(0, ...keys.map(numberOf)) + 1;
  // A holder that has lost its lock may still be adding its own.
  while ((await sidecar.put(recordKey(number), encodeRecord(record), { ifVersion: null })).kind === "conflict")
    number++;
  const old = keys.filter((key) => numberOf(key) <= number - (key.endsWith(".json") ? KEPT_RECORDS : KEPT_STATES));
  await Promise.all([before.length && sidecar.put(stateKey(number), packed), old.length && sidecar.delete(old)]);
  return number;
}

/** The newest first. */
export async function readHistory(sidecar: ObjectStore, limit: number): Promise<HistoryEntry[]> {
  const keys = await listKeys(sidecar);
  const wanted = keys.filter((key) => key.endsWith(".json")).reverse();
  const entries = await pLimit(PARALLEL_REQUESTS).map(wanted.slice(0, limit), async (key) => {
    const [name, number, stored] = [`The history record ${key}`, numberOf(key), await sidecar.get(key)];
    if (!stored) return [];
    return decodeDocument(stored.body.toString(), name, {}, (json) => {
      requireFormat(json, FORMAT, name);
      return [{ ...checked(RecordData, json), number, hasState: keys.includes(stateKey(number)) }];
    });
  });
  return entries.flat();
}

/** The text of the state file as the entry's run found it, if that is still kept. */
export async function stateBefore(sidecar: ObjectStore, number: number): Promise<string | undefined> {
  const stored = await sidecar.get(stateKey(number));
  try {
    return stored && zlib.gunzipSync(stored.body).toString();
  } catch (thrown) {
    throw damaged(`The earlier state ${stateKey(number)}`, thrown);
  }
}
