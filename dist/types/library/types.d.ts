/** The library's side of its contract. It is published as it stands, so it imports only from published files. */
import type { Operation } from "../engine/operation.ts";
import type { Attributes, Inputs, Settings, Stored } from "../providers/typescript/definition.ts";
export type Json = string | number | boolean | null | readonly Json[] | {
    readonly [key: string]: Json;
};
export type Environment = Readonly<Record<string, string | undefined>>;
export type { Operation };
/** Progress, as it happens. No event shows a sensitive value. */
export type PlanlockEvent = {
    readonly kind: "started";
    readonly operation: Operation;
    readonly address: string;
} | {
    readonly kind: "finished";
    readonly operation: Operation;
    readonly address: string;
    readonly ok: boolean;
    readonly milliseconds: number;
}
/** One line of a provisioner's output. */
 | {
    readonly kind: "output";
    readonly address: string;
    readonly provisioner: string;
    readonly line: string;
}
/** Installing, waiting for a lock and the like. */
 | {
    readonly kind: "notice";
    readonly message: string;
};
export interface RunOptions {
    /** The root module's directory. */
    readonly dir: string;
    /** The whole environment, for providers and backends too; `process.env` by default. */
    readonly env?: Environment;
    readonly workspace?: string;
    /** Completes the backend block, as `-backend-config=NAME=VALUE` does. */
    readonly backendConfig?: Readonly<Record<string, string>>;
    /** These win over variable files and `TF_VAR_*`. For `apply`, only ephemeral variables need a value again. */
    readonly variables?: Readonly<Record<string, Json | undefined>>;
    /** Relative to `dir`. A later one wins. */
    readonly variableFiles?: readonly string[];
    readonly parallelism?: number;
    readonly lockTimeoutMs?: number;
    /** Once it aborts, nothing new starts, and what has finished is kept. */
    readonly signal?: AbortSignal;
    /** If it throws, the run stops as if aborted. */
    readonly onEvent?: (event: PlanlockEvent) => void;
}
export interface PlanOptions extends RunOptions {
    readonly mode?: "normal" | "destroy" | "refresh-only";
    readonly refresh?: boolean;
    readonly targets?: readonly string[];
    readonly excludes?: readonly string[];
    readonly replace?: readonly string[];
    /** With `false` the plan takes no lock, and so needs no right to write. */
    readonly lock?: boolean;
}
export interface ApplyOptions extends RunOptions {
    /** `Planned.saved`, or the content of a file that `planlock plan -out` wrote. */
    readonly plan: Uint8Array;
}
export interface Problem {
    readonly severity: "error" | "warning";
    readonly summary: string;
    readonly detail?: string;
    /** The resource instance that was being worked on. */
    readonly address?: string;
    /** `file` is relative to the root module. */
    readonly at?: {
        readonly file: string;
        readonly line: number;
        readonly column: number;
    };
}
/** `no-op` is an object that is only moved or imported. `read` is a data source that waits for the apply. */
export type Action = "no-op" | "create" | "read" | "update" | "replace" | "delete" | "forget" | "open";
export interface Change {
    readonly address: string;
    readonly action: Action;
    readonly movedFrom?: string;
    readonly imported: boolean;
    /** Fit to be shown: the texts "(sensitive value)" and "(known after apply)" stand for those values. */
    readonly before: Json;
    readonly after: Json;
}
export interface Planned {
    /** Whether applying it would change an object, an output or the state. */
    readonly hasChanges: boolean;
    readonly changes: readonly Change[];
    /** As `planlock plan` prints it. */
    readonly text: string;
    readonly warnings: readonly Problem[];
    /** For `apply`, now or in another process. It holds secrets, as a state does. */
    readonly saved: Uint8Array;
}
export interface Applied {
    /** `skipped` waited for something that failed, or had not started when the run was aborted. */
    readonly changes: readonly {
        readonly address: string;
        readonly action: Action;
        readonly status: "applied" | "failed" | "skipped";
    }[];
    /** With their real values, the sensitive ones too. */
    readonly outputs: Readonly<Record<string, {
        readonly value: Json;
        readonly sensitive: boolean;
    }>>;
    readonly warnings: readonly Problem[];
}
/** A failure that the caller can act on. Its message is what the command line would print. */
export declare class PlanlockError extends Error {
    readonly name = "PlanlockError";
    readonly problems: readonly Problem[];
    /** What an apply did before it ended. All of that is in the state. */
    readonly applied?: Applied;
    constructor(message: string, problems: readonly Problem[], more?: {
        applied?: Applied;
        cause?: unknown;
    });
}
export interface TestOptions<Config extends Settings> {
    /** The provider block's arguments. */
    readonly config?: Partial<Inputs<Config>>;
    /** For the settings that name a variable; `process.env` by default. */
    readonly env?: Environment;
    /** The operations' `context.dir`; the current directory by default. */
    readonly dir?: string;
}
/** What a resource block sets. */
export type Arguments<A extends Attributes> = Partial<Inputs<A>> & {
    readonly [Name in keyof A as A[Name] extends {
        required: true;
    } ? Name : never]: Inputs<A>[Name];
};
/** Each method rejects with a `PlanlockError` where a real run would fail. */
export interface TestedResource<A extends Attributes> {
    /** Reads the object, and tells what these arguments would do to it. */
    plan(args: Arguments<A>): Promise<Action>;
    /** Plans and applies. It fails if the next plan would not be empty. */
    apply(args: Arguments<A>): Promise<Stored<A>>;
    /** Takes over an existing object. It fails unless the arguments describe it as it is. */
    import(id: string, args: Arguments<A>): Promise<Stored<A>>;
    /** Deletes the object twice, as a run that was killed half-way would, and fails if `read` still finds it. */
    destroy(): Promise<void>;
}
