import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../support/services/postgres.ts';
import { Example } from './example.ts';

test('makes roles, a database and grants, rotates a password, repairs drift and cleans up', async () => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  const { PGHOST: host, PGPORT: port, PGPASSWORD } = server.env;
  const example = new Example('postgres', {
    ADMIN_PASSWORD: PGPASSWORD,
    SHELLFORM_VAR_host: host,
    SHELLFORM_VAR_port: port,
  });
  const readOrders = async (user, password) => {
    const client = new pg.Client({ host, port, user, password, database: 'shop', ssl: false });
    await client.connect();
    return (await client.query('TABLE orders').finally(() => client.end())).rows;
  };
  const passwords = async () => JSON.parse((await example.ok('output', 'passwords', '--json')).stdout);

  const { all } = await example.apply('--verbose');
  const first = await passwords();
  expect([await readOrders('shop', first.shop), await readOrders('reports', first.reports)]).toEqual([[], []]);
  for (const password of [first.shop, PGPASSWORD]) expect(all).not.toContain(password);

  await example.apply('--replace', 'module.password[reports].password');
  const second = await passwords();
  expect(second.shop).toBe(first.shop);
  await expect(readOrders('reports', first.reports)).rejects.toThrow('password authentication failed');

  await server.query(`ALTER ROLE reports NOLOGIN;
    REVOKE CONNECT ON DATABASE shop FROM reports; GRANT CONNECT ON DATABASE shop TO PUBLIC`);
  await example.converge({
    'module.db.role[reports]': 'update',
    'module.db.database[shop]': 'update',
    'module.db.grant[reports/shop]': 'create',
  });
  expect(await readOrders('reports', second.reports)).toEqual([]);

  expect((await example.fails('destroy', '-y')).all).toContain('prevent_destroy');
  await example.destroy('--var', 'protect=false');
  const made =
    'SELECT rolname FROM pg_roles WHERE oid >= 16384 UNION SELECT datname FROM pg_database WHERE oid >= 16384';
  expect(await server.query(made)).toEqual([]);
});
