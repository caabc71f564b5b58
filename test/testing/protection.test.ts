import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until, waitForFile } from '../support/project.ts';
import { FILE, GONE, Tested, UNTOUCHED } from './support.ts';

const renamed = { steps: [{ vars: { name: 'live' } }] };
/** Its read writes nothing, so no result tells one object from another. */
const SILENT = { ...FILE, read: `test -e "objects/$NAME" || ${GONE}` };
const LOGGED = {
  ...FILE,
  create: `echo create >> calls; ${FILE.create}`,
  delete: `echo delete >> calls; ${FILE.delete}`,
};
const namedBy = (expression) => ({ ...FILE, environment: { ...FILE.environment, NAME: expression } });
const NAMER = { environment: { NAME: '${{ vars.name }}' }, idempotent: true, create: 'echo "name=$NAME" >&3' };

test('a name that belongs to a live object stops the test before any script changes it', async () => {
  const project = new Tested({ thing: LOGGED }, { vars: {} });
  const { stderr } = await project.fails('test');
  expect(stderr).toContain('Check "the name is free": thing already exists');
  expect(stderr).toContain('${{ test.id }}');
  expect([project.objects(), project.calls(), project.keptFolders()]).toEqual([UNTOUCHED, [], []]);
});

test.each([
  ['a read that calls it stale', { thing: { ...FILE, read: 'exit "$SHELLFORM_STALE"' } }, { vars: {} }],
  ['a resource with only a delete', { thing: { ...FILE, idempotent: false, create: undefined } }, { vars: {} }],
  ['an update in a later step', { thing: SILENT }, renamed],
  ['a step that is expected to fail', { thing: SILENT }, { steps: [{ vars: { name: 'live' }, fails: 'failed' }] }],
  ['a replacement', { thing: { ...SILENT, idempotent: false } }, renamed],
  [
    'an update whose name comes from an output',
    { namer: NAMER, thing: namedBy('${{ resources.namer.outputs.name }}') },
    renamed,
  ],
  [
    'the same, where read writes nothing',
    { namer: NAMER, thing: { ...namedBy('${{ resources.namer.outputs.name }}'), read: SILENT.read } },
    renamed,
  ],
  [
    'a deferred instance',
    { namer: NAMER, thing: { ...namedBy('${{ each.key }}'), for_each: '${{ [resources.namer.outputs.name] }}' } },
    renamed,
  ],
])('the live object comes through %s', async (_, resources, test) => {
  const project = new Tested(resources, test);
  expect((await project.fails('test')).stderr).toContain('Check "the name is free"');
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
});

test('a step cannot point a record at a live object through its folder', async () => {
  const thing = {
    working_directory: '${{ vars.name }}',
    create: 'touch live',
    read: `test -e live || ${GONE}`,
    delete: 'rm -f live',
  };
  const project = new Tested({ thing }, { vars: { name: '${{ test.dir }}' }, steps: [{ vars: { name: 'objects' } }] });
  expect((await project.fails('test')).stderr).toContain('Check "the name is free"');
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
});

test.each([true, false])(
  'a create that stumbles on an object that no read can see deletes nothing (idempotent: %s)',
  async (idempotent) => {
    const project = new Tested(
      { thing: { ...FILE, idempotent, read: undefined, create: `set -C; ${FILE.create}` } },
      { vars: {} },
    );
    expect((await project.fails('test')).stderr).toContain('The delete script of thing was not run');
    expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
  },
);

test('what a failed create left under a free name is deleted', async () => {
  const project = new Tested({ thing: { ...FILE, idempotent: false, create: `${FILE.create}; exit 3` } });
  expect((await project.fails('test')).stderr).toContain(
    'Check "the apply succeeds": The create script of thing exited with 3',
  );
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
});

test('an imported object is never updated, replaced or deleted', async () => {
  const project = new Tested({ thing: { ...LOGGED, import: true } }, { vars: {} });
  expect((await project.ok('test')).stdout).toContain('not checked: thing: it was imported');
  project.test({ vars: {}, steps: [{ vars: { text: 'other' } }] });
  expect((await project.fails('test')).stderr).toContain('Check "imported objects stay as they are"');
  project.spec({
    vars: { name: 'live', text: 'hello' },
    resources: { thing: { ...LOGGED, import: true, idempotent: false } },
  });
  await project.fails('test');
  expect([project.objects(), project.calls(), project.keptFolders()]).toEqual([UNTOUCHED, [], []]);
});

test('if a delete fails, the printed command finishes the job, and spares what was imported', async () => {
  const project = new Tested({
    adopted: { ...namedBy('live'), import: true },
    thing: { ...FILE, depends_on: 'adopted', prevent_destroy: true, delete: `test -e allowed; ${FILE.delete}` },
  });
  const { stderr } = await project.fails('test');
  expect(stderr).toContain('Check "the destroy succeeds"');
  expect([Object.keys(project.objects()).length, project.keptFolders().length]).toEqual([2, 1]);
  project.write('allowed', '');
  await project.ok(.../finish the job: shellform (.*)/.exec(stderr)[1].split(' '));
  expect(project.objects()).toEqual(UNTOUCHED);
});

test('Ctrl-C ends the test, which then destroys what it made and runs teardown', async () => {
  const project = new Tested(
    { thing: { ...FILE, create: `${FILE.create}; touch started; ${waitForFile('go')}` } },
    { teardown: 'touch torn-down' },
  );
  project.write('later.test.yaml', { source: '.', setup: 'touch later' });
  const child = project.start(['test', '--junit', 'report.xml']);
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  await until(() => project.exists('started'));
  child.kill('SIGINT');
  await until(() => said.includes('Interrupted'));
  project.write('go', '');
  expect((await child).exitCode).toBe(130);
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
  expect([project.exists('torn-down'), project.exists('later')]).toEqual([true, false]);
  expect(project.read('report.xml')).toContain('type="interrupted"');
});

test('a second Ctrl-C keeps the state, and the printed command deletes the half-made object', async () => {
  const project = new Tested({
    thing: { ...FILE, idempotent: false, create: `${FILE.create}; touch started; ${waitForFile('go')}` },
  });
  const child = project.start(['test']);
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  await until(() => project.exists('started'));
  child.kill('SIGINT');
  await until(() => said.includes('Interrupted'));
  child.kill('SIGINT');
  const { exitCode, stderr } = await child;
  const args = /finish the job: shellform (.*)/.exec(stderr)[1].split(' ');
  expect([exitCode, existsSync(args.at(-1))]).toEqual([130, true]);
  await project.ok(...args);
  expect(project.objects()).toEqual(UNTOUCHED);
});
