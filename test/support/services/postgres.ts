import { appendFileSync, chownSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import { cleanEnvironment } from '../project.ts';
import { freePort, requireProgram, restartable, startServer } from './server.ts';

const NOBODY = { uid: 65534, gid: 65534 };

/** PostgreSQL and PgBouncer refuse to run as root. Where another user cannot reach them, root poses as one in a user namespace. */
export async function unprivileged(program) {
  if (process.getuid() !== 0) return { prefix: [], options: {} };
  const { failed } = await execa(program, ['--version'], { ...NOBODY, cwd: '/', reject: false });
  if (!failed) return { prefix: [], options: NOBODY };
  return { prefix: [requireProgram('unshare', 'util-linux'), '--map-user=65534', '--map-group=65534'], options: {} };
}

/**
 * Starts an empty server on loopback. `env` holds the PG* variables of its superuser, and `url` says the same
 * without the password. `halt` and `resume` keep its data; `stop` removes it. `tls` is a `{cert, key}` in PEM,
 * and `hba` holds lines that go before the others in pg_hba.conf.
 */
export async function startPostgres({ tls, hba = '' } = {}) {
  const postgres = realpathSync(requireProgram('postgres', 'PostgreSQL'));
  const { prefix, options } = await unprivileged(postgres);
  const dir = mkdtempSync(join(tmpdir(), 'shellform-postgres-'));
  const own = (path) => options.uid && chownSync(path, options.uid, options.gid);
  const privateFile = (name, content) => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    own(join(dir, name));
    return join(dir, name);
  };
  own(dir);

  const port = await freePort();
  const login = { host: '127.0.0.1', port, user: 'postgres', password: 'pg-test-password', database: 'postgres' };
  const data = join(dir, 'data');
  const query = async (text, values?) => {
    const client = new pg.Client({ ...login, ssl: false }).on('error', () => undefined);
    await client.connect();
    return client
      .query(text, values)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  };

  const { resume, halt, stop } = restartable(dir, () => {
    const [program, ...args] = [...prefix, postgres, '-D', data];
    const ready = () => query('SELECT 1');
    // SIGQUIT is its abrupt stop, which unlike SIGKILL also ends the processes that it started.
    return startServer(program, args, { ...options, cwd: dir, ready, stopSignal: 'SIGQUIT' });
  });

  try {
    const [program, ...args] = [...prefix, join(dirname(postgres), 'initdb'), '-D', data, '-U', login.user];
    args.push('--auth=scram-sha-256', `--pwfile=${privateFile('password', login.password)}`);
    args.push('--no-sync', '--encoding=UTF8', '--locale=C');
    await execa(program, args, { ...options, cwd: dir, env: cleanEnvironment, extendEnv: false });
    const settings = {
      listen_addresses: login.host,
      port,
      unix_socket_directories: '',
      fsync: 'off',
      ...(tls && {
        ssl: 'on',
        ssl_cert_file: privateFile('cert', tls.cert),
        ssl_key_file: privateFile('key', tls.key),
      }),
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name} = '${value}'\n`);
    appendFileSync(join(data, 'postgresql.conf'), lines.join(''));
    writeFileSync(join(data, 'pg_hba.conf'), `${hba}\nhost all all 127.0.0.1/32 scram-sha-256\n`);
    await resume();
  } catch (error) {
    await stop();
    throw error;
  }

  const env = {
    PGHOST: login.host,
    PGPORT: String(port),
    PGUSER: login.user,
    PGPASSWORD: login.password,
    PGDATABASE: login.database,
  };
  return { env, url: `postgres://${login.user}@${login.host}:${port}/${login.database}`, query, halt, resume, stop };
}
