import { formatAddress, tryParseAddress } from '../../model/address.ts';
import type { Dict } from '../../model/dict.ts';
import { type Connection, type Retry, SCRIPT_NAMES, type SecretReference, type Settings } from '../../model/record.ts';
import { isList, isMap, UNKNOWN, type Unknown } from '../../model/value.ts';
import { fromRoot, fromRootOrHome } from '../paths.ts';
import { type FieldValue, given } from './field-value.ts';

/** One field as each level gives it, lowest first: callers' defaults, the file's defaults, the block. */
export type Layers = readonly FieldValue[];

/** A null sets aside what the levels below it give. */
export function afterLastNull(layers: Layers): Layers {
  const cut = layers.findLastIndex((field) => field.plain === null);
  return cut < 0 ? layers : layers.slice(cut + 1);
}

/** Later layers win, key by key. */
export function mergeEntries(layers: Layers, allowed?: readonly string[]): Map<string, FieldValue> {
  const merged = new Map<string, FieldValue>();
  for (const layer of layers) {
    if (layer.plain !== null) for (const [key, field] of layer.entries(allowed)) merged.set(key, field);
  }
  return merged;
}

function readGiven<T>(entries: Iterable<[string, FieldValue]>, read: (field: FieldValue) => T): Dict<T> | undefined {
  const pairs = [...entries].filter(([, field]) => given(field)).map(([key, field]) => [key, read(field)]);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** Drops undefined properties, so that what is desired equals what comes back from the state. */
function compact<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

export function readInterpreter(field: FieldValue): string[] {
  if (!isList(field.plain) && /\s/.test(field.text())) {
    field.fail('holds a space', 'Write a program and its arguments as a list, such as [/bin/sh, -c].');
  }
  const [program, ...rest] = field.items();
  if (!program) return field.fail('is empty', 'Name a program, such as [python3].');
  return [program.filledText(), ...rest.map((item) => item.text())];
}

export function readWorkingDirectory(field: FieldValue, isLocal: boolean): string {
  return isLocal ? fromRoot(field.origin.dir, field.filledText()) : field.filledText();
}

export function readGoneOn(field: FieldValue): Settings['gone_on'] {
  return field.items().map((item) => (item.plain === 'empty' ? 'empty' : item.integer(1, 255)));
}

export function readTimeout(layers: Layers): Settings['timeout_ms'] {
  const byAction = layers.flatMap((layer): [string, FieldValue][] =>
    isMap(layer.plain) ? [...layer.entries(SCRIPT_NAMES)] : SCRIPT_NAMES.map((name) => [name, layer]),
  );
  return readGiven(
    new Map(byAction),
    (field) => field.milliseconds() || field.fail('is zero', 'Use null for no limit.'),
  );
}

export function readRetry(layers: Layers, top: FieldValue): Retry {
  const entries = mergeEntries(layers, ['attempts', 'delay', 'on_exit']);
  const attempts = given(entries.get('attempts')) ?? top.fail('has no "attempts"', 'Add one, such as "attempts: 3".');
  return compact({
    attempts: attempts.integer(1, 10_000),
    delay_ms: given(entries.get('delay'))?.milliseconds() ?? 1000,
    on_exit: given(entries.get('on_exit'))
      ?.items()
      .map((item) => item.integer(1, 255)),
  });
}

const CONNECTION_KEYS = ['host', 'user', 'port', 'identity_file', 'jump', 'options'];

/** Text that ssh cannot take for an option or for several words. */
function sshWord(field: FieldValue): string {
  const text = field.filledText();
  return /^-|[\s\p{Cc}]/u.test(text) ? field.expected('one word that does not start with "-"') : text;
}

export function readHost(layers: Layers, top: FieldValue): string | Unknown {
  for (const layer of layers.toReversed()) {
    const host = layer.plain === UNKNOWN ? layer : layer.entries(CONNECTION_KEYS).get('host');
    if (host) return host.plain === UNKNOWN ? UNKNOWN : sshWord(host);
  }
  return top.fail('has no "host"', 'Add one, or write "connection: null" where scripts are to run on this machine.');
}

export function readConnection(layers: Layers, host: string): Connection {
  const entries = mergeEntries(layers, CONNECTION_KEYS);
  const [user, port, identity, jump] = ['user', 'port', 'identity_file', 'jump'].map((key) => given(entries.get(key)));
  const options = mergeEntries(layers.flatMap((layer) => layer.entries().get('options') ?? []));
  for (const [name, option] of options) {
    if (!/^[A-Za-z][A-Za-z0-9]*$/.test(name)) option.fail('is not an SSH option', 'Use a name such as ConnectTimeout.');
  }
  return compact({
    host,
    user: user && sshWord(user),
    port: port?.integer(1, 65_535),
    identity_file: identity && fromRootOrHome(identity.origin.dir, identity.filledText()),
    jump: jump && sshWord(jump),
    options: readGiven(options, (option) => option.filledText()),
  });
}

export function readSecrets(secrets: ReadonlyMap<string, FieldValue>): Settings['secrets'] {
  return readGiven(secrets, readSecret);
}

function readSecret(secret: FieldValue): SecretReference {
  const entries = secret.entries(['env', 'file', 'command', 'from', 'key']);
  const { env, file, command, from, key } = Object.fromEntries(entries);
  if (entries.size === 1 && env) return { env: env.filledText() };
  if (entries.size === 1 && file) return { file: fromRootOrHome(file.origin.dir, file.filledText()) };
  if (entries.size === 1 && command) {
    const { dir } = command.origin;
    return compact({ command: command.filledText(), dir: dir === '.' ? undefined : dir });
  }
  if (entries.size === 2 && from && key) {
    const address = tryParseAddress(from.text()) ?? from.expected('the address of a resource, such as db or db[key]');
    return { from: from.origin.prefix + formatAddress(address), key: key.filledText() };
  }
  const forms = '{env: NAME}, {file: path}, {command: script} or {from: address, key: output}';
  return secret.fail('must have exactly one source', `Write one of ${forms}.`);
}
