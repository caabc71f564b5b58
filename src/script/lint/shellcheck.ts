// Tells ShellCheck how a script is run, and reads what it says.
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { WrittenScript } from '../../spec/written-scripts.ts';

/** One finding of `--format=json1`. Lines and columns count from 1, and columns count code points. */
export interface Comment {
  readonly file: string;
  readonly line: number;
  readonly endLine: number;
  readonly column: number;
  readonly endColumn: number;
  readonly code: number;
  readonly message: string;
}

const NOT_FOLLOWED = [1090, 1091];
const UNASSIGNED = [2153, 2154];
const UNUSED = [2034, 2317, 2329];

const ALWAYS_SET = ['ACTION', 'ADDRESS', 'ID', 'DIR', 'OUTPUT', 'GONE', 'STALE'].map((name) => `SHELLFORM_${name}`);
/** What follows these is known only when the script runs. */
const SET_BY_PREFIX = /\bSHELLFORM_(?:OUT|OLD|TRIGGER|DIGEST)_\w+/g;

/**
 * Sets the script's variables and options. It goes after the script, where ShellCheck heeds it just the same, so that
 * no line moves and a directive at the top still holds for the whole script.
 */
export function epilogueFor({ text, variables = [] }: WrittenScript, exitsOnError: boolean): string {
  const names = new Set([...ALWAYS_SET, ...variables, ...(text.match(SET_BY_PREFIX) ?? [])]);
  const assignments = Array.from(names, (name) => `${name}="$1"`);
  return `\n\nexport ${assignments.join(' ')}\n${exitsOnError ? 'set -e\n' : ''}`;
}

/** Leaves out what is about the epilogue, and what only a look at another file could settle. */
export function isRelevant(script: WrittenScript, all: readonly Comment[]): (comment: Comment) => boolean {
  const lines = all.length > 0 ? script.text.split('\n') : [];
  const readsOtherFile = all.some(
    ({ code, line }) => NOT_FOLLOWED.includes(code) && !lines[line - 1]?.includes('SHELLFORM_HELPERS'),
  );
  return ({ code, line, message }) => {
    if (line > lines.length || NOT_FOLLOWED.includes(code)) return false;
    const name = /\w+/.exec(message.replace(/^Possible misspelling: /, ''))?.[0];
    const inHelpers = (pattern: string): boolean => script.helpers.some((text) => new RegExp(pattern).test(text));
    if (UNASSIGNED.includes(code))
      return !readsOtherFile && script.variables !== undefined && !inHelpers(`\\b${name}=`);
    if (UNUSED.includes(code)) return !readsOtherFile && !script.isHelper && !inHelpers(`\\b${name}\\b`);
    return true;
  };
}

export function toDiagnostic(
  script: WrittenScript,
  { line, column, endLine, endColumn, code, message }: Comment,
): Diagnostic {
  const lines = script.text.split('\n');
  const offset = (row: number, count: number): number => {
    const before = lines.slice(0, row - 1).reduce((sum, each) => sum + each.length + 1, 0);
    return before + [...(lines[row - 1] ?? '')].slice(0, count - 1).join('').length;
  };
  const page = `https://www.shellcheck.net/wiki/SC${code}`;
  return {
    message: `ShellCheck, on ${script.title}: ${message} (SC${code})`,
    hint: UNASSIGNED.includes(code)
      ? 'Check its spelling, or give it under "environment". If it is inherited, say so with ${NAME:?} or ${NAME:-}.'
      : `See ${page}. To allow it, put "# shellcheck disable=SC${code}" above the line.`,
    location: script.locate(offset(line, column), offset(endLine, endColumn)),
  };
}
