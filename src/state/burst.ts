import type { Intent } from "./recorder.ts";

/** About what a write to a bucket takes, so that waiting in vain costs no more than the write that it would save. */
const LONGEST_WAIT_MS = 30;

/** A slot's next intent follows its result by about this much, and one write can then carry both. */
export const LINGER_MS = 5;

/**
 * The provider calls that the last journal write let go. Quick ones end together, and a write that left at the first
 * result would make all the others wait for a second. So the next write waits a moment for them, and for the intents
 * that follow them: two chains of changes that fell out of step would take turns from then on.
 */
export class Burst {
  readonly #running = new Set<Intent>();
  /** Results that no intent has followed yet. */
  #unfollowed = 0;
  #timer: NodeJS.Timeout | undefined;
  #over: Promise<void> | undefined;
  #resolve: () => void = () => {};

  add(intent: Intent): void {
    this.#running.add(intent);
    if (this.#over) return;
    this.#over = new Promise((resolve) => (this.#resolve = resolve));
    this.#endIn(LONGEST_WAIT_MS);
  }

  settle(intent: Intent): void {
    if (!this.#running.delete(intent)) return;
    this.#unfollowed++;
    if (!this.#running.size) this.#endIn(LINGER_MS);
  }

  /** Hears of an intent for the next write. */
  follow(): void {
    if (this.#unfollowed && !--this.#unfollowed && !this.#running.size) this.#end();
  }

  over(): Promise<void> | undefined {
    return this.#over;
  }

  #endIn(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#end(), milliseconds);
  }

  #end(): void {
    clearTimeout(this.#timer);
    this.#running.clear();
    this.#unfollowed = 0;
    this.#over = undefined;
    this.#resolve();
  }
}
