// What every store must do, seen through a session in this process.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newHolder } from '../../src/state/holder.ts';
import { forceUnlock, openStore } from '../../src/state/open.ts';
import { until } from '../support/project.ts';
import { addressesOf, parseState, put, record, refusal, TestState } from './support.ts';

export function sessionConformance(backend) {
  const newState = () => new TestState(backend.newUrl(), backend.env);
  const unlock = (state) => forceUnlock(state.location, backend.env);
  const everything = async (state) => Object.values(await backend.contents(state.url)).join('\n');

  /** Leaves a journal behind, as a run that died would. */
  async function abandon(state, edits, options = {}) {
    const session = await state.open(options);
    await session.commit(edits);
    await unlock(state);
    await session.close();
  }

  async function lockedStore(state) {
    const store = await openStore(state.location, backend.env);
    expect(await store.tryLock(newHolder('apply'), () => undefined)).toBeUndefined();
    await store.read();
    return store;
  }

  test('a session that commits nothing creates nothing and changes nothing', async () => {
    const state = newState();
    const lookAround = async () => {
      for (const access of ['peek', 'lock', 'write']) await (await state.open({ access, passphrase: 'new' })).close();
    };
    await lookAround();
    expect(await backend.contents(state.url)).toEqual({});
    await state.write([put('a')]);
    const before = await backend.contents(state.url);
    await lookAround();
    expect(await backend.contents(state.url)).toEqual(before);
  });

  test('sessions that are closed or refused leave no descriptor open', async () => {
    const state = newState();
    await state.write([put('a')]);
    const openDescriptors = () => readdirSync('/dev/fd').length;
    const before = openDescriptors();
    for (let round = 0; round < 10; round++) {
      const session = await state.open();
      await refusal(state.open());
      await session.commit([put('b')]);
      await session.close();
    }
    await until(() => openDescriptors() <= before, 'the descriptors to close');
  });

  test('any text and every digit survive the journal and the snapshot', async () => {
    const state = newState();
    const outputs = Object.fromEntries([
      ['__proto__', { constructor: 12345678901234567890123n }],
      ['text', 'nul \0, line\nbreak \u2028, half \ud800, é 🙂'],
    ]);
    const edit = { put: '__proto__["a\\nb"]', record: { ...record(), outputs } };
    const session = await state.open();
    await session.commit([edit]);
    expect([...(await state.read()).resources]).toEqual([[edit.put, edit.record]]);
    await session.close();
    expect([...(await state.read()).resources]).toEqual([[edit.put, edit.record]]);
  });

  test('a long journal is read whole, left alone by a plan and compacted by the next writer', async () => {
    const state = newState();
    const session = await state.open();
    for (let index = 0; index < 30; index++) await session.commit([put(`r${index}`, 'x'.repeat(index * 1500))]);
    await unlock(state);
    await session.close();

    const left = await backend.contents(state.url);
    expect(await state.read({ access: 'lock' })).toEqual(session.current);
    expect(await backend.contents(state.url)).toEqual(left);
    await (await state.open()).close();
    expect(await state.read()).toEqual(session.current);
    expect(await everything(state)).not.toContain('"put"');
  });

  test('a reader without the lock never sees the state go back or come apart', async () => {
    const state = newState();
    let writing = true;
    const writer = (async () => {
      for (let round = 0; round < 15; round++) await state.write([put(`a${round}`), put(`b${round}`)]);
    })().finally(() => {
      writing = false;
    });
    let seen = 0;
    while (writing) {
      const { size } = (await state.read()).resources;
      expect(size % 2).toBe(0);
      expect(size).toBeGreaterThanOrEqual(seen);
      seen = size;
      await new Promise(setImmediate);
    }
    await writer;
    expect((await state.read()).resources.size).toBe(30);
  });

  test('a refusal names the holder and the ways out, and other states stay free', async () => {
    const state = newState();
    await state.open({ operation: 'state rm' });
    const message = await refusal(state.open({ access: 'lock' }));
    expect(message).toMatch(new RegExp(`locked by \\S+@\\S+ \\(pid ${process.pid}, running state rm since 2.* UTC\\)`));
    expect(message).toMatch(/--lock-timeout.*force-unlock/);
    expect(await refusal(state.open({ lockTimeoutMs: 60 }))).toContain('Gave up after 60ms');
    await newState().write([put('a')]);
  });

  test('a run that waits gets the lock and sees what the holder wrote, unless it is interrupted', async () => {
    const state = newState();
    const holder = await state.open();
    const interrupt = new AbortController();
    const interrupted = refusal(state.open({ lockTimeoutMs: 120_000, signal: interrupt.signal }));
    const waiting = state.open({ lockTimeoutMs: 120_000 });
    await until(() => state.events.filter(({ type }) => type === 'note').length === 2);
    interrupt.abort();
    expect(await interrupted).toContain('Interrupted');
    await holder.commit([put('a')]);
    await holder.close();
    expect(addressesOf((await waiting).current)).toEqual(['a']);
  });

  test('an idle holder learns of a forced unlock', async () => {
    const state = newState();
    expect(await unlock(state)).toBeUndefined();
    const session = await state.open();
    expect(await unlock(state)).toContain(`pid ${process.pid}`);
    await until(() => session.lost.aborted);
    expect(session.lost.reason.message).toContain('force-unlock');
  });

  test('after a forced unlock no kind of write gets through, and the new lock stands', async () => {
    const state = newState();
    await state.write([put('a')]);
    const old = await lockedStore(state);
    await old.append('unfinished');
    await unlock(state);
    const successor = await state.open();
    await successor.commit([put('b')]);
    const before = await backend.contents(state.url);

    await expect(old.append('late\n')).rejects.toThrow();
    await expect(old.write('snapshot', Buffer.from('late'))).rejects.toThrow();
    await expect(old.write('backup', Buffer.from('late'))).rejects.toThrow();
    await expect(old.remove('backup')).rejects.toThrow();
    await expect(old.clearJournal()).rejects.toThrow();
    await old.close();
    expect(await backend.contents(state.url)).toEqual(before);
    expect(await refusal(state.open())).toContain('is locked');
    await successor.commit([put('c')]);
  });

  test('what could not be written is rescued, with a serial that only a later writer overtakes', async () => {
    const state = newState();
    const session = await state.open();
    await session.commit([put('a')]);
    await unlock(state);
    for (const name of ['b', 'c', 'd', 'e']) await refusal(session.commit([put(name)]));
    expect(session.lost.aborted).toBe(true);
    const [, path] = /state push (\S+) --state /.exec(await refusal(session.close()));

    expect(statSync(path).mode & 0o777).toBe(0o600);
    const rescued = parseState(readFileSync(path, 'utf8'), path);
    expect(addressesOf(rescued)).toEqual(['a', 'b', 'c', 'd', 'e']);
    await (await state.open()).close();
    const stored = await state.read();
    expect([addressesOf(stored), stored.lineage]).toEqual([['a'], rescued.lineage]);
    expect(stored.serial).toBeLessThanOrEqual(rescued.serial);
    await abandon(state, [put('z')]);
    expect((await state.read()).serial).toBeGreaterThan(rescued.serial);
  });

  test('replacing takes the given lineage, never lowers the serial and drops a journal', async () => {
    const state = newState();
    await abandon(state, [put('a')]);
    for (const serial of [1, 500]) {
      const session = await state.open();
      const before = session.current.serial;
      await session.replace({ lineage: 'other', serial, resources: new Map([['b', record()]]), outputs: {} });
      await session.close();
      const after = await state.read();
      expect([after.lineage, addressesOf(after)]).toEqual(['other', ['b']]);
      expect(after.serial).toBeGreaterThanOrEqual(Math.max(serial, before + 1));
    }
  });

  test('a damaged state is refused untouched, and kept aside by a forced replacement', async () => {
    const state = newState();
    await state.write([put('a')]);
    const store = await lockedStore(state);
    await store.write('snapshot', Buffer.from('{"half'));
    await store.close();
    const before = await backend.contents(state.url);
    expect(await refusal(state.open())).toContain(store.nameOf('backup'));
    expect(await backend.contents(state.url)).toEqual(before);

    const session = await state.open({ discardDamaged: true });
    await session.replace({ lineage: 'new', serial: 1, resources: new Map([['b', record()]]), outputs: {} });
    await session.close();
    expect(addressesOf(await state.read())).toEqual(['b']);
    expect(Object.values(await backend.contents(state.url))).toContain('{"half');
  });

  test('a snapshot that went missing is not read as an empty state', async () => {
    const state = newState();
    await state.write([put('a')]);
    const store = await lockedStore(state);
    await store.remove('snapshot');
    await store.close();
    expect(await refusal(state.open())).toContain(`copy ${store.nameOf('backup')} to`);
  });

  test('the first write with a passphrase leaves nothing plain, not even a journal of a dead run', async () => {
    const state = newState();
    await state.write([put('a', 'telltale')]);
    await abandon(state, [put('b', 'telltale'.repeat(9000))]);
    const session = await state.open({ passphrase: 'one' });
    expect(state.warnings().join()).toContain('is not encrypted');
    await session.commit([put('c', 'telltale')]);
    expect(await everything(state)).not.toContain('telltale');
    await session.close();
    expect(await everything(state)).not.toContain('telltale');
    expect(addressesOf(await state.read({ passphrase: 'one' }))).toEqual(['a', 'b', 'c']);
  });
}
