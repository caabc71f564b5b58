import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { keyFor } from '../../src/state/format/encryption.ts';
import { encodeEntry, replay } from '../../src/state/format/journal.ts';
import { addressesOf, filesIn, put, refusal, TestState } from './support.ts';

const COMMITS = [[put('a', 'é🙂')], [put('b'), put('c')], [{ remove: 'a' }, put('d')]];
/** After each line. The first one changes nothing. */
const STAGES = [[], [], ['a'], ['a', 'b', 'c'], ['b', 'c', 'd']];

describe.each([
  ['plain', undefined],
  ['encrypted', 'pass'],
])('%s', (_, passphrase) => {
  /** The files that a run leaves if it dies after its last commit. */
  async function crashed() {
    const state = new TestState();
    await state.write([], { passphrase });
    const session = await state.open({ passphrase });
    for (const edits of COMMITS) await session.commit(edits);
    const [snapshot, journal] = ['', '.journal'].map((suffix) => readFileSync(state.path(suffix)));
    await session.close();
    const restore = (bytes) => {
      writeFileSync(state.path(), snapshot);
      writeFileSync(state.path('.journal'), bytes);
    };
    return { state, journal, restore };
  }

  test('cut at any byte, the journal gives exactly its whole lines', async () => {
    const { state, journal, restore } = await crashed();
    for (let length = 0; length <= journal.length; length++) {
      const cut = journal.subarray(0, length);
      restore(cut);
      const lines = cut.filter((byte) => byte === 10).length;
      expect(addressesOf(await state.read({ passphrase })), `cut at ${length}`).toEqual(STAGES[lines]);
    }
  });

  test('a run can go on after a torn line, and die in its turn', async () => {
    const { state, journal, restore } = await crashed();
    restore(journal.subarray(0, -9));
    await (await state.open({ passphrase })).commit([put('e')]);
    expect(addressesOf(await state.read({ passphrase }))).toEqual(['a', 'b', 'c', 'e']);
  });

  test('zeros from a power cut are passed over in the last line only', async () => {
    const { state, journal, restore } = await crashed();
    restore(Buffer.from(journal).fill(0, journal.length - 40, journal.length - 20));
    expect(addressesOf(await state.read({ passphrase }))).toEqual(STAGES.at(-2));
    restore(Buffer.from(journal).fill(0, 3, 8));
    expect(await refusal(state.read({ passphrase }))).toContain('line 1');
  });

  test('a change to any byte of a finished line is refused', async () => {
    const { state, journal, restore } = await crashed();
    for (let index = 0; index < journal.length - 1; index++) {
      restore(journal.map((byte, at) => (at === index ? byte ^ 1 : byte)));
      expect(await refusal(state.read({ passphrase })), `byte ${index}`).toMatch(/state\.json\.journal.*\n.*\.backup/);
    }
  });

  test('lines that are dropped, repeated, swapped or foreign are refused, and nothing changes', async () => {
    const { state, journal, restore } = await crashed();
    const [a, b, c, d] = journal.toString().split(/(?<=\n)/);
    for (const lines of [[b, c, d], [a, b, d], [a, b, b], [a, c, b], [(await crashed()).journal]]) {
      restore(lines.join(''));
      const before = filesIn(state.dir);
      expect(await refusal(state.open({ passphrase }))).toContain('state.json.journal cannot be read');
      expect(filesIn(state.dir)).toEqual(before);
    }
  });

  test('the backup and the journal together replace a lost snapshot', async () => {
    const state = new TestState();
    await state.write([put('a')], { passphrase });
    await (await state.open({ passphrase })).commit([put('b')]);
    writeFileSync(state.path(), readFileSync(state.path('.backup')));
    expect(addressesOf(await state.read({ passphrase }))).toEqual(['a', 'b']);
  });
});

test('an encrypted entry counts only in its own place, even with a fresh checksum', async () => {
  const key = await keyFor('pass');
  const snapshot = { lineage: 'l', serial: 0, resources: new Map(), outputs: {} };
  const asFirstLine = (line) => {
    const payload = line.trimEnd().split(' ')[2];
    return `${createHash('sha256').update(`journal l 1 ${payload}`).digest('hex').slice(0, 16)} 1 ${payload}\n`;
  };
  const replayed = (serial, lineage, sealedWith) =>
    replay(snapshot, asFirstLine(encodeEntry({ serial, edits: [put('a')] }, lineage, sealedWith)), key, 'journal');
  expect(addressesOf(replayed(1, 'l', key))).toEqual(['a']);
  expect(() => replayed(2, 'l', key)).toThrow('altered');
  expect(() => replayed(1, 'other', key)).toThrow('altered');
  expect(() => replayed(1, 'l', undefined)).toThrow('altered');
});
