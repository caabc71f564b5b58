import { expect, test } from 'vitest';
import { decodeText } from '../../src/model/util/text.ts';

test.each([
  ['UTF-8', Buffer.from('é\n')],
  ['UTF-8 with a BOM and CRLF', Buffer.from('\uFEFFé\r\n')],
  ['little-endian UTF-16', Buffer.from('\uFEFFé\n', 'utf16le')],
  ['big-endian UTF-16', Buffer.from('\uFEFFé\n', 'utf16le').swap16()],
])('%s is read', (_name, bytes) => {
  expect(decodeText(bytes)).toBe('é\n');
});

test('NUL bytes are kept, not taken for UTF-16', () => {
  expect(decodeText(Buffer.from('a\0b\0'))).toBe('a\0b\0');
});

test.each([
  ['Latin-1', Buffer.from('é\n', 'latin1')],
  ['UTF-16 that ends in half a character', Buffer.from([0xff, 0xfe, 0x61])],
])('%s is not text', (_name, bytes) => {
  expect(decodeText(bytes)).toBeUndefined();
});
