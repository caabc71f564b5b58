import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { fileBackend } from './backends.ts';
import { fixtureConformance } from './fixture-conformance.ts';
import { parseState, serializeState, TestState } from './support.ts';

const FIXTURES = join(REPOSITORY, 'fixtures/state/format-1');

fixtureConformance(fileBackend());

test('a snapshot is written back byte for byte, but for its format', () => {
  const text = readFileSync(join(FIXTURES, 'plain/shellform.state.json'), 'utf8');
  expect(serializeState(parseState(text, 'state'))).toBe(text.replace('"format_version": 1', '"format_version": 2'));
});

test.each(['plain', 'with-journal'])('format 1 is upgraded before a line joins its journal: %s', async (name) => {
  const state = new TestState('shellform.state.json');
  cpSync(join(FIXTURES, name), state.dir, { recursive: true });
  const format = () => JSON.parse(readFileSync(join(state.dir, 'shellform.state.json'), 'utf8')).format_version;
  await state.read();
  expect(format()).toBe(1);
  const session = await state.open();
  const header = { project: { spec: 'shellform.yaml' }, stage: 'production' };
  await session.commit([{ header }]);
  expect([format(), (await state.read()).header]).toEqual([2, header]);
  await session.close();
  expect((await state.read()).header).toEqual(header);
});
