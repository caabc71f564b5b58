// Every released format opens in every store.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/model/util/json.ts';
import { unseal } from '../../src/state/format/encryption.ts';
import { REPOSITORY } from '../support/build.ts';
import { EXPECTED, FIXTURE_PASSPHRASE } from './format-1.ts';
import { TestState } from './support.ts';

const VARIANTS = ['plain', 'with-journal', 'encrypted', 'encrypted-with-journal'];

async function planted(backend, format, variant) {
  const folder = join(REPOSITORY, `fixtures/state/format-${format}`, variant);
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : undefined);
  const [snapshot, journal, history] = ['', '.journal', '.history'].map((part) => read(`shellform.state.json${part}`));
  const state = new TestState(backend.newUrl(), backend.env);
  await backend.plant(state.url, snapshot, journal?.split(/(?<=\n)/) ?? [], history);
  return { state, read, passphrase: variant.startsWith('encrypted') ? FIXTURE_PASSPHRASE : undefined };
}

async function storedFormat(backend, { url }, passphrase) {
  const [, snapshot] = Object.entries(await backend.contents(url)).find(([name]) => /(^snapshot 0|\.json)$/.test(name));
  return JSON.parse(await unseal(snapshot, passphrase, 'state', 'The snapshot')).format_version;
}

export function fixtureConformance(backend) {
  test.each(VARIANTS)('format 1 opens whole, and is whole in format 2 after a write: %s', async (variant) => {
    const { state, passphrase } = await planted(backend, 1, variant);
    expect(await state.read({ passphrase, access: 'lock' })).toEqual(EXPECTED);
    expect(await storedFormat(backend, state, passphrase)).toBe(1);
    await state.write([], { passphrase });
    expect({ ...(await state.read({ passphrase })), serial: EXPECTED.serial }).toEqual(EXPECTED);
    expect(await storedFormat(backend, state, passphrase)).toBe(2);
  });

  test.each(VARIANTS)('format 2 opens whole with its history, and is whole after a write: %s', async (variant) => {
    const { state, read, passphrase } = await planted(backend, 2, variant);
    const { header, lineage, resources, outputs } = parseJson(read('pulled.json'));
    const expected = {
      header,
      lineage,
      serial: expect.any(Number),
      resources: new Map(Object.entries(resources)),
      outputs,
    };
    const { runs } = JSON.parse(read('history.json'), (_, value) => value ?? undefined);
    const expectWhole = async () => {
      const session = await state.open({ access: 'peek', passphrase });
      expect([session.current, await session.readHistory()]).toEqual([expected, runs]);
    };
    await expectWhole();
    await state.write([], { passphrase });
    await expectWhole();
  });
}
