// ssh takes a key only from a file, so `connection.private_key` is put in one for as long as a login lasts.
import { type RunFolder, removeFile, writePrivateFile } from '../../run-folder.ts';
import type { Login } from '../../runner.ts';
import { beforeStart } from '../transport.ts';
import { LoginError } from './failures.ts';

/** `use` gets the arguments of ssh that offer the key. Throws a LoginError if the key is missing or is none. */
export async function withPrivateKey<T>(
  { host, key }: Login,
  folder: RunFolder,
  use: (args: readonly string[]) => Promise<T>,
): Promise<T> {
  if (typeof key === 'object') throw new LoginError(host, key.message, { hint: key.hint ?? '' });
  if (key === undefined) return use([]);
  if (!/^-----BEGIN [A-Z ]*PRIVATE KEY-----(\r?\n|\\n)/.test(key.trimStart())) {
    throw new LoginError(host, `connection.private_key is ${key.trim() ? 'not a private key' : 'empty'}`, {
      hint: 'It must hold the whole text of the key, line by line, from its BEGIN line to its END line. For a path, use identity_file.',
    });
  }
  const path = `${folder.privatePrefix()}key`;
  try {
    // Secret stores change line ends, and ssh refuses a key that has CRLF or lacks the last newline.
    beforeStart(() => writePrivateFile(path, `${key.trim().replace(/\r\n|\\n/g, '\n')}\n`));
    return await use(['-i', path]);
  } finally {
    removeFile(path);
  }
}
