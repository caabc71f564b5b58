import { execa } from 'execa';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

const spec = { resources: { r: { create: 'true' } } };

test.each([
  '# desired state: present\nresorces: {}\n',
  'resources:\n  r:\n    environment: {state: present}\n    craete: [\n',
])('a broken spec that only mentions a state hides no records: %j', async (broken) => {
  const p = new Project(spec);
  await p.apply();
  p.spec(broken);
  expect(await p.addresses()).toEqual(['r']);
});

test.each(['# note\n---\n  "state": s.json\n', '{"resources": {}, "state": "s.json"}'])(
  'a state at the top level is found however it is written: %j',
  async (text) => {
    const p = new Project(spec);
    await p.apply('--state', 's.json');
    p.spec(text);
    expect(await p.addresses()).toEqual(['r']);
  },
);

test('help whose reader has left prints no stack trace', async () => {
  // The first loop ends only once the pipe has closed.
  const line = '{ trap "" PIPE; while echo 2>&-; do :; done; "$0" "$1" output --help; echo "exit $?" >&2; } | true';
  const { stderr } = await execa('bash', ['-c', line, process.execPath, process.env.SHELLFORM_TEST_BIN]);
  expect(stderr).toBe('exit 0');
});

test.each([
  ['import module.reader', 'module.reader is a module'],
  ['import data.image', 'data.image is a data source'],
  ['frobnicate --var a=1', 'There is no command "frobnicate"'],
  ['plan --frobnicate --var a=1', 'plan takes no --frobnicate'],
  ['plan web --var a=1', 'a resource --target'],
])('the error names the real cause: %s', async (line, cause) => {
  expect((await new Project(spec).fails(...line.split(' '))).stderr).toContain(cause);
});
