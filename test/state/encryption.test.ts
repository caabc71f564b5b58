import { expect, test } from 'vitest';
import { seal, unseal } from '../../src/state/format/encryption.ts';
import { refusal } from './support.ts';

test('text passes through without a passphrase, and plain text with one', async () => {
  expect(await seal('{"a":1}', undefined, 'plan')).toBe('{"a":1}');
  expect(await unseal('{"a":1}', 'pass', 'plan', 'f')).toBe('{"a":1}');
});

test('sealed text is never the same twice, and one run uses one salt', async () => {
  const [first, second] = [await seal('telltale', 'pass', 'plan'), await seal('telltale', 'pass', 'plan')];
  expect(first).not.toContain('telltale');
  expect(first).not.toBe(second);
  expect(JSON.parse(first).salt).toBe(JSON.parse(second).salt);
  expect(await unseal(first, 'pass', 'plan', 'f')).toBe('telltale');
});

test('an accent in the passphrase may be composed either way', async () => {
  expect(await unseal(await seal('x', 'caf\u00e9', 'state'), 'cafe\u0301', 'state', 'f')).toBe('x');
});

test('a missing or wrong passphrase, another purpose and a newer scheme each get their own message', async () => {
  const sealed = await seal('x', 'pass', 'plan');
  expect(await refusal(unseal(sealed, undefined, 'plan', 'f'))).toMatch(/f is encrypted.*\n.*SHELLFORM_PASSPHRASE/);
  expect(await refusal(unseal(sealed, 'wrong', 'plan', 'f'))).toContain('does not decrypt f');
  expect(await refusal(unseal(sealed, 'pass', 'state', 'f'))).toContain('is not a state');
  expect(await refusal(unseal(sealed.replace('gcm-1', 'gcm-2'), 'pass', 'plan', 'f'))).toContain('newer shellform');
});

test('a change to any character of the ciphertext is refused, and so is a cut', async () => {
  const sealed = await seal('some text', 'pass', 'state');
  const envelope = JSON.parse(sealed);
  const characters = [...envelope.ciphertext];
  for (const [index, character] of characters.entries()) {
    for (const altered of [characters.with(index, character === 'A' ? 'B' : 'A'), characters.slice(0, index)]) {
      const text = JSON.stringify({ ...envelope, ciphertext: altered.join('') });
      expect(await refusal(unseal(text, 'pass', 'state', 'f'))).toContain('altered');
    }
  }
  expect(await refusal(unseal(sealed.slice(0, 40), 'pass', 'state', 'f'))).toContain('not valid JSON');
});
