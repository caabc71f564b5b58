import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { Project } from '../support/project.ts';
import { makeCertificate } from '../support/services/certificate.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { postgresBackend } from './backends.ts';
import { cliConformance } from './cli-conformance.ts';
import { fixtureConformance } from './fixture-conformance.ts';
import { historyConformance } from './history-conformance.ts';
import { sessionConformance } from './session-conformance.ts';
import { addressesOf, put, refusal, TestState } from './support.ts';

const backend = postgresBackend();
sessionConformance(backend);
cliConformance(backend);
historyConformance(backend);
fixtureConformance(backend);

test('a plan creates no table, and the first writers may race to', async () => {
  await backend.server.query('CREATE DATABASE fresh');
  const states = ['a', 'b', "c'; --", 'd'].map(
    (name) => new TestState(`postgres:///fresh?name=${encodeURIComponent(name)}`, backend.env),
  );
  await backend.server.query(`CREATE ROLE reader LOGIN PASSWORD 'reader'`);
  await states[0].read({ access: 'lock', environment: { ...backend.env, PGUSER: 'reader', PGPASSWORD: 'reader' } });
  await Promise.all(states.map((state, index) => state.write([put(`r${index}`)])));
  for (const [index, state] of states.entries()) expect(addressesOf(await state.read())).toEqual([`r${index}`]);
});

test('a table that may not be read is an error, not an empty state', async () => {
  const state = new TestState(backend.newUrl().replace('postgres@', 'outsider:outsider@'), backend.env);
  await new TestState(backend.newUrl(), backend.env).write([]);
  await backend.server.query(`CREATE ROLE outsider LOGIN PASSWORD 'outsider'`);
  expect(await refusal(state.read())).toContain('permission denied');
});

test('the statement in the manual restores the backup', async () => {
  const state = new TestState(`${backend.server.url}?name=prod`, backend.env);
  await state.write([put('a')]);
  await backend.server.query(`UPDATE shellform_state SET content = '' WHERE name = 'prod' AND part = 'snapshot'`);
  expect(await refusal(state.read())).toContain('it is empty');
  const [, statement] = /```sql\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, 'docs/state.md'), 'utf8'));
  await backend.server.query(statement);
  expect(addressesOf(await state.read())).toEqual(['a']);
});

test('the password comes from the URL, PGPASSWORD or the password file', async () => {
  const { PGPASSWORD } = backend.env;
  const url = backend.newUrl();
  await new TestState(url.replace('@', `:${PGPASSWORD}@`), { PGPASSWORD: 'wrong' }).write([put('a')]);
  const folder = new Project(undefined, { pgpass: `*:*:*:postgres:${PGPASSWORD}\n` });
  chmodSync(folder.path('pgpass'), 0o600);
  const read = (name) => new TestState(url, { PGPASSFILE: folder.path(name) }).read();
  expect(await refusal(read('missing'))).toContain('PGPASSWORD');
  expect(addressesOf(await read('pgpass'))).toEqual(['a']);
  chmodSync(folder.path('pgpass'), 0o644);
  expect(await refusal(read('pgpass'))).toContain('chmod 600');
});

test('a password in the URL is never printed or saved in a plan', async () => {
  const project = new Project({ resources: { a: { create: 'true' } } });
  const withPassword = (password) => backend.newUrl().replace('@', `:${password}@`);
  const { all } = await project.fails('plan', '--state', withPassword('hunter2'));
  expect(all).toContain('password authentication failed');
  expect(all).not.toContain('hunter2');
  const planned = await project.ok('plan', '--out', 'saved', '--state', withPassword(backend.env.PGPASSWORD));
  expect(planned.all + project.read('saved')).not.toContain(backend.env.PGPASSWORD);
});

test('sslmode asks for what it does in psql', async () => {
  const folder = new Project();
  await makeCertificate(folder.dir, 'other');
  const server = await startPostgres({ tls: await makeCertificate(folder.dir) });
  onTestFinished(server.stop);
  const usesTls = async (env) => {
    const session = await new TestState('postgres://', { ...server.env, ...env }).open();
    const query = `SELECT ssl FROM pg_stat_ssl JOIN pg_locks USING (pid) WHERE locktype = 'advisory'`;
    return server
      .query(query)
      .then(([{ ssl }]) => ssl)
      .finally(() => session.close());
  };
  const trusting = (name, PGSSLMODE) => ({ PGSSLMODE, PGSSLROOTCERT: folder.path(`${name}.crt`) });

  expect(await usesTls({ PGSSLMODE: 'disable' })).toBe(false);
  for (const env of [{}, { PGSSLMODE: 'require' }, trusting('server', 'verify-full')]) {
    expect(await usesTls(env)).toBe(true);
  }
  expect(await usesTls({ ...trusting('server', 'verify-ca'), PGHOST: 'localhost' })).toBe(true);
  expect(await refusal(usesTls({ ...trusting('server', 'verify-full'), PGHOST: 'localhost' }))).toContain('localhost');
  for (const env of [trusting('other', 'require'), trusting('other', 'verify-ca'), { PGSSLMODE: 'verify-full' }]) {
    expect(await refusal(usesTls(env))).toContain('certificate');
  }
  expect(await refusal(usesTls({ PGSSLMODE: 'on' }))).toContain('sslmode must be');
  const plainServer = new TestState(`${backend.newUrl()}&sslmode=require`, backend.env);
  expect(await refusal(plainServer.read())).toContain('does not support SSL');
});
