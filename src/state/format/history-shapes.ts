import { RUN_OUTCOMES } from '../../model/history.ts';
import { fields, listOf, oneOf, optional, text } from '../../model/util/shape.ts';

const ORIGIN = {
  id: text,
  started: text,
  user: text,
  host: text,
  commit: optional(text),
  job_url: optional(text),
  command: text,
};

export const originShape = fields(ORIGIN);

export const changeShape = fields({
  address: text,
  action: text,
  reasons: listOf(text),
  moved_from: optional(text),
  outcome: optional(oneOf('failed', 'unfinished')),
});

export const runShape = fields({ ...ORIGIN, outcome: oneOf(...RUN_OUTCOMES), changes: listOf(changeShape) });
