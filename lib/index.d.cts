// The types of the library, shipped as they are. src/index.ts is checked against them.

/** Runs nothing yet. Each call on the project reads the spec and its files afresh. */
export function openProject(options?: ProjectOptions): Promise<Project>;

/** A call that fails rejects with a ShellformError. */
export interface Project {
  plan(options?: PlanOptions): Promise<Plan>;
  apply(options?: ApplyOptions | SavedPlanOptions): Promise<Summary>;
  destroy(options?: Omit<ApplyOptions, 'replace' | 'update'>): Promise<Summary>;
  outputs(): Promise<Values>;
}

export interface ProjectOptions {
  /** As `-C`: every other path starts here. Default: the current folder. */
  readonly dir?: string;
  readonly file?: string;
  readonly state?: string;
  readonly stage?: string;
  /** They beat `varFile` and `SHELLFORM_VAR_name`. */
  readonly vars?: Values;
  readonly varFile?: readonly string[];
  /** Laid over the process's environment, for this project alone. Undefined unsets a name. */
  readonly env?: { readonly [name: string]: string | undefined };
  readonly parallelism?: number;
  /** Such as `30s` or `5m`. */
  readonly lockTimeout?: string;
  /** Limits each call, as `--timeout` does. The call then rejects with the code `interrupted`. */
  readonly timeout?: string;
  readonly showSensitive?: boolean;
  /** If it throws, the call stops as on `signal`, and rejects with what was thrown. */
  readonly onEvent?: (event: Event) => void;
  /** As the first Ctrl-C: nothing new starts, and running scripts finish and are recorded. */
  readonly signal?: AbortSignal;
}

interface Guard {
  readonly maxDeletes?: number;
  readonly allow?: readonly ('create' | 'update' | 'replace' | 'delete' | 'forget' | 'import')[];
}

interface Planning extends Guard {
  readonly target?: readonly string[];
  readonly exclude?: readonly string[];
  readonly replace?: readonly string[];
  readonly update?: readonly string[];
  /** False is `--no-refresh`. */
  readonly refresh?: boolean;
  readonly deleteFailed?: boolean;
  readonly overrideGuard?: boolean;
}

export interface PlanOptions extends Planning {
  readonly destroy?: boolean;
  /** The file to save the plan in. */
  readonly out?: string;
  /** False is `--no-lock`. */
  readonly lock?: boolean;
}

export interface ApplyOptions extends Planning {
  /** Asked, under the lock, if there are changes. Nothing is changed unless it gives true. */
  readonly approve?: (plan: Plan) => boolean | Promise<boolean>;
  readonly failFast?: boolean;
}

export interface SavedPlanOptions extends Guard {
  /** A file from `plan({ out })`. It is applied without approval. */
  readonly plan: string;
  readonly failFast?: boolean;
}

/** An integer too long for a number is a bigint. */
export type Value = null | boolean | number | bigint | string | readonly Value[] | Values;
export interface Values {
  readonly [name: string]: Value;
}

export type Action = 'create' | 'update' | 'replace' | 'delete' | 'forget' | 'move' | 'import' | 'record' | 'wait';

/** What `plan --json` prints. */
export interface Plan {
  readonly format_version: 1;
  /** Where its state is, with no credentials. */
  readonly state: string;
  readonly stage?: string;
  readonly changes: readonly Change[];
  readonly deferred: readonly string[];
  /** The instances on record that a deferred block could delete. */
  readonly may_delete: readonly string[];
  readonly notices: readonly { readonly address: string; readonly message: string }[];
  readonly outputs: Values;
}

export interface Change {
  readonly address: string;
  readonly action: Action;
  readonly conditional: boolean;
  readonly reasons: readonly string[];
  readonly before: Values | null;
  readonly after: Values | null;
  readonly moved_from?: string;
  readonly drift?: { readonly before: Value; readonly after: Value };
}

/** The last event of `apply --json`, less its `type` and `time`. */
export interface Summary {
  readonly format_version: 1;
  readonly done: readonly { readonly address: string; readonly action: Action }[];
  readonly failures: readonly ErrorReport[];
  readonly skipped: readonly { readonly address: string; readonly reason: string }[];
  readonly unneeded: readonly string[];
  readonly outputs: Values;
  readonly interrupted: boolean;
  readonly elapsed_ms: number;
}

/** What `apply --json` prints, one a line. Later versions may add types. */
export type Event = { readonly format_version: 1; readonly time: string } & Readonly<
  | { type: 'phase-started'; phase: 'refresh' | 'apply'; total: number }
  | { type: 'phase-finished'; phase: 'refresh' | 'apply' }
  | ({ type: 'plan' } & Plan)
  | { type: 'change-started'; address: string; action: Action }
  | { type: 'change-finished'; address: string; action: Action; elapsed_ms: number }
  | { type: 'change-failed'; address: string; error: ErrorReport }
  | { type: 'change-skipped'; address: string; reason: string }
  | { type: 'change-unneeded'; address: string }
  | ({ type: 'script-started'; job: number } & Script)
  | ({ type: 'script-log'; job: number; line: string } & Script)
  | ({ type: 'script-finished'; job: number; ok: boolean } & Script)
  | ({ type: 'script-retrying'; cause: string; next_attempt: number; attempts: number; delay_ms: number } & Script)
  | { type: 'note'; message: string }
  | ({ type: 'warning' } & Omit<ErrorReport, 'code'>)
  | ({ type: 'error' } & ErrorReport)
  | ({ type: 'summary' } & Summary)
>;

interface Script {
  address: string;
  /** Such as `create`. */
  script: string;
}

/** Later versions may add codes, and may give `failed` errors a more exact one. */
export type ErrorCode =
  | 'usage'
  | 'invalid_spec'
  | 'guard'
  | 'assertion'
  | 'prevent_destroy'
  | 'script_failed'
  | 'unresolved'
  | 'missing_secret'
  | 'locked'
  | 'state_unreadable'
  | 'state_unwritable'
  | 'wrong_project'
  | 'invalid_plan'
  | 'stale_plan'
  | 'not_found'
  | 'not_approved'
  | 'interrupted'
  | 'internal'
  | 'failed';

export interface ErrorReport {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint?: string;
  readonly address?: string;
  readonly location?: SourcePosition;
  readonly related?: readonly { readonly message: string; readonly location: SourcePosition }[];
  /** The last lines of the script's log. */
  readonly log?: readonly string[];
  readonly log_file?: string;
}

/** Counted from 1. */
export interface SourcePosition {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface ShellformError extends Error {
  readonly name: 'ShellformError';
  /** That of the first error. */
  readonly code: ErrorCode;
  readonly errors: readonly ErrorReport[];
  /** As far as the call got. */
  readonly plan?: Plan;
  readonly summary?: Summary;
}
