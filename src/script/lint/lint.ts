// Checks shell scripts without running them: one bash for the syntax of all, and one ShellCheck for each dialect.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { type Diagnostic, type Location, withoutRepeats } from '../../model/diagnostic.ts';
import { append, remember } from '../../model/util/maps.ts';
import type { Variables } from '../../platform/machine.ts';
import { sortProblems } from '../../spec/problems.ts';
import type { WrittenScript } from '../../spec/written-scripts.ts';
import { DEFAULT_INTERPRETER, interpreterOf } from '../invocation.ts';
import { type Comment, epilogueFor, isRelevant, toDiagnostic } from './shellcheck.ts';
import SYNTAX from './syntax.sh?raw';

export interface LintResult {
  readonly warnings: readonly Diagnostic[];
  /** False if there were scripts for ShellCheck, and it is not on PATH. */
  readonly isComplete: boolean;
}

/** A text to check, in a file of this name, and the places where it is written. */
interface ScriptFile {
  readonly name: string;
  readonly dialect: string;
  readonly text: string;
  readonly epilogue: string;
  readonly uses: WrittenScript[];
}

const DIALECTS: ReadonlyMap<string, string> = new Map(
  Object.entries({ bash: 'bash', sh: 'sh', dash: 'dash', ash: 'dash' }),
);
/** Keeps a command line far below the system's limit. */
const FILES_PER_PROCESS = 10_000;

export async function lintScripts(
  scripts: readonly WrittenScript[],
  variables: Variables,
  signal: AbortSignal,
): Promise<LintResult> {
  const units = distinctUnits(scripts);
  if (units.length === 0) return { warnings: [], isComplete: true };
  const cwd = mkdtempSync(join(tmpdir(), 'shellform-lint-'));
  try {
    for (const { name, text } of units) writeFileSync(join(cwd, name), text);
    // With nothing else from the environment, bash reads no start-up file, and speaks English.
    const bash = await execa('bash', ['--norc', '-O', 'extglob', '-c', SYNTAX, 'bash', String(units.length)], {
      cwd,
      env: { PATH: variables.PATH, LC_ALL: 'C' },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      cancelSignal: signal,
    });
    const warnings: Diagnostic[] = bash.failed ? [couldNotRun('bash', bash)] : [];
    const byDialect = new Map<string, ScriptFile[]>();
    for (const unit of units) {
      const errors = syntaxErrors(unit, join(cwd, `${unit.name}.errors`));
      warnings.push(...errors);
      if (errors.length === 0) append(byDialect, unit.dialect, unit);
    }
    const found = await shellcheck(byDialect, cwd, variables, signal);
    return { warnings: sortProblems(withoutRepeats([...warnings, ...(found ?? [])])), isComplete: found !== undefined };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

function distinctUnits(scripts: readonly WrittenScript[]): ScriptFile[] {
  const units = new Map<string, ScriptFile>();
  for (const script of scripts) {
    const { text } = script;
    const command = interpreterOf({ interpreter: script.interpreter, script: text });
    const words = command.flatMap((word) => word.split(/\s+/));
    const program = words
      .map((word) => word.replace(/.*\//, ''))
      .find((word) => !/^(env|sudo|busybox|-.*|\w+=.*)$/.test(word));
    const dialect = DIALECTS.get(program ?? '');
    if (!dialect) continue;
    const exitsOnError = command === DEFAULT_INTERPRETER || words.some((word) => /^-[a-z]*e/.test(word));
    const epilogue = epilogueFor(script, exitsOnError);
    const unit = remember(
      units,
      `${dialect}\0${epilogue}\0${text}`,
      (): ScriptFile => ({ name: String(units.size), dialect, text, epilogue, uses: [] }),
    );
    unit.uses.push(script);
  }
  return [...units.values()];
}

function syntaxErrors({ text, uses }: ScriptFile, file: string): Diagnostic[] {
  const [, line, message] = (existsSync(file) && /^\d+: line (\d+): (.*)/m.exec(readFileSync(file, 'utf8'))) || [];
  if (message === undefined) return [];
  // bash counts from the start of the script, which would mislead beside a line of the spec.
  const reason = message.replace(/^(syntax error|warning):? /, '').replace(/ (at|on) line \d+/g, '');
  return uses.map((script) => ({
    message: `Syntax error in ${script.title}: ${reason}.`,
    hint: 'Look for a quote, a bracket or a block that is not closed. If it is not a shell script, give it a "#!" line or an "interpreter".',
    location: wholeLine(script, text, Number(line)),
  }));
}

/** A line past the end stands for the last. */
function wholeLine(script: WrittenScript, text: string, line: number): Location {
  const lines = text.trimEnd().split('\n').slice(0, line);
  const end = lines.join('\n').length;
  return script.locate(end - (lines.at(-1)?.trimStart().length ?? 0), end);
}

/** Undefined if it is not on PATH. */
async function shellcheck(
  byDialect: ReadonlyMap<string, readonly ScriptFile[]>,
  cwd: string,
  env: Variables,
  cancelSignal: AbortSignal,
): Promise<Diagnostic[] | undefined> {
  const warnings: Diagnostic[] = [];
  for (const [dialect, all] of byDialect) {
    for (let start = 0; start < all.length; start += FILES_PER_PROCESS) {
      const units = all.slice(start, start + FILES_PER_PROCESS);
      for (const { name, text, epilogue } of units) writeFileSync(join(cwd, name), text + epilogue);
      const flags = ['--format=json1', `--shell=${dialect}`, '--enable=check-unassigned-uppercase'];
      const options = { cwd, env, extendEnv: false, stdin: 'ignore', reject: false, cancelSignal } as const;
      const result = await execa('shellcheck', [...flags, ...units.map(({ name }) => name)], options);
      if (result.code === 'ENOENT') return undefined;
      // It exits with 1 if it finds something.
      if ((result.exitCode ?? 2) > 1 || !result.stdout.startsWith('{')) return [couldNotRun('ShellCheck', result)];
      const byFile = new Map<string, Comment[]>();
      for (const comment of JSON.parse(result.stdout).comments as Comment[]) append(byFile, comment.file, comment);
      for (const { name, uses } of units) {
        const comments = byFile.get(name) ?? [];
        for (const script of uses) {
          for (const comment of comments.filter(isRelevant(script, comments)))
            warnings.push(toDiagnostic(script, comment));
        }
      }
    }
  }
  return warnings;
}

function couldNotRun(
  program: string,
  { stderr, code, exitCode }: { stderr?: string; code?: string; exitCode?: number },
): Diagnostic {
  const reason =
    stderr?.split('\n')[0] || (code === 'ENOENT' ? 'it is not on PATH' : `it ended with ${code ?? exitCode}`);
  return { message: `${program} could not check the scripts: ${reason}` };
}
