import type { Scope } from '../../expr/expression.ts';
import { LIMITS } from '../../model/limits.ts';
import { compareText } from '../../model/util/dict.ts';
import { listSome } from '../../model/util/text.ts';
import { isList, isMap, Sensitive, UNKNOWN, type Unknown, type Value, type ValueMap } from '../../model/value.ts';
import type { Repeatable, Term } from '../declarations.ts';
import type { FieldValue } from '../fields/field-value.ts';
import { asText } from '../fields/scalars.ts';
import { evaluateField, referencesOf } from './terms.ts';

export interface Instance {
  readonly key: string | undefined;
  readonly each: ValueMap | undefined;
  /** Its place in `for_each`, if that is a list. */
  readonly position?: number;
}

const SINGLE: readonly Instance[] = [{ key: undefined, each: undefined }];

/** The instances that `for_each` and `enabled` ask for, sorted by key. */
export function expand({ forEach, keyBy, enabled }: Repeatable, scope: Scope): readonly Instance[] | Unknown {
  const filters = enabled !== undefined && referencesOf(enabled).some(({ root }) => root === 'each');
  if (enabled && !filters) {
    // `enabled` comes first: a disabled block's `for_each` may refer to something that is null.
    const on = isEnabled(enabled, scope);
    if (on !== true) return on === UNKNOWN ? UNKNOWN : [];
  }
  if (!forEach) return SINGLE;
  const instances = instancesOf(
    evaluateField('for_each', forEach, scope),
    keyBy && evaluateField('key_by', keyBy, scope),
  );
  if (instances === UNKNOWN) return UNKNOWN;
  if (!filters) return instances;
  const answers = instances.map((instance) => isEnabled(enabled, withEach(scope, instance)));
  return answers.includes(UNKNOWN) ? UNKNOWN : instances.filter((_, index) => answers[index]);
}

export function eachOf(key: Value, value: Value): ValueMap {
  return new Map<string, Value>().set('key', key).set('value', value);
}

export function withEach(scope: Scope, { each }: Instance): Scope {
  if (!each) return scope;
  return {
    ...scope,
    lookup: (root, name) => (root === 'each' ? each.get(name) : scope.lookup(root, name)),
    names: (root) => (root === 'each' ? [...each.keys()] : scope.names(root)),
  };
}

function isEnabled(term: Term, scope: Scope): boolean | Unknown {
  const field = evaluateField('enabled', term, scope);
  return field.plain === UNKNOWN ? UNKNOWN : field.boolean();
}

function instancesOf(forEach: FieldValue, keyBy: FieldValue | undefined): Instance[] | Unknown {
  const { plain } = forEach;
  if (plain === UNKNOWN || keyBy?.plain === UNKNOWN) return UNKNOWN;
  if (!isList(plain) && !isMap(plain)) {
    return forEach.expected('a map or a list', 'Use [] for no instances, or ${{ range(3) }} for a number of them.');
  }
  if ((isList(plain) ? plain.length : plain.size) > LIMITS.instances) {
    forEach.fail(`gives more than ${LIMITS.instances} instances`, 'Split the work among several specs.');
  }
  const entries = isMap(plain) ? forEach.entries() : keyItems(forEach.items(), keyBy?.text() ?? 'key');
  if (entries === UNKNOWN) return UNKNOWN;
  return Array.from(entries, ([key, { value }], index) => ({
    key,
    each: eachOf(key, value),
    position: isList(plain) ? index : undefined,
  })).sort((left, right) => compareText(left.key, right.key));
}

function keyItems(items: readonly FieldValue[], keyBy: string): Map<string, FieldValue> | Unknown {
  const keyed = new Map<string, FieldValue>();
  let known = true;
  for (const item of items) {
    const source = isMap(item.plain) ? keyField(item, keyBy) : item;
    if (source.value instanceof Sensitive) {
      source.fail('is sensitive, so it cannot be a key', 'Keys are public. Use a map from plain names to the values.');
    }
    if (source.plain === UNKNOWN) {
      known = false;
      continue;
    }
    const key = asText(source.plain) ?? source.expected('text or a number, to serve as a key');
    if (keyed.has(key)) source.fail(`repeats the key ${JSON.stringify(key)}`, 'Give each instance a key of its own.');
    keyed.set(key, item);
  }
  return known ? keyed : UNKNOWN;
}

function keyField(item: FieldValue, keyBy: string): FieldValue {
  const entries = item.entries();
  const field = entries.get(keyBy);
  if (field) return field;
  const present = item.value instanceof Sensitive ? '' : ` It has: ${listSome([...entries.keys()])}.`;
  return item.fail(`has no "${keyBy}" to name it by`, `Set "key_by" to the field that names each entry.${present}`);
}
