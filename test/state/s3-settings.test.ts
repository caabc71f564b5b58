import { expect, onTestFinished, test, vi } from 'vitest';
import { parseLocation } from '../../src/state/location.ts';
import { withDeadline } from '../../src/state/stores/deadline.ts';
import { bucketUrl, readAwsConfig } from '../../src/state/stores/s3/config.ts';
import { HttpClient } from '../../src/state/stores/s3/http.ts';
import { proxyFor } from '../../src/state/stores/s3/proxy.ts';
import { Project } from '../support/project.ts';
import { startInterceptor } from '../support/services/http-proxy.ts';

test.each([
  ['https://s3.example.com', '', true],
  ['https://s3.example.com', '*', false],
  ['https://s3.example.com', 'other.org, EXAMPLE.com', false],
  ['https://s3.example.com', '.example.com', false],
  ['https://s3.example.com', '*.example.com', false],
  ['https://s3.example.com', 'ample.com,', true],
  ['https://s3.example.com', 'example.com:443', false],
  ['https://s3.example.com:9000', 'example.com:443', true],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://10.1.2.3', '10.0.0.0/16,2.3,10.0.0.0/99', true],
  ['https://[::1]:9000', '::1', false],
  ['https://[::1]:9000', '[::1]:9000', false],
  ['http://s3.example.com', '', false],
])('%s with NO_PROXY=%j takes HTTPS_PROXY: %s', (url, NO_PROXY, expected) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: 'proxy:3128', NO_PROXY })?.href).toBe(
    expected ? 'http://proxy:3128/' : undefined,
  );
});

test('a proxy that is not HTTP is refused by name', () => {
  expect(() => proxyFor(new URL('https://s3'), { HTTPS_PROXY: 'socks5://proxy' })).toThrow('HTTPS_PROXY must be');
});

function urlWith(variables, profiles = '') {
  const { dir } = new Project(undefined, { '.aws/config': profiles });
  const config = readAwsConfig({ cwd: dir, variables: { HOME: dir, ...variables } });
  return bucketUrl(config, config.region, 'b');
}

test('the region and the kind of endpoint come from the variables, or else the profile', () => {
  const profiles =
    '[default]\r\nregion = cn-north-1 # home\r\n[profile gov]\nregion=us-gov-west-1\nuse_fips_endpoint = true';
  expect(urlWith({}, profiles)).toBe('https://b.s3.cn-north-1.amazonaws.com.cn');
  expect(urlWith({ AWS_PROFILE: 'gov' }, profiles)).toBe('https://b.s3-fips.us-gov-west-1.amazonaws.com');
  const variables = { AWS_REGION: 'eu-west-1', AWS_USE_DUALSTACK_ENDPOINT: 'true' };
  expect(urlWith(variables, profiles)).toBe('https://b.s3.dualstack.eu-west-1.amazonaws.com');
});

test.each([
  '[default]\nendpoint_url = http://minio',
  '[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = http://minio',
])('an endpoint in the profile is refused by name, unless a variable decides: %j', (profiles) => {
  expect(() => urlWith({}, profiles)).toThrow('endpoint_url in the AWS profile');
  expect(urlWith({ AWS_ENDPOINT_URL: 'http://other/' }, profiles)).toBe('http://other/b');
  expect(urlWith({ AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'true' }, profiles)).toContain('amazonaws.com');
});

test('encryption is part of what a plan saves, but not of which state it is', () => {
  const url = 's3://b/k?sse=aws:kms&sse_kms_key_id=alias/a';
  expect(parseLocation(url, '/')).toMatchObject({ identity: 's3://b/k', portable: url, display: url });
  expect(() => parseLocation('s3://b/k?sse=yes', '/')).toThrow('sse must be one of');
  expect(() => parseLocation('s3://b/k?sse=AES256&sse_kms_key_id=a', '/')).toThrow('does not go with');
});

test('a server that never answers is given up', async () => {
  const never = new Promise(() => undefined);
  let arrived: () => void;
  const arrival = new Promise<void>((resolve) => {
    arrived = resolve;
  });
  const url = new URL(await startInterceptor('', () => arrived() ?? never));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const waits = [
    new HttpClient({}, undefined).send({ method: 'GET', url, headers: {} }),
    withDeadline(never, 1000, 'it'),
  ];
  const settled = Promise.allSettled(waits);
  await arrival;
  vi.advanceTimersByTime(30_000);
  for (const { reason } of await settled) expect(reason.message).toContain('did not answer');
});
