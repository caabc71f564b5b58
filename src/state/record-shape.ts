import { formatAddress, tryParseAddress } from '../model/address.ts';
import { INPUT_KINDS, type InstanceRecord, SCRIPT_NAMES, type UpdateTarget } from '../model/record.ts';
import {
  anything,
  count,
  dictOf,
  either,
  fields,
  listOf,
  object,
  oneOf,
  optional,
  type Shape,
  someOf,
  text,
} from '../model/util/shape.ts';
import { SETTING_FIELDS } from '../spec/fields/table.ts';

const flag = optional(oneOf(true));
const texts = listOf(text);

const SETTINGS = {
  dir: optional(text),
  ...Object.fromEntries(Array.from(SETTING_FIELDS, ([key, { stored }]) => [key, optional(stored)])),
};

const status = oneOf('ready', 'failed', 'tainted', 'updating', 'waiting');

const TARGET: Record<keyof UpdateTarget, Shape> = {
  id: text,
  status,
  cause: optional(text),
  scripts: someOf(SCRIPT_NAMES, text),
  inputs: someOf(INPUT_KINDS, dictOf(either(text, oneOf(null)))),
  settings: fields(SETTINGS),
  sensitive_paths: optional(texts),
  dependencies: texts,
  revision: count,
  moved_from: optional(text),
  renewed_at: optional(text),
  seen_revisions: optional(dictOf(count)),
};

const running: Shape = optional(
  fields({
    script: oneOf(...SCRIPT_NAMES),
    token: text,
    confidential: flag,
    verifies: flag,
    keeps: flag,
    target: optional(fields(TARGET)),
    was: optional(fields({ status, cause: optional(text), running: (value) => running(value) })),
  }),
);

const RECORD: Record<keyof InstanceRecord, Shape> = {
  ...TARGET,
  running,
  text,
  outputs: object,
  baseline: optional(fields({ text, outputs: object })),
};

export const recordShape = fields(RECORD);
export const outputsShape = dictOf(fields({ value: anything, sensitive: flag }));

/** Only in its one stored spelling, or a single instance could be on record twice. */
export function isResourceAddress(candidate: string): boolean {
  const address = tryParseAddress(candidate);
  return address?.block?.kind === 'resource' && formatAddress(address) === candidate;
}
