import { type Diagnostic, error, UserError } from "../lang/diagnostic.ts";
import { Burst, LINGER_MS } from "./burst.ts";
import { fingerprint, sameContent } from "./compare.ts";
import type { HistoryWriter } from "./history-writer.ts";
import type { HistoryLabels } from "./history.ts";
import { distinct, type InterruptedCreate, withoutAdopted } from "./interrupted.ts";
import { encodeEntry, entryKey, lateKey, type Step } from "./journal-format.ts";
import { Fenced } from "./journal.ts";
import type { Lease } from "./lease.ts";
import type { Intent, StateEdit } from "./recorder.ts";
import { checkpointAt, type Opening, openJournal, type WritableSite, writeState } from "./recovery.ts";
import { changesObjects, Progress } from "./replay.ts";
import { rescueLocally } from "./rescue.ts";
import type { StateFile } from "./snapshot.ts";
import { objectKey, type State } from "./state.ts";
import type { StateSession } from "./store.ts";

export interface SessionParts {
  readonly site: WritableSite;
  readonly lease: Lease;
  readonly history: HistoryWriter;
  /** Where errored.tfstate goes. */
  readonly dir: string;
  /** Hears that the bucket has been waited for in vain, so that later calls give up sooner. */
  readonly onOutage: () => void;
}

export class Session implements StateSession {
  state: State;
  isOver = false;
  interrupted: readonly InterruptedCreate[];
  readonly lost: AbortSignal;
  readonly #parts: SessionParts;
  #opening: Opening;
  #file: StateFile;
  /** Since the last save. */
  #progress = new Progress();
  /** Why nothing new may start. */
  #failure: unknown;
  /** Why the last save failed. */
  #unsavedBecause: "moved" | "failure" | undefined;
  /** The steps that the journal lacks, and that a late file or a local copy has. */
  readonly #keptElsewhere = new WeakSet<Step>();
  readonly #burst = new Burst();
  #hasWritten = false;
  #saving: Promise<unknown> | undefined;
  #linger: NodeJS.Timeout | undefined;
  #released: Promise<void> | undefined;

  constructor(parts: SessionParts, opening: Opening) {
    this.#parts = parts;
    this.#opening = opening;
    this.#file = opening.file;
    this.state = opening.state;
    this.interrupted = opening.interrupted;
    this.lost = parts.lease.lost;
  }

  /** Sends the journal's first entry while the caller plans. */
  begin(): void {
    this.#write().catch(() => {});
  }

  async intend(intent: Intent): Promise<void> {
    if (this.#saving) await this.#saving;
    this.#throwIfStopped();
    this.#add({ intends: intent });
    this.#burst.follow();
    try {
      await this.#burst.over();
      await this.flush();
      this.#burst.add(intent);
    } catch (thrown) {
      // The intent may have been stored all the same, and its call will not be made.
      this.#add({ settles: intent });
      throw thrown;
    }
  }

  record(edit: StateEdit): void {
    if (this.#saving) return void this.#saving.then(() => this.record(edit));
    if (edit.settles) this.#burst.settle(edit.settles);
    const was: Record<string, string> = {};
    for (const key of [...(edit.remove ?? []), ...(edit.put ?? [])].map(objectKey)) {
      const effect = this.#progress.effects.get(key);
      const object = effect ? effect.now : this.state.objects.get(key);
      if (object) was[key] = fingerprint(object);
    }
    this.#add({ was: Object.keys(was).length ? was : undefined, ...edit });
    this.#writeSoon();
  }

  async flush(): Promise<void> {
    if (this.#saving) await this.#saving;
    this.#throwIfStopped();
    await this.#write();
    await this.#parts.lease.confirm().catch((thrown: unknown) => Promise.reject(this.#fail(thrown)));
  }

  async save(state: State): Promise<State> {
    while (this.#saving) await this.#saving;
    const saved = this.#fold(state).finally(() => (this.#saving = undefined));
    // Steps that arrive meanwhile wait, since the new checkpoint would hide them.
    this.#saving = saved.catch(() => {});
    return saved;
  }

  describe(labels: HistoryLabels): void {
    this.#parts.history.describe(labels);
  }

  conclude(outcome: "applied" | "failed" | "cancelled"): void {
    this.#parts.history.conclude(outcome);
  }

  setInterrupted(creates: readonly InterruptedCreate[]): void {
    this.interrupted = creates;
  }

  release(): Promise<void> {
    return (this.#released ??= this.#finish().finally(() => (this.isOver = true)));
  }

  /** For a process that is about to be killed while the bucket does not answer. Says what it did, if anything. */
  rescue(): Diagnostic | undefined {
    const steps = this.#opening.journal.unsaved;
    if (!steps.some((step) => changesObjects(step) && !this.#keptElsewhere.has(step))) return undefined;
    return this.#rescue(this.#progress.applyTo(this.state), steps);
  }

  #rescue(state: State, unsaved: readonly Step[]): Diagnostic {
    for (const step of unsaved) this.#keptElsewhere.add(step);
    // One more, in case the write that got no answer has arrived.
    const serial = this.#nextSerial() + 1;
    return rescueLocally(this.#parts.dir, { ...state, lineage: this.#file.state.lineage, serial }, unsaved);
  }

  #add(step: Step): void {
    this.#parts.history.aboutToChange(this.#file);
    this.#progress.add(step);
    this.#opening.journal.add(step);
  }

  #throwIfStopped(): void {
    this.lost.throwIfAborted();
    if (this.#failure) throw this.#failure;
  }

  #fail(thrown: unknown): unknown {
    this.#parts.onOutage();
    this.#failure = thrown instanceof Fenced ? this.#parts.lease.lose() : thrown;
    return this.#failure;
  }

  async #write(): Promise<void> {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    this.#hasWritten = true;
    await this.#opening.journal.flush().catch((thrown: unknown) => Promise.reject(this.#fail(thrown)));
  }

  #writeSoon(): void {
    const timer = (this.#linger ??= setTimeout(async () => {
      await this.#burst.over();
      if (this.#linger === timer) await this.#write().catch(() => {});
    }, LINGER_MS));
  }

  async #fold(state: State): Promise<State> {
    const { site, history } = this.#parts;
    const stored = this.#file.state;
    const isRenamed = (state.lineage && state.lineage !== stored.lineage) || state.serial > stored.serial;
    if (!this.#progress.effects.size && this.#file.body.length && !isRenamed && sameContent(state, stored)) {
      return (this.state = stored);
    }
    history.aboutToChange(this.#file);
    let file: StateFile | undefined;
    try {
      await Promise.all([this.#write(), history.settled]);
      this.lost.throwIfAborted();
      file = await writeState(site, this.#file, { ...state, serial: Math.max(state.serial, this.#nextSerial()) });
      // A successor raises the serial too, and that is no other tool's write.
      if (!file) await this.#parts.lease.renew();
    } catch (thrown) {
      this.#unsavedBecause = "failure";
      throw await this.#explain(this.#fail(thrown), state);
    }
    if (!file) {
      this.#unsavedBecause = "moved";
      const detail =
        `Something that ignores the lock wrote ${site.location} during this run. Its changes stand, and this run's ` +
        "results are merged in beside them. Plan again to see what is left.";
      throw (this.#failure = new UserError(error("The state was changed by another tool", detail)));
    }
    this.#moveOn(file);
    return this.state;
  }

  /** Higher than any serial that a reader has worked out from the journal. */
  #nextSerial(): number {
    return this.#file.state.serial + this.#opening.journal.entriesWithResults + 1;
  }

  #moveOn(file: StateFile): void {
    const { effects, open } = this.#progress;
    this.#parts.history.count(this.state, this.#progress);
    if (this.interrupted.length) {
      const arrived = [...file.state.objects].filter(
        ([key]) => !this.state.objects.has(key) && !effects.get(key)?.isNew,
      );
      this.interrupted = withoutAdopted(
        this.interrupted,
        arrived.map(([, object]) => object),
      );
    }
    const running = [...open.values()].map((intends) => ({ intends }));
    this.#file = file;
    this.state = file.state;
    this.#progress = new Progress(running);
    this.#unsavedBecause = undefined;
    this.#opening.journal.restart(checkpointAt(file, { ...this.#opening, interrupted: this.interrupted }), running);
    this.#writeSoon();
  }

  /** Puts the results that the journal lacks somewhere safe, and says where. */
  async #explain(cause: unknown, state: State): Promise<unknown> {
    if (!(cause instanceof UserError)) return cause;
    const { site, lease } = this.#parts;
    const steps = this.#opening.journal.unsaved.filter(({ intends }) => !intends);
    const checkpoint = checkpointAt(this.#file, { interrupted: [], fences: [] });
    const late = encodeEntry({ holder: lease.id, from: 0, checkpoint, steps });
    const isStored =
      !steps.length ||
      (await site.sidecar.put(lateKey(lease.id), late).then(
        () => true,
        () => false,
      ));
    if (isStored) for (const step of steps) this.#keptElsewhere.add(step);
    const outcome: Diagnostic =
      isStored || !steps.some(changesObjects)
        ? error(
            "The state file was not updated",
            "Every finished change is in the journal, where the next run finds it.",
          )
        : this.#rescue(state, steps);
    return new UserError(...cause.diagnostics, outcome);
  }

  async #finish(): Promise<void> {
    while (this.#saving) await this.#saving;
    const { lease, history } = this.#parts;
    const wasTold = this.#unsavedBecause !== undefined;
    const outcomes = await Promise.allSettled([this.#close()]);
    history.conclude(this.#failure || this.lost.aborted ? "failed" : "applied");
    const [closed] = outcomes;
    const litter = closed.status === "fulfilled" ? closed.value : [];
    // Whatever stays of the litter is listed and deleted by the next holder.
    const [unlocked] = await Promise.allSettled([
      history.settled.then(() => lease.release()),
      litter.length && this.#parts.site.sidecar.delete(litter),
    ]);
    clearTimeout(this.#linger);
    for (const outcome of wasTold ? [] : [closed, unlocked]) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** Ends the journal, and gives the keys of the entries that nobody needs any more. */
  async #close(): Promise<string[]> {
    const { site, lease } = this.#parts;
    // The journal stays open, which tells the next holder to fold it.
    if (this.#unsavedBecause === "failure") return [];
    if (this.#unsavedBecause === "moved") {
      this.#opening = await openJournal(site, lease, true);
      this.#file = this.#opening.file;
      this.interrupted = this.#opening.interrupted;
      this.#progress = new Progress();
    } else if (this.#progress.effects.size) {
      await this.save(this.#progress.applyTo(this.state));
    }
    const { journal, fences, litter } = this.#opening;
    if (!this.#hasWritten && !journal.written.length) return [];
    const interrupted = distinct([...this.interrupted, ...this.#progress.openCreates(lease.id)]);
    journal.restart(checkpointAt(this.#file, { interrupted, fences }), []);
    journal.mark("end");
    await this.#write();
    const kept = new Set(fences.map(entryKey));
    return [...litter, ...journal.written.slice(0, -1).map(entryKey)].filter((key) => !kept.has(key));
  }
}
