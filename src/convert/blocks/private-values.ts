import { object } from '../cel/build.ts';
import type { Cel } from '../cel/types.ts';
import type { Fields } from '../output/spec-text.ts';
import { asTexts } from '../scripts/inputs.ts';
import { SH } from '../scripts/script.ts';
import { hasKeys, type Repetition } from './repetition.ts';

/**
 * A secret cannot be an expression, but it can name an output of a data source, and the result of a data source is
 * never stored. So a block's private values go through a data source that only repeats them.
 */
export function secretSource(values: ReadonlyMap<string, Cel>, repetition?: Repetition): Fields {
  return new Map<string, unknown>([
    ...(repetition?.fields ?? []),
    ['sensitive', true],
    ['environment', new Map([['VALUES', asTexts(object(values))]])],
    ['interpreter', SH],
    ['read', 'printf %s "$VALUES" >&3'],
  ]);
}

/** The reference to one output of the data source `name`, which repeats as its block does. */
export function secretReference(name: string, key: string, repetition?: Repetition): Fields {
  const instance = repetition && hasKeys(repetition.kind) ? '[${{ each.key }}]' : '';
  return new Map([
    ['from', `data.${name}${instance}`],
    ['key', key],
  ]);
}
