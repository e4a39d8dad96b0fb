/** OpenTofu's machine-readable UI, version 1.2: one JSON object a line. */
import { formatAddress, formatKey, formatModule, formatResourceName, type InstanceAddress } from "../config/address.ts";
import { LANGUAGE_VERSION } from "../config/version-constraint.ts";
import type { EngineEvent } from "../engine/events.ts";
import type { Operation } from "../engine/operation.ts";
import { diagnosticJson } from "../report/diagnostic.ts";
import { describeEvent, describeReminder, type ProgressListener, watchSlowWork } from "../report/progress.ts";
import { writeJson } from "../values/json-text.ts";
import type { Terminal } from "./terminal.ts";

interface JsonEvents {
  readonly emit: (type: string, message: string, fields?: object) => void;
  readonly event: ProgressListener;
}

const HOOK_PREFIXES: Partial<Record<Operation, string>> = {
  refresh: "refresh",
  provision: "provision",
  open: "ephemeral_action",
};

export function resourceJson(address: InstanceAddress): object {
  return {
    addr: formatAddress(address),
    module: formatModule(address.module),
    resource: formatResourceName(address) + formatKey(address.key),
    implied_provider: address.type.split("_")[0],
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}

/** From here on, diagnostics are events too. */
export function startJsonEvents(terminal: Terminal): JsonEvents {
  const { redactor } = terminal;
  const emit = (type: string, message: string, fields: object = {}, level = "info"): void => {
    const common = {
      "@level": level,
      "@message": message,
      "@module": "planlock.ui",
      "@timestamp": new Date().toISOString(),
    };
    terminal.write(`${writeJson({ ...common, ...fields, type })}\n`);
  };
  const remind = watchSlowWork((task, stack, elapsed) => {
    const hook = {
      resource: resourceJson(task.object.address),
      action: task.operation,
      elapsed_seconds: Math.round(elapsed / 1000),
    };
    if (!HOOK_PREFIXES[task.operation]) emit("apply_progress", describeReminder(task, elapsed), { hook, stack });
  });
  const event = (event: EngineEvent, stack?: string): void => {
    remind(event, stack);
    if (event.kind === "notice") return emit("log", redactor.text(event.message), { stack });
    const resource = resourceJson(event.object.address);
    if (event.kind === "output") {
      const line = redactor.text(event.line);
      const hook = { resource, provisioner: event.provisioner, output: line };
      return emit("provision_progress", describeEvent({ ...event, line }), { hook, stack });
    }
    const prefix = HOOK_PREFIXES[event.operation];
    const stage = event.kind === "started" ? "start" : event.ok ? "complete" : "errored";
    const elapsed = event.kind === "finished" ? Math.round(event.milliseconds / 1000) : undefined;
    const hook = prefix ? { resource } : { resource, action: event.operation, elapsed_seconds: elapsed };
    emit(`${prefix ?? "apply"}_${stage}`, describeEvent(event), { hook, stack });
  };

  emit("version", "planlock", { terraform: LANGUAGE_VERSION, tofu: LANGUAGE_VERSION, ui: "1.2" });
  terminal.onDiagnostics = (diagnostics) => {
    for (const one of diagnostics) {
      const [level, title] = one.severity === "error" ? ["error", "Error"] : ["warn", "Warning"];
      emit(
        "diagnostic",
        `${title}: ${redactor.text(one.summary)}`,
        { diagnostic: diagnosticJson(one, redactor) },
        level,
      );
    }
  };

  return { emit, event };
}
