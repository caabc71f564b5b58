// What the history must do in every store, seen through the real CLI.
import { expect, test } from 'vitest';
import { Project, until, waitForFile } from '../support/project.ts';

export async function historyOf(project, ...args) {
  return JSON.parse((await project.ok('history', '--json', ...args)).stdout).runs;
}

/** Each run as its command, its outcome and its changes. */
export async function outline(project, ...args) {
  const inShort = ({ action, address, outcome }) => [action, address, ...(outcome ? [outcome] : [])].join(' ');
  return (await historyOf(project, ...args)).map((run) => [
    run.command,
    run.outcome,
    ...run.changes.map(inShort).sort(),
  ]);
}

export function historyConformance(backend) {
  test('a killed apply is in the history with what it had done, and stays there through a rekey', async () => {
    const url = backend.newUrl();
    const resources = {
      telltale: { create: 'true' },
      slow: { create: `touch started; ${waitForFile('go')}` },
      last: { create: 'true', depends_on: ['slow'] },
    };
    const project = new Project({ resources });
    project.env = { ...backend.env, SHELLFORM_STATE: url, SHELLFORM_PASSPHRASE: 'one' };
    const killed = ['apply', 'unfinished', 'create slow unfinished', 'create telltale'];
    const run = project.start(['apply', '-y']);
    await until(() => project.exists('started'));
    // Nothing else is written after the quick one ends, and its end is stored all the same.
    await until(async () => (await outline(project))[0]?.includes('create telltale'));
    run.kill('SIGKILL');
    await run;
    project.write('go', '');
    expect(await outline(project)).toEqual([killed]);

    await project.ok('state', 'rm', 'slow', '--lock-timeout', '2m');
    project.env.SHELLFORM_NEW_PASSPHRASE = 'two';
    await project.ok('state', 'rekey');
    project.env.SHELLFORM_PASSPHRASE = 'two';
    expect(await outline(project)).toEqual([
      ['state rekey', 'succeeded'],
      ['state rm', 'succeeded', 'forget slow'],
      killed,
    ]);
    const stored = Object.values(await backend.contents(url)).join();
    expect(stored).not.toContain('telltale');
    expect(new Set(stored.match(/"salt": ".*"/g)).size).toBe(1);
  });
}
