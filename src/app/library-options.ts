import type * as Api from '../../lib/index.cjs';
import { type Diagnostic, UserError } from '../model/diagnostic.ts';
import { GUARDED_ACTIONS, isGuardedAction } from '../model/guard.ts';
import { type Dict, own } from '../model/util/dict.ts';
import { LONGEST_TIMER_MS, parseDuration } from '../model/util/duration.ts';
import { isJsonObject } from '../model/util/json.ts';
import { didYouMean } from '../model/util/suggest.ts';

type Rule = readonly [expected: string, test: (value: unknown) => boolean];
type Rules<T> = Record<keyof T, Rule>;

const TEXT: Rule = ['a string', (value) => typeof value === 'string'];
const FLAG: Rule = ['true or false', (value) => typeof value === 'boolean'];
const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
const OBJECT: Rule = ['an object', isJsonObject];
const LIST: Rule = ['a list of strings', (value) => Array.isArray(value) && value.every(TEXT[1])];

export const PROJECT_OPTIONS: Rules<Api.ProjectOptions> = {
  dir: TEXT,
  file: TEXT,
  state: TEXT,
  stage: TEXT,
  vars: OBJECT,
  varFile: LIST,
  env: OBJECT,
  parallelism: [
    'a whole number from 1 to 9999',
    (value) => typeof value === 'number' && /^[1-9]\d{0,3}$/.test(`${value}`),
  ],
  lockTimeout: ['a duration such as "30s"', (value) => typeof value === 'string' && parseDuration(value) !== undefined],
  timeout: [
    'a duration such as "30m", of more than 0 and at most 576h',
    (value) => {
      const ms = typeof value === 'string' ? (parseDuration(value) ?? 0) : 0;
      return ms > 0 && ms <= LONGEST_TIMER_MS;
    },
  ],
  showSensitive: FLAG,
  onEvent: FUNCTION,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
};
const GUARD: Rules<Pick<Api.PlanOptions, 'maxDeletes' | 'allow'>> = {
  maxDeletes: ['a whole number, 0 or more', (value) => Number.isSafeInteger(value) && Number(value) >= 0],
  allow: [
    `a list out of ${GUARDED_ACTIONS.join(', ')}`,
    (value) => Array.isArray(value) && value.every(isGuardedAction),
  ],
};
const PLANNING = {
  ...GUARD,
  overrideGuard: FLAG,
  target: LIST,
  exclude: LIST,
  replace: LIST,
  update: LIST,
  refresh: FLAG,
  deleteFailed: FLAG,
};
export const PLAN_OPTIONS: Rules<Api.PlanOptions> = { ...PLANNING, destroy: FLAG, out: TEXT, lock: FLAG };
export const APPLY_OPTIONS: Rules<Api.ApplyOptions> = { ...PLANNING, approve: FUNCTION, failFast: FLAG };
export const SAVED_PLAN_OPTIONS: Rules<Api.SavedPlanOptions> = { ...GUARD, plan: TEXT, failFast: FLAG };

/** JavaScript has no compiler to catch `targets` for `target`, and ignoring that would apply everything. */
export function checkOptions(options: unknown, rules: Dict<Rule>): void {
  if (!isJsonObject(options)) throw new UserError({ code: 'usage', message: 'The options must be an object.' });
  const problems = Object.entries(options).flatMap(([name, value]): Diagnostic[] => {
    const [expected, test] = own(rules, name) ?? [];
    const hint = didYouMean(name, Object.keys(rules));
    if (!test) return [{ code: 'usage', message: `This call takes no option "${name}".`, hint }];
    return value === undefined || test(value) ? [] : [{ code: 'usage', message: `"${name}" must be ${expected}.` }];
  });
  if (problems.length > 0) throw new UserError(problems);
}
