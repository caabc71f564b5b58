// Every released format opens in every store.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unseal } from '../../src/state/format/encryption.ts';
import { REPOSITORY } from '../support/build.ts';
import { EXPECTED, FIXTURE_PASSPHRASE } from './format-1.ts';
import { TestState } from './support.ts';

const VARIANTS = ['plain', 'with-journal', 'encrypted', 'encrypted-with-journal'];

async function planted(backend, format, variant) {
  const path = join(REPOSITORY, `fixtures/state/format-${format}`, variant, 'shellform.state.json');
  const lines = existsSync(`${path}.journal`) ? readFileSync(`${path}.journal`, 'utf8').split(/(?<=\n)/) : [];
  const state = new TestState(backend.newUrl(), backend.env);
  await backend.plant(state.url, readFileSync(path, 'utf8'), lines);
  return { state, passphrase: variant.startsWith('encrypted') ? FIXTURE_PASSPHRASE : undefined };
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
}
