// Reads what src/spec/builtin/kubernetes.yaml puts in `each.value`.
import type { Desired } from '../model/desired.ts';
import { isList, isMap, unwrap, type Value } from '../model/value.ts';
import type { Orderable } from './order.ts';

/** An instance in the spec. `document` is its `each.value`, which is unknown for one that the spec has lost. */
export interface Declared {
  readonly desired: Desired;
  readonly document: Value;
}

/** The value at these keys, without sensitive marks. */
export function field(value: Value, ...keys: string[]): Value {
  return keys.reduce<Value>((part, key) => (isMap(part) ? unwrap(part.get(key) ?? null) : null), unwrap(value));
}

export function listField(value: Value, ...keys: string[]): readonly Value[] {
  const list = field(value, ...keys);
  return isList(list) ? list.map(unwrap) : [];
}

export function orderableOf(document: Value): Orderable {
  return {
    type: String(field(document, 'type')),
    stage: String(field(document, 'stage')),
    position: Number(field(document, 'position')),
    isBuiltIn: field(document, 'built_in') === true,
    isServedHere: field(document, 'served_here') === true,
  };
}
