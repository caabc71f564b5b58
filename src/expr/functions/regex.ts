// Every regular expression of a user's runs here. CEL's patterns are RE2's, which take linear time.
import { type Context, createContext, Script } from 'node:vm';
import * as re2js from 're2js';
import { errorMessage } from '../../model/diagnostic.ts';
import { monotonicNow } from '../../platform/machine.ts';
import { type Budget, checkLength, checkSize } from '../evaluate/budget.ts';
import { Failure, fatal } from '../failure.ts';
import type { CallContext } from './builtin.ts';

/** For all the patterns of one value together. */
const MOST_SECONDS = 5;
/** Up to this many characters times instructions, a match is too short to be worth a timer. */
const LARGEST_UNTIMED = 100_000;
/** Starting the timer costs about as much as this many steps. */
const TIMER_STEPS = 50;
/** Each may hold megabytes of matching state. */
const MOST_CACHED = 32;
/** JavaScript accepts these, but takes them for plain characters. */
const RE2_ONLY = /\[:[a-z]+:\]|(?<!\\)\\[AzQ]/;

type Pattern = re2js.RE2JS | RegExp;

const compiled = new Map<string, Pattern>();

export function matches(call: CallContext, text: string, source: string): boolean {
  const pattern = patternOf(call, source);
  const isShort = !(pattern instanceof RegExp) && text.length * pattern.programSize() <= LARGEST_UNTIMED;
  return underTimeLimit(call.evaluator.budget, () => pattern.test(text), isShort);
}

/** Each match, as its text followed by its groups. A group that took no part is null. */
export function findMatches(call: CallContext, text: string, source: string): (string | null)[][] {
  return allMatches(call, text, source).map((match) => Array.from(match, (group) => group ?? null));
}

const GROUP_REFERENCE = /\$(?:\$|(\w+)|\{(\w+)\})/g;

/** As in RE2, the replacement names a group as `$1`, `$name` or `${name}`, and `$$` is a dollar sign. */
export function replaceMatches(call: CallContext, text: string, source: string, replacement: string): string {
  let [result, end] = ['', 0];
  for (const match of allMatches(call, text, source)) {
    call.evaluator.budget.spend(replacement.length);
    result += text.slice(end, match.index);
    result += replacement.replace(GROUP_REFERENCE, (_, bare?: string, braced?: string) => {
      const name = bare ?? braced;
      return name === undefined ? '$' : ((/^\d+$/.test(name) ? match[Number(name)] : match.groups?.[name]) ?? '');
    });
    checkLength(result.length);
    end = (match.index ?? 0) + match[0].length;
  }
  return result + text.slice(end);
}

function allMatches(call: CallContext, text: string, source: string): RegExpMatchArray[] {
  const pattern = patternOf(call, source);
  const { budget } = call.evaluator;
  const collect = (): RegExpMatchArray[] => {
    const found: RegExpMatchArray[] = [];
    let end = -1;
    for (const match of pattern instanceof RegExp
      ? text.matchAll(new RegExp(pattern, `${pattern.flags}g`))
      : pattern.matchAll(text)) {
      // RE2 counts no empty match directly after another match.
      if (match[0] !== '' || match.index !== end) checkSize(found.push(match) * match.length);
      end = (match.index ?? 0) + match[0].length;
    }
    return found;
  };
  // Each match may search the rest of the text.
  return underTimeLimit(
    budget,
    collect,
    !(pattern instanceof RegExp) && text.length ** 2 * pattern.programSize() <= LARGEST_UNTIMED,
  );
}

function patternOf(call: CallContext, source: string): Pattern {
  let pattern = compiled.get(source);
  if (!pattern) {
    // The bundle loads the library at this first use. A timer must not cut that short.
    const { RE2JS } = re2js;
    const compile = (): Pattern => {
      try {
        return RE2JS.compile(source);
      } catch (error) {
        return javaScriptPattern(source) ?? invalid(call, error);
      }
    };
    pattern = underTimeLimit(call.evaluator.budget, compile, source.length < 100 && !source.includes('{'));
    if (compiled.size >= MOST_CACHED) compiled.clear();
    compiled.set(source, pattern);
  }
  return pattern;
}

/** For what RE2 lacks, such as a look-ahead. As in RE2, flags stand at the start. */
function javaScriptPattern(source: string): RegExp | undefined {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  if (RE2_ONLY.test(source)) return undefined;
  try {
    const pattern = new RegExp(source.slice(prefix.length), /\\p\{/i.test(source) ? `${flags}u` : flags);
    // V8 finds a pattern too large only when it first runs.
    pattern.test('');
    return pattern;
  } catch {
    return undefined;
  }
}

function invalid({ sensitivity }: CallContext, error: unknown): never {
  throw new Failure('This is an invalid pattern.', sensitivity.seen ? undefined : `${errorMessage(error)}.`);
}

/** Only a `vm` script can be stopped in the middle of a match, so this one calls the work. */
let timer: { readonly script: Script; readonly context: Context } | undefined;

function underTimeLimit<T>(budget: Budget, work: () => T, isShort: boolean): T {
  const timeout = Math.ceil(MOST_SECONDS * 1000 - budget.patternMs);
  if (timeout <= 0) throw tooSlow();
  const measured = (): T => {
    const start = monotonicNow();
    try {
      return work();
    } finally {
      budget.patternMs += monotonicNow() - start;
    }
  };
  if (isShort) return measured();
  budget.spend(TIMER_STEPS);
  timer ??= { script: new Script('work()'), context: createContext() };
  timer.context.work = measured;
  try {
    return timer.script.runInContext(timer.context, { timeout });
  } catch (error) {
    const isTimeout = (error as { code?: unknown }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    if (!isTimeout && !(error instanceof RangeError)) throw error;
    // A pattern that was stopped may be left half updated.
    compiled.clear();
    throw tooSlow();
  } finally {
    timer.context.work = undefined;
  }
}

function tooSlow(): Failure {
  const hint = 'A look-around or a back-reference can take exponential time. A pattern without them cannot.';
  return fatal(`Matching patterns takes more than ${MOST_SECONDS} seconds.`, hint);
}
