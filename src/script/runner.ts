import type { Diagnostic } from '../model/diagnostic.ts';
import type { ScriptKind } from '../model/events.ts';
import type { AssetEntry } from '../model/files.ts';
import type { Capture, Connection, Result } from '../model/record.ts';
import type { Dict } from '../model/util/dict.ts';
import type { JsonObject } from '../model/util/json.ts';

/** A connection as ssh needs it: `identity_file` is absolute, and `private_key` is resolved. */
export interface Login extends Connection {
  /** The text of `private_key`, or why it is missing. */
  readonly key?: string | Diagnostic;
}

export interface Asset {
  /** A SHA-256, in hex. */
  readonly digest: string;
  /** Absent for a script that gets only the digest. */
  readonly source?: AssetFiles;
}

/** A file or folder on this machine. Failures are UserErrors. */
export interface AssetFiles {
  /** Absolute. */
  readonly path: string;
  list(): readonly AssetEntry[];
  /** Throws if it no longer has the digest that was planned. */
  verify(): void;
}

/** A command that gets shellform's own standard input, output and error. */
export interface Terminal {
  /** A program and its arguments. If empty, the user's shell. */
  readonly command: readonly string[];
  /** A person is at a terminal, so a host must give the command one too. */
  readonly isInteractive: boolean;
  onStart?(): void;
}

/** One run of one script. Apart from assets it carries contents, not local paths, so that it can run on another host. */
export interface Job {
  /** Letters and digits, unique to this run of the script. A result is recovered by it after a crash. */
  readonly token: string;
  readonly action: ScriptKind;
  readonly address: string;
  readonly id: string;
  readonly key: string | undefined;
  readonly script: string;
  /** For a task. */
  readonly args?: readonly string[];
  /** For `exec`: a command to run in place of the script. */
  readonly terminal?: Terminal;
  readonly interpreter: readonly string[] | undefined;
  /** Absolute: `SHELLFORM_DIR`. */
  readonly specDir: string;
  /** Absolute. With a connection it is as typed, and undefined means the login folder. */
  readonly workingDirectory: string | undefined;
  /** Null unsets a name, even an inherited one. */
  readonly environment: Dict<string | null>;
  readonly files: Dict<string | null>;
  readonly assets?: Dict<Asset | null>;
  /** Each file's text, by its path in `$SHELLFORM_HELPERS`. */
  readonly helpers?: Dict<string>;
  readonly secrets: Dict<string>;
  readonly triggers: Dict<string | null>;
  /** For an update. */
  readonly previous: { readonly environment: Dict<string | null>; readonly files: Dict<string | null> } | undefined;
  /** Undefined for a first create, whose standard input is empty. */
  readonly outputs: JsonObject | undefined;
  readonly capture: Capture | undefined;
  readonly timeoutMs: number | undefined;
  readonly connection: Login | undefined;
  /** The connection on record. Set if `connection` is the spec's and could lead elsewhere. */
  readonly recordedConnection?: Login;
  /** Tried if `connection`, which is on record, fails. */
  readonly newerConnection?: Login;
  /**
   * Set when the result is sensitive. Captured standard output is then never logged, and the rest of
   * the log is held back until this has been called with the result, so that it can be masked.
   */
  readonly concealResult: ((result: Result) => void) | undefined;
  /** Takes every step of starting the script, and then does not run it. A refusal gives the bare reason. */
  readonly dryRun?: true;
  log(text: string): void;
}

/**
 * Where a job with a `recordedConnection` ran, if the spec's route did not prove to lead to the machine on record:
 * on the `recorded` route, since the spec's leads elsewhere, or on the spec's all the same (`unproven`).
 */
export type RouteTaken = 'recorded' | 'unproven';

export type Ending =
  | { readonly kind: 'exit'; readonly code: number; readonly machine?: RouteTaken }
  | { readonly kind: 'signal'; readonly signal: string }
  | { readonly kind: 'timeout' }
  /** shellform killed it, after a second interrupt. */
  | { readonly kind: 'killed' }
  /** It may have run, but how it ended is not known: a connection dropped. */
  | { readonly kind: 'lost'; readonly detail: string }
  /** It certainly did not run. */
  | { readonly kind: 'not-started'; readonly problem: Diagnostic };

export interface Written {
  /** Undefined if the script wrote nothing. One that cannot be parsed has only the outputs that were complete. */
  readonly result: Result | undefined;
  /** True if there is a result; with `capture: stdout`, only if it ends in a JSON object. */
  readonly answered: boolean;
  /** Why the result is unusable, as in "is not valid JSON (line 2)". Quotes none of it. */
  readonly flaw: string | undefined;
  /** The script failed, and the outputs are only what was complete in its text. */
  readonly partial?: true;
  /** The script succeeded, but this line of its result is no assignment, so it has no outputs. */
  readonly strayLine?: number;
}

export interface Recovered extends Written {
  /** Undefined unless the script is known to have exited by itself. */
  readonly exitCode: number | undefined;
}

export interface Outcome extends Written {
  readonly ending: Ending;
  /** The result's file could not be read. It is kept for a later run, even after `release`. */
  readonly unreadable?: true;
  /** Call once the result is durable elsewhere. Until then a later run can recover it. */
  release(): void;
}

export interface ScriptRunner {
  /** Never rejects for what a script does. Callers limit how many run at once. */
  run(job: Job): Promise<Outcome>;
  /** Runs a secret's `command` on this machine and gives its output. Failure is a UserError. */
  captureSecret(command: string, directory: string): Promise<string>;
}

/** The results that earlier runs against the same state left on this machine. */
export interface Recovery {
  recover(token: string, capture: Capture | undefined): Recovered | undefined;
  /** Call once everything recovered is durable. */
  discard(): void;
}
