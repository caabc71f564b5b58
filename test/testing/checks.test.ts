import { expect, test } from 'vitest';
import { FILE, GONE, Tested, UNTOUCHED } from './support.ts';

/** Its id is chosen by the "server", so read uses an output of create. */
const BY_ID = {
  create: 'id=$(basename "$(mktemp objects/XXXXXX)")\necho "id=$id" >&3',
  read: `test -e "objects/$SHELLFORM_OUT_id" || ${GONE}`,
  delete: 'rm -f "objects/$SHELLFORM_OUT_id"',
};

test('correct resources pass with no steps, in a state of their own, and what was not checked is said', async () => {
  const project = new Tested(
    {
      file: { ...FILE, prevent_destroy: true, verify_delete: true, ready: 'test -e "objects/$NAME"' },
      item: { ...BY_ID, delete: 'rm "objects/$SHELLFORM_OUT_id"' },
      tick: { always: true, create: 'echo "n=$RANDOM" >&3' },
      follower: { environment: { N: '${{ resources.tick.outputs.n }}' }, replace_triggered_by: 'tick', create: 'true' },
    },
    {},
    { state: 'real.json' },
  );
  Object.assign(project.env, { SHELLFORM_STATE: 'other.json', SHELLFORM_VAR_text: '' });
  project.write('node_modules/x/broken.test.yaml', 'nonsense');
  const { stdout, stderr } = await project.ok('test', '--junit', 'out/report.xml');
  expect(stdout).toMatch(/ok +first apply.*ok +destroy.*ok +second apply.*ok +second destroy/s);
  expect(stdout).toContain('not checked: follower, tick: it has no read');
  expect(stdout).toContain('not checked: item: read uses an output of create');
  expect(stderr).toContain('Warning: Check "delete can run again": The delete script of item exited with 1');
  expect(project.read('out/report.xml')).toMatch(
    /<testsuites name="shellform" tests="7" failures="0" errors="0" skipped="3"/,
  );
  expect(project.objects()).toEqual(UNTOUCHED);
  expect([project.exists('real.json'), project.exists('other.json'), project.keptFolders()]).toEqual([
    false,
    false,
    [],
  ]);
});

test.each([
  [
    'a read that fails on a missing object',
    { ...FILE, read: 'cat "objects/$NAME" >&3' },
    'read says gone',
    'read',
    GONE,
  ],
  [
    'the same, after a delete by id',
    { ...BY_ID, read: 'cat "objects/$SHELLFORM_OUT_id"' },
    'read says gone',
    'read',
    GONE,
  ],
  [
    'a read with a random result',
    { ...FILE, read: `${FILE.read}\necho "n=$RANDOM$RANDOM" >&3` },
    'the next plan is empty',
    'read',
    'ignore_changes: [outputs.n]',
  ],
  [
    'a read that reports the time',
    { ...FILE, idempotent: false, read: `${FILE.read}\necho "at=$(date +%s)" >&3` },
    'the next plan is empty',
    'read',
    'Leave times',
  ],
  [
    'a create that fails on a second run',
    { ...FILE, create: `set -C; ${FILE.create}` },
    'create can run again',
    'create',
    'remove "idempotent: true"',
  ],
  [
    'a create that doubles the content',
    { ...FILE, create: 'echo "$TEXT" | tr -d "\\n" >> "objects/$NAME"' },
    'create can run again',
    'create',
    'look for the object before',
  ],
  [
    'a create that makes a second object',
    { ...BY_ID, idempotent: true },
    'create can run again',
    'create',
    'doubled the object',
  ],
  [
    'a delete that forgets a part',
    { ...FILE, idempotent: false, create: `mkdir lock; ${FILE.create}` },
    'everything can be made again',
    'create',
    'delete removes all',
  ],
])('it catches %s, and cleans up', async (_, thing, check, script, fix) => {
  const project = new Tested({ thing });
  const { stderr } = await project.fails('test');
  expect(stderr).toContain(`Error: Check "${check}"`);
  expect(stderr).toContain(`shellform.yaml:${project.lineOf(` ${script}:`)}:`);
  expect(stderr).toContain(fix);
  expect(stderr.match(/^Error:/gm)).toHaveLength(1);
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
});

test.each([{}, { verify_delete: true, timeout: { verify_delete: '200ms' } }])(
  'it catches a delete that leaves the object, with %j',
  async (more) => {
    const project = new Tested({ thing: { ...FILE, delete: 'rm -f "object/$NAME"', ...more } });
    const { stderr } = await project.fails('test');
    expect(stderr).toMatch(/Check "read says gone".*thing.*still there/);
    expect(stderr).toContain(`shellform.yaml:${project.lineOf(' delete:')}:`);
    expect(stderr).toContain('Make delete remove what create made');
  },
);

test('stages are ignored, guards are lifted, assertions hold, and a rollout and assets work', async () => {
  const thing = {
    for_each: ['a', 'b'],
    rollout: 1,
    environment: { NAME: '${{ vars.name }}-${{ each.key }}' },
    assets: { PAGE: 'page' },
    idempotent: true,
    create: 'cp "$PAGE" "../objects/$NAME"',
    read: `test -e "../objects/$NAME" || ${GONE}`,
    delete: 'rm -f "../objects/$NAME"',
  };
  const project = new Tested(
    {},
    {
      steps: [
        { vars: { text: '' }, fails: 'assertion' },
        { vars: { text: 'x' }, before: 'rm objects/*-a', expect: { 'module.m.thing[a]': 'create' } },
      ],
    },
    {
      guard: { max_deletes: 0, allow: ['create'] },
      stages: { production: { state: 'real.json', vars: { text: '' }, guard: { max_deletes: 0 } } },
      assert: [{ that: '${{ vars.text != "" && stage.name == "test" }}', message: 'It needs a text.' }],
      modules: { m: { source: 'm', vars: { name: '${{ vars.name }}' }, prevent_destroy: true } },
    },
  );
  project.write('m/shellform.yaml', { vars: { name: {} }, resources: { thing } });
  project.write('m/page', 'page');
  project.env.SHELLFORM_STAGE = 'production';
  expect((await project.ok('test')).stderr).toBe('');
  expect(project.objects()).toEqual(UNTOUCHED);
});
