import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from '../project.ts';
import { unprivileged } from './postgres.ts';
import { freePort, requireProgram, startServer } from './server.ts';

/** Starts a pooler on loopback for the current test. `env` leads to PostgreSQL; gives the variables that lead here. */
export async function startPgBouncer(env, settings) {
  const pgbouncer = requireProgram('pgbouncer', 'PgBouncer');
  const { prefix, options } = await unprivileged(pgbouncer);
  const dir = temporaryFolder();
  chmodSync(dir, 0o755);
  const port = await freePort();
  const all = {
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_type: 'scram-sha-256',
    auth_file: join(dir, 'users'),
    ...settings,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(all.auth_file, `"${env.PGUSER}" "${env.PGPASSWORD}"\n`);
  writeFileSync(
    join(dir, 'ini'),
    `[databases]\n* = host=${env.PGHOST} port=${env.PGPORT}\n[pgbouncer]\n${lines.join('')}`,
  );

  const login = { host: all.listen_addr, port, user: env.PGUSER, password: env.PGPASSWORD, database: env.PGDATABASE };
  const connect = () => new pg.Client({ ...login, ssl: false }).on('error', () => undefined).connect();
  const [program, ...args] = [...prefix, pgbouncer, join(dir, 'ini')];
  const ready = async () => (await connect()).end().then(() => true);
  const server = await startServer(program, args, { ...options, cwd: dir, ready });
  onTestFinished(server.stop);
  return { env: { ...env, PGPORT: String(port) }, connect };
}
