import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_PARALLELISM, type ProjectOptions } from '../app/context.ts';
import type { PlanRequest } from '../app/plan.ts';
import { GUARDED_ACTIONS, type GuardedAction, isGuardedAction } from '../model/guard.ts';
import { LONGEST_TIMER_MS, parseDuration } from '../model/util/duration.ts';

/** The flags of a run, shared ones and a command's own together. Those that app/ knows reach it by their names. */
export interface Flags extends ProjectOptions, PlanRequest {
  readonly chdir?: string;
  readonly failFast?: true;
  readonly color: boolean;
  readonly verbose?: true;
  readonly showSensitive?: true;
  readonly version?: true;

  readonly detailedExitcode?: true;
  readonly lock?: boolean;
  readonly out?: string;
  readonly json?: true;
  readonly markdown?: true;
  readonly format?: 'mermaid' | 'dot';
  readonly force?: true;
  readonly decrypt?: true;
  readonly empty?: true;
  readonly every?: number;
  readonly rounds?: number;
  readonly since?: number;
  readonly junit?: string;
  readonly strict?: true;
  readonly test?: true;
  readonly tfstate?: string;
  readonly live?: boolean;
}

function repeatable(flags: string, description: string): Option {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return new Option(flags, `${description} (repeatable)`).argParser(collect);
}

function count(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
}

function limit(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, 0 or more.');
}

function actions(text: string, earlier: GuardedAction[] = []): GuardedAction[] {
  const words = text.split(',').map((word) => word.trim());
  if (words.every(isGuardedAction)) return [...earlier, ...words];
  throw new InvalidArgumentError(`Give some of these, with commas between them: ${GUARDED_ACTIONS.join(', ')}.`);
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError('Give a duration such as 30s or 5m.');
}

export function positive(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, 1 or more.');
}

/** A duration that a timer can wait for. */
export function period(text: string): number {
  const ms = duration(text);
  if (ms > 0 && ms <= LONGEST_TIMER_MS) return ms;
  throw new InvalidArgumentError('Give a duration of more than 0 and at most 576h.');
}

/** These work before or after any command. */
export function sharedOptions(): Option[] {
  return [
    new Option('-f, --file <file>', 'the spec (default: shellform.yaml)'),
    new Option('-C, --chdir <dir>', 'change to this folder first'),
    new Option('--state <location>', 'a path, postgres://… or s3://bucket/key'),
    new Option('--stage <stage>', 'one of the stages of the spec'),
    repeatable('--var <name=value>', 'set a var'),
    repeatable('--var-file <file>', 'set vars from YAML, JSON or dotenv'),
    repeatable('--target <address>', 'only this and what it depends on'),
    repeatable('--exclude <address>', 'skip this and what depends on it'),
    repeatable('--replace <address>', 'replace this even if nothing has changed'),
    repeatable('--update <address>', 'update this even if nothing has changed'),
    new Option('--no-refresh', 'plan without running read scripts'),
    new Option('--delete-failed', 'treat what a failed create left as ours to delete'),
    // Given twice, as by a wrapper script and by its caller, the stricter one holds.
    new Option('--max-deletes <count>', 'refuse to delete or replace more instances').argParser(
      (text, earlier: number = Infinity) => Math.min(limit(text), earlier),
    ),
    new Option('--allow <actions>', 'refuse all other actions, e.g. create,update').argParser(actions),
    new Option('--override-guard', 'lift every guard for this run'),
    new Option('--parallelism <count>', 'the most scripts to run at once')
      .argParser(count)
      .default(DEFAULT_PARALLELISM),
    new Option('--lock-timeout <duration>', 'wait this long for the lock on the state').argParser(duration),
    new Option('--timeout <duration>', 'end the run after this long, as SIGTERM does').argParser(period),
    new Option('--fail-fast', 'start nothing more after a failure'),
    new Option('--verbose', 'stream every log, and shorten nothing'),
    new Option('--show-sensitive', 'print sensitive values'),
    new Option('--no-color', 'print no colour'),
  ];
}

const TERRAFORM_SPELLINGS: ReadonlyMap<string, readonly string[]> = new Map([
  ['-refresh=false', ['--no-refresh']],
  ['-refresh=true', []],
  ['-refresh', []],
  ['-lock=false', ['--no-lock']],
  ['-lock=true', []],
  // shellform never asks for a value, and prints a named string bare anyway.
  ['-input=false', []],
  ['-input=true', []],
  ['-raw', []],
  ['-compact-warnings', []],
]);

/** Rewrites Terraform's spellings, such as `-auto-approve` and `-refresh=false`. Values are left alone. */
export function fromTerraformSpelling(args: readonly string[], options: readonly Option[]): string[] {
  const known = new Map(
    options.flatMap((option) => [option.long, option.short].map((flag) => [flag, option] as const)),
  );
  const rewritten: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? '';
    if (word === '--') return [...rewritten, ...args.slice(index)];
    const special = TERRAFORM_SPELLINGS.get(word.replace(/^--/, '-'));
    const isLong = /^-[a-z][a-z-]+(=|$)/.test(word) && !isShortWithValue(word, known);
    const flag = isLong ? `-${word}` : word;
    rewritten.push(...(special ?? withoutBoolean(flag, known)));
    if (known.get(flag)?.required && index + 1 < args.length) rewritten.push(args[++index] ?? '');
  }
  return rewritten;
}

/** As in `--auto-approve=true`. */
function withoutBoolean(word: string, known: ReadonlyMap<string | undefined, Option>): string[] {
  const [, flag = '', value] = /^(--[a-z-]+)=(true|false)$/.exec(word) ?? [];
  if (known.get(flag)?.required !== false) return [word];
  return value === 'true' ? [flag] : [];
}

/** As in `-fprod`. */
function isShortWithValue(word: string, known: ReadonlyMap<string | undefined, Option>): boolean {
  return known.get(word.slice(0, 2))?.required === true && !known.has(`-${word.split('=')[0]}`);
}
