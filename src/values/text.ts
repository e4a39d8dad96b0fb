const MAY_COMPOSE = /[\u0300-\uffff]/;

/** Every string and key is kept in normal form C. Nothing below U+0300 changes under it. */
export function normalize(text: string): string {
  return MAY_COMPOSE.test(text) ? text.normalize("NFC") : text;
}

/** The order of UTF-8 bytes. It differs from `<` in that surrogate pairs come after all other code units. */
export function compareUtf8(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(i);
    if (x !== y) return x < 0xd800 || y < 0xd800 ? x - y : a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}

/** A new map with normalized keys in UTF-8 order. Of two equal keys, the later one wins. */
export function sortedMap<T>(entries: Iterable<readonly [string, T]>): Map<string, T> {
  const map = new Map<string, T>();
  let previous = "";
  let inOrder = true;
  for (const entry of entries) {
    const key = normalize(entry[0]);
    inOrder &&= compareUtf8(previous, key) <= 0;
    map.set(key, entry[1]);
    previous = key;
  }
  if (inOrder) return map;
  const sorted = new Map<string, T>();
  for (const key of [...map.keys()].sort(compareUtf8)) sorted.set(key, map.get(key)!);
  return sorted;
}

export function mapEntries<A, B>(map: ReadonlyMap<string, A>, change: (item: A, key: string) => B): Map<string, B> {
  const result = new Map<string, B>();
  map.forEach((item, key) => result.set(key, change(item, key)));
  return result;
}
