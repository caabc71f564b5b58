import { closest } from '../../model/util/suggest.ts';
import { listSome, plural } from '../../model/util/text.ts';
import { describeType, isList, isMap, type PlainValue, sortedMap, UNKNOWN, type Value } from '../../model/value.ts';
import type { Root, Scope } from '../expression.ts';
import { Failure } from '../failure.ts';
import type { Access, Node } from '../tree.ts';
import type { Bindings, Evaluator } from './evaluator.ts';
import { isNumber } from './operators.ts';
import { Sensitivity } from './sensitivity.ts';

const CAN_BE_DISABLED: ReadonlySet<Root> = new Set(['resources', 'data', 'modules']);

export function wholeRoot(root: Root, { scope, budget }: Evaluator): Value {
  const names = scope.names(root);
  budget.spend(names.length);
  return sortedMap(names.map((name) => [name, scope.lookup(root, name) ?? null]));
}

/** `has` is false, not an error, if any step of the way is missing or null. */
export function evaluateAccess({ kind, target, keys }: Access, bindings: Bindings, evaluator: Evaluator): Value {
  const sensitivity = new Sensitivity();
  const root = target.kind === 'root' ? target.root : undefined;
  let value = root ? null : sensitivity.unwrap(evaluator.evaluate(target, bindings));
  for (const [depth, keyNode] of keys.entries()) {
    const under = depth === 0 ? root : undefined;
    // A block, or one instance of it, that is not enabled.
    const disabled = root !== undefined && CAN_BE_DISABLED.has(root) && depth <= 2;
    if (value === null && !under && (disabled || kind === 'has'))
      return sensitivity.wrap(kind === 'has' ? false : null);
    const key = sensitivity.unwrap(evaluator.evaluate(keyNode, bindings));
    if (value === UNKNOWN || key === UNKNOWN) {
      evaluator.postpone();
      return sensitivity.wrap(UNKNOWN);
    }
    const found: Value | undefined = under
      ? evaluator.scope.lookup(under, String(sensitivity.key(key)))
      : select(value, key, sensitivity, keyNode);
    if (kind === 'has' && (found === undefined || depth === keys.length - 1))
      return sensitivity.wrap(found !== undefined);
    if (found === undefined) {
      const failure = under
        ? missingName(under, String(key), evaluator.scope, sensitivity)
        : missing(value, String(key), sensitivity);
      throw Object.assign(failure, { span: keyNode, sensitive: sensitivity.seen });
    }
    value = sensitivity.unwrap(found);
  }
  return sensitivity.wrap(value);
}

function select(value: PlainValue, key: PlainValue, sensitivity: Sensitivity, span: Node): Value | undefined {
  if (isMap(value)) return value.get(String(sensitivity.key(key)));
  if (isList(value) && isNumber(key)) return value[Number(key)];
  const wanted = typeof key === 'string' ? sensitivity.quote(key) : 'an item';
  const hint = typeof value === 'string' ? 'If the text is JSON, read it with fromJson() first.' : undefined;
  const failure = new Failure(`Cannot read ${wanted} from ${describeType(value)}.`, hint, span);
  throw Object.assign(failure, { sensitive: sensitivity.seen });
}

function missing(value: PlainValue, key: string, sensitivity: Sensitivity): Failure {
  if (isMap(value)) return missingKey('This map has no key', key, () => value.keys(), sensitivity);
  if (sensitivity.seen || !isList(value)) return new Failure('This index is out of range.');
  return new Failure(`Index ${key} is out of range: the list has ${plural(value.length, 'item')}.`);
}

function missingName(root: Root, name: string, scope: Scope, sensitivity: Sensitivity): Failure {
  if (root !== 'env') return missingKey(`"${root}" has no key`, name, () => scope.names(root), sensitivity);
  const hint = 'Set it, or give a default, as in try(env.NAME, "default").';
  return new Failure(`The environment variable ${sensitivity.quote(name)} is not set.`, hint);
}

export function missingKey(lead: string, key: string, keys: () => Iterable<string>, sensitivity: Sensitivity): Failure {
  if (sensitivity.seen)
    return new Failure(`${lead} of that name.`, 'Names are not shown, as a sensitive value is involved.');
  const failure = new Failure(`${lead} ${sensitivity.quote(key)}.`);
  return Object.assign(failure, { elaborate: () => describeKeys(key, [...keys()]) });
}

function describeKeys(key: string, keys: readonly string[]): { more: string; hint: string } {
  const present = keys.length === 0 ? 'It is empty.' : `Its keys are: ${listSome(keys.toSorted(), 20)}.`;
  const hyphenated = keys.find((candidate) => candidate.startsWith(`${key}-`));
  const meant = closest(key, keys);
  let hint = meant ? `Did you mean "${meant}"?` : 'If it may be missing, use has() or try().';
  if (hyphenated) hint = `A hyphen can be read as a minus sign. Did you mean [${JSON.stringify(hyphenated)}]?`;
  return { more: present, hint };
}
