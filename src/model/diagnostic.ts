import { uniqueBy } from './util/maps.ts';

export interface SourceFile {
  /** As shown to the user: relative to the current folder, or a name such as `--var`. */
  readonly name: string;
  readonly text: string;
}

/** A span of a file, in UTF-16 offsets. Lines and columns are worked out only when one is shown. */
export interface Location {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** The kinds of error that a program can tell apart. Each name is permanent, and docs/output.md lists it. */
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

/** Something wrong that the user can act on: what, where, and how to fix it. */
export interface Diagnostic {
  /** Needed only where `codeOf` would infer the wrong one. */
  readonly code?: ErrorCode;
  readonly message: string;
  readonly hint?: string;
  readonly location?: Location;
  /** Other places that explain it: each edge of a cycle, the call of a module. */
  readonly related?: readonly { readonly message: string; readonly location: Location }[];
  readonly address?: string;
  /** The script run whose log explains it. */
  readonly job?: number;
  /** That script could not be started, so it is not at fault. */
  readonly notStarted?: true;
}

export function codeOf({ code, job, location }: Diagnostic): ErrorCode {
  if (code) return code;
  if (job !== undefined) return 'script_failed';
  return location ? 'invalid_spec' : 'failed';
}

/** An expected failure. Anything else that is thrown is a bug in shellform. */
export class UserError extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(problem: Diagnostic | readonly Diagnostic[]) {
    const diagnostics = 'message' in problem ? [problem] : problem;
    super(diagnostics.map((diagnostic) => diagnostic.message).join('\n'));
    this.diagnostics = diagnostics;
  }
}

/** The diagnostics of an expected failure. A bug is thrown on. */
export function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (error instanceof UserError) return error.diagnostics;
  throw error;
}

/** The same failure, with this code on each diagnostic that has none of its own. A bug is thrown on. */
export function withCode(code: ErrorCode, error: unknown): UserError {
  return new UserError(diagnosticsOf(error).map((diagnostic) => ({ code, ...diagnostic })));
}

/** The same failure with each diagnostic changed. One that has none is kept as it is, and a bug is thrown on. */
export function mapDiagnostics(error: unknown, change: (diagnostic: Diagnostic) => Diagnostic): unknown {
  const diagnostics = diagnosticsOf(error);
  return diagnostics.length > 0 ? new UserError(diagnostics.map(change)) : error;
}

/** The system's code, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

export function isSystemError(error: unknown): boolean {
  return /^E[A-Z]+$/.test(errorCode(error) ?? '');
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** One-based. */
export function lineAndColumn({ file, start }: Location): { line: number; column: number } {
  const lines = file.text.slice(0, start).split('\n');
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** A mistake in a block is found once for each of its instances. This keeps one of each. */
export function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return uniqueBy(diagnostics, ({ location: at, message, job }) =>
    JSON.stringify([at?.file.name, at?.start, message, job]),
  );
}
