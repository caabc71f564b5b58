// A crash between any two writes to the store, in every operation that makes several.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { unseal } from '../../src/state/format/encryption.ts';
import { forceUnlock } from '../../src/state/open.ts';
import { FileStore } from '../../src/state/stores/file/store.ts';
import { temporaryFolder } from '../support/project.ts';
import { addressesOf, filesIn, put, record, TestState } from './support.ts';

afterEach(() => vi.restoreAllMocks());

/** Lets that many writes through and no more. */
function crashAfter(writes) {
  const progress = { writes: 0, crashed: false };
  for (const method of ['write', 'remove', 'append']) {
    const real = FileStore.prototype[method];
    vi.spyOn(FileStore.prototype, method).mockImplementation(function (...args) {
      progress.crashed = progress.writes++ >= writes;
      return progress.crashed ? Promise.reject(new Error('crashed')) : real.apply(this, args);
    });
  }
  return progress;
}

async function stateWithJournal(passphrase) {
  const state = new TestState();
  await state.write([], { passphrase });
  await state.write([put('a')], { passphrase });
  const session = await state.open({ passphrase });
  await session.commit([put('b')]);
  await forceUnlock(state.location, {});
  await session.close();
  return state;
}

const commit = (session) => session.commit([put('c')]);
const replace = (session) =>
  session.replace({ lineage: 'other', serial: 1, resources: new Map([['z', record()]]), outputs: {} });

test.each([
  { name: 'a commit', act: commit, result: ['a', 'b', 'c'] },
  { name: 'a first encrypted commit', given: 'new', to: 'new', act: commit, result: ['a', 'b', 'c'] },
  { name: 'a push', act: replace, result: ['z'] },
  { name: 'a first encrypted push', given: 'new', to: 'new', act: replace, result: ['z'] },
  { name: 'turning encryption on', to: 'new' },
  { name: 'a rotation', from: 'old', to: 'new' },
  { name: 'turning encryption off', from: 'old' },
])('a crash at any point of $name leaves the old state or the new', async (scenario) => {
  const { from, given = from, to, act = (session) => session.rekey(to), result = ['a', 'b'] } = scenario;
  const original = await stateWithJournal(from);
  const isUnder = (passphrase, content) =>
    passphrase === undefined
      ? !content.includes('ciphertext')
      : unseal(content, passphrase, 'state', '').then(
          (plain) => plain !== content,
          () => false,
        );

  for (let writes = 0, crashed = true; crashed; writes++) {
    const state = new TestState();
    cpSync(original.dir, state.dir, { recursive: true });
    const progress = crashAfter(writes);
    const session = await state.open({ passphrase: given, rescueDir: temporaryFolder() });
    const acknowledged = await act(session).then(
      () => true,
      () => false,
    );
    await session.close().catch(() => undefined);
    vi.restoreAllMocks();
    crashed = progress.crashed;

    const switched = await isUnder(to, readFileSync(state.path(), 'utf8'));
    const passphrase = switched ? to : from;
    const found = addressesOf(await state.read({ passphrase }));
    expect(acknowledged ? [result] : [result, ['a', 'b']], `after ${writes} writes`).toContainEqual(found);
    expect(switched || !acknowledged).toBe(true);
    const { 'state.json.journal': _, ...documents } = filesIn(state.dir);
    if (switched) for (const content of Object.values(documents)) expect(await isUnder(to, content)).toBe(true);

    await state.write([put('later')], { passphrase });
    writeFileSync(state.path(), readFileSync(state.path('.backup')));
    expect(addressesOf(await state.read({ passphrase }))).toEqual([...found, 'later'].sort());
  }
});
