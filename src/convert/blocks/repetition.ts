import { call, choose, constant, index, isNull, list, named, range, size, typed, unary } from '../cel/build.ts';
import { asOperand } from '../cel/coerce.ts';
import { mapList } from '../cel/loops.ts';
import { bind, type TerraformScope } from '../cel/scope.ts';
import { ANY, BOOL, type Cel, type Handle, itemType, mapType, NUMBER, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import type { Expr, HclBlock } from '../hcl/syntax.ts';
import type { Fields } from '../output/spec-text.ts';
import { translate } from '../translate/expression.ts';

/** `optional` is a `count` of 0 or 1, which becomes `enabled`, so that its one instance has no key. */
export type RepetitionKind = 'single' | 'keyed' | 'counted' | 'optional';

export interface Repetition {
  readonly kind: RepetitionKind;
  readonly fields: Fields;
  /** With `each` or `count` in it. */
  readonly scope: TerraformScope;
  /** What a reference to the block gives, shaped as Terraform shapes it. */
  reference(block: Cel, instance: Handle): Cel;
}

const KEY: Cel = { code: 'each.key', type: STRING, variable: 'SHELLFORM_KEY' };

export function namespace(name: string, attribute: (name: string) => Cel | undefined): Cel {
  const find = (_self: Cel, key: string): Cel => attribute(key) ?? refuse(`there is no ${name}.${key}`);
  return named('null', { kind: 'handle', name: `"${name}"`, attribute: find });
}

export function readRepetition({ attributes }: HclBlock, scope: TerraformScope): Repetition {
  const [forEach, count] = [attributes.get('for_each'), attributes.get('count')];
  if (forEach) return keyed(forEach, scope);
  if (!count) return { kind: 'single', fields: new Map(), scope, reference: typed };
  const condition = enabledWhen(count, scope);
  return condition ? optional(condition, scope) : counted(asOperand(translate(count, scope), NUMBER), scope);
}

function keyed(expr: Expr, scope: TerraformScope): Repetition {
  const collection = translate(expr, scope);
  const isSet = collection.type.kind === 'set';
  // Instances have no order, so a set needs no sorting.
  const [, unsorted] =
    /^sort\((distinct\(.*\))\)$/s.exec(collection.precedence === undefined && isSet ? collection.code : '') ?? [];
  const key = { ...KEY, sources: [collection] };
  const value = isSet ? key : { ...named('each.value', itemType(collection.type)), sources: [collection] };
  const each = namespace('each', (name) => (name === 'key' ? key : name === 'value' ? value : undefined));
  return {
    kind: 'keyed',
    fields: new Map([['for_each', unsorted ? named(unsorted) : collection]]),
    scope: bind(scope, [['each', each]]),
    reference: (block, instance) => typed(block, mapType(instance)),
  };
}

/** The condition in `count = condition ? 1 : 0`. */
function enabledWhen(count: Expr, scope: TerraformScope): Cel | undefined {
  if (count.kind !== 'conditional') return undefined;
  const [whenTrue, whenFalse] = [count.whenTrue, count.whenFalse].map(
    (branch) => branch.kind === 'literal' && branch.value,
  );
  if (whenTrue === 1 && whenFalse === 0) return asOperand(translate(count.test, scope), BOOL);
  return whenTrue === 0 && whenFalse === 1 ? unary('!', asOperand(translate(count.test, scope), BOOL)) : undefined;
}

function withIndex(scope: TerraformScope, position: Cel): TerraformScope {
  return bind(scope, [['count', namespace('count', (name) => (name === 'index' ? position : undefined))]]);
}

function optional(condition: Cel, scope: TerraformScope): Repetition {
  return {
    kind: 'optional',
    fields: new Map([['enabled', condition]]),
    scope: withIndex(scope, constant(0)),
    reference(block, instance) {
      const only = typed(block, instance);
      const isAbsent = isNull(block);
      return {
        ...choose(isAbsent, list([]), list([only])),
        size: choose(isAbsent, constant(0), constant(1)),
        map: (convert) => choose(isAbsent, list([]), list([convert(only)])),
        shortcut: (key) => (key.constant === 0 ? only : undefined),
      };
    },
  };
}

function counted(count: Cel, scope: TerraformScope): Repetition {
  return {
    kind: 'counted',
    fields: new Map([['for_each', call('range', ANY, count)]]),
    scope: withIndex(scope, { ...KEY, code: 'each.value', type: NUMBER }),
    reference(block, instance) {
      const total = size(block);
      const shortcut = (key: Cel): Cel => index(typed(block, mapType(instance)), key);
      // Keys sort as text, which would put 10 before 2.
      const map = (convert: (item: Cel) => Cel): Cel =>
        mapList(range(total), (position) => convert(shortcut(position)), 'i');
      return { ...map((item) => item), size: total, shortcut, map };
    },
  };
}

export function hasKeys(kind: RepetitionKind): boolean {
  return kind === 'keyed' || kind === 'counted';
}
