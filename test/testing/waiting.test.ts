import { expect, test } from 'vitest';
import { FILE, GONE, Tested, UNTOUCHED } from './support.ts';

test('--timeout fails a test that waits for ever, and it still destroys what it made', async () => {
  const project = new Tested({ file: { ...FILE, ready: 'false' } });
  const { all } = await project.exits(143, 'test', '--timeout', '10s', '--junit', 'report.xml');
  expect(all).toContain('timed out after 10s');
  expect(project.read('report.xml')).toContain('<failure');
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
});

test('an object that never gets ready is deleted, though read does not find it', async () => {
  const project = new Tested({ file: { ...FILE, ready: 'false', read: GONE, timeout: { ready: '100ms' } } });
  expect((await project.fails('test')).all).toContain('Gave up');
  expect(project.objects()).toEqual(UNTOUCHED);
});
