import { appendFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Dict } from '../model/util/dict.ts';
import type { Excerpt, Problem } from '../redaction/problem.ts';
import { printable } from './printable.ts';
import { problemTitle } from './text/problem.ts';

/** GitHub shows no more than this many annotations of each severity for a step. */
const MOST_ANNOTATIONS = 10;

/** The runner obeys `::` at the start of a line, and `##[` anywhere in one. */
export function defuseCommands(text: string): string {
  return text.replaceAll('##[', '##\\[').replace(/^([^\S\n]*)::/gm, '$1\\::');
}

export function logGroup(title: string, lines: string): string {
  return `::group::${escapeData(title)}\n${defuseCommands(lines)}::endgroup::\n`;
}

/** Annotations and the step summary of a GitHub Actions step. */
export class GitHubStep {
  readonly #environment: Dict<string | undefined>;
  readonly #annotations = { error: 0, warning: 0 };

  constructor(environment: Dict<string | undefined>) {
    this.#environment = environment;
  }

  /** The command that pins a problem to its line; nothing once GitHub would drop it. */
  annotation(problem: Problem): string {
    const { severity, excerpt, hint } = problem;
    if (++this.#annotations[severity] > MOST_ANNOTATIONS) return '';
    const place = excerpt ? this.#placeOf(excerpt) : '';
    const text = hint ? `${problemTitle(problem)}\n${hint}` : problemTitle(problem);
    return `::${severity} ${place}title=shellform::${escapeData(text)}\n`;
  }

  /** Throws if the summary cannot be written. */
  addSummary(markdown: string): void {
    const path = this.#environment.GITHUB_STEP_SUMMARY;
    if (path) appendFileSync(path, `${markdown}\n`);
  }

  #placeOf({ file, line, column }: Excerpt): string {
    const { PWD: cwd = '.', GITHUB_WORKSPACE: workspace = cwd } = this.#environment;
    const path = relative(workspace, resolve(cwd, file));
    return `file=${escapeProperty(path)},line=${line},col=${column},`;
  }
}

function escapeData(text: string): string {
  return defuseCommands(printable(text)).replaceAll('%', '%25').replaceAll('\n', '%0A');
}

function escapeProperty(text: string): string {
  return escapeData(text).replaceAll(':', '%3A').replaceAll(',', '%2C');
}
