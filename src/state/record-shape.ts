import { formatAddress, tryParseAddress } from '../model/address.ts';
import { INPUT_KINDS, type InstanceRecord, SCRIPT_NAMES, type Settings, type UpdateTarget } from '../model/record.ts';
import {
  anything,
  count,
  dictOf,
  either,
  fields,
  listOf,
  number,
  object,
  oneOf,
  optional,
  type Shape,
  text,
} from '../model/shape.ts';

function someOf(names: readonly string[], shape: Shape): Shape {
  return fields(Object.fromEntries(names.map((name) => [name, optional(shape)])));
}

const flag = optional(oneOf(true));
const texts = listOf(text);

const SETTINGS: Record<keyof Settings, Shape> = {
  dir: optional(text),
  working_directory: optional(text),
  interpreter: optional(texts),
  capture: optional(oneOf('text', 'stdout')),
  gone_on: optional(listOf(either(number, oneOf('empty')))),
  timeout_ms: optional(someOf(SCRIPT_NAMES, number)),
  retry: optional(fields({ attempts: number, delay_ms: number, on_exit: optional(listOf(number)) })),
  mutex: optional(text),
  connection: optional(
    fields({
      host: text,
      user: optional(text),
      port: optional(number),
      identity_file: optional(text),
      jump: optional(text),
      options: optional(dictOf(text)),
    }),
  ),
  secrets: optional(
    dictOf(
      either(
        fields({ env: text }),
        fields({ file: text }),
        fields({ command: text, dir: optional(text) }),
        fields({ from: text, key: text }),
      ),
    ),
  ),
  idempotent: flag,
  prevent_destroy: flag,
  delete_last: flag,
  sensitive: optional(either(texts, oneOf(true))),
};

const status = oneOf('ready', 'failed', 'tainted', 'updating');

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
  seen_revisions: optional(dictOf(count)),
};

const running: Shape = optional(
  fields({
    script: oneOf(...SCRIPT_NAMES),
    token: text,
    confidential: flag,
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
