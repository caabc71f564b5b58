import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LONGEST_PIECE, MaskedStream } from '../../src/redaction/masked-stream.ts';
import { SecretRegistry } from '../../src/redaction/registry.ts';
import { TextIndex } from '../../src/redaction/text-index.ts';

function maskerOf(secrets) {
  const masker = new SecretRegistry();
  for (const secret of secrets) masker.add(secret);
  return masker;
}

function streamed(secrets, chunks) {
  const stream = new MaskedStream(maskerOf(secrets));
  return chunks.map((chunk) => stream.write(chunk)).join('') + stream.end();
}

function cutAt(text, offsets) {
  const cuts = [0, ...offsets.toSorted((left, right) => left - right)];
  return cuts.map((cut, index) => text.slice(cut, cuts[index + 1]));
}

const base64 = (text) => Buffer.from(text).toString('base64');

test.each([
  ['only the value', ['hunter2'], 'user=bob password=hunter2 ok', 'user=bob password=* ok'],
  ['one with signs in it', ['a=b.*c'], 'x a=b.*c a=bbbc', 'x * a=bbbc'],
  ['empty and blank ones not at all', ['', ' \n'], 'a b\n', 'a b\n'],
  ['a short one as a whole word', ['ab'], 'ab cab abc (ab) x=ab', '* cab abc (*) x=*'],
  ['a longer one inside a word', ['abcd'], 'xabcdx', 'x*x'],
  ['overlapping ones together', ['abcdef', 'defghi'], '<abcdefghi>', '<*>'],
  ['one that holds another', ['abcd', 'xxabcdxx'], 'xxabcdxx abcd', '* *'],
  ['one that overlaps itself', ['abab'], 'ababab!', '*!'],
  ['each line of one', ['first line\r\n  second line\n'], 'second line, first line', '*, *'],
  ['one read from a file, without its newline', ['token\n'], '[token]', '[*]'],
  ['the JSON form', ['a"b\\c\nd\te'], JSON.stringify({ p: 'a"b\\c\nd\te' }), '{"p":"*"}'],
  ['the URL form', ['p@ss/w rd'], 'https://u:p%40ss%2Fw%20rd@host', 'https://u:*@host'],
  ['base64, with and without a newline', ['hunter2'], `${base64('hunter2')} ${base64('hunter2\n')}`, '* *'],
  ['a word of the mask without looping', ['sensitive'], 'sensitive', '*'],
  ['not the brackets of a secret document', ['{\n  "k": "value"\n}'], '{ "k": "value" }', '{ * }'],
  ['one made of brackets alone', ['[]'], 'a [] b', 'a * b'],
  [
    'the data of a Kubernetes Secret but not its heading',
    ['apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  pin: "12"\n'],
    'apiVersion: v1\nmetadata:\n  name: db\n  pin: "12"',
    'apiVersion: v1\nmetadata:\n  name: db\n  *',
  ],
])('masks %s', (_, secrets, text, expected) => {
  expect(maskerOf(secrets).mask(text).replaceAll('(sensitive)', '*')).toBe(expected);
});

test.each(['a:', 'ab:', 'abc:'])('masks a password inside the base64 of %s and it', (user) => {
  const masked = maskerOf(['correct-horse-battery']).mask(base64(`${user}correct-horse-battery`));
  expect(masked).toMatch(/^.{0,8}\(sensitive\).{0,4}$/);
});

test('masks base64 that was wrapped', () => {
  const secret = Array.from({ length: 60 }, (_, index) => `k${index}`).join('');
  const wrapped = base64(secret).replace(/.{76}/g, '$&\n');
  expect(maskerOf([secret]).mask(wrapped.trim())).toBe('(sensitive)\n(sensitive)\n(sensitive)');
});

test('masks each of thousands of like secrets', () => {
  const secrets = Array.from({ length: 10_000 }, (_, index) => `token-${index}-x`);
  expect(maskerOf(secrets).mask(`${secrets.join(' ')} token-y`)).toBe(`${'(sensitive) '.repeat(10_000)}token-y`);
});

test('a colour in the middle of a secret does not get it through', () => {
  expect(streamed(['hunter2'], ['hun\x1b[01;3', '1m\x1b[Kter\x1b[m2\n'])).toBe('(sensitive)\n');
});

test('a finished line comes out at once, however long the secrets are', () => {
  expect(new MaskedStream(maskerOf(['x'.repeat(5000)])).write('ready\nhalf')).toBe('ready\n');
});

const text = (length) => fc.string({ unit: fc.constantFrom(...'XYZ =\n😀'), ...length });
const secretLists = fc.array(text({ minLength: 1, maxLength: 9 }), { minLength: 1, maxLength: 4 });
const logOf = (secrets) => fc.array(fc.oneof(text({}), fc.constantFrom(...secrets))).map((parts) => parts.join(''));
const cases = secretLists.chain((secrets) => fc.tuple(fc.constant(secrets), logOf(secrets), fc.array(fc.nat(80))));

test('however a log is cut, it is masked as if it came whole, and no secret is left', () => {
  const property = fc.property(cases, ([secrets, log, cuts]) => {
    const masked = streamed(secrets, cutAt(log, cuts));
    expect(masked).toBe(maskerOf(secrets).mask(log));
    const lines = secrets.flatMap((secret) => secret.split('\n')).filter((line) => line.trim().length >= 4);
    for (const line of lines) expect(masked).not.toContain(line);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('the same holds where a line is so long that it comes out in pieces', () => {
  const property = fc.property(cases, ([secrets, sample, cuts]) => {
    const log = `${sample.replaceAll('\n', '')}XY`.repeat(LONGEST_PIECE).slice(0, 2.5 * LONGEST_PIECE);
    const chunks = cutAt(log, [...cuts.map((cut) => cut * 2003), LONGEST_PIECE + 500]);
    expect(streamed(secrets, chunks) === maskerOf(secrets).mask(log)).toBe(true);
  });
  fc.assert(property, { seed: 2, numRuns: 30 });
});

test.each(['a', 'z'])('an endless line of %s is not held back', (letter) => {
  const stream = new MaskedStream(maskerOf(['aaaaaa']));
  for (let chunk = 0; chunk < 20; chunk++) stream.write(letter.repeat(50_000));
  stream.write(' end');
  expect(stream.end().length).toBeLessThan(2 * LONGEST_PIECE);
});

test.each([
  ['Go’s JSON', 'a<b>&c-1', String.raw`a\u003cb\u003e\u0026c-1`],
  ['Go’s %+q', 'pw-😀-ä\x7f1', String.raw`pw-\U0001f600-\u00e4\x7f1`],
  ['Go’s QueryEscape', 'a b+c!~*1', 'a+b%2Bc%21~%2A1'],
  ['Go’s templates', `a"b'c+1`, 'a&#34;b&#39;c&#43;1'],
  ['PHP’s JSON', 'a/b/c+1', String.raw`a\/b\/c+1`],
  ['SQL', "it's-mine", "it''s-mine"],
  ['a URL inside a URL', 'Tr0ub4dor!x', 'Tr0ub4dor%2521x'],
  ['a secret that looks escaped itself', String.raw`a%41\n"ä`, String.raw`a%41\\n\"\u00e4`],
  ['a script that encodes every byte', 'hunter2', '%68%75%6e%74%65%72%32'],
  ['a secret without a plain word', 'ä!ö?ü', '%C3%A4!%c3%b6%3F%C3%BC'],
  ['a short secret', 'pä', String.raw`p\u00E4`],
])('masks the spelling of %s, and leaves the escapes around it', (_, secret, spelling) => {
  const around = (text) => String.raw`%20\n'&amp; ${text} \u00e4%21"`;
  expect(maskerOf([secret]).mask(around(spelling))).toBe(around('(sensitive)'));
});

test.each(['base64', 'base64url'])(
  'masks %s at any offset and wrapped anywhere, however the log is cut',
  (encoding) => {
    const secret = 'correct?horse>battery~staple';
    for (let offset = 0; offset < 120; offset++) {
      const encoded = Buffer.from(`${'-'.repeat(offset)}${secret}${'-'.repeat(60)}`).toString(encoding);
      const log = `${encoding === 'base64' ? encoded.replace(/.{76}/g, '$&\n') : encoded}\n`;
      const masked = streamed([secret], log.split(/(?<=\n)/));
      const hidden = log.length - masked.replaceAll('(sensitive)', '').length;
      expect([hidden >= 36, masked.split('\n').length], masked).toEqual([true, log.split('\n').length]);
    }
  },
);

test('a digest is not held back as a row of base64', () => {
  const line = `${'0f'.repeat(32)}\n`;
  expect(new MaskedStream(maskerOf(['hunter2'])).write(line)).toBe(line);
});

test('finds what a plain search finds', () => {
  const word = (length) => fc.string({ unit: fc.constantFrom('_', '.'), ...length });
  const words = fc.array(word({ minLength: 4, maxLength: 20, size: 'max' }), { maxLength: 30 });
  const property = fc.property(words, word({ maxLength: 200, size: 'max' }), (wanted, log) => {
    const index = new TextIndex();
    for (const each of wanted) index.add(each);
    const positions = (start, end) => Array.from({ length: end - start }, (_, step) => start + step);
    const plain = positions(0, log.length).flatMap((start) =>
      wanted.filter((each) => log.startsWith(each, start)).flatMap((each) => positions(start, start + each.length)),
    );
    expect(new Set(index.find(log).flatMap(([start, end]) => positions(start, end)))).toEqual(new Set(plain));
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test('masks a long secret that overlaps itself a million times', () => {
  expect(maskerOf(['a'.repeat(500_000)]).mask(`<${'a'.repeat(1_500_000)}>`)).toBe('<(sensitive)>');
});
