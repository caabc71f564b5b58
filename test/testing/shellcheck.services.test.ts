import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

const findings = (stderr) =>
  Array.from(stderr.matchAll(/\((SC\d+)\)\n {2}(\S+)\n/g), ([, code, place]) => `${place} ${code}`);

test('findings point at their line and column, in each style of scalar, a script file and a helper', async () => {
  const spec = `resources:
  a:
    environment: { NAME: x }
    helpers: lib
    create: |
      true
      echo "é😀" "$NAEM"
    read: >
      test -e
      $NAME
    update: "true\\n\\trm $NAME"
    ready: rm $NAME
    delete: { file: delete.sh }
  b: { interpreter: [sh, -eu], create: '[[ -e ''x'' ]]' }
`;
  const project = new Project(spec.replaceAll('\n', '\r\n'), {
    'delete.sh': '#!/bin/bash\ncd /somewhere\n',
    'lib/util.sh': 'unused=1\nf() { rm $1; echo "$OTHER"; }\n',
  });
  const { stderr } = await project.fails('validate', '--strict');
  expect(findings(stderr)).toEqual([
    'delete.sh:2:1 SC2164',
    'lib/util.sh:2:10 SC2086',
    'shellform.yaml:7:19 SC2154',
    'shellform.yaml:10:7 SC2086',
    'shellform.yaml:11:25 SC2086',
    'shellform.yaml:12:15 SC2086',
    'shellform.yaml:14:41 SC3010',
  ]);
});

test('ShellCheck is told what a script gets, so that a correct spec and the starter pass --strict', async () => {
  const inner = { resources: { r: { create: 'echo "$from_caller"' } } };
  const project = new Project(
    {
      vars: { more: { default: {} } },
      defaults: { secrets: { token: { command: 'echo "$ANYTHING"' } } },
      resources: {
        a: {
          for_each: ['x'],
          files: { config: 'text' },
          assets: { BUILD: 'lib.sh' },
          helpers: 'lib.sh',
          create:
            '. "$SHELLFORM_HELPERS/lib.sh"\nfor_helper=1\ncd "$BUILD"\necho "$token $config $from_helper $SHELLFORM_KEY"',
          read: 'echo "$SHELLFORM_OUT_id $SHELLFORM_DIGEST_BUILD ${INHERITED:?}"\nexit "$SHELLFORM_GONE"',
          delete: '# shellcheck disable=SC2086\ntrue\nrm $config',
        },
        b: { environment: '${{ vars.more }}', create: 'echo "$WHO_KNOWS"' },
        c: { create: '. ./other.sh\necho "$FROM_OTHER"' },
      },
      modules: { m: { source: 'm', defaults: { environment: { from_caller: 1 } } } },
    },
    { 'lib.sh': 'from_helper=$for_helper\n', 'm/shellform.yaml': inner },
  );
  expect((await project.ok('validate', '--strict')).stderr).toBe('');
  await project.ok('init', '-f', 'starter/shellform.yaml');
  expect((await project.ok('validate', '--strict', '-C', 'starter')).stderr).toBe('');
  project.env.SHELLCHECK_OPTS = '--no-such-option';
  expect((await project.ok('validate')).stderr).toContain('Warning: ShellCheck could not check the scripts');
});
