// shellform:password and shellform:certificate, whose objects are kept in the state.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { shellQuote } from '../../src/model/util/text.ts';
import { until } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';
import { Caller, passesOwnTests } from './support.ts';

test.each(['password', 'certificate'])('%s passes its own tests', (name) => passesOwnTests(name));

test('a password is hidden, and rotates when it expires', async () => {
  const project = new Caller('password', {});
  const { all } = await project.apply('--verbose');
  const first = await project.results();
  expect(all).not.toContain(first.value);
  expect((await project.ok('eval', 'modules.it.outputs.version')).stdout).toContain(first.version);

  project.set({ expires_after: '1s' });
  await project.apply();
  await until(async () => (await project.actions())['module.it.password'] === 'replace');
  await project.apply();
  const second = await project.results();
  expect(second.value).not.toBe(first.value);
  expect(second.version).not.toBe(first.version);
});

test('a CA signs through an intermediate, and a renewal keeps every key', async () => {
  const name = 'Zoë\'s "CA"/O=x+y\\';
  const certificate = (vars) => ({ source: 'shellform:certificate', vars });
  const project = new Caller('certificate', {});
  project.spec({
    modules: {
      root: certificate({ common_name: name, is_ca: true, valid_for: '1d', renew_before: '2h' }),
      middle: certificate({ common_name: 'Middle', is_ca: true, ca: '${{ modules.root.outputs }}' }),
      web: certificate({ common_name: 'example.com', ca: '${{ modules.middle.outputs }}', algorithm: 'ecdsa-p384' }),
    },
    outputs: { root: '${{ modules.root.outputs }}', web: '${{ modules.web.outputs }}' },
  });
  const { all } = await project.apply('--verbose');
  await project.settled();
  const { root, web } = await project.outputs('--show-sensitive');
  expect(all).not.toContain(web.private_key.split('\n')[1]);
  expect((await project.ok('eval', 'modules.web.outputs.fingerprint')).stdout).toContain(web.fingerprint);
  const [leaf, middle, top] = web.chain.split(/(?=-----BEGIN)/).map((pem) => new X509Certificate(pem));
  expect([leaf.verify(middle.publicKey), middle.verify(top.publicKey), leaf.ca]).toEqual([true, true, false]);
  expect(leaf.checkPrivateKey(createPrivateKey(web.private_key))).toBe(true);
  expect([leaf.subjectAltName, leaf.fingerprint256]).toEqual(['DNS:example.com', web.fingerprint]);
  expect(new Date(web.expires)).toEqual(new Date(leaf.validTo));
  expect({ ...top.toLegacyObject().subject }).toEqual({ CN: name });

  // This openssl looks 23 hours further ahead, until the next certificate is requested.
  project.write('later', '');
  project.fake(
    'openssl',
    `if [ "$1" = req ]; then rm -f later; fi
    if [ -e later ] && [ "$2" = -checkend ]; then set -- x509 -checkend $(($3 + 23 * 3600)); fi
    exec ${shellQuote(requireProgram('openssl', 'OpenSSL'))} "$@"`,
  );
  expect((await project.apply()).all).toContain('stale');
  const after = await project.outputs('--show-sensitive');
  expect(after.root.fingerprint).not.toBe(root.fingerprint);
  expect([after.root.private_key, after.web.private_key]).toEqual([root.private_key, web.private_key]);
});

test("a CA's key can be a secret, and a certificate that is no CA signs nothing", async () => {
  const issue = async (vars) => {
    const project = new Caller('certificate', { common_name: 'Issuer', ...vars });
    await project.apply();
    return project.results();
  };
  const [ca, plain] = [await issue({ is_ca: true }), await issue({})];
  const project = new Caller(
    'certificate',
    { common_name: 'web', ca: { certificate: ca.certificate } },
    { defaults: { secrets: { CA_PRIVATE_KEY: { env: 'THE_KEY' } } } },
  );
  project.env.THE_KEY = ca.private_key;
  project.spyOn('openssl');
  await project.apply();
  expect(project.calls().join('\n') + project.read('shellform.state.json')).not.toContain(
    ca.private_key.split('\n')[2],
  );

  project.set({ ca: plain });
  expect((await project.fails('apply', '-y')).all).toContain('is_ca: true');
});

test.each([
  ['password', { length: 0 }, 'whole number'],
  ['password', { characters: 'a-z0-9' }, 'no ranges'],
  ['certificate', { common_name: 'a', names: ['a,DNS:b'] }, 'must be a DNS name'],
  ['certificate', { common_name: 'a', valid_for: '1y' }, 'whole number of days'],
  ['certificate', { common_name: 'a', renew_before: '90d' }, 'shorter than'],
])('%s refuses %j in the plan', async (name, vars, message) => {
  expect((await new Caller(name, vars).fails('plan')).all).toContain(message);
});
