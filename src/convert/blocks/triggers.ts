import type { Inputs } from '../../model/record.ts';
import { filterDict } from '../../model/util/dict.ts';
import type { JsonObject } from '../../model/util/json.ts';
import { binary, call, choose, constant, index, object, resolved } from '../cel/build.ts';
import { asData, asOperand, coerce } from '../cel/coerce.ts';
import { RUN_ID } from '../cel/current-run.ts';
import type { TerraformScope } from '../cel/scope.ts';
import { ANY, BOOL, type Cel, isKeyed, isSequence, mapType, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { childrenOf, type Expr, wordOf } from '../hcl/syntax.ts';
import { asTexts } from '../scripts/inputs.ts';
import { translate } from '../translate/expression.ts';
import { exposed, recordedTexts } from './arguments.ts';
import type { BlockContext } from './block.ts';

export interface ConvertedTriggers {
  readonly field?: Cel;
  /** One of them is new in every run, as `timestamp()` is, and the spec says so with `always`. */
  readonly always: boolean;
  /** Entries for `ignore_changes`. */
  readonly ignored: readonly string[];
  /** Whether this value is a trigger that is not ignored. */
  holds(value: Cel): boolean;
  /** As the resource's own provisioners read them. */
  own(): Cel;
  /** As others read them from the instance `self`. */
  of(self: Cel): Cel;
  applied(attributes: JsonObject, wanted: Inputs): Inputs['triggers'];
}

const EVERY_RUN = /^(timestamp|plantimestamp|uuid)$/;

/** The condition under which this trigger is new in every run. It is a constant unless the trigger has a `? :`. */
function isNewEveryRun(expr: Expr, scope: TerraformScope): Cel {
  if (expr.kind === 'call' && EVERY_RUN.test(expr.name)) return constant(true);
  const inner = childrenOf(expr).map((child) => isNewEveryRun(child, scope));
  const [, whenTrue, whenFalse] = inner as [Cel, Cel, Cel];
  if (expr.kind !== 'conditional' || whenTrue.code === whenFalse.code) return anyOf(inner);
  return choose(asOperand(translate(expr.test, scope), BOOL), whenTrue, whenFalse);
}

function anyOf(conditions: readonly Cel[]): Cel {
  const [first = constant(false), ...rest] = conditions.filter((each) => each.constant !== false);
  return (
    conditions.find((each) => each.constant === true) ?? rest.reduce((all, next) => binary(all, '||', next), first)
  );
}

/** `name` is the argument: `triggers`, a map of text, or `triggers_replace`, any value. */
export function readTriggers(
  { block, scope, lifecycle, environment, findings, title, mayUseAlways }: BlockContext,
  name: string,
): ConvertedTriggers {
  const expr = block.attributes.get(name);
  /** Keys whose value here is not the one in Terraform's state. */
  const unlike = new Set<string>();
  const renewals: Cel[] = [];
  const convert = (part: Expr, key: string): Cel => {
    const isNew = lifecycle.ignores(name, key) ? constant(false) : isNewEveryRun(part, scope);
    renewals.push(isNew);
    if (isNew.constant === true && mayUseAlways) {
      unlike.add(key);
      return constant(null);
    }
    const onUuid = (): void => void unlike.add(key);
    const onOtherHash = (): void => {
      unlike.add(key);
      findings.warn({
        message: `A trigger of ${title} now uses sha256, so it cannot be compared with Terraform's state.`,
        hint: 'Check that "terraform plan" shows no change to it.',
        location: part.location,
      });
    };
    return asData(translate(part, { ...scope, onOtherHash, onUuid }));
  };
  const isWrittenOut = expr?.kind === 'object' && expr.entries.every(([key]) => key.kind === 'literal');
  const given = isWrittenOut
    ? object(new Map(expr.entries.map(([key, part]) => [wordOf(key) ?? '', convert(part, wordOf(key) ?? '')])))
    : expr
      ? convert(expr, 'value')
      : constant(null);
  const isNew = anyOf(renewals);
  const always = isNew.constant === true && mayUseAlways;
  const extras = new Map(lifecycle.extraTriggers);
  // Two runs may fall into the same second, so the time alone would not do.
  if (isNew.constant !== false && !always) extras.set('every_run', choose(isNew, RUN_ID, constant('')));
  const isUnlike = (key: string): boolean => unlike.has(isWrittenOut ? key : 'value');
  const isMap = name === 'triggers' || isKeyed(given.type);
  const value = name === 'triggers' ? coerce(given, mapType(STRING)) : given;
  const isSingle = !isMap && given.type !== ANY;
  const keys = given.constant === null ? [] : isSingle ? ['value'] : resolved(given).entries?.keys();
  const ignored = lifecycle.ignoredKeys(name, keys);
  if (isSingle && ignored.some((key) => key !== 'value')) refuse('it ignores changes to a part of a value');

  const readable = (key?: string): void => {
    if (key === undefined ? unlike.size > 0 : isUnlike(key))
      refuse(`it reads a trigger of ${title} that has another value in the spec`);
  };
  const checked = (whole: Cel, refine: (item: Cel, key: string) => Cel): Cel => ({
    ...whole,
    shortcut: (key) => {
      readable(key.constant === undefined ? undefined : String(key.constant));
      return typeof key.constant === 'string' ? refine(index(whole, key), key.constant) : undefined;
    },
  });
  return {
    field: withExtras(asTexts(withoutNulls(given)), extras, isMap, isSingle),
    always,
    ignored: ignored.map((key) => `triggers.${key}`),
    holds: ({ code }) =>
      [...(asTexts(given).entries ?? [['value', given] as const])].some(
        ([key, item]) => item.code === code && !ignored.includes(key),
      ),
    own() {
      if (!isWrittenOut) readable();
      const variable = isSingle && !isSequence(given.type) ? 'SHELLFORM_TRIGGER_value' : undefined;
      const refine = (item: Cel, key: string): Cel =>
        /^\w+$/.test(key) ? { ...item, variable: `SHELLFORM_TRIGGER_${key}` } : item;
      return { ...checked(value, refine), origin: [name], variable };
    },
    of(self) {
      readable();
      if (ignored.length > 0) refuse(`it reads the triggers of ${title}, which ignores changes to them`);
      return exposed(self, value, name, environment);
    },
    applied: (attributes, { triggers = {} }) => ({
      ...filterDict(recordedTexts(attributes[name]), (_text, key) => !isUnlike(key)),
      ...filterDict(triggers, (_text, key) => !(name in attributes) || isUnlike(key) || extras.has(key)),
    }),
  };
}

/** A null trigger and an absent one are alike. */
function withoutNulls(given: Cel): Cel {
  return given.entries ? object(new Map([...given.entries].filter(([, item]) => item.constant !== null))) : given;
}

function withExtras(given: Cel, extras: ReadonlyMap<string, Cel>, isMap: boolean, isSingle: boolean): Cel | undefined {
  const isEmpty = given.constant === null || given.entries?.size === 0;
  if (extras.size === 0) return isEmpty ? undefined : given;
  if (isEmpty || given.entries || isSingle) {
    return asTexts(object(new Map([...(given.entries ?? (isEmpty ? [] : [['value', given] as const])), ...extras])));
  }
  if (!isMap) refuse('its triggers_replace has no known type, so no trigger can be added to it');
  return call('merge', ANY, given, object(extras));
}
