import fs from "node:fs";

export function copyFolder(from: string, to: string): void {
  fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true });
}

/**
 * What one run has fetched, so that its stacks, and the two sides of each, ask a server once and get the same answer.
 * A key is compared as JSON, and must hold whatever decides the answer, credentials included.
 */
export class Fetched {
  readonly #results = new Map<string, Promise<unknown>>();
  readonly #newFolder: () => string;

  /** `newFolder` gives an empty folder that lasts as long as the run. */
  constructor(newFolder: () => string) {
    this.#newFolder = newFolder;
  }

  /** A failure is not shared, since it may be that stack's own, such as its lost lock. */
  once<T>(key: readonly unknown[], fetch: () => Promise<T>): Promise<T> {
    const text = JSON.stringify(key);
    const earlier = this.#results.get(text) as Promise<T> | undefined;
    if (earlier) return earlier.catch(fetch);
    const result = fetch();
    this.#results.set(text, result);
    result.catch(() => this.#results.delete(text));
    return result;
  }

  /** `fill` makes the folder `dir`. The others get a copy from before any use, since a module may write beside itself. */
  async folder<T>(key: readonly unknown[], dir: string, fill: () => Promise<T>): Promise<T> {
    const first = await this.once(key, async () => {
      const result = await fill();
      const kept = this.#newFolder();
      copyFolder(dir, kept);
      return { result, kept };
    });
    if (!fs.existsSync(dir)) copyFolder(first.kept, dir);
    return first.result;
  }
}
