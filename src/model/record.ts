import type { RecordedGuard } from './guard.ts';
import type { Dict } from './util/dict.ts';
import type { Json, JsonObject } from './util/json.ts';

// These types are the stored format, hence the snake case. An absent optional field means its default.

export const SCRIPT_NAMES = ['create', 'read', 'update', 'delete', 'ready'] as const;
export type ScriptName = (typeof SCRIPT_NAMES)[number];
export type Scripts = { readonly [name in ScriptName]?: string };

export const INPUT_KINDS = ['environment', 'files', 'assets', 'watch', 'triggers', 'update_triggers'] as const;
export type InputKind = (typeof INPUT_KINDS)[number];

/**
 * Each value is the text that a script gets, or null for a name left unset. `watch` maps a path,
 * relative to the folder of the spec that watches it, to its SHA-256, and `assets` a name to its digest. A trigger given as one value
 * has the key `value`. A kind with no entry is absent.
 */
export type Inputs = { readonly [kind in InputKind]?: Dict<string | null> };

/** `file` is relative to the root spec's folder unless the user gave it as absolute or under `~/`. */
export type SecretReference =
  | { readonly env: string }
  | { readonly file: string }
  /** `dir` is where it runs, relative to the root spec's folder, and absent for that one. */
  | { readonly command: string; readonly dir?: string }
  | { readonly from: string; readonly key: string };

export interface Connection {
  readonly host: string;
  readonly user?: string;
  readonly port?: number;
  /** Relative to the root spec's folder unless the user gave it as absolute or under `~/`. */
  readonly identity_file?: string;
  readonly private_key?: SecretReference;
  readonly jump?: string;
  readonly options?: Dict<string>;
}

export interface Retry {
  readonly attempts: number;
  readonly delay_ms: number;
  /** Absent: any failure is retried. */
  readonly on_exit?: readonly number[];
}

export type Capture = 'text' | 'stdout';
export type GoneOn = readonly (number | 'empty')[];

/**
 * How an instance's scripts run and how it may be deleted. `spec/fields/table.ts` adds an optional property
 * for each field of the kind `setting`, such as `mutex`.
 */
export interface Settings {
  /** The folder of the spec that declares it, relative to the root spec's. Absent for that one. */
  readonly dir?: string;
}

/** What a script wrote. */
export interface Result {
  readonly text: string;
  readonly outputs: JsonObject;
}

/** `updating`: its last update did not finish. `waiting`: its last change succeeded, but `ready` has not yet. */
export type Status = 'ready' | 'failed' | 'tainted' | 'updating' | 'waiting';

/** Everything needed to read or delete one instance without the spec. */
export interface InstanceRecord extends Result {
  readonly id: string;
  readonly status: Status;
  /** Why it is not ready, such as "its create exited with 1". On a ready record: a rollout stopped at it. */
  readonly cause?: string;
  /** Names the script run that was about to start. Still here later, it means a crash. */
  readonly running?: Running;
  readonly scripts: Scripts;
  readonly inputs: Inputs;
  readonly settings: Settings;
  /** The last accepted result of `read`. Absent until there is one. */
  readonly baseline?: Result;
  /**
   * What derives from or holds a sensitive value, sorted: `environment.NAME` and the like for any
   * kind of input, `settings.NAME`, `outputs.KEY` and `text`.
   */
  readonly sensitive_paths?: readonly string[];
  /** Sorted addresses of resource blocks, without instance keys. */
  readonly dependencies: readonly string[];
  /** From a state-wide counter, taken when a create or update succeeds. 0 until then. */
  readonly revision: number;
  /** The address that it had before a move by key, until the spec is known to have that key. It is not deleted meanwhile. */
  readonly moved_from?: string;
  /** When it was created, imported or last renewed, in ISO 8601. `expires_after` counts from this. */
  readonly renewed_at?: string;
  /** For each block in `*_triggered_by`, its highest revision when this instance last saw it. */
  readonly seen_revisions?: Dict<number>;
}

/** All that it takes to record how a script ended, even in a later run. */
export interface Running {
  readonly script: ScriptName;
  readonly token: string;
  /** It was given sensitive values that the record lacks, so there is no telling what in its result is one. */
  readonly confidential?: true;
  /** For an update: what the record becomes if it succeeds. */
  readonly target?: UpdateTarget;
  /** For a delete: the record stays even if it succeeds, until `read` says that the object is gone. */
  readonly verifies?: true;
  /** For a replacement's delete in a rollout: the record stays, to tell the next run that this instance is down. */
  readonly keeps?: true;
  /** For a delete: what the record goes back to if it refuses. */
  readonly was?: Pick<InstanceRecord, 'status' | 'cause' | 'running'>;
}

export type UpdateTarget = Omit<InstanceRecord, 'text' | 'outputs' | 'baseline' | 'running'>;

export interface RecordedOutput {
  readonly value: Json;
  readonly sensitive?: true;
}

/** Where a project was when it wrote a state or a saved plan. `app/project/ownership.ts` finds it again from these. */
export interface ProjectMark {
  /** The root spec's file name. */
  readonly spec: string;
  /** The path of the state or the plan within the spec's folder, if it lay there. */
  readonly holds?: string;
  /** The spec's folder, absolute. A state that lies in that folder does without. */
  readonly folder?: string;
  /** If the folder is in a git checkout: its path there, and the last part of the URL of `origin`. */
  readonly git?: { readonly path: string; readonly repository?: string };
}

/** Whose state it is. */
export interface StateHeader {
  readonly project?: ProjectMark;
  readonly stage?: string;
  /** The state to which `state claim` moved the records, as messages name it. */
  readonly moved_to?: string;
  readonly guard?: RecordedGuard;
}

export interface State {
  /** Absent in a state of format 1, and until the first write. */
  readonly header?: StateHeader;
  /** Absent until the first write. */
  readonly lineage?: string;
  /** Grows with every write. */
  readonly serial: number;
  readonly resources: ReadonlyMap<string, InstanceRecord>;
  readonly outputs: Dict<RecordedOutput>;
}

export type StateEdit =
  | { readonly put: string; readonly record: InstanceRecord }
  | { readonly remove: string }
  | { readonly header: StateHeader }
  | { readonly outputs: Dict<RecordedOutput> };

/** The state as the engine sees it. */
export interface StateWriter {
  /** Live: it shows an edit as soon as `commit` is called. Records are replaced, never changed. */
  readonly current: State;
  /**
   * Resolves once the edits are durable, all of them or none, and in call order. After one commit
   * fails every later one does, with a UserError; their edits still show in `current`, so that they
   * can be saved elsewhere. An empty list still takes a serial.
   */
  commit(edits: readonly StateEdit[]): Promise<void>;
  /** Throws if the state is too large for a `create` or an `update` to start. Committing the intent checks this too. */
  assertRoomFor(address: string): void;
}

/** Every secret that scripts with these settings need, the key of their connection included. */
export function secretReferencesOf({ secrets = {}, connection }: Settings): SecretReference[] {
  return [...Object.values(secrets), ...(connection?.private_key ? [connection.private_key] : [])];
}
