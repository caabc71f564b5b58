import type { Retry } from '../../model/record.ts';
import { parseDuration } from '../../model/util/duration.ts';
import { fields, listOf, number, optional, someOf } from '../../model/util/shape.ts';
import { isMap } from '../../model/value.ts';
import { type FieldValue, given, mergeEntries, readGiven, withoutUndefined } from './field-value.ts';
import { BLOCKS_AND_DEFAULTS, type OptionField, RESOURCES, type SettingField } from './kinds.ts';
import { computed, DURATION, described, oneOrMore, WHOLE_NUMBER, withKeys } from './schema-parts.ts';

/** One duration alone, as in `timeout: 5m`, is recorded for each of these. */
const PLAIN_TIMEOUT_KEYS = ['create', 'read', 'update', 'delete'] as const;

/** These limit a whole wait, in which a script runs many times. */
export const DEFAULT_WAIT_MS = { ready: 300_000, verify_delete: 60_000 };

const TIMEOUT_KEYS = [...PLAIN_TIMEOUT_KEYS, 'ready', 'verify_delete'] as const;

export const TIMEOUT = {
  kind: 'setting',
  key: 'timeout_ms' as const,
  in: BLOCKS_AND_DEFAULTS,
  description: 'How long a script may run: one duration, or a map by action. Default: no limit.',
  schema: {
    ...DURATION,
    title: `${DURATION.title}, or a map of them by action`,
    type: ['string', 'number', 'object', 'null'],
    ...withKeys({
      ...Object.fromEntries(PLAIN_TIMEOUT_KEYS.map((name) => [name, described(`The limit for ${name}.`, DURATION)])),
      ready: described('How long ready is repeated. Default: 5m.', DURATION),
      verify_delete: described('How long read is repeated after delete. Default: 1m.', DURATION),
    }),
  },
  merges: true,
  read(_, { layers }): { readonly [name in (typeof TIMEOUT_KEYS)[number]]?: number } | undefined {
    const byAction = layers.flatMap((layer): [string, FieldValue][] =>
      isMap(layer.plain) ? [...layer.entries(TIMEOUT_KEYS)] : PLAIN_TIMEOUT_KEYS.map((name) => [name, layer]),
    );
    return readGiven(
      new Map(byAction),
      (limit) =>
        limit.milliseconds() ||
        limit.fail('is zero', 'Use null for the default, which for a single script is no limit.'),
    );
  },
  stored: someOf(TIMEOUT_KEYS, number),
  afterEdit: 'edited',
} satisfies SettingField;

const LIFETIME = 'a duration such as 12h or 30d';

export const EXPIRES_AFTER = {
  kind: 'option',
  key: 'expiresAfter' as const,
  in: RESOURCES,
  description: 'This long after its create, its import or its last renewal, it is updated or replaced.',
  schema: { ...DURATION, title: LIFETIME },
  knownWhenPlanning: true,
  read(value): number | undefined {
    const ms = parseDuration(value.text()) ?? value.expected(LIFETIME);
    return ms || value.fail('is zero', 'Use null for no expiry, or "always: true" to update it in every apply.');
  },
} satisfies OptionField;

const RETRY_KEYS = {
  attempts: described('How many times a script may run in all.', WHOLE_NUMBER),
  delay: described('The wait before the second attempt. Default: 1s.', DURATION),
  on_exit: described(
    'Retry only these exit codes. Default: any failure.',
    oneOrMore({ ...WHOLE_NUMBER, title: 'an exit code' }),
  ),
};

export const RETRY = {
  kind: 'setting',
  in: BLOCKS_AND_DEFAULTS,
  description: 'Runs a failed script again, with backoff. Default: one attempt.',
  schema: { ...computed('a map such as {attempts: 3, delay: 2s}', ['object']), ...withKeys(RETRY_KEYS) },
  merges: true,
  read(value, { layers }): Retry {
    const entries = mergeEntries(layers, Object.keys(RETRY_KEYS));
    const attempts =
      given(entries.get('attempts')) ?? value.fail('has no "attempts"', 'Add one, such as "attempts: 3".');
    const codes = given(entries.get('on_exit'))?.items();
    return withoutUndefined({
      attempts: attempts.integer(1, 10_000),
      delay_ms: given(entries.get('delay'))?.milliseconds() ?? 1000,
      on_exit: codes?.map((code) => code.integer(1, 255)),
    });
  },
  stored: fields({ attempts: number, delay_ms: number, on_exit: optional(listOf(number)) }),
  afterEdit: 'edited',
} satisfies SettingField;
