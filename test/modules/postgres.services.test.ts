import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../support/services/postgres.ts';
import { Caller, ODD, passesOwnTests } from './support.ts';

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.stop());

function caller(vars, password = server.env.PGPASSWORD) {
  const project = new Caller(
    'postgres',
    { host: server.env.PGHOST, port: server.env.PGPORT, user: 'postgres', ...vars },
    { defaults: { secrets: { PGPASSWORD: { env: 'ADMIN_PASSWORD' } } } },
  );
  project.env.ADMIN_PASSWORD = password;
  return project;
}

async function queryIn(database, text, user = 'postgres', password = server.env.PGPASSWORD) {
  const client = new pg.Client({ host: server.env.PGHOST, port: server.env.PGPORT, database, user, password });
  await client.connect();
  return client
    .query({ text, rowMode: 'array' })
    .then(({ rows }) => rows?.flat())
    .finally(() => client.end());
}

test('it passes its own tests', () => passesOwnTests('postgres', server.env));

test('for an administrator who is no superuser, odd names and passwords are data', async () => {
  await server.query("CREATE ROLE admin LOGIN CREATEDB CREATEROLE PASSWORD 'admin-password'");
  const [owner, reader, database, password] = [`o ${ODD}`, `r ${ODD}`, `d ${ODD}`, `p ${ODD}`];
  const grant = (more) => ({ role: reader, database, ...more });
  const project = caller(
    {
      user: 'admin',
      roles: { [owner]: null, [reader]: { password, member_of: 'team' }, team: { login: false } },
      databases: { [database]: { owner, public_connect: false } },
      grants: [
        grant({ privileges: 'CONNECT' }),
        grant({ schema: ODD, privileges: ['usage'] }),
        grant({ schema: ODD, on: 'tables', privileges: ['all'] }),
        grant({ schema: ODD, on: 'sequences', privileges: ['usage'] }),
      ],
      migrations: 'sql',
    },
    'admin-password',
  );
  const schema = pg.escapeIdentifier(ODD);
  project.write("sql/1 it's.sql", `CREATE SCHEMA ${schema}`);
  project.spyOn('psql');
  const { all } = await project.apply('--verbose');
  expect(all + project.calls().join('\n')).not.toMatch(/admin-password|p a "b"/);

  project.write('sql/2.sql', `CREATE TABLE ${schema}.later (id serial);`);
  await project.apply();
  await project.settled();
  const inserted = `INSERT INTO ${schema}.later DEFAULT VALUES RETURNING id`;
  expect(await queryIn(database, inserted, reader, password)).toEqual([1]);

  project.set({ grants: [grant({ privileges: ['connect'] })] });
  await project.apply();
  await expect(queryIn(database, inserted, reader, password)).rejects.toThrow('permission denied');
  await project.destroy();
  expect(await server.query("SELECT rolname FROM pg_roles WHERE rolname ~ '^(o |r |team)'")).toEqual([]);
});

test('an existing database is taken over only when asked, and its migrations start after the baseline', async () => {
  await server.query('CREATE DATABASE legacy');
  await queryIn('legacy', 'CREATE TABLE one ()');
  const project = caller({ databases: { legacy: {} }, migrations: 'sql' });
  project.write('sql/1.sql', 'CREATE TABLE one ();\n');
  project.write('sql/9.sql', '\uFEFFCREATE TABLE nine (id int);\r\n');
  project.write('sql/10.sql', '-- shellform: no-transaction\nCREATE INDEX CONCURRENTLY ON nine (id);\n');
  const failure = async () => (await project.fails('apply', '-y')).all;
  const ledger = () => queryIn('legacy', 'SELECT name FROM shellform.migrations ORDER BY position');
  expect(await failure()).toContain('"import: true"');
  await project.fails('destroy', '-y');

  project.set({ import: true });
  expect(await failure()).toContain('Set "baseline"');
  project.set({ baseline: '1.sql' });
  await project.apply();
  expect(await ledger()).toEqual(['1.sql', '9.sql', '10.sql']);
  expect((await project.results()).migration).toBe('10.sql');

  project.write('sql/11.sql', 'CREATE TABLE half (); SELECT 1 / 0;');
  expect(await failure()).toContain('division by zero');
  project.write('sql/11.sql', 'CREATE TABLE half ();');
  project.write('sql/2.sql', 'SELECT 1;');
  expect(await failure()).toContain('2.sql comes before');
  project.remove('sql/2.sql');
  project.write('sql/1.sql', 'CREATE TABLE edited ();\n');
  expect(await failure()).toContain('1.sql was edited');
  project.write('sql/1.sql', 'CREATE TABLE one ();\r\n');
  await project.apply();
  expect(await ledger()).toEqual(['1.sql', '9.sql', '10.sql', '11.sql']);

  // On an empty database the baseline skips nothing.
  await server.query('DROP DATABASE legacy');
  await project.apply();
  expect(await queryIn('legacy', 'SELECT count(*)::int FROM one')).toEqual([0]);
});

test('neither a server that is down nor another server means gone', async () => {
  const other = await startPostgres();
  onTestFinished(other.stop);
  await other.query('CREATE ROLE pinned');
  const project = caller({ port: null, roles: { pinned: {} } });
  project.env.PGPORT = server.env.PGPORT;
  await project.apply();

  project.env.PGPORT = other.env.PGPORT;
  expect((await project.fails('destroy', '-y', '--no-refresh')).all).toContain('is another server');
  await other.halt();
  await project.fails('plan');

  project.env.PGPORT = server.env.PGPORT;
  project.set({ port: server.env.PGPORT });
  expect(await project.actions()).toEqual({ 'module.it.role[pinned]': 'update' });
});

test.each([
  [{ roles: { a: { pasword: 'x' } } }, 'A role takes only'],
  [{ databases: { ['é'.repeat(32)]: {} } }, '63 bytes'],
  [{ grants: [{ role: 'a', database: 'b', privileges: ['select'] }] }, 'A grant is on a database'],
])('it refuses %j in the plan', async (vars, message) => {
  expect((await caller(vars).fails('plan')).all).toContain(message);
});

test('a database passes to its new owner before the old one is dropped', async () => {
  const ownedBy = (owner) => ({ roles: { [owner]: {} }, databases: { estate: { owner } } });
  const project = caller(ownedBy('founder'));
  await project.apply();
  project.set(ownedBy('heir'));
  await project.apply();
  expect(await queryIn('postgres', "SELECT datdba::regrole FROM pg_database WHERE datname = 'estate'")).toEqual([
    'heir',
  ]);
  expect(await server.query("SELECT FROM pg_roles WHERE rolname = 'founder'")).toEqual([]);
});
