import type { Builtin } from '../functions/builtin.ts';
import { COLLECTION_FUNCTIONS } from '../functions/collections.ts';
import { CONVERSION_FUNCTIONS } from '../functions/conversions.ts';
import { ENCODING_FUNCTIONS } from '../functions/encodings.ts';
import { FILE_FUNCTIONS } from '../functions/files.ts';
import { TEXT_FUNCTIONS } from '../functions/text.ts';
import { manifests } from '../manifests/manifests.ts';
import type { Comprehension } from '../tree.ts';

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries({
    ...COLLECTION_FUNCTIONS,
    ...CONVERSION_FUNCTIONS,
    ...ENCODING_FUNCTIONS,
    ...FILE_FUNCTIONS,
    ...TEXT_FUNCTIONS,
    manifests,
  }),
);

interface Form {
  readonly result: Comprehension['result'];
  /** Absent where both one and two are allowed. */
  readonly variables?: number;
}

export const COMPREHENSIONS: ReadonlyMap<string, Form> = new Map<string, Form>([
  ['all', { result: 'all' }],
  ['exists', { result: 'exists' }],
  ['exists_one', { result: 'one' }],
  ['existsOne', { result: 'one' }],
  ['map', { result: 'list', variables: 1 }],
  ['filter', { result: 'list', variables: 1 }],
  ['transformList', { result: 'list', variables: 2 }],
  ['transformMap', { result: 'map', variables: 2 }],
  ['transformMapEntry', { result: 'entries', variables: 2 }],
]);

/** The name of every function and macro. */
export const EXPRESSION_FUNCTIONS: readonly string[] = [
  ...BUILTINS.keys(),
  ...COMPREHENSIONS.keys(),
  ...['has', 'try', 'coalesce', 'cel.bind'],
].sort();
