import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../support/project.ts';
import { isRunning, WAIT } from './rig.ts';

/** Scripts as users meet them, through the CLI. `projectWith` makes a project around the resource `web`. */
export function describeScenarios(projectWith) {
  test('an apply ends at once although its script left a daemon logging', async () => {
    const create = '(while [ ! -e go ] && echo tick && echo >>beats; do sleep 0.01; done) & echo $! >daemon';
    const project = projectWith({ create });
    await project.apply();
    rmSync(project.path('beats'), { force: true });
    await until(() => project.exists('beats') && project.read('beats').length > 20, 'the daemon to go on');
    project.write('go', '');
    await until(() => !isRunning(Number(project.read('daemon'))));
  });

  test('update and delete get a 200 KB result on standard input', async () => {
    const web = {
      environment: { N: '${{ env.N }}' },
      create: `printf '{"blob": "%0200000d"}' 0 >&3`,
      update: 'echo "update $SHELLFORM_OLD_N $N $(($(wc -c)))" >>calls',
      delete: 'echo "delete ${SHELLFORM_OUT_blob-unset} $(($(wc -c)))" >>calls',
    };
    const project = projectWith(web);
    for (const N of ['1', '2']) {
      project.env.N = N;
      await project.apply();
    }
    await project.destroy();
    expect(project.calls()).toEqual(['update 1 2 200012', 'delete unset 200012']);
  });

  test('a result written after shellform was killed reaches delete', async () => {
    const project = projectWith({
      create: `touch began; ${WAIT}; echo still logging; echo id=7 >&3`,
      delete: 'echo "delete $SHELLFORM_OUT_id" >>calls',
    });
    const first = project.start(['apply', '-y']);
    await until(() => project.exists('began'));
    first.kill('SIGKILL');
    await first;
    const second = project.start(['destroy', '-y']);
    let printed = '';
    second.all.on('data', (text) => {
      printed += text;
    });
    await until(() => /web \(pid \d+\)/.test(printed), 'the note');
    project.write('go', '');
    expect((await second).exitCode, printed).toBe(0);
    expect(project.calls()).toEqual(['delete 7']);
  });

  test.each([
    ['an open block', 'echo id=7 >&3; echo "cert<<END" >&3; echo id=8 >&3; exit 1'],
    ['a stray line', 'echo id=7 >&3; echo "curl: (7) failed" >&3; exit 1'],
    ['torn JSON', `printf '{"id": 7}\\n{"cert": "ab' >&3; exit 1`],
    ['a Latin-1 byte', `printf 'id=7\\nname=caf\\351\\n' >&3`],
    ['an oversized tail', 'echo id=7 >&3; head -c 17000000 /dev/zero >&3'],
  ])('delete gets an id that was followed by %s', async (_, create) => {
    const project = projectWith({ create, delete: 'echo "delete $SHELLFORM_OUT_id" >>calls' });
    await project.fails('apply', '-y');
    await project.destroy();
    expect(project.calls()).toEqual(['delete 7']);
  });

  test('a stray line that costs a successful create its outputs is named, but not quoted', async () => {
    const project = projectWith({ create: 'echo id=7 >&3; echo "hunter$((1 + 1)) done" >&3' });
    const { all } = await project.apply();
    expect(all).toMatch(/create script of web has no outputs, because line 2/);
    expect(all).not.toContain('hunter2');
  });

  test('a create that succeeds after shellform was killed is not run again', async () => {
    const project = projectWith({ create: `echo create >>calls; ${WAIT}`, read: 'true' });
    const first = project.start(['apply', '-y']);
    await until(() => project.exists('calls'));
    first.kill('SIGKILL');
    await first;
    project.write('go', '');
    await project.apply();
    expect(project.calls()).toEqual(['create']);
  });

  test('a second interrupt ends the script', async () => {
    const project = projectWith({ create: `touch began; ${WAIT}` });
    const apply = project.start(['apply', '-y']);
    await until(() => project.exists('began'));
    // Signals that arrive together count as one.
    await until(() => !apply.kill('SIGINT'), 'the run to end');
    expect((await project.ok('plan')).all).not.toMatch(/pid \d+/);
  });

  test('a failure shows the log without the secret', async () => {
    const project = projectWith({
      secrets: { TOKEN: { command: 'echo hunter$((1 + 1))' } },
      create: 'echo harmless; echo "$TOKEN" >/dev/stderr; exit 255',
    });
    const { all } = await project.fails('apply', '-y');
    expect(all).toMatch(/exited with 255[\s\S]*harmless/);
    expect(all).not.toContain('hunter2');
  });

  test('a script that cannot start says why, and leaves nothing on record', async () => {
    const project = projectWith({ environment: { BIG: 'x'.repeat(140_000) }, create: 'true' });
    expect((await project.fails('apply', '-y')).all).toMatch(/environment\.BIG is too large[\s\S]*`files`/);
    expect(await project.addresses()).toEqual([]);
  });
}
