import type { ChalkInstance } from 'chalk';
import { codeOf, type Diagnostic, type ErrorCode } from '../model/diagnostic.ts';
import type { SecretRegistry } from '../redaction/registry.ts';
import { oneLine, printable, widthOf } from './printable.ts';
import { type Excerpt, excerptOf } from './source-line.ts';

export type Severity = 'error' | 'warning';

export interface LogEnd {
  readonly lines: readonly string[];
  readonly file: string | undefined;
}

/** A diagnostic that is masked, located and joined with its log: ready for any format. */
export interface Problem {
  readonly severity: Severity;
  /** Undefined for a warning. */
  readonly code: ErrorCode | undefined;
  readonly message: string;
  readonly hint: string | undefined;
  readonly address: string | undefined;
  readonly excerpt: Excerpt | undefined;
  readonly related: readonly { readonly message: string; readonly excerpt: Excerpt }[];
  readonly log: LogEnd | undefined;
}

export function toProblem(
  severity: Severity,
  diagnostic: Diagnostic,
  masker: SecretRegistry,
  log: LogEnd | undefined,
): Problem {
  const { message, hint, address, location, related = [] } = diagnostic;
  return {
    severity,
    code: severity === 'error' ? codeOf(diagnostic) : undefined,
    message: masker.mask(message),
    hint: hint && masker.mask(hint),
    address,
    excerpt: location && excerptOf(location, masker),
    related: related.map((place) => ({
      message: masker.mask(place.message),
      excerpt: excerptOf(place.location, masker),
    })),
    log,
  };
}

/** The message, led by its address unless it names that already. */
export function problemTitle({ address, message }: Problem): string {
  if (address === undefined) return message;
  const isNamed = message
    .split(address)
    .some((part, index, parts) => index > 0 && !/^[\w[-]/.test(part) && !/[\w-]$/.test(parts[index - 1] ?? ''));
  return isNamed ? message : `${address}: ${message}`;
}

export function problemText(problem: Problem, chalk: ChalkInstance): string {
  const { severity, excerpt, related, log, hint } = problem;
  const paint = severity === 'error' ? chalk.red : chalk.yellow;
  const lines = [
    `${paint.bold(severity === 'error' ? 'Error:' : 'Warning:')} ${chalk.bold(hanging(problemTitle(problem), 4))}`,
    ...(excerpt ? excerptLines(excerpt, '', paint, chalk) : []),
    ...related.flatMap((place) => excerptLines(place.excerpt, `: ${oneLine(place.message)}`, chalk.cyan, chalk)),
  ];
  if (log && log.lines.length > 0) {
    lines.push('  The end of its log:', ...log.lines.map((line) => `    ${chalk.dim('|')} ${oneLine(line)}`));
    lines.push(log.file ? `  Full log: ${oneLine(log.file)}` : '  The full log could not be saved.');
  }
  if (hint) lines.push(`  ${chalk.cyan('Hint:')} ${hanging(hint, 8)}`);
  return `${lines.join('\n')}\n`;
}

function hanging(text: string, indent: number): string {
  return printable(text.trimEnd()).replaceAll('\n', `\n${' '.repeat(indent)}`);
}

function excerptLines(excerpt: Excerpt, note: string, paint: ChalkInstance, chalk: ChalkInstance): string[] {
  const { file, line, column, before, marked, after } = excerpt;
  const number = String(line);
  const carets = ' '.repeat(widthOf(before)) + paint('^'.repeat(Math.max(1, widthOf(marked))));
  return [
    `  ${chalk.cyan(`${oneLine(file)}:${line}:${column}`)}${note}`,
    `    ${chalk.dim(`${number} |`)} ${before}${marked}${after}`,
    `    ${chalk.dim(`${' '.repeat(number.length)} |`)} ${carets}`,
  ];
}
