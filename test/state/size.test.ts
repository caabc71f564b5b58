import { constants } from 'node:buffer';
import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/model/util/json.ts';
import { encodeSnapshot, parseByRecord } from '../../src/state/format/snapshot.ts';
import { EXPECTED } from './format-1.ts';
import { addressesOf, put, record, refusal, TestState } from './support.ts';

const intent = (address, script) => ({ put: address, record: { ...record(), running: { script, token: address } } });

test('19 results of 15 MiB, more than a string holds, are read from the journal and from the snapshot', async () => {
  const state = new TestState();
  const text = 'x'.repeat(15 * 2 ** 20);
  const session = await state.open();
  const names = Array.from({ length: 19 }, (_, index) => `r${index}`);
  await Promise.all(
    names.map((name) => session.commit([{ put: name, record: { ...record(text), outputs: { text } } }])),
  );
  expect(await refusal(session.commit([intent('more', 'create')]))).toMatch(/more was not started.*limit is 512 MiB/);
  const expectWhole = async (suffix) => {
    expect(statSync(state.path(suffix)).size).toBeGreaterThan(constants.MAX_STRING_LENGTH);
    const { resources } = await state.read();
    expect(names.filter((name) => resources.get(name)?.outputs.text !== text)).toEqual([]);
  };
  await expectWhole('.journal');
  await session.close();
  await expectWhole('');
});

test('an encrypted state that is converted in several slices is read whole', async () => {
  const state = new TestState();
  const text = 'é'.repeat(7 * 2 ** 20);
  await state.write([put('a', text)], { passphrase: 'pass' });
  expect((await state.read({ passphrase: 'pass' })).resources.get('a').text === text).toBe(true);
});

test('past the limit no create or update starts, but results are stored and deletes make room', async () => {
  const state = new TestState();
  const session = await state.open({ sizeLimit: 5000 });
  await session.commit([intent('big', 'create'), intent('running', 'create')]);
  await session.commit([put('big', 'x'.repeat(6000))]);
  for (const script of ['create', 'update']) {
    expect(await refusal(session.commit([intent('next', script)]))).toContain('The largest is big');
  }
  await session.commit([put('running', 'id=7')]);
  expect(addressesOf(await state.read())).toEqual(['big', 'running']);
  await session.commit([intent('running', 'delete')]);
  await session.commit([{ remove: 'big' }]);
  await session.commit([intent('next', 'create')]);
});

test('reading by record gives what reading the whole gives, or nothing', () => {
  const tricky = record('\n    }\n  }\n  "resources": {');
  const state = { ...EXPECTED, resources: new Map([...EXPECTED.resources, ['resources', tricky]]) };
  const content = encodeSnapshot(state);
  expect(parseByRecord(content)).toEqual(parseJson(content.toString()));
  for (let length = 0; length < content.length - 1; length += 7) {
    expect(parseByRecord(content.subarray(0, length))).toBeUndefined();
  }
  expect(
    parseByRecord(Buffer.from(content.toString().replace('\n    },\n    "web', '\n    }\n    "web'))),
  ).toBeUndefined();
});
