import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { requireProgram } from '../support/services/server.ts';
import { Example } from './example.ts';

test('issues certificates, follows new names and a new CA, repairs drift and cleans up', async () => {
  const example = new Example('tls');
  const expectValid = async (name, host) => {
    const file = `pki/${name}.pem`;
    await execa(requireProgram('openssl', 'OpenSSL'), ['verify', '-CAfile', 'pki/ca.crt', file], { cwd: example.dir });
    const certificate = new X509Certificate(example.read(file));
    expect(certificate.checkHost(host)).toBe(host);
    expect(certificate.checkPrivateKey(createPrivateKey(example.read(file)))).toBe(true);
    expect(Date.parse(certificate.validTo) - Date.now()).toBeGreaterThan(89 * 86_400_000);
    expect(statSync(example.path(file)).mode & 0o777).toBe(0o600);
  };

  await example.apply();
  await expectValid('web', 'www.example.com');

  example.spec(example.read('shellform.yaml').replace('[api.example.com]', '[api.example.com, v2.example.com]'));
  example.write('pki/web.pem', example.read('pki/api.pem'));
  await example.converge({
    'module.certificate[api].certificate': 'update',
    'module.pem_file[api].file': 'update?',
    'module.pem_file[web].file': 'update',
  });
  await expectValid('api', 'v2.example.com');
  await expectValid('web', 'example.com');

  const oldCa = example.read('pki/ca.crt');
  await example.apply('--replace', 'module.ca.key');
  expect(example.read('pki/ca.crt')).not.toBe(oldCa);
  await expectValid('api', 'api.example.com');

  await example.destroy();
  expect(readdirSync(example.path('pki'))).toEqual([]);
});
