import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto';
import { fields, text } from '../../model/util/shape.ts';
import { DamagedError, NewerFormatError, PassphraseError } from '../errors.ts';

export type Purpose = 'state' | 'plan' | 'history';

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
  /** In base64. */
  readonly ciphertext: Buffer;
}

/** The name fixes every parameter below, so a stored file cannot ask for a weaker or a ruinous derivation. */
const SCHEME = 'scrypt-aes-256-gcm-1';
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 2 ** 26 };
const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const CHECK_BYTES = 12;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MOST_KEPT_KEYS = 32;
/** A large state's base64 does not fit in a string, so it is converted in slices. A multiple of 3 and of 4. */
const SLICE = 12 * 2 ** 20;

const ENVELOPE = fields({ encryption: text, salt: text, key_check: text, ciphertext: text });

/** Deriving a key is slow on purpose, so the latest keys are kept, and a run seals everything under one salt. */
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
  if (derived.length > MOST_KEPT_KEYS) derived.shift();
  return key;
}

/** The result decrypts only with the same `context`, which says what the text is and where it belongs. */
export function encrypt(plain: Buffer, key: Key, context: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key.secret, nonce).setAAD(Buffer.from(context));
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if anything was altered. */
export function decrypt(base64: Buffer, key: Key, context: string): Buffer | undefined {
  const bytes = mapSlices(base64, (slice) => Buffer.from(slice.toString('latin1'), 'base64'));
  if (bytes.length < NONCE_BYTES + TAG_BYTES || !toBase64(bytes).equals(base64)) return undefined;
  const decipher = createDecipheriv(CIPHER, key.secret, bytes.subarray(0, NONCE_BYTES));
  decipher.setAAD(Buffer.from(context)).setAuthTag(bytes.subarray(-TAG_BYTES));
  try {
    const plain = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.final();
    return plain;
  } catch {
    return undefined;
  }
}

function toBase64(bytes: Buffer): Buffer {
  return mapSlices(bytes, (slice) => Buffer.from(slice.toString('base64'), 'latin1'));
}

function mapSlices(bytes: Buffer, convert: (slice: Buffer) => Buffer): Buffer {
  const length = Math.ceil(bytes.length / SLICE);
  return Buffer.concat(
    Array.from({ length }, (_, index) => convert(bytes.subarray(index * SLICE, (index + 1) * SLICE))),
  );
}

/** Without a passphrase the text comes back as it is. */
export async function seal(plain: string, passphrase: string | undefined, purpose: Purpose): Promise<string> {
  return passphrase ? sealBytes(Buffer.from(plain), await keyFor(passphrase), purpose).toString() : plain;
}

/** Encrypts, and wraps the result in JSON that says how. */
export function sealBytes(plain: Buffer, key: Key | undefined, purpose: Purpose): Buffer {
  if (!key) return plain;
  const rest = JSON.stringify({ encryption: SCHEME, key_check: key.check, salt: key.salt }, null, 2).slice(1);
  const ciphertext = toBase64(encrypt(plain, key, purpose));
  return Buffer.concat([Buffer.from('{\n  "ciphertext": "'), ciphertext, Buffer.from(`",${rest}\n`)]);
}

/** Text that is not encrypted comes back as it is. `name` is what errors call it. */
export async function unseal(
  stored: string,
  passphrase: string | undefined,
  purpose: Purpose,
  name: string,
): Promise<string> {
  return (await unsealBytes(Buffer.from(stored), passphrase, purpose, name)).plain.toString();
}

/** Also gives the key, if the bytes were encrypted. */
export async function unsealBytes(
  stored: Buffer,
  passphrase: string | undefined,
  purpose: Purpose,
  name: string,
): Promise<{ plain: Buffer; key?: Key }> {
  const envelope = parseEnvelope(stored, name);
  if (!envelope) return { plain: stored };
  if (!passphrase) {
    throw new PassphraseError(`${name} is encrypted.`, 'Set SHELLFORM_PASSPHRASE to its passphrase.');
  }
  const key = await keyFor(passphrase, envelope.salt);
  if (key.check !== envelope.key_check) {
    throw new PassphraseError(
      `The passphrase does not decrypt ${name.replace(/^The /, 'the ')}.`,
      'Check SHELLFORM_PASSPHRASE. If it is right, the salt or key_check was altered. Nothing was changed.',
    );
  }
  const plain = decrypt(envelope.ciphertext, key, purpose);
  if (plain === undefined) {
    throw new DamagedError(name, `it was altered after it was encrypted, or is not a ${purpose}`);
  }
  return { plain, key };
}

function parseEnvelope(stored: Buffer, name: string): Envelope | undefined {
  // Only the first key is looked at, so that a large plain document is not parsed twice.
  if (!/^\s*\{\s*"(ciphertext|encryption|key_check|salt)"/.test(stored.toString('utf8', 0, 1024))) return undefined;
  // The ciphertext is cut out before the rest is parsed, since it may not fit in a string.
  const label = stored.indexOf('"ciphertext"');
  const start = label < 0 ? 0 : stored.indexOf('"', label + '"ciphertext"'.length) + 1;
  const end = start === 0 ? 0 : stored.indexOf('"', start);
  let envelope: Envelope;
  try {
    envelope = JSON.parse((stored.toString('utf8', 0, start) + stored.subarray(end).toString()).trim());
  } catch {
    throw new DamagedError(name, 'it is not valid JSON');
  }
  if (typeof envelope.encryption === 'string' && envelope.encryption !== SCHEME) throw new NewerFormatError(name);
  const flaw = ENVELOPE(envelope);
  if (flaw) throw new DamagedError(name, flaw.slice(1));
  return { ...envelope, ciphertext: stored.subarray(start, end) };
}
