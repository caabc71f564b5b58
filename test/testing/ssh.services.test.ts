import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { startSshd } from '../support/services/sshd.ts';

test('a test over SSH leaves a live object alone, destroys its own, and shows no secret', async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  sshd.write('site-live', ['precious']);
  const site = {
    environment: { NAME: 'site-${{ vars.name }}' },
    assets: { PAGE: 'page.html' },
    secrets: { TOKEN: { env: 'TOKEN' } },
    idempotent: true,
    create: 'echo "using $TOKEN"; cp "$PAGE" "$NAME"',
    ready: 'test -s "$NAME"',
    read: 'test -e "$NAME" || exit 44',
    delete: 'rm -f "$NAME"',
    verify_delete: true,
  };
  const defaults = { connection: { host: 'box' } };
  const project = new Project(
    { vars: { name: 'live' }, resources: { site } },
    {
      'page.html': 'new',
      'live.test.yaml': { source: '.', defaults },
      'own.test.yaml': { source: '.', defaults, vars: { name: '${{ test.id }}' } },
    },
  );
  project.env = { ...sshd.env, TOKEN: 'hush-hush' };

  const { all } = await project.fails('test', '--verbose');
  expect(all).toContain('site already exists');
  expect(all).toContain('1 test passed, and 1 failed: live.test.yaml');
  expect(all).toContain('using (sensitive)');
  expect(readdirSync(sshd.dir).filter((name) => name.startsWith('site-'))).toEqual(['site-live']);
  expect(readFileSync(sshd.path('site-live'), 'utf8')).toBe('precious\n');
});
