import type { ObjectAddress } from "../state/state.ts";
import type { Operation } from "./operation.ts";

/** Progress, as it happens. No event holds a sensitive or ephemeral value. */
export type EngineEvent =
  | { readonly kind: "started"; readonly operation: Operation; readonly object: ObjectAddress }
  | {
      readonly kind: "finished";
      readonly operation: Operation;
      readonly object: ObjectAddress;
      readonly ok: boolean;
      readonly milliseconds: number;
    }
  /** One line of a provisioner's output. */
  | { readonly kind: "output"; readonly object: ObjectAddress; readonly provisioner: string; readonly line: string }
  /** Installing, waiting for a lock and the like. */
  | { readonly kind: "notice"; readonly message: string };

export type EventListener = (event: EngineEvent) => void;
