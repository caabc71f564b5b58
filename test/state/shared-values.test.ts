import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/model/util/json.ts';
import { encodeSnapshot, parseByRecord, snapshotPieces } from '../../src/state/format/snapshot.ts';
import { parseState, record, serializeState, TestState } from './support.ts';

const SCRIPT = `# telltale\n${'true\n'.repeat(100)}`;
const many = (value) => Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`file${index}`, value]));
const large = () => ({
  ...record(),
  scripts: { create: SCRIPT, delete: 'true' },
  inputs: { watch: many('hash'), files: many(SCRIPT) },
});
const stateOf = (records) => ({ serial: 1, outputs: {}, resources: new Map(Object.entries(records)) });
const count = (text, part) => text.split(part).length - 1;

test('the journal and the snapshot each hold a large value once, also across a push, and give whole records', async () => {
  const state = new TestState();
  const session = await state.open();
  await session.commit([{ put: 'old', record: large() }]);
  await session.replace(stateOf({}));
  const { text, outputs, ...target } = large();
  const records = { a: large(), b: { ...large(), running: { script: 'update', token: 't', target } } };
  for (const [put, each] of Object.entries(records)) await session.commit([{ put, record: each }]);
  const expectOnceIn = async (suffix) => {
    const stored = readFileSync(state.path(suffix), 'utf8');
    expect([count(stored, 'telltale'), count(stored, '"hash"')]).toEqual([1, 40]);
    const { resources } = await state.read();
    expect(Object.fromEntries(resources)).toEqual(records);
    expect(resources.get('a').inputs.watch).toBe(resources.get('b').inputs.watch);
  };
  await expectOnceIn('.journal');
  await session.close();
  await expectOnceIn('');
  expect(JSON.parse([...snapshotPieces(session.current)].join('')).resources).toEqual(records);
});

test('any record comes back as it was, whatever its names and texts', () => {
  const name = fc.oneof(fc.constantFrom('shared', 'value', '__proto__', 'text'), fc.string());
  const text = fc.oneof(
    fc.string(),
    fc.constantFrom('\ud800', '\ud801', 'a', 'b').map((each) => each.repeat(300)),
  );
  const map = fc.array(fc.tuple(name, text), { maxLength: 80, size: 'max' }).map(Object.fromEntries);
  const records = fc.array(fc.tuple(map, map, fc.array(text, { maxLength: 40, size: 'max' })), { maxLength: 3 });
  const property = fc.property(records, (parts) => {
    const whole = parts.map(([files, outputs, dependencies], index) => [
      `r${index}`,
      { ...record(), inputs: { files }, outputs, dependencies, later: { files } },
    ]);
    const state = stateOf(Object.fromEntries(whole));
    const content = encodeSnapshot(state);
    expect([...snapshotPieces(parseState(content.toString(), 'state'))]).toEqual([...snapshotPieces(state)]);
    expect(parseByRecord(content)).toEqual(parseJson(content.toString()));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['is missing', () => undefined],
  ['refers to itself', (digest) => ({ value: {}, shared: { again: digest } })],
  ['has no value', () => ({})],
])('a state is refused if a shared value %s', (_, replacement) => {
  const json = JSON.parse(serializeState(stateOf({ a: large() })));
  const digest = json.resources.a.shared.scripts.create;
  json.shared[digest] = replacement(digest);
  expect(() => parseState(JSON.stringify(json), 'state')).toThrow('resources.a.shared refers to something');
});
