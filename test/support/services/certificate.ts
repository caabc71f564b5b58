import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { requireProgram } from './server.ts';

/** Makes a self-signed certificate for 127.0.0.1 in `dir`. Gives it and its key in PEM, and the certificate's path. */
export async function makeCertificate(dir, name = 'server') {
  const args = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=db -keyout ${name}.key -out ${name}.crt`;
  const extension = ['-addext', 'subjectAltName=IP:127.0.0.1'];
  await execa(requireProgram('openssl', 'OpenSSL'), [...args.split(' '), ...extension], { cwd: dir });
  const path = join(dir, `${name}.crt`);
  return { path, cert: readFileSync(path, 'utf8'), key: readFileSync(join(dir, `${name}.key`), 'utf8') };
}
