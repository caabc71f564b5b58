import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { shellQuote } from '../../src/model/util/text.ts';
import { cleanEnvironment, Project, until, waitForFile } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';

const waitFor = (file) => `echo waiting for ${file}; ${waitForFile(file)}`;

/** Runs shellform in a tmux server of its own. */
async function inTerminal(project, args) {
  const program = requireProgram('tmux', 'tmux');
  const options = { cwd: project.dir, env: cleanEnvironment, extendEnv: false, reject: false };
  const tmux = (...words) => execa(program, ['-f', '/dev/null', '-S', project.path('tmux'), ...words], options);
  const command = [process.execPath, process.env.SHELLFORM_TEST_BIN, ...args].map(shellQuote).join(' ');
  await tmux('new-session', '-d', '-x', '80', '-y', '40', 'sh', '-c', `${command}; echo "exit $?"; read line`);
  onTestFinished(() => tmux('kill-server'));
  const screen = async () => (await tmux('capture-pane', '-p', '-S', '-')).stdout;
  const shows = (pattern) => until(async () => pattern.test(await screen()), String(pattern)).then(screen);
  return { tmux, shows };
}

test('the live view follows a refresh and an apply, and is gone at the prompt and at the end', async () => {
  const project = new Project({
    data: { probe: { read: waitFor('probed') } },
    resources: { web: { create: waitFor('created') } },
  });
  const { tmux, shows } = await inTerminal(project, ['apply']);
  await shows(/Refreshing \[.*\n +data\.probe +read +\S+ +waiting for probed/);
  project.write('probed', '');
  expect(await shows(/yes/)).not.toContain('Refreshing');
  await tmux('send-keys', 'yes', 'Enter');
  await shows(/Applying \[ +\] 0\/1.*\n +web +create +\S+ +waiting for created/);
  await tmux('resize-window', '-x', '30');
  await shows(/Applying \[ {5,15}\]/);
  await tmux('resize-window', '-x', '80');
  project.write('created', '');
  const screen = await shows(/exit 0/);
  expect(screen).toMatch(/web: created in .*\n\nApply complete/);
  expect(screen).not.toContain('Applying');
  expect((await tmux('display-message', '-p', '#{cursor_flag} #{wrap_flag}')).stdout).toBe('1 1');
});

test('a script that ends after the terminal hung up is still recorded', async () => {
  const project = new Project({ resources: { web: { create: `${waitFor('go')}; seq 1000` } } });
  const { tmux, shows } = await inTerminal(project, ['apply', '-y', '--verbose']);
  await shows(/web \| waiting for go/);
  await tmux('kill-server');
  project.write('go', '');
  await project.settled('--lock-timeout', '2m');
});
