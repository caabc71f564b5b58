import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { startSshd } from '../support/services/sshd.ts';

let sshd: Awaited<ReturnType<typeof startSshd>>;
beforeAll(async () => {
  sshd = await startSshd();
});
afterAll(() => sshd?.stop());

test('a replacement on another host deletes nothing until its create can start there', async () => {
  const p = new Project();
  p.env = { ...sshd.env };
  const declare = (version, fields) => {
    const web = { connection: { host: 'box' }, working_directory: p.dir, triggers: version, depends_on: 'base' };
    const scripts = { create: 'echo create >> calls', delete: 'echo delete >> calls' };
    p.spec({
      resources: { base: { create: 'true', triggers: fields.base ?? 1 }, web: { ...web, ...scripts, ...fields.web } },
    });
  };
  declare(1, {});
  await p.apply();

  declare(2, { web: { working_directory: p.path('nope') } });
  expect((await p.fails('apply', '-y')).all).toMatch(/web is not replaced.*nope does not exist on box/);
  declare(2, { base: 2, web: { create: '#!/usr/bin/env pyhton3\nprint()' } });
  expect((await p.fails('apply', '-y')).all).toMatch(/web is not replaced.*pyhton3 was not found on box/);
  expect(p.calls()).toEqual(['create']);

  declare(2, { base: 2 });
  await p.apply();
  expect(p.calls()).toEqual(['delete', 'create']);
});
