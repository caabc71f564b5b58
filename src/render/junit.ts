// The results of `shellform test` as JUnit XML: a suite for each file, and a case for each of its parts.
import { isError, type Problem } from '../redaction/problem.ts';
import { problemText, problemTitle } from './text/problem.ts';

export interface JunitCase {
  readonly name: string;
  readonly elapsedMs: number;
  readonly problems: readonly Problem[];
  /** Why it was not run. */
  readonly skipped?: string;
}

export interface JunitSuite {
  readonly file: string;
  readonly cases: readonly JunitCase[];
}

export function junitXml(suites: readonly JunitSuite[]): string {
  const lines = suites.flatMap(({ file, cases }) => [
    `  <testsuite name="${escaped(file)}" ${totals(cases)}>`,
    ...cases.flatMap((each) => caseLines(file, each)),
    '  </testsuite>',
  ]);
  const all = suites.flatMap(({ cases }) => cases);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="shellform" ${totals(all)}>`,
    ...lines,
    '</testsuites>\n',
  ].join('\n');
}

function caseLines(file: string, { name, elapsedMs, problems, skipped }: JunitCase): string[] {
  const errors = problems.filter(isError);
  const warnings = problems.filter((problem) => !isError(problem));
  const text = (some: readonly Problem[]): string => escaped(some.map((each) => problemText(each)).join('\n'));
  const [first] = errors;
  return [
    `    <testcase name="${escaped(name)}" classname="${escaped(file)}" file="${escaped(file)}" time="${seconds(elapsedMs)}">`,
    ...(first
      ? [`      <failure message="${escaped(problemTitle(first))}" type="${first.code}">${text(errors)}</failure>`]
      : []),
    ...(skipped ? [`      <skipped message="${escaped(skipped)}"/>`] : []),
    ...(warnings.length > 0 ? [`      <system-err>${text(warnings)}</system-err>`] : []),
    '    </testcase>',
  ];
}

function totals(cases: readonly JunitCase[]): string {
  const failures = cases.filter(({ problems }) => problems.some(isError)).length;
  const skipped = cases.filter((each) => each.skipped).length;
  const time = seconds(cases.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0));
  return `tests="${cases.length}" failures="${failures}" errors="0" skipped="${skipped}" time="${time}"`;
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

/** XML cannot hold most control characters, not even as references. */
function escaped(text: string): string {
  return text
    .replace(/(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}
