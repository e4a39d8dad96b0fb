import {
  formatKey,
  formatPattern,
  formatResourceName,
  type AddressPattern,
  type InstanceAddress,
} from "../../config/address.ts";

type Entry<T> = { readonly item: T; readonly position: number };

/** Finds what `covers` an address, in time that does not grow with the number of patterns. */
export class PatternIndex<T> {
  readonly #entries = new Map<string, Entry<T>>();

  constructor(items: readonly T[], patternOf: (item: T) => AddressPattern) {
    for (const [position, item] of items.entries())
      this.#entries.set(formatPattern(patternOf(item)), { item, position });
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** The last of the items whose pattern covers the address. */
  find(address: InstanceAddress): T | undefined {
    if (this.isEmpty) return undefined;
    let last: Entry<T> | undefined;
    for (const spelling of spellings(address)) {
      const entry = this.#entries.get(spelling);
      if (entry && entry.position > (last?.position ?? -1)) last = entry;
    }
    return last?.item;
  }
}

/** Every pattern that covers the address. */
function spellings(address: InstanceAddress): string[] {
  const all: string[] = [];
  let keyed = "";
  let keyless = "";
  for (const { name, key } of address.module) {
    const call = `module.${name}`;
    all.push(keyless + call, keyed + call, keyed + call + formatKey(key));
    keyed += `${call}${formatKey(key)}.`;
    keyless += `${call}.`;
  }
  const resource = formatResourceName(address);
  all.push(keyless + resource, keyed + resource, keyed + resource + formatKey(address.key));
  return all;
}
