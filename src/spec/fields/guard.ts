import { GUARDED_ACTIONS, type Guard } from '../../model/guard.ts';
import { type FieldValue, given } from './field-value.ts';
import { choice, described, oneOrMore, type Schema, WHOLE_NUMBER, withKeys } from './schema-parts.ts';

const KEYS = {
  max_deletes: described('The most instances that one run may delete or replace.', {
    ...WHOLE_NUMBER,
    title: 'a whole number, 0 or more',
    minimum: 0,
  }),
  allow: described('The only actions that a run may take.', oneOrMore(choice(...GUARDED_ACTIONS))),
};

export const GUARD: Schema = {
  description: 'Limits what one run may do, destroy included. Only --override-guard lifts it.',
  title: 'a map such as {max_deletes: 3}',
  type: ['object', 'null'],
  ...withKeys(KEYS),
};

export function interpretGuard(value: FieldValue): Guard {
  const entries = given(value)?.entries(Object.keys(KEYS));
  return {
    maxDeletes: given(entries?.get('max_deletes'))?.integer(0, Number.MAX_SAFE_INTEGER),
    allow: given(entries?.get('allow'))
      ?.items()
      .map((item) => item.choice(GUARDED_ACTIONS)),
    location: value.location,
  };
}
