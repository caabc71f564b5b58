// Other S3 servers, bucket policies, proxies and outages, imitated in front of MinIO.
import { AwsV4Signer } from 'aws4fetch';
import { describe, expect, test } from 'vitest';
import { forceUnlock } from '../../src/state/open.ts';
import { S3Client } from '../../src/state/stores/s3/client.ts';
import { Project, temporaryFolder } from '../support/project.ts';
import { makeCertificate } from '../support/services/certificate.ts';
import { startInterceptor, startTunnel } from '../support/services/http-proxy.ts';
import { s3Backend } from './backends.ts';
import { addressesOf, put, refusal, TestState } from './support.ts';

const backend = s3Backend();
const minio = () => backend.server.env;
const failure = (status, code) => ({ status, body: `<Error><Code>${code}</Code></Error>` });

/** `interfere` also gets `without`, which forwards the request less some headers, and signed anew. */
async function imitate(interfere, tls?) {
  const { AWS_ENDPOINT_URL: target, AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = minio();
  const handle = (request, forward) =>
    interfere(request, forward, async (unwanted) => {
      const kept = Object.entries(request.headers).filter(
        ([name]) => /^(if|x-amz)-/.test(name) && !unwanted.test(name),
      );
      const options = { accessKeyId, secretAccessKey, service: 's3', region: 'us-east-1', method: request.method };
      const signed = await new AwsV4Signer({ ...options, url: target + request.url, headers: kept }).sign();
      return forward(Object.fromEntries(signed.headers));
    });
  return { ...minio(), AWS_ENDPOINT_URL: await startInterceptor(target, handle, tls) };
}

function projectOn(env, state = backend.newUrl()) {
  const project = new Project({
    state,
    resources: { a: { create: 'echo a >>calls' }, b: { create: 'echo b >>calls', depends_on: ['a'] } },
  });
  project.env = env;
  return project;
}

const isQuoted = (etag) => etag.startsWith('"');

describe('conditional writes', () => {
  test.each([
    ['without quotes, as Ceph may', (etag) => isQuoted(etag) && failure(412, 'PreconditionFailed')],
    ['in quotes, as R2 does', (etag) => !isQuoted(etag) && failure(400, 'InvalidArgument')],
  ])('a server that wants If-Match %s keeps a state and its lock', async (_, objection) => {
    const env = await imitate(
      ({ headers }, forward) => (headers['if-match'] && objection(headers['if-match'])) || forward(),
    );
    const state = new TestState(backend.newUrl(), env);
    await state.write([put('a')]);
    await state.read({ access: 'lock' });
    const session = await state.open();
    await session.commit([put('b')]);
    expect(state.warnings()).toEqual([]);
    expect(await refusal(state.open())).toContain('is locked');
    await forceUnlock(state.location, env);
    expect(await refusal(session.commit([put('late')]))).toContain('can no longer be written');
    await state.write([put('c')]);
    expect(addressesOf(await state.read())).toEqual(['a', 'b', 'c']);
  });

  test('a server that takes one write a second to a key, as R2 does, keeps a state', async () => {
    const written = new Map();
    const env = await imitate(({ method, url }, forward) => {
      if (method === 'PUT' && Date.now() - written.get(url) < 1000) return failure(429, 'TooManyRequests');
      if (method === 'PUT') written.set(url, Date.now());
      return forward();
    });
    const state = new TestState(backend.newUrl(), env);
    await state.write([put('a')]);
    expect([state.warnings(), addressesOf(await state.read())]).toEqual([[], ['a']]);
  });

  const onIfMatch = (answer) => (request, forward) => (request.headers['if-match'] ? answer : forward());
  test.each([
    ['ignores both conditions, as Google Cloud Storage does', (_, __, without) => without(/^if-/), '(If-None-Match)'],
    ['ignores If-Match', (_, __, without) => without(/^if-match/), 'ignores conditional writes (If-Match)'],
    ['refuses every If-Match', onIfMatch(failure(412, 'PreconditionFailed')), 'refuses If-Match'],
    ['does not know If-Match', onIfMatch(failure(501, 'NotImplemented')), 'may not support conditional writes'],
  ])('a server that %s is refused before any script, and keeps nothing', async (_, dialect, expected) => {
    const url = backend.newUrl();
    const project = projectOn(await imitate(dialect), url);
    expect((await project.fails('apply', '-y')).all).toContain(expected);
    expect([project.calls(), await backend.contents(url)]).toEqual([[], {}]);
  });
});

describe('no loop is endless', () => {
  test('when every write is refused, though there is no lock', async () => {
    const env = await imitate(({ method }) => (method === 'PUT' ? { status: 412 } : failure(404, 'NoSuchKey')));
    expect(await refusal(new TestState(backend.newUrl(), env).open())).toContain('its lock seemed to change');
  });

  test('when HEAD and GET disagree', async () => {
    const env = await imitate(({ method }) => (method === 'HEAD' ? { status: 200 } : failure(404, 'NoSuchKey')));
    expect(await refusal(new TestState(backend.newUrl(), env).read())).toContain('its snapshot seemed to change');
  });

  test('when a listing repeats its page', async () => {
    const env = await imitate(() => ({ status: 200, body: '<NextContinuationToken>1</NextContinuationToken>' }));
    await expect(new S3Client('states', env).list('a')).rejects.toThrow('has no end');
  });
});

test('a 404 from something that is not S3 is no empty state', async () => {
  const env = await imitate(() => ({ status: 404, body: '<h1>Not found</h1>' }));
  expect(await refusal(new TestState(backend.newUrl(), env).read())).toContain('S3 answered 404');
});

test.each([
  ['sse=AES256', ['AES256', undefined]],
  ['sse=aws:kms', ['aws:kms', undefined]],
  ['sse_kms_key_id=alias/states', ['aws:kms', 'alias/states']],
])('a policy that demands encryption is met by %s', async (query, demanded) => {
  const SSE = 'x-amz-server-side-encryption';
  const env = await imitate(({ method, headers }, _, without) => {
    const sent = [headers[SSE], headers[`${SSE}-aws-kms-key-id`]];
    const isAllowed = method === 'PUT' ? `${sent}` === `${demanded}` && headers.authorization.includes(SSE) : !sent[0];
    return isAllowed ? without(new RegExp(SSE)) : failure(403, 'AccessDenied');
  });
  const url = backend.newUrl();
  expect(await refusal(new TestState(url, env).open())).toContain('set sse in the URL');
  const state = new TestState(`${url}?${query}`, env);
  await state.write([put('a', 'x'.repeat(40_000))]);
  await state.write([put('b')]);
  expect([state.warnings(), addressesOf(await new TestState(url, env).read())]).toEqual([[], ['a', 'b']]);
});

describe('proxies', () => {
  test('HTTP_PROXY carries every request, unless NO_PROXY exempts the server', async () => {
    const seen = [];
    const proxy = await imitate(({ url }, forward) => seen.push(url) && forward());
    const project = projectOn({ ...minio(), HTTP_PROXY: proxy.AWS_ENDPOINT_URL });
    await project.apply();
    expect(seen.splice(0)).toContainEqual(expect.stringMatching(`^${minio().AWS_ENDPOINT_URL}/.*journal$`));
    project.env.NO_PROXY = 'example.com, 127.0.0.1';
    await project.settled();
    expect(seen).toEqual([]);
  });

  test('HTTPS_PROXY tunnels with its login, and AWS_CA_BUNDLE vouches for the server', async () => {
    const certificate = await makeCertificate(temporaryFolder());
    const env = await imitate((_, forward) => forward(), certificate);
    const { address, requests } = await startTunnel(env.AWS_ENDPOINT_URL);
    const project = projectOn({ ...env, https_proxy: `http://ann:hunter2@${address}` });
    const { all } = await project.fails('plan');
    expect(all).toContain(`certificate, through the proxy ${address}`);
    expect(all).not.toContain('hunter2');
    project.env.AWS_CA_BUNDLE = certificate.path;
    await project.apply();
    expect(requests.at(-1)).toEqual({ url: new URL(env.AWS_ENDPOINT_URL).host, login: `Basic ${btoa('ann:hunter2')}` });
  });

  test('the exchange of a web identity for credentials goes through the proxy too', async () => {
    const certificate = await makeCertificate(temporaryFolder());
    const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, ...env } = minio();
    const keys = `<AccessKeyId>${AWS_ACCESS_KEY_ID}</AccessKeyId><SecretAccessKey>${AWS_SECRET_ACCESS_KEY}</SecretAccessKey>`;
    const wrap = (name, inner) => `<AssumeRoleWithWebIdentity${name}>${inner}</AssumeRoleWithWebIdentity${name}>`;
    const body = wrap('Response', wrap('Result', `<Credentials>${keys}</Credentials>`));
    const sts = (await imitate(() => ({ status: 200, body }), certificate)).AWS_ENDPOINT_URL;
    const { address, requests } = await startTunnel(sts);
    const project = projectOn({
      ...env,
      HTTPS_PROXY: address,
      AWS_ENDPOINT_URL_STS: sts,
      NODE_EXTRA_CA_CERTS: certificate.path,
    });
    project.write('token', 'example');
    const role = {
      AWS_ROLE_ARN: 'arn:aws:iam::123456789012:role/ci',
      AWS_WEB_IDENTITY_TOKEN_FILE: project.path('token'),
    };
    Object.assign(project.env, role, { HOME: project.dir });
    await project.apply();
    expect(requests.map(({ url }) => url)).toContain(new URL(sts).host);
  });
});

describe('outages', () => {
  test('an apply says so and goes on after 15 seconds of 503s', async () => {
    let since: number | undefined;
    const env = await imitate((_, forward) => {
      if (project.exists('calls')) since ??= Date.now();
      return Date.now() - since < 15_000 ? failure(503, 'SlowDown') : forward();
    });
    const project = projectOn(env);
    expect((await project.apply()).all).toContain('S3 answered 503 SlowDown. Trying again for up to 2m');
    expect(project.calls()).toEqual(['a', 'b']);
    await project.settled();
  });

  test.each([
    ['refuses', () => failure(503, 'SlowDown')],
    ['is silent', () => new Promise(() => undefined)],
  ])(
    'an interrupt ends the wait for a server that %s, if nothing is left to save',
    async (_, answer) => {
      let isDown = false;
      const env = await imitate((_request, forward) => (isDown ? answer() : forward()));
      const interrupt = new AbortController();
      const state = new TestState(backend.newUrl(), env);
      const session = await state.open({ signal: interrupt.signal });
      await session.commit([put('a')]);
      isDown = true;
      const closing = session.close();
      interrupt.abort();
      // Without the interrupt, this would outlast the test's own limit.
      await closing;
      expect(state.warnings().join()).toMatch(/could not be brought up to date.*could not be released/);
      isDown = false;
      expect(addressesOf(await state.read())).toEqual(['a']);
    },
    100_000,
  );

  test('an interrupt does not end the wait while a result is not stored', async () => {
    let refusals = 0;
    const env = await imitate(({ method }, forward) =>
      method === 'PUT' && refusals-- > 0 ? failure(503, 'SlowDown') : forward(),
    );
    const state = new TestState(backend.newUrl(), env);
    const session = await state.open({ signal: AbortSignal.abort() });
    refusals = 7;
    await Promise.all([session.commit([put('a')]), session.close()]);
    expect([state.warnings(), addressesOf(await state.read())]).toEqual([[], ['a']]);
  });

  test('a lock that could not be released does not block the next run in the same process', async () => {
    let isDown = false;
    const env = await imitate((_, forward) => (isDown ? { status: 503 } : forward()));
    const state = new TestState(backend.newUrl(), { ...env, AWS_MAX_ATTEMPTS: '1' });
    const session = await state.open();
    isDown = true;
    await session.close();
    expect(state.warnings().join()).toContain('could not be released');
    isDown = false;
    await state.write([put('a')]);
  });
});
