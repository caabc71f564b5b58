import { chmodSync, symlinkSync } from 'node:fs';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

/** With a bash that counts its starts, and no ShellCheck. */
function projectWith(spec, files = {}) {
  const project = new Project(spec, files);
  const bash = execaSync('bash', ['-c', 'echo "$BASH"']).stdout;
  project.write('bin/bash', `#!/bin/sh\necho bash >> '${project.path('calls')}'\nexec '${bash}' "$@"\n`);
  chmodSync(project.path('bin/bash'), 0o755);
  symlinkSync(process.execPath, project.path('bin/node'));
  project.env.PATH = project.path('bin');
  return project;
}

const places = (stderr) => stderr.match(/(?<=^ {2})\S+:\d+(?=:\d+$)/gm);

test('syntax errors are warnings at their lines, and nothing in a script runs', async () => {
  const project = projectWith('', { 'm/broken.sh': 'true\ndone\n', 'lib.sh': 'f() {\n' });
  const ran = `true > ${project.path('ran')}`;
  project.spec(`resources:
  a:
    helpers: lib.sh
    create: |
      ${ran}
      }
      ${ran}
    read: |
      ${ran}
      fi
    update: "true\\necho 'open"
    delete: echo $(if); ${ran}
    ready: |
      cat <<END
  fine:
    create: "shopt -s extglob; echo !(x) $(${ran})"
    delete: "#!/usr/bin/env python3\\nprint('(')("
  python:
    interpreter: python3
    create: print("fine")
modules:
  m: { source: m }
`);
  project.write('m/shellform.yaml', { data: { d: { read: { file: 'broken.sh' } } } });
  const { stdout, stderr } = await project.ok('validate');
  expect(stdout).toContain('shellform.yaml is valid.');
  expect(places(stderr)).toEqual([
    'lib.sh:1',
    'm/broken.sh:2',
    ...[6, 10, 11, 12, 14].map((line) => `shellform.yaml:${line}`),
  ]);
  expect(stderr).toContain("Warning: Syntax error in the read script of a: near unexpected token `fi'.");
  expect(project.exists('ran')).toBe(false);
  const strict = await project.fails('validate', '--strict');
  expect(strict.stderr.match(/^Error: Syntax error/gm)).toHaveLength(7);
  expect(strict.stderr).toContain('ShellCheck is not on PATH');
});

test('one process checks a large spec, and --strict also covers other warnings', async () => {
  const resources = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`r${n}`, { create: `echo ${n}` }]));
  const project = projectWith({ resources }, { 'vars.yaml': 'stray: 1\n' });
  await project.ok('validate', '--strict');
  expect(project.calls()).toEqual(['bash']);
  expect((await project.fails('validate', '--strict', '--var-file', 'vars.yaml')).stderr).toMatch(
    /Error: .*no var named "stray"/,
  );
});
