import { expect, test } from 'vitest';
import { answerOf, nextRead } from '../../src/decide/reads.ts';
import { acceptEditedCreate, acceptReading } from '../../src/decide/refresh.ts';
import { UNKNOWN } from '../../src/model/value.ts';
import { GONE, PLAIN, present, record, STALE, spec, withInputs } from './support.ts';

const imports = spec({ import: {} });
const noRead = { scripts: { create: 'make' } };
const updating = record({ status: 'updating' });

/** The reads that run, with `?` if one may fail, and then "later" if the apply must read again. */
function readsFor(desired, onRecord, conditions, answer) {
  const [answers, reads] = [{}, []];
  for (;;) {
    const next = nextRead(desired, onRecord, { refresh: true, deleteFailed: false, ...conditions }, answers);
    if (!next.inputs) return next.readLater ? [...reads, 'later'] : reads;
    reads.push(next.inputs + (next.mayFail ? '?' : ''));
    answers[next.inputs] = answer;
  }
}

// biome-ignore format: a table
test.each([
  ['is ready', spec(), record(), {}, present(), ['recorded']],
  ['is failed', spec(), record({ status: 'failed' }), {}, GONE, ['recorded']],
  ['is failed, with --delete-failed', spec(), record({ status: 'failed' }), { deleteFailed: true }, GONE, []],
  ['is tainted', imports, record({ status: 'tainted' }), {}, GONE, []],
  ['is not on record', spec(), undefined, {}, GONE, []],
  ['has no read', spec(noRead), record({}, noRead), { remade: true }, GONE, []],
  ['is planned with --no-refresh', spec(), record(), { refresh: false }, GONE, []],
  ['has a dependency that will change', spec(), record(), { pending: true }, present(), ['recorded?']],
  ['cannot be read until a dependency has changed', spec(), record(), { pending: true }, null, ['recorded?', 'later']],
  ['has a dependency that is made anew', spec(), record(), { pending: true, remade: true }, present(), ['recorded?', 'later']],
  ['is half updated', spec(), updating, {}, GONE, []],
  ['is half updated, and has a dependency that is made anew', spec(), updating, { remade: true }, GONE, ['later']],
  ['is half updated, and was put off', spec(), updating, { postponed: true }, GONE, ['recorded?']],
  ['is to be imported, even with --no-refresh', imports, undefined, { refresh: false }, present(), ['spec']],
  ['is failed, and has import', imports, record({ status: 'failed' }), {}, present(), ['spec']],
  ['is gone, and has import', imports, record(), {}, GONE, ['recorded', 'spec']],
  ['has import, and is not found before a dependency changes', imports, undefined, { pending: true }, GONE, ['spec?', 'later']],
  ['has import, and an unknown input', withInputs({ files: UNKNOWN }, { import: {} }), undefined, {}, GONE, ['later']],
])('the reads of an instance that %s', (_, desired, onRecord, conditions, answer, expected) => {
  expect(readsFor(desired, onRecord, conditions, answer)).toEqual(expected);
});

test.each([
  [0, true, undefined, 'present'],
  [44, false, undefined, 'gone'],
  [45, false, undefined, 'stale'],
  [1, false, undefined, undefined],
  [44, false, [1], undefined],
  [0, true, ['empty'], 'gone'],
  [0, false, ['empty'], 'present'],
])('read exits with %i; empty result: %s; gone_on: %j', (code, isEmpty, goneOn, answer) => {
  expect(answerOf(code, isEmpty, goneOn)).toBe(answer);
});

test.each([
  ['is as it was', present(), { size: '1' }, undefined],
  ['has drifted', present({ size: '9' }), { size: '9' }, 'accepted that it drifted: outputs.size'],
  ['is stale', STALE, { size: '1' }, 'read says it is stale, which only an apply can mend'],
  ['is gone', GONE, undefined, 'read says it is gone, so it is no longer on record'],
])('refresh of an object that %s', (_, reading, baseline, finding) => {
  const accepted = acceptReading(record(), spec(), reading);
  expect([accepted.next?.baseline.outputs, accepted.finding]).toEqual([baseline, finding]);
});

test.each([
  ['accepts an edited create', {}, 'new'],
  ['keeps the old create if the names of the inputs changed too', { environment: { OTHER: '1' } }, 'make'],
])('refresh %s', (_, inputs, create) => {
  const desired = withInputs(inputs, { scripts: { ...PLAIN, create: 'new' } });
  expect(acceptEditedCreate(record(), desired).scripts.create).toBe(create);
});
