import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto';
import { UserError } from '../model/diagnostic.ts';
import { stringifyJson } from '../model/json.ts';
import { fields, text } from '../model/shape.ts';
import { DamagedError, NewerFormatError } from './errors.ts';

export type Purpose = 'state' | 'plan';

export interface Key {
  readonly salt: string;
  readonly secret: Buffer;
  /** Stored in the open. It tells a wrong passphrase from altered data. */
  readonly check: string;
}

interface Envelope {
  readonly encryption: string;
  readonly salt: string;
  readonly key_check: string;
  readonly ciphertext: string;
}

/** The name fixes every parameter below, so a stored file cannot ask for a weaker or a ruinous derivation. */
const SCHEME = 'scrypt-aes-256-gcm-1';
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 2 ** 26 };
const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const CHECK_BYTES = 12;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const ENVELOPE = fields({ encryption: text, salt: text, key_check: text, ciphertext: text });

/** Deriving a key is slow on purpose, so a run does it once and seals everything under the same salt. */
const derived: { readonly passphrase: string; readonly salt: string; readonly key: Promise<Key> }[] = [];

export function keyFor(passphrase: string, wantedSalt?: string): Promise<Key> {
  const known = derived.find(
    (each) => each.passphrase === passphrase && (wantedSalt === undefined || each.salt === wantedSalt),
  );
  if (known) return known.key;
  const salt = wantedSalt ?? randomBytes(18).toString('base64');
  const key = new Promise<Key>((resolve, reject) => {
    scrypt(passphrase.normalize('NFC'), salt, KEY_BYTES + CHECK_BYTES, SCRYPT, (error, bytes) => {
      if (error) reject(error);
      else resolve({ salt, secret: bytes.subarray(0, KEY_BYTES), check: bytes.toString('base64', KEY_BYTES) });
    });
  });
  derived.push({ passphrase, salt, key });
  return key;
}

/** The result decrypts only with the same `context`, which says what the text is and where it belongs. */
export function encrypt(plain: string, key: Key, context: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key.secret, nonce).setAAD(Buffer.from(context));
  return Buffer.concat([nonce, cipher.update(plain, 'utf8'), cipher.final(), cipher.getAuthTag()]).toString('base64');
}

/** Undefined if anything was altered. */
export function decrypt(ciphertext: string, key: Key, context: string): string | undefined {
  const bytes = Buffer.from(ciphertext, 'base64');
  if (bytes.length < NONCE_BYTES + TAG_BYTES || bytes.toString('base64') !== ciphertext) return undefined;
  const decipher = createDecipheriv(CIPHER, key.secret, bytes.subarray(0, NONCE_BYTES));
  decipher.setAAD(Buffer.from(context)).setAuthTag(bytes.subarray(-TAG_BYTES));
  try {
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/** Without a passphrase the text comes back as it is. */
export async function seal(plain: string, passphrase: string | undefined, purpose: Purpose): Promise<string> {
  return sealWithKey(plain, passphrase ? await keyFor(passphrase) : undefined, purpose);
}

export function sealWithKey(plain: string, key: Key | undefined, purpose: Purpose): string {
  if (!key) return plain;
  const envelope: Envelope = {
    encryption: SCHEME,
    salt: key.salt,
    key_check: key.check,
    ciphertext: encrypt(plain, key, purpose),
  };
  return `${stringifyJson(envelope, 2)}\n`;
}

/** Text that is not encrypted comes back as it is. `name` is what errors call it. */
export async function unseal(
  stored: string,
  passphrase: string | undefined,
  purpose: Purpose,
  name: string,
): Promise<string> {
  return (await unsealWithKey(stored, passphrase, purpose, name)).plain;
}

/** Also gives the key, if the text was encrypted. */
export async function unsealWithKey(
  stored: string,
  passphrase: string | undefined,
  purpose: Purpose,
  name: string,
): Promise<{ plain: string; key?: Key }> {
  const envelope = parseEnvelope(stored, name);
  if (!envelope) return { plain: stored };
  if (!passphrase) {
    throw new UserError({
      code: 'state_unreadable',
      message: `${name} is encrypted.`,
      hint: 'Set SHELLFORM_PASSPHRASE to its passphrase.',
    });
  }
  const key = await keyFor(passphrase, envelope.salt);
  if (key.check !== envelope.key_check) {
    throw new UserError({
      code: 'state_unreadable',
      message: `The passphrase does not decrypt ${name.replace(/^The /, 'the ')}.`,
      hint: 'Check SHELLFORM_PASSPHRASE. If it is right, the salt or key_check was altered. Nothing was changed.',
    });
  }
  const plain = decrypt(envelope.ciphertext, key, purpose);
  if (plain === undefined) {
    throw new DamagedError(name, `it was altered after it was encrypted, or is not a ${purpose}`);
  }
  return { plain, key };
}

function parseEnvelope(stored: string, name: string): Envelope | undefined {
  // Only the first key is looked at, so that a large plain document is not parsed twice.
  if (!/^\s*\{\s*"(ciphertext|encryption|key_check|salt)"/.test(stored)) return undefined;
  let envelope: Envelope;
  try {
    envelope = JSON.parse(stored.trim());
  } catch {
    throw new DamagedError(name, 'it is not valid JSON');
  }
  if (typeof envelope.encryption === 'string' && envelope.encryption !== SCHEME) throw new NewerFormatError(name);
  const flaw = ENVELOPE(envelope);
  if (flaw) throw new DamagedError(name, flaw.slice(1));
  return envelope;
}
