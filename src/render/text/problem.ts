import { Chalk, type ChalkInstance } from 'chalk';
import type { Excerpt, Problem } from '../../redaction/problem.ts';
import { oneLine, printable, widthOf } from '../printable.ts';

/** The message, led by its address unless it names that already. */
export function problemTitle({ address, message }: Problem): string {
  if (address === undefined) return message;
  const isNamed = message
    .split(address)
    .some((part, index, parts) => index > 0 && !/^[\w[-]/.test(part) && !/[\w-]$/.test(parts[index - 1] ?? ''));
  return isNamed ? message : `${address}: ${message}`;
}

/** Without `chalk` it has no colour. */
export function problemText(problem: Problem, chalk: ChalkInstance = new Chalk({ level: 0 })): string {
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
  const { file, line, column } = excerpt;
  const show = (part: string): string => oneLine(part).replaceAll('\t', '    ');
  const [before, marked, after] = [show(excerpt.before), show(excerpt.marked), show(excerpt.after)];
  const number = String(line);
  const carets = ' '.repeat(widthOf(before)) + paint('^'.repeat(Math.max(1, widthOf(marked))));
  return [
    `  ${chalk.cyan(`${oneLine(file)}:${line}:${column}`)}${note}`,
    `    ${chalk.dim(`${number} |`)} ${before}${marked}${after}`,
    `    ${chalk.dim(`${' '.repeat(number.length)} |`)} ${carets}`,
  ];
}
