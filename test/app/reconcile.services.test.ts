import { expect, onTestFinished, test } from 'vitest';
import { Project, until } from '../support/project.ts';
import { startPostgres } from '../support/services/postgres.ts';

test('a store that goes away costs rounds, and is never taken for an empty one', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const a = { create: 'echo create >> calls; touch a', read: 'test -e a || exit 44' };
  const project = new Project({ state: postgres.url, resources: { a } });
  project.env = postgres.env;
  const child = project.start(['reconcile', '--json', '--every', '200ms', '--allow', 'create']);
  let printed = '';
  child.stdout.on('data', (text) => {
    printed += text;
  });
  const next = (outcome) => {
    printed = '';
    return until(() => printed.includes(`"outcome":"${outcome}"`), `a round that ends as ${outcome}`);
  };

  await next('unchanged');
  await postgres.halt();
  await next('error');
  project.remove('a');
  await next('error');
  expect(printed).toContain('"code":"state_unreadable"');
  expect(project.calls()).toEqual(['create']);

  await Promise.all([next('repaired'), postgres.resume()]);
  expect(project.calls()).toEqual(['create']);
  child.kill('SIGTERM');
  expect((await child).exitCode).toBe(0);
});
