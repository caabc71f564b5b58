import { expect, test } from 'vitest';
import { markOf } from '../../src/script/result/marks.ts';
import { parseResultStream } from '../../src/script/result/stream.ts';

/** `[word]` stands for a mark. */
const bytesOf = (text) => Buffer.from(text.replace(/\[(.+?)\]/g, (_, words) => `${markOf('token')}${words}\n`));
const parse = (bytes) => {
  const { descriptor, stdout, ending } = parseResultStream(bytes, 'token');
  return [String(descriptor), String(stdout), ending];
};

test.each([
  ['Welcome\n[descriptor]id=12[stdout]out[end][exit 3]', 'id=12', 'out', { kind: 'exit', code: 3 }],
  ['[descriptor][stdout][end][exit 137 remarked]', '', '', { kind: 'signal', signal: 'SIGKILL' }],
  ['[descriptor]id=12[stdout][end]', 'id=12', '', undefined],
  ['[descriptor]id=12\nsize=3', 'id=12\n', '', undefined],
  ['[descriptor]id=12[stdout]one\ntw', 'id=12', 'one\n', undefined],
  ['[draft]a=1\n[end-draft][draft]a=2\nb=[end-draft][draft]a=3\n', 'a=2\n', '', undefined],
  ['[draft]{"id": 7}[end-draft]', '{"id": 7}', '', undefined],
  ['[draft]id=7\nb=2\n[end-draft][descriptor]id=7\nb', 'id=7\nb=2\n', '', undefined],
  ['[draft]old=1\n[end-draft][descriptor][stdout][end]', '', '', undefined],
])('reads %j', (stream, ...expected) => {
  expect(parse(bytesOf(stream))).toEqual(expected);
});

test('gives no part of a value, and no exit code, wherever the stream is cut', () => {
  const whole = bytesOf('[draft]id=123\n[end-draft][descriptor]id=123\nsize=456\n[stdout][end][exit 10]');
  for (let length = 0; length < whole.length; length++) {
    const [descriptor, , ending] = parse(whole.subarray(0, length));
    expect(['', 'id=123\n', 'id=123\nsize=456\n']).toContain(descriptor);
    expect(ending).toBeUndefined();
  }
});
