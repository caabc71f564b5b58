import { QUOTES, unescapeAll, withoutColors } from './escapes.ts';
import { SHORTEST_INSIDE_WORD } from './text-index.ts';

/** A shorter piece of base64 would match by chance. */
const SHORTEST_FRAGMENT = 6;
const MANIFEST = /^kind: /m;
const MANIFEST_HEADING = /^(?:(?:apiVersion|kind|type|name|namespace): [\w./-]+|(?:metadata|data|stringData):)$/;

/** The texts that give away a whole secret, apart from those that escapes.ts turns back into one of these. */
export function wholeSpellings(secret: string): string[] {
  const wholes = [...new Set([secret, secret.trim()])];
  return [...wholes.flatMap(textSpellings), ...wholes.flatMap(base64Spellings)];
}

/** What to mask for a secret: also each of its lines. None holds a line break, so a log can be masked line by line. */
export function maskedSpellings(secret: string): string[] {
  const trimmed = secret.trim();
  if (trimmed === '') return [];
  const lines = distinctiveLines(trimmed).flatMap((line) => [line, withoutColors(line)]);
  return [
    ...wholeSpellings(secret).filter((spelling) => spelling === spelling.trim() && !/[\r\n]/.test(spelling)),
    ...lines.flatMap(textSpellings),
    ...base64Rows(secret),
  ].filter((spelling) => spelling !== '');
}

function textSpellings(text: string): string[] {
  if (/^[\w.~-]*$/.test(text)) return [text];
  const unquoted = /['"]/.test(text) ? unescapeAll(text, QUOTES) : '';
  return [
    text,
    JSON.stringify(text).slice(1, -1),
    // The round trip replaces a lone surrogate, which has no URL form.
    encodeURIComponent(Buffer.from(text).toString()),
    // A web form writes a space as `+`.
    text.replaceAll(' ', '+'),
    unquoted.length >= SHORTEST_INSIDE_WORD ? unquoted : text.replaceAll("'", `'\\''`),
  ];
}

/**
 * Each line, less those that tell nothing and would blank out half of every other document: a lone
 * bracket, or the heading of a Kubernetes object, which its address shows anyway.
 */
function distinctiveLines(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const isManifest = MANIFEST.test(secret) && secret.includes('apiVersion: ');
  const distinctive = lines.filter(
    (line) => !/^[-[\]{}(),]{0,3}$/.test(line) && !(isManifest && MANIFEST_HEADING.test(line)),
  );
  return distinctive.length > 0 ? distinctive : lines;
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

function base64Spellings(secret: string): string[] {
  // A token or a Docker login is base64 of JSON, which may have escaped the secret.
  const embedded = [...new Set([secret, JSON.stringify(secret).slice(1, -1)])].flatMap(base64Fragments);
  const urlSafe = [...embedded, base64(secret)].map((text) => text.replace(/[+/=]/g, (sign) => URL_SAFE[sign] ?? ''));
  const fragments = [...embedded, ...urlSafe].filter((fragment) => fragment.length >= SHORTEST_FRAGMENT);
  return [base64(secret), base64(`${secret}\n`), ...fragments];
}

const URL_SAFE: Readonly<Record<string, string>> = { '+': '-', '/': '_' };

/** In longer data, such as `user:password`, a text starts 0, 1 or 2 bytes into a group. These digits are its alone. */
function base64Fragments(text: string): string[] {
  const length = Buffer.byteLength(text);
  return [0, 1, 2].map((offset) =>
    base64(' '.repeat(offset) + text).slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + length) * 4) / 3)),
  );
}

/** For a row that is shown alone, as in a diff. `base64` wraps at 76 columns, and `openssl` at 64. */
function base64Rows(secret: string): string[] {
  if (Buffer.byteLength(secret) < 46) return [];
  return [secret, secret.trim(), `${secret.trim()}\n`]
    .map(base64)
    .flatMap((text) => [...(text.match(/.{1,64}/g) ?? []), ...(text.match(/.{1,76}/g) ?? [])])
    .filter((row) => row.length >= SHORTEST_FRAGMENT);
}
