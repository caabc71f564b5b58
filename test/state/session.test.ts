import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { unseal } from '../../src/state/format/encryption.ts';
import { forceUnlock } from '../../src/state/open.ts';
import { temporaryFolder } from '../support/project.ts';
import { addressesOf, filesIn, parseState, put, record, refusal, TestState } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

test('every file is private and starts with the name of the state', async () => {
  const state = new TestState();
  await state.write([put('a')]);
  const session = await state.open();
  await session.commit([put('b')]);
  expect(statSync(state.path('.journal')).mode & 0o777).toBe(0o600);
  await session.close();
  expect(readdirSync(state.dir).sort()).toEqual(['state.json', 'state.json.backup', 'state.json.previous']);
  for (const name of readdirSync(state.dir)) expect(statSync(join(state.dir, name)).mode & 0o777).toBe(0o600);
});

test('the backup is a copy of the snapshot, and the previous state is the one before the run', async () => {
  const state = new TestState();
  await state.write([put('a')]);
  const first = readFileSync(state.path(), 'latin1');
  await state.write([{ remove: 'a' }]);
  const files = filesIn(state.dir);
  expect(files['state.json.backup']).toBe(files['state.json']);
  expect(files['state.json.previous']).toBe(first);
});

test('commits made together show at once, share one line and leave the snapshot alone', async () => {
  const state = new TestState();
  const session = await state.open();
  await session.commit([]);
  const [snapshot, serial] = [readFileSync(state.path(), 'utf8'), session.current.serial];
  const commits = [session.commit([put('a', 'old')]), session.commit([put('b')]), session.commit([put('a', 'new')])];
  expect(session.current.resources.get('a').text).toBe('new');
  await Promise.all(commits);
  expect(await state.read()).toEqual({ ...session.current, serial: serial + 1 });
  expect(readFileSync(state.path(), 'utf8')).toBe(snapshot);
});

test('closing waits for a commit that nobody awaited', async () => {
  const state = new TestState();
  const session = await state.open();
  void session.commit([put('a')]);
  await session.close();
  expect(addressesOf(parseState(readFileSync(state.path(), 'utf8'), 'state'))).toEqual(['a']);
});

test('only a write session writes', async () => {
  const session = await new TestState().open({ access: 'lock' });
  expect(() => session.commit([])).toThrow('cannot write');
});

test('the folder of a state is made by the first write, not by a plan', async () => {
  const state = new TestState('new/földer 1/state.json');
  await state.read({ access: 'lock' });
  expect(readdirSync(state.dir)).toEqual([]);
  await state.write([put('a')]);
  expect(addressesOf(await state.read())).toEqual(['a']);
});

test('a link to a state stays a link, and shares its lock', async () => {
  const state = new TestState();
  const link = join(temporaryFolder(), 'link.json');
  symlinkSync(state.path(), link);
  await new TestState(link).write([put('a')]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(addressesOf((await state.open()).current)).toEqual(['a']);
  expect(await refusal(new TestState(link).open())).toContain('is locked');
});

test.each([
  ['', 'state.json.backup'],
  ['{"format_version": 1, "ser', 'state.json.backup'],
  [Buffer.from([0xc3, 0x28, 0xff]), 'it is not text'],
  ['{"format_version": 3}', 'Upgrade shellform'],
])('the unreadable state %j is refused and left as it is', async (content, expected) => {
  const state = new TestState();
  await state.write([put('a')]);
  writeFileSync(state.path(), content);
  const before = filesIn(state.dir);
  for (const access of ['peek', 'lock', 'write']) expect(await refusal(state.open({ access }))).toContain(expected);
  expect(filesIn(state.dir)).toEqual(before);
});

test('a folder in place of the state, or a file in place of its folder, is refused', async () => {
  const state = new TestState();
  mkdirSync(state.path());
  expect(await refusal(state.open())).toContain('Cannot read the state');
  writeFileSync(state.path('.txt'), '');
  expect(await refusal(new TestState(state.path('.txt/state.json')).read())).toContain('Cannot read the state');
});

test('a removed snapshot means a fresh start only if the backup shows nothing on record', async () => {
  const state = new TestState();
  await state.write([put('a')]);
  await state.write([{ remove: 'a' }]);
  rmSync(state.path());
  const session = await state.open();
  expect(session.exists).toBe(false);
  await session.commit([put('b')]);
  rmSync(state.path());
  expect(await refusal(state.read())).toMatch(/still \S+backup and \S+journal/);
});

test('a forced replacement keeps the last good backup, and is no way around a wrong passphrase', async () => {
  const state = new TestState();
  await state.write([put('a')], { passphrase: 'right' });
  const good = readFileSync(state.path('.backup'), 'latin1');
  expect(await refusal(state.open({ passphrase: 'wrong', discardDamaged: true }))).toContain('does not decrypt');
  writeFileSync(state.path(), '');
  const session = await state.open({ passphrase: 'right', discardDamaged: true });
  await session.replace({ serial: 0, resources: new Map(), outputs: {} });
  expect(Object.values(filesIn(state.dir))).toContain(good);
});

test('a journal that is removed under a run stops it', async () => {
  const state = new TestState();
  const session = await state.open();
  await session.commit([put('a')]);
  rmSync(state.path('.journal'));
  expect(await refusal(session.commit([put('b')]))).toContain('was removed');
});

test('a snapshot that cannot be written at the end loses nothing', async () => {
  const state = new TestState();
  await state.write([put('a')]);
  mkdirSync(state.path('.previous'));
  await state.write([put('b')]);
  expect(state.warnings().join()).toContain('could not be brought up to date');
  expect(addressesOf(await state.read({ access: 'lock' }))).toEqual(['a', 'b']);
});

async function failedRun(edits, options) {
  const state = new TestState();
  const session = await state.open({ rescueDir: join(state.dir, 'missing'), ...options });
  await forceUnlock(state.location, {});
  await refusal(session.commit(edits));
  return () => refusal(session.close());
}

test('a rescue falls back on the temporary folder, encrypted if the state is', async () => {
  const close = await failedRun([put('a', 'telltale')], { passphrase: 'pass' });
  const folder = temporaryFolder();
  vi.stubEnv('TMPDIR', folder);
  const message = await close();
  const [[name, content]] = Object.entries(filesIn(folder));
  expect(message).toContain(`shellform state push ${join(folder, name)} --state `);
  expect(content).not.toContain('telltale');
  expect(await unseal(content, 'pass', 'state', name)).toContain('telltale');
});

test('with nowhere to save them, the unsaved records are shown, less what is sensitive', async () => {
  const secretive = {
    ...record('password=telltale'),
    outputs: { id: 'i-123', password: 'telltale' },
    inputs: { environment: { NAME: 'shop', TOKEN: 'tell\ntelltale' } },
    sensitive_paths: ['environment.TOKEN', 'outputs.password'],
  };
  const hidden = { ...record('telltale=1'), outputs: { telltale: '1' }, settings: { sensitive: true } };
  const outputs = { token: { value: 'telltale', sensitive: true } };
  const plain = await failedRun([{ put: 'a', record: secretive }, { put: 'b', record: hidden }, { outputs }]);
  const encrypted = await failedRun([put('a', 'telltale')], { passphrase: 'pass' });
  vi.stubEnv('TMPDIR', join(temporaryFolder(), 'missing'));

  const message = await plain();
  expect(message).toMatch(/"NAME":"shop".*"id":"i-123"/);
  expect(message).not.toContain('telltale');
  const [envelope] = /\{.*\}/s.exec(await encrypted());
  expect(await unseal(envelope, 'pass', 'state', 'shown')).toContain('telltale');
});
