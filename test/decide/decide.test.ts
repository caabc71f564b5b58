// The table under "What happens to an instance" in docs/planning.md, row by row. `?` marks a conditional action.
import { describe, expect, test } from 'vitest';
import { decide, isWithinPlan } from '../../src/decide/decide.ts';
import { certainly, possibly } from '../../src/decide/facts.ts';
import { aheadOf } from '../../src/decide/graph/order.ts';
import { decideRemoval } from '../../src/decide/graph/removal.ts';
import { graphFacts } from '../../src/decide/graph/triggers.ts';
import { protectionErrors } from '../../src/decide/guards/refusals.ts';
import { UNKNOWN } from '../../src/model/value.ts';
import { GONE, LINKS, PLAIN, present, record, STALE, spec, UPDATABLE, withInputs } from './support.ts';

const NO_FACTS = { links: LINKS, replaceTriggers: [], updateTriggers: [], deleteFailed: false };
const idempotent = { settings: { idempotent: true } };
const updatable = { scripts: UPDATABLE };
const bigger = { environment: { SIZE: '2' } };
const failed = record({ status: 'failed', cause: 'its create exited with 1' });
const tainted = (cause) => record({ status: 'tainted', cause }, idempotent);
const halfMade = tainted('its create exited with 1');
const drifted = { reading: present({ size: '9' }) };

// biome-ignore format: a table
const IN_THE_SPEC = {
  'is failed': [
    ['and read finds nothing', spec(), failed, { reading: GONE }, 'create'],
    ['and is not read', spec(), failed, {}, 'create'],
    ['and read finds an object', spec(), failed, { reading: present() }, 'refuse'],
    ['and has --delete-failed', spec(), failed, { deleteFailed: true }, 'replace'],
    ['and import finds its object', spec({ import: {} }), failed, { found: present() }, 'import'],
  ],
  'is tainted': [
    ['and is not idempotent', spec(), halfMade, {}, 'replace'],
    ['and idempotent', spec(idempotent), halfMade, {}, 'create'],
    ['and idempotent, with a changed input', withInputs(bigger, idempotent), halfMade, {}, 'replace'],
    ['and idempotent, by a delete that was cut short', spec(idempotent), tainted('its delete timed out after 1s'), {}, 'replace'],
  ],
  'is not there': [
    ['as it is not on record', spec(), undefined, {}, 'create'],
    ['as read says that it is gone', spec(), record(), { reading: GONE }, 'create'],
    ['and import finds it', spec({ import: {} }), undefined, { found: present() }, 'import'],
    ['and import finds nothing', spec({ import: {} }), undefined, { found: GONE }, 'create'],
    ['and import finds it stale', spec({ import: {}, ...updatable }), undefined, { found: STALE }, 'update'],
  ],
  'must be replaced': [
    ['for a changed trigger', withInputs({ triggers: { value: 'b' } }, updatable), record({}, updatable), {}, 'replace'],
    ['if a trigger turns out to change', withInputs({ triggers: { value: UNKNOWN } }), record(), {}, 'replace?'],
    ['for replace_triggered_by or --replace', spec(), record(), { replaceTriggers: [certainly('asked')] }, 'replace'],
    ['for replace_on: [drift]', spec({ replaceOn: ['drift'] }), record(), drifted, 'replace'],
    ['for replace_on: [scripts]', spec({ replaceOn: ['scripts'], scripts: { ...PLAIN, create: 'new' } }), record(), {}, 'replace'],
  ],
  'is out of date': [
    ['by an input, and has update', withInputs(bigger, updatable), record({}, updatable), {}, 'update'],
    ['by an input, and is idempotent', withInputs(bigger, idempotent), record({}, idempotent), {}, 'update'],
    ['by an input, and cannot be updated', withInputs(bigger), record(), {}, 'replace'],
    ['by an input that is ignored', withInputs(bigger, { ignoreChanges: ['environment.SIZE'] }), record(), {}, 'none'],
    ['if update_triggered_by turns out to fire', spec(updatable), record({}, updatable), { updateTriggers: [possibly('maybe')] }, 'update?'],
    ['as read says that it is stale', spec(updatable), record({}, updatable), { reading: STALE }, 'update'],
    ['as its last update did not finish', spec(updatable), record({ status: 'updating' }, updatable), {}, 'update'],
  ],
  'has drifted or was edited': [
    ['and has update', spec(updatable), record({}, updatable), drifted, 'update'],
    ['and cannot be updated', spec(), record(), drifted, 'none'],
    ['in its update script', spec({ scripts: { ...PLAIN, update: 'new' } }), record({}, updatable), {}, 'update'],
    ['in its create script, and cannot be updated', spec({ scripts: { ...PLAIN, create: 'new' } }), record(), {}, 'none'],
  ],
  'is otherwise unchanged': [
    ['and has always', spec({ always: true }), record(), {}, 'update'],
    ['but for its delete', spec({ scripts: { ...PLAIN, delete: 'new' } }), record(), {}, 'record'],
    ['but for its dependencies', spec(), record(), { links: { ...LINKS, dependencies: ['db'] } }, 'record'],
    ['and its read is put off', spec(updatable), record({}, updatable), { readLater: 'later' }, 'create?'],
    ['in every way', spec(), record(), { reading: present() }, 'none'],
  ],
};

describe.each(Object.entries(IN_THE_SPEC))('an instance that %s', (_, rows) => {
  test.each(rows)('%s', (_, desired, onRecord, facts, expected) => {
    const { action, conditional } = decide(desired, onRecord, { ...NO_FACTS, ...facts });
    expect(action + (conditional ? '?' : '')).toBe(expected);
  });
});

test.each([
  ['is ready', {}, present(), 'delete'],
  ['is gone', {}, GONE, 'forget'],
  ['has no delete', { hasDelete: false }, undefined, 'forget'],
  ['is listed under forget', { listed: true }, undefined, 'forget'],
  ['is failed', { status: 'failed' }, undefined, 'keep'],
  ['is failed and gone', { status: 'failed' }, GONE, 'forget'],
  ['is failed and has no delete', { status: 'failed', hasDelete: false }, undefined, 'forget'],
])('a removed instance that %s', (_, facts, reading, expected) => {
  expect(decideRemoval({ status: 'ready', hasDelete: true, listed: false, ...facts }, reading).action).toBe(expected);
});

const guarded = { settings: { prevent_destroy: true } };

test.each([
  ['is in the spec alone', record(), spec(guarded), true],
  ['is on record, and left out of the spec', record({}, guarded), spec(), true],
  ['is on record, and the resource is removed', record({}, guarded), undefined, true],
  ['is on record, and false in the spec', record({}, guarded), spec({ liftsProtection: true }), false],
  ['is nowhere', record(), spec(), false],
])('prevent_destroy that %s', (_, onRecord, desired, isRefused) => {
  const codes = protectionErrors('delete', 'web', onRecord, desired).map(({ code }) => code);
  expect(codes).toEqual(isRefused ? ['prevent_destroy'] : []);
});

test.each([
  ['has not changed', 3, 3, undefined, []],
  ['has changed since, perhaps before a crash', 3, 4, undefined, [true]],
  ['will change', 3, 3, true, [true]],
  ['may change', 3, 3, false, [false]],
  ['was only just named', undefined, 4, true, []],
])('replace_triggered_by a source that %s', (_, seen, current, coming, certainties) => {
  const block = { replaceTriggeredBy: ['db'], updateTriggeredBy: [] };
  const position = { prefix: '', block, upstream: { resources: new Set(['db']), deferred: false } };
  const revisions = { current: new Map([['db', current]]), coming: new Map([['db', coming]]) };
  const { replaceTriggers } = graphFacts(position, record({ seen_revisions: { db: seen } }), revisions);
  expect(replaceTriggers.map(({ certain }) => certain)).toEqual(certainties);
});

test.each([
  ['a conditional replacement', { action: 'replace' }, false],
  ['one that only a later read could call for', { action: 'replace', awaitsRead: true }, true],
  ['a conditional update', { action: 'update' }, true],
])('ahead of a certain delete, whether %s stays conditional', (_, decision, conditional) => {
  expect(aheadOf('db', { ...decision, conditional: true, reasons: [] }).conditional).toBe(conditional);
});

test.each([
  ['update', 'replace', true],
  ['record', 'none', true],
  ['update', 'none', false],
  ['create', 'update', false],
  ['replace', 'create', false],
])('whether an apply may %s where the plan said %s', (action, planned, isAllowed) => {
  expect(isWithinPlan(action, planned)).toBe(isAllowed);
});
