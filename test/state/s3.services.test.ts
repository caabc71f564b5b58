import { expect, test } from 'vitest';
import { forceUnlock } from '../../src/state/open.ts';
import { S3Client } from '../../src/state/stores/s3/client.ts';
import { Project, until } from '../support/project.ts';
import { startInterceptor } from '../support/services/http-proxy.ts';
import { s3Backend } from './backends.ts';
import { cliConformance } from './cli-conformance.ts';
import { fixtureConformance } from './fixture-conformance.ts';
import { historyConformance } from './history-conformance.ts';
import { sessionConformance } from './session-conformance.ts';
import { addressesOf, put, refusal, TestState } from './support.ts';

const backend = s3Backend();
sessionConformance(backend);
cliConformance(backend);
historyConformance(backend);
fixtureConformance(backend);

/** The variables that lead to the server by way of an interceptor. */
async function proxy(interfere) {
  return { ...backend.env, AWS_ENDPOINT_URL: await startInterceptor(backend.env.AWS_ENDPOINT_URL, interfere) };
}

test.each([
  ['a 409', () => ({ status: 409 })],
  ['a 503', () => ({ status: 503 })],
  ['a 500 after it was carried out', (forward) => forward().then(() => ({ status: 500 }))],
  ['a lost answer', (forward) => forward().then(() => undefined)],
])('every request may first meet %s', async (_, fault) => {
  let count = 0;
  const state = new TestState(
    backend.newUrl(),
    await proxy((_, forward) => (count++ % 2 ? forward() : fault(forward))),
  );
  await state.write([put('a')]);
  expect(state.warnings()).toEqual([]);
  expect(addressesOf(await state.read({ access: 'lock', environment: backend.env }))).toEqual(['a']);
});

test.each([
  ['state.json.journal', (session) => session.commit([put('late')])],
  ['state.json', (session) => session.replace({ lineage: 'late', serial: 99, resources: new Map(), outputs: {} })],
])('a write to %s that is on its way during a forced unlock does not land', async (name, write) => {
  const gate = { shut: false, waiting: false };
  const env = await proxy(async ({ method, url }, forward) => {
    if (gate.shut && method === 'PUT' && url.endsWith(name)) {
      gate.waiting = true;
      await until(() => !gate.shut);
    }
    return forward();
  });
  const state = new TestState(backend.newUrl(), backend.env);
  await state.write([put('a')]);
  const session = await state.open({ environment: env });
  if (name.endsWith('journal')) await session.commit([]);
  gate.shut = true;
  const refused = refusal(write(session));
  await until(() => gate.waiting);
  await forceUnlock(state.location, backend.env);
  gate.shut = false;
  expect(await refused).toContain('can no longer be written');
  expect(addressesOf(await state.read())).toEqual(['a']);
});

test('a commit is one small request, however much is on record', async () => {
  const sizes = [];
  const env = await proxy(({ body }, forward) => sizes.push(body.length) && forward());
  const session = await new TestState(backend.newUrl(), env).open();
  await session.commit(Array.from({ length: 5000 }, (_, index) => put(`old${index}`)));
  sizes.length = 0;
  for (let index = 0; index < 100; index++) await session.commit([put(`new${index}`, 'x'.repeat(1000))]);
  const writes = sizes.filter((size) => size > 0);
  expect(writes.length).toBeLessThanOrEqual(104);
  expect(Math.max(...writes)).toBeLessThan(35_000);
});

test('a listing is followed through its pages', async () => {
  const client = new S3Client(backend.server.bucket, backend.env);
  const keys = Array.from({ length: 1003 }, (_, index) => `paged/a&b <é>+'${1000 + index}`);
  for (const key of keys) await client.put(key, Buffer.from('x'));
  expect(await client.list('paged/a&b <')).toEqual(keys);
});

test('a key may hold any character', async () => {
  const state = new TestState(`${backend.newUrl()} é+&=#%41(!)`, backend.env);
  await state.write([put('a', 'x'.repeat(40_000))]);
  expect(state.warnings()).toEqual([]);
  expect(addressesOf(await state.read())).toEqual(['a']);
});

test('a journal that lacks a segment is refused', async () => {
  const state = new TestState(backend.newUrl(), backend.env);
  await (await state.open()).commit([put('a', 'x'.repeat(40_000))]);
  const segment = Object.keys(await backend.contents(state.url)).find((key) => key.includes('.journal-'));
  await backend.server.request(`/${segment}`, { method: 'DELETE' });
  expect(await refusal(state.read())).toContain('.journal cannot be read');
});

test('the region is taken from the answer to a request that was signed for another', async () => {
  const env = await proxy(({ headers }, forward) =>
    headers.authorization.includes('/eu-west-1/')
      ? forward()
      : { status: 301, headers: { 'x-amz-bucket-region': 'eu-west-1' } },
  );
  expect((await new TestState(backend.newUrl(), env).read()).serial).toBe(0);
});

test('a server that ignores conditions is refused', async () => {
  const env = await proxy(async (_, forward) => {
    const answer = await forward();
    return answer.status === 412 ? { status: 200 } : answer;
  });
  expect(await refusal(new TestState(backend.newUrl(), env).open())).toContain('ignores conditional writes');
});

test('a missing bucket or a wrong key is an error, not an empty state', async () => {
  expect(await refusal(new TestState('s3://missing/state', backend.env).read())).toContain('NoSuchBucket');
  const env = { ...backend.env, AWS_SECRET_ACCESS_KEY: 'hunter2' };
  const message = await refusal(new TestState(backend.newUrl(), env).read());
  expect(message).toContain('403 SignatureDoesNotMatch');
  expect(message).not.toContain('hunter2');
});

test('credentials come from the standard chain', async () => {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, ...env } = backend.env;
  const project = new Project(
    { state: backend.newUrl(), resources: { a: { create: 'true' } } },
    { credentials: `[team]\naws_access_key_id=${AWS_ACCESS_KEY_ID}\naws_secret_access_key=${AWS_SECRET_ACCESS_KEY}\n` },
  );
  project.env = { ...env, HOME: project.dir, AWS_SHARED_CREDENTIALS_FILE: project.path('credentials') };
  expect((await project.fails('plan')).all).toContain('no AWS credentials');
  project.env.AWS_PROFILE = 'team';
  await project.apply();
  expect(await project.addresses()).toEqual(['a']);
});
