import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { FILE, GONE, Tested, UNTOUCHED } from './support.ts';

test('steps, setup, defaults and teardown work together, on a module with a helper', async () => {
  const project = new Project(undefined, {
    'thing/lib.sh': 'find_it() { test -e "$FOLDER/$SHELLFORM_OUT_id"; }\n',
    'thing/shellform.yaml': {
      vars: { text: {}, size: { type: 'number', default: 1 }, seed: { type: 'path' } },
      resources: {
        file: {
          helpers: 'lib.sh',
          environment: { TEXT: '${{ vars.text }}', SEED: '${{ vars.seed }}' },
          create: 'test -e "$SEED"; echo "$TEXT" > "$FOLDER/f"; echo id=f >&3',
          update: 'test "$TEXT" != bad; echo "$TEXT" > "$FOLDER/f"',
          read: `. "$SHELLFORM_HELPERS/lib.sh"; find_it || ${GONE}; echo "text=$(cat "$FOLDER/f")" >&3`,
          delete: 'rm -f "$FOLDER/f"',
        },
        follower: { environment: { ID: '${{ resources.file.outputs.id }}' }, create: 'true' },
        tick: { always: true, create: 'true' },
      },
      outputs: { 'the-text': '${{ resources.file.outputs.text }}' },
    },
    'tests/seed': '',
    'tests/thing.test.yaml': {
      source: '../thing',
      setup:
        'mkdir "$SHELLFORM_TEST_DIR/f"; echo "folder=$SHELLFORM_TEST_DIR/f" >&3; echo "setup $VAR_text" >> ../calls',
      teardown: 'rmdir "$SHELLFORM_OUT_folder"; echo teardown >> ../calls',
      defaults: { environment: { FOLDER: '${{ test.setup.outputs.folder }}' } },
      vars: { text: 'one', seed: 'seed' },
      steps: [
        {
          vars: { text: 'two' },
          expect: { file: 'update' },
          check: 'echo "check $VAR_text $OUT_the_text $VAR_size" >> ../calls',
        },
        { expect: {} },
        { before: 'rm "$SHELLFORM_OUT_folder/f"', expect: { file: 'create' } },
        { vars: { size: 'many' }, fails: 'invalid_spec' },
        { vars: { size: null, text: 'bad' }, fails: 'script_failed', check: 'echo "kept $OUT_the_text" >> ../calls' },
      ],
    },
  });
  const { stdout } = await project.ok('test');
  expect(stdout).toMatch(/ok +step 5.*1 test passed/s);
  expect(project.calls()).toEqual(['setup one', 'check two two 1', 'kept two', 'teardown']);
});

test('an update that renews an expired instance restarts its clock, as in an apply', async () => {
  const before = `cd "$SHELLFORM_TEST_DIR/.."
sed 's/"renewed_at": "..../"renewed_at": "2000/' state.json > aged && mv aged state.json`;
  const project = new Tested(
    { file: { ...FILE, expires_after: '1h' } },
    { steps: [{ before, expect: { file: 'update' } }] },
  );
  expect((await project.ok('test')).stdout).toMatch(/ok +step 1.*1 test passed/s);
});

test('each way in which a step can be wrong fails its own file, and the others still run', async () => {
  const project = new Tested(
    { thing: { ...FILE, read: `test -e "objects/$NAME" || ${GONE}` } },
    { steps: [{ vars: { text: 'new' } }] },
  );
  const cases = {
    action: [
      { vars: { text: 'new' }, expect: { thing: 'replace' } },
      'Expected replace for thing, but the action is update (environment.TEXT changed)',
    ],
    unlisted: [{ vars: { text: 'new' }, expect: {} }, 'Expected no change for thing'],
    unchanged: [{ expect: { thing: 'update' } }, 'Expected update for thing, but it does not change'],
    succeeds: [{ fails: 'script_failed' }, 'should fail with script_failed, but it succeeded'],
    check: [{ check: 'echo "<&> $TOKEN" | tr x "\\033"; exit 4' }, 'The check script exited with 4'],
  };
  const defaults = { secrets: { TOKEN: { env: 'TOKEN' } } };
  project.env.TOKEN = 'hunter2-hunter2';
  for (const [name, [step]] of Object.entries(cases)) {
    project.write(`${name}.test.yaml`, { source: '.', vars: { name: '${{ test.id }}' }, defaults, steps: [step] });
  }
  const { stdout, stderr, all } = await project.fails('test', '--junit', 'report.xml');
  for (const [, message] of Object.values(cases)) expect(stderr).toContain(message);
  expect(stderr).toContain('Warning: Check "update shows in read"');
  expect(stdout).toContain('1 test passed, and 5 failed');
  const report = project.read('report.xml');
  expect(report.match(/<failure /g)).toHaveLength(5);
  expect(report).toContain('&#60;&#38;&#62; ');
  expect(all + report).not.toContain('hunter2');
  expect([project.objects(), project.keptFolders()]).toEqual([UNTOUCHED, []]);
});

test('a read that only lists what differs from its inputs is known to see an update', async () => {
  const read = `test -e "objects/$NAME" || ${GONE}; [ "$(cat "objects/$NAME")" = "$TEXT" ] || echo differs=text >&3`;
  const project = new Tested({ thing: { ...FILE, read } }, { steps: [{ vars: { text: 'new' } }] });
  const { all } = await project.ok('test');
  expect(all).toContain('1 test passed');
  expect(all).not.toContain('Warning');
});

test('a mistake in a test file is reported at its line, before any script runs', async () => {
  const project = new Tested({ thing: FILE });
  project.remove('it.test.yaml');
  const cases = [
    ['vars: {}', 'A test file has no "source"'],
    ['source: nowhere', 'There is no spec at "nowhere"'],
    ['source: .\nstep: []', 'Did you mean "steps"?'],
    ['source: .\nvars: { nmae: x }', 'has no var named "nmae"'],
    ['source: .\nvars: { name: "${{ test.di }}" }', 'test has no "di"'],
    ['source: .\nvars: { name: "${{ vars.text }}" }', 'A test file cannot use "vars"'],
    ['source: .\nsteps: [{ expect: { thign: update } }]', 'Did you mean "thing"?'],
    ['source: .\nsteps: [{ expect: { thing: updated } }]', 'Did you mean "update"?'],
    ['source: .\nsteps: [{ fails: oops }]', 'steps.0.fails must be one of'],
    ['source: .\nteardown: echo ${{ test.id }}', '$VAR_name'],
  ];
  for (const [index, [text]] of cases.entries()) project.write(`${index}.test.yaml`, `${text}\nsetup: touch ran\n`);
  const { stderr } = await project.fails('test');
  for (const [index, [, message]] of cases.entries()) {
    expect(stderr).toContain(message);
    expect(stderr).toContain(`  ${index}.test.yaml:`);
  }
  expect([project.exists('ran'), project.keptFolders()]).toEqual([false, []]);
});

test('a command line that would test nothing, or the wrong thing, is refused', async () => {
  const project = new Tested({ thing: FILE });
  expect((await project.fails('test', 'objects')).stderr).toContain('There is no *.test.yaml file under objects');
  expect((await project.fails('test', 'missing')).stderr).toContain('There is no file or folder missing');
  expect((await project.fails('test', '--var', 'name=x')).stderr).toContain('takes no --var');
  expect((await project.fails('test', '--junit', 'it.test.yaml')).stderr).toContain('would overwrite');
});
