import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { REPOSITORY } from '../support/build.ts';
import { Project, temporaryFolder } from '../support/project.ts';

test('a shellform that is installed elsewhere, and whose scripts all differ, changes no object', async () => {
  const project = new Project({
    modules: {
      password: { source: 'shellform:password' },
      tls: { source: 'shellform:certificate', vars: { common_name: 'example.com' } },
      file: { source: 'shellform:file', vars: { path: 'password', content: '${{ modules.password.outputs.value }}' } },
    },
    outputs: { password: '${{ modules.password.outputs }}', tls: '${{ modules.tls.outputs }}' },
  });
  await project.apply();
  const before = await project.outputs('--show-sensitive');

  const newer = temporaryFolder();
  cpSync(dirname(dirname(process.env.SHELLFORM_TEST_BIN)), newer, { recursive: true });
  for (const script of globSync('modules/**/*.sh', { cwd: newer, absolute: true })) appendFileSync(script, '# New.\n');
  vi.stubEnv('SHELLFORM_TEST_BIN', join(newer, 'bin/shellform.js'));
  try {
    expect(new Set(Object.values(await project.actions()))).toEqual(new Set(['record']));
    await project.apply();
    await project.settled();
    expect(await project.outputs('--show-sensitive')).toEqual(before);
  } finally {
    vi.unstubAllEnvs();
  }
});

test('every built-in resource ignores edited scripts, and every address, var and output is documented', () => {
  const page = readFileSync(join(REPOSITORY, 'docs/built-in-modules.md'), 'utf8');
  const files = globSync('modules/*/shellform.yaml', { cwd: REPOSITORY });
  expect(files).toHaveLength(6);
  for (const file of files) {
    const { vars, resources, outputs } = parse(readFileSync(join(REPOSITORY, file), 'utf8'), { merge: true });
    const section = page.split(/^## /m).find((text) => text.startsWith(`\`shellform:${file.split('/')[1]}\``));
    for (const resource of Object.values(resources)) expect(resource.ignore_changes, file).toContain('scripts');
    const names = [vars, resources, outputs].flatMap(Object.keys);
    expect(
      names.filter((name) => !new RegExp(`\`${name}[\`[]`).test(section)),
      file,
    ).toEqual([]);
  }
});
