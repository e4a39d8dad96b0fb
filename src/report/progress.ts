import type { EngineEvent } from "../engine/events.ts";
import type { Operation } from "../engine/operation.ts";
import { objectKey } from "../state/state.ts";
import type { TextFilter } from "./diagnostic.ts";
import { formatDuration } from "./text.ts";

/** A terminal, or a job's log. */
export interface Screen {
  readonly redactor: TextFilter;
  printSoon(line: string): void;
  notice(line: string): void;
  /** A line that the next one wipes out. */
  status?(line: string): void;
}

/** The pipeline's events name their stack. */
export type ProgressListener = (event: EngineEvent, stack?: string) => void;

type Task = EngineEvent & { readonly kind: "started" };

const VERBS: Readonly<Record<Operation, readonly [ongoing: string, done: string]>> = {
  refresh: ["Refreshing", "Refreshed"],
  import: ["Importing", "Imported"],
  read: ["Reading", "Read"],
  open: ["Opening", "Opened"],
  create: ["Creating", "Created"],
  update: ["Modifying", "Modified"],
  delete: ["Destroying", "Destroyed"],
  forget: ["Forgetting", "Forgotten"],
  provision: ["Provisioning", "Provisioned"],
};

/** These change nothing and come by the thousand, so they get a line only when they are slow. */
const QUIET: ReadonlySet<Operation> = new Set(["refresh", "read", "open"]);
const TICK_MILLISECONDS = 200;
const REMINDER_MILLISECONDS = 10_000;

export function describeEvent(event: EngineEvent): string {
  if (event.kind === "notice") return event.message;
  const name = objectKey(event.object);
  if (event.kind === "output") return `${name} (${event.provisioner}): ${event.line}`;
  const [ongoing, done] = VERBS[event.operation];
  if (event.kind === "started") return `${name}: ${ongoing}...`;
  return `${name}: ${event.ok ? done : `${ongoing} failed`} after ${formatDuration(event.milliseconds)}`;
}

export function describeReminder({ object, operation }: Task, elapsed: number): string {
  return `${objectKey(object)}: Still ${VERBS[operation][0].toLowerCase()}... [${formatDuration(elapsed)} elapsed]`;
}

/** Calls `remind` every ten seconds for each operation that has not ended, and `onTick` often while any is running. */
export function watchSlowWork(
  remind: (task: Task, stack: string | undefined, elapsed: number) => void,
  onTick?: (running: number) => void,
): ProgressListener {
  const running = new Map<
    string,
    { readonly task: Task; readonly stack?: string; readonly since: number; reminders: number }
  >();
  setInterval(() => {
    for (const one of running.values()) {
      const elapsed = performance.now() - one.since;
      if (elapsed < (one.reminders + 1) * REMINDER_MILLISECONDS) continue;
      one.reminders++;
      remind(one.task, one.stack, elapsed);
    }
    if (running.size) onTick?.(running.size);
  }, TICK_MILLISECONDS).unref();

  return (event, stack) => {
    if (event.kind !== "started" && event.kind !== "finished") return;
    const key = `${stack} ${event.operation} ${objectKey(event.object)}`;
    if (event.kind === "started") running.set(key, { task: event, stack, since: performance.now(), reminders: 0 });
    else running.delete(key);
  };
}

/** A line for each change, a reminder of whatever takes long, and on a terminal a running count of reads. */
export function progressListener(
  screen: Screen,
  print = (line: string): void => screen.printSoon(line),
): ProgressListener {
  const label = (stack: string | undefined): string => (stack === undefined ? "" : `[${stack}] `);
  let reads = 0;
  const watch = watchSlowWork(
    (task, stack, elapsed) => print(label(stack) + describeReminder(task, elapsed)),
    (running) => screen.status?.(`${running} in progress${reads ? `, ${reads} read` : ""}`),
  );

  return (event, stack) => {
    watch(event, stack);
    if (event.kind === "notice") screen.notice(label(stack) + event.message);
    else if (event.kind === "output")
      print(label(stack) + describeEvent({ ...event, line: screen.redactor.text(event.line) }));
    else if (!QUIET.has(event.operation)) print(label(stack) + describeEvent(event));
    else if (event.kind === "finished") reads++;
  };
}
