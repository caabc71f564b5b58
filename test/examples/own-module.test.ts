import { readlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Example } from './example.ts';

test('the module passes its test and works, and the test catches the fault that the README names', async () => {
  const example = new Example('own-module');
  await example.ok('validate', '--strict');
  await example.ok('test');
  await example.converge({ 'module.current.link': 'create' });
  expect(readlinkSync(example.path('current'))).toBe('releases/v1');

  const spec = example.read('link/shellform.yaml');
  example.write(
    'link/shellform.yaml',
    spec.replace(/ delete: .*/, ' delete: "true"\n    timeout: { verify_delete: 1s }'),
  );
  expect((await example.fails('test')).all).toContain('gone');
});
