// PostgreSQL as people run it: behind a pooler, with several schemas and roles, and with strict settings.
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import pg from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { forceUnlock } from '../../src/state/open.ts';
import { Project, temporaryFolder, until, waitForFile } from '../support/project.ts';
import { makeCertificate } from '../support/services/certificate.ts';
import { startPgBouncer } from '../support/services/pgbouncer.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { postgresBackend } from './backends.ts';
import { addressesOf, put, refusal, TestState } from './support.ts';

const backend = postgresBackend();
const unique = (prefix) => `${prefix}_${randomUUID().slice(0, 8)}`;

function slowProject(env) {
  const create = `echo create >>calls; echo id=7 >&3; ${waitForFile('go')}; echo ended >>calls`;
  const project = new Project({ state: `postgres://?name=${unique('s')}`, resources: { a: { create } } });
  project.env = env;
  return project;
}

/** A database of its own, with a role that has no rights yet. */
async function database(setup = '') {
  const [name, role] = [unique('db'), unique('role')];
  await backend.server.query(`CREATE DATABASE ${name}`);
  await backend.server.query(`CREATE ROLE ${role} LOGIN PASSWORD 'pass'`);
  const { PGHOST: host, PGPORT: port, PGUSER: user, PGPASSWORD: password } = backend.env;
  const admin = await new pg.Client({ host, port, user, password, database: name }).on('error', () => 0).connect();
  onTestFinished(() => admin.end());
  await admin.query(setup);
  const stateFor = (login) => (path?) =>
    new TestState('postgres://', {
      ...backend.env,
      ...login,
      PGDATABASE: name,
      PGOPTIONS: path && `-csearch_path=${path}`,
    });
  return { admin, role, asAdmin: stateFor({}), asRole: stateFor({ PGUSER: role, PGPASSWORD: 'pass' }) };
}

describe('PgBouncer', () => {
  test('in transaction mode two applies are refused before any script, and a plan without the lock works', async () => {
    const project = slowProject((await startPgBouncer(backend.env, { pool_mode: 'transaction' })).env);
    project.write('go', '');
    for (const { all } of await Promise.all([project.fails('apply', '-y'), project.fails('apply', '-y')])) {
      expect(all).toContain('transaction mode');
    }
    expect(project.calls()).toEqual([]);
    expect(await project.actions('--no-lock')).toEqual({ a: 'create' });
  });

  test.each([
    { pool_mode: 'transaction', default_pool_size: 1 },
    { pool_mode: 'transaction', server_round_robin: 1 },
    { pool_mode: 'statement' },
  ])('%j is found out, and no lock stays in the pool', async (settings) => {
    const { env, connect } = await startPgBouncer(backend.env, settings);
    const others = await Promise.all([connect(), connect(), connect()]);
    await Promise.all(others.map((each) => each.query('SELECT pg_sleep(0.05)').then(() => each.end())));
    expect(await refusal(new TestState('postgres://', env).open())).toContain('shares its sessions');
    expect(await backend.server.query(`SELECT FROM pg_locks WHERE locktype = 'advisory'`)).toEqual([]);
  });

  test('in session mode one apply runs, the other is told who, and a kill frees the lock', async () => {
    const project = slowProject((await startPgBouncer(backend.env, { pool_mode: 'session' })).env);
    const first = project.start(['apply', '-y']);
    await until(() => project.exists('calls'));
    expect((await project.fails('apply', '-y')).all).toContain(`pid ${first.pid},`);
    first.kill('SIGKILL');
    project.write('go', '');
    await project.apply('--lock-timeout', '2m');
    await project.settled();
  });

  test('in session mode a pool of one is enough', async () => {
    const { env } = await startPgBouncer(backend.env, { pool_mode: 'session', default_pool_size: 1 });
    const state = new TestState(`postgres://?name=${unique('s')}`, env);
    await state.write([put('a')]);
    expect(addressesOf(await state.read())).toEqual(['a']);
  });
});

describe('a state that a role cannot see is an error', () => {
  test.each([
    ['the schema is on its search_path', 'ops,public'],
    ['it is the only one there', 'ops'],
    ['nobody gave it a search_path', undefined],
  ])('without USAGE, when %s', async (_, path) => {
    const { admin, role, asAdmin, asRole } = await database('CREATE SCHEMA ops; GRANT ALL ON SCHEMA public TO PUBLIC');
    await asAdmin('ops').write([put('a')]);
    await admin.query(`GRANT ALL ON ops.shellform_state TO ${role}`);
    for (const access of ['peek', 'write']) {
      expect(await refusal(asRole(path).open({ access }))).toContain('lacks USAGE on the schema ops');
    }
    await admin.query(`GRANT USAGE ON SCHEMA ops TO ${role}`);
    expect(addressesOf(await asRole('public,ops').read())).toEqual(['a']);
  });

  test('with a search_path that names no schema', async () => {
    expect(await refusal((await database()).asAdmin('opps').read())).toContain('no schema of its search_path, opps');
  });

  test('under row-level security, unless a policy shows that there is none', async () => {
    const { admin, role, asAdmin, asRole } = await database();
    await asAdmin().write([put('a')]);
    await admin.query(`GRANT ALL ON shellform_state TO ${role}; ALTER TABLE shellform_state ENABLE ROW LEVEL SECURITY`);
    await admin.query(`CREATE POLICY own ON shellform_state USING (name = 'own')`);
    expect(await refusal(asRole().read())).toContain('row-level security');
    const own = new TestState('postgres://?name=own', asRole().environment);
    expect((await own.read()).serial).toBe(0);
    await own.write([put('b')]);
    expect(addressesOf(await own.read())).toEqual(['b']);
  });
});

test('a role that could not finish a run is refused at its start, and may still plan', async () => {
  const { admin, role, asAdmin, asRole } = await database();
  expect(await refusal(asRole().open())).toContain('lacks CREATE on the schema public');
  await asAdmin().write([put('a')]);
  await admin.query(`GRANT SELECT, INSERT, UPDATE ON shellform_state TO ${role}`);
  expect(await refusal(asRole().open())).toContain('lacks DELETE');
  const environment = { ...asAdmin().environment, PGOPTIONS: '-cdefault_transaction_read_only=on' };
  expect(await refusal(asAdmin().open({ environment }))).toContain('read-only');
  expect(addressesOf(await asRole().read({ access: 'lock' }))).toEqual(['a']);
});

describe('states of one name in two schemas', () => {
  test('have separate records, locks and identities', async () => {
    const { admin, role, asAdmin, asRole } = await database('CREATE SCHEMA one');
    await admin.query(`CREATE SCHEMA ${role} AUTHORIZATION ${role}`);
    const one = await asAdmin('one').open();
    await one.commit([put('a')]);
    const two = await asRole().open();
    expect(two.identity).not.toBe(one.identity);
    expect(await refusal(asAdmin('public,one').open())).toContain('is locked');
    expect(await forceUnlock(asRole().location, asRole().environment)).toContain(`pid ${process.pid}`);
    expect(await forceUnlock(asRole().location, asRole().environment)).toBeUndefined();
    await one.commit([put('b')]);
    expect([one.lost.aborted, addressesOf(two.current)]).toEqual([false, []]);
  });

  test('still exclude the lock of version 0.1, and are excluded by it', async () => {
    const { admin, asAdmin } = await database('CREATE SCHEMA one');
    const hash = createHash('sha256').update('shellform default').digest();
    const keys = [hash.readUInt32BE(0) >>> 1, hash.readUInt32BE(4) >>> 1];
    const lockAsReleased = async () =>
      (await admin.query('SELECT pg_try_advisory_lock($1, $2) AS won', keys)).rows[0].won;
    const state = asAdmin('one');
    const session = await state.open();
    expect(await lockAsReleased()).toBe(false);
    await session.close();
    expect(await lockAsReleased()).toBe(true);
    await admin.query(`SET application_name = 'shellform|apply|42|1|ann|far'`);
    expect(await refusal(state.open())).toContain('ann@far (pid 42');
    expect(await forceUnlock(state.location, state.environment)).toContain('ann@far');
    await state.write([put('a')]);
  });
});

describe('connection settings', () => {
  const read = (query, env = {}) => new TestState(`postgres://?name=x&${query}`, { ...backend.env, ...env }).read();

  test.each([
    ['', { PGSERVICE: 'prod' }, /service is not supported.*PGSERVICE/],
    ['service=prod', {}, /service is not supported/],
    ['keepalives_idle=5', {}, /keepalives_idle is not supported/],
    ['', { PGHOSTADDR: '127.0.0.1' }, /PGHOSTADDR/],
    ['', { PGGSSENCMODE: 'require' }, /PGGSSENCMODE/],
    ['', { PGREQUIRESSL: '1' }, /PGREQUIRESSL/],
    ['', { PGHOST: '127.0.0.1,127.0.0.1' }, /host is a list/],
    ['connect_timeout=soon', {}, /connect_timeout must be a whole number/],
    ['channel_binding=on', {}, /channel_binding must be one of/],
    ['channel_binding=require', {}, /channel_binding is require/],
    ['', { PGREQUIREAUTH: 'md5,password' }, /require_auth does not allow .* scram-sha-256/],
    ['require_auth=!scram-sha-256', {}, /require_auth does not allow/],
    ['require_auth=md5,!password', {}, /require_auth must list/],
    ['target_session_attrs=standby', {}, /target_session_attrs is standby/],
    ['target_session_attrs=read-write', { PGOPTIONS: '-cdefault_transaction_read_only=on' }, /read-only session/],
  ])('%j with %j is refused by name', async (query, env, expected) => {
    expect(await refusal(read(query, env))).toMatch(expected);
  });

  test.each([
    ['service=', { PGSERVICE: 'for-psql' }],
    ['gssencmode=disable&target_session_attrs=read-write', { PGREQUIREAUTH: 'scram-sha-256' }],
    ['require_auth=!password,!none&target_session_attrs=primary', {}],
  ])('%j with %j connects', async (query, env) => {
    expect((await read(query, env)).serial).toBe(0);
  });

  test('application_name names the session, and so the holder', async () => {
    const state = new TestState(`${backend.newUrl()}&application_name=nightly`, backend.env);
    await state.open();
    expect(await backend.server.query(`SELECT FROM pg_stat_activity WHERE application_name = 'nightly'`)).toHaveLength(
      1,
    );
    expect(await refusal(state.open())).toContain('locked by the session "nightly" of the role postgres at 127.0.0.1');
  });

  test("the process's own variables play no part", async () => {
    vi.stubEnv('PGOPTIONS', '-csearch_path=elsewhere');
    onTestFinished(() => vi.unstubAllEnvs());
    expect((await read('')).serial).toBe(0);
  });

  test('channel_binding=require and require_auth hold against a server that asks for less', async () => {
    const hba = 'host all trusted 127.0.0.1/32 trust\nhost all plain 127.0.0.1/32 password';
    const server = await startPostgres({ tls: await makeCertificate(temporaryFolder()), hba });
    onTestFinished(server.stop);
    await server.query(`CREATE ROLE trusted LOGIN; CREATE ROLE plain LOGIN PASSWORD '${server.env.PGPASSWORD}'`);
    const connect = (query) => read(query, server.env);
    await connect('channel_binding=require&sslmode=require&sslnegotiation=direct&ssl_min_protocol_version=TLSv1.3');
    await connect('user=trusted&require_auth=none');
    await connect('user=plain');
    for (const query of ['user=trusted', 'user=plain', 'sslmode=disable']) {
      expect(await refusal(connect(`channel_binding=require&${query}`))).toContain('channel_binding is require');
    }
    expect(await refusal(connect('user=trusted&require_auth=scram-sha-256'))).toContain('method, none');
    // A wrong password would get another error, had it been sent.
    expect(await refusal(connect('user=plain&password=wrong&require_auth=!password'))).toContain('method, password');
  });

  test('connect_timeout ends the wait for a server that says nothing', async () => {
    const silent = createServer((socket) => socket.on('error', () => 0).resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    onTestFinished(() => void silent.close());
    expect(await refusal(read(`connect_timeout=1&port=${silent.address().port}`))).toContain('timeout');
  });
});

test('after a restart during a create, the run says so at once, and a second apply waits for the script', async () => {
  const project = slowProject(backend.env);
  const watched = () => {
    const run = Object.assign(project.start(['apply', '-y']), { said: '' });
    run.all.on('data', (chunk) => {
      run.said += chunk;
    });
    return { run };
  };
  const { run: first } = watched();
  await until(() => project.exists('calls'));
  await backend.server.halt();
  await until(() => first.said.includes('its lock was lost'));
  await backend.server.resume();
  const { run: second } = watched();
  await until(() => second.said.includes('Waiting for') || project.read('calls') !== 'create\n');
  expect(project.read('calls')).toBe('create\n');
  project.write('go', '');
  expect((await first).exitCode).toBe(1);
  expect((await second).exitCode, second.said).toBe(0);
  expect(project.calls()).toEqual(['create', 'ended']);
  await project.settled();
});
