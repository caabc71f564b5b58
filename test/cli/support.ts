import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { shellQuote } from '../../src/model/util/text.ts';
import { cleanEnvironment, Project, temporaryFolder, until } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';

const logged = (rest = 'true') => `echo "$SHELLFORM_ACTION $SHELLFORM_ADDRESS" | tee -a calls; ${rest}`;

/** Every script logs a line, and notes its run in `calls`. */
export const SHOP = {
  vars: { size: 1, token: { default: 'quiet-token', sensitive: true } },
  resources: {
    db: {
      environment: { SIZE: '${{ vars.size }}' },
      idempotent: true,
      create: logged('echo "{\\"size\\": $SIZE}" >&3'),
      read: logged(),
      delete: logged(),
    },
    web: { for_each: ['eu', 'us'], depends_on: ['db'], create: logged(), delete: logged() },
  },
  outputs: { size: '${{ resources.db.outputs.size }}', url: 'http://shop', token: '${{ vars.token }}' },
};

export async function appliedShop() {
  const project = new Project(SHOP);
  await project.apply();
  project.calls();
  return project;
}

/** For a shell in which `shellform` is a command, and no start-up file of the user's is read. */
export function shellEnvironment() {
  const home = new Project();
  const command = [process.execPath, process.env.SHELLFORM_TEST_BIN].map(shellQuote).join(' ');
  home.write('bin/shellform', `#!/bin/sh\nexec ${command} "$@"\n`);
  chmodSync(home.path('bin/shellform'), 0o755);
  const inherited = Object.entries(cleanEnvironment).filter(([name]) => !/^(XDG_|ZDOTDIR$|BASH_ENV$|TMUX)/.test(name));
  return {
    ...Object.fromEntries(inherited),
    HOME: home.dir,
    PATH: `${home.path('bin')}${delimiter}${process.env.PATH}`,
  };
}

/** Runs a shell command in a tmux server of its own. The screen ends with `exit N` once the command has ended. */
export async function inTerminal(project, command, { columns = 80, env = shellEnvironment() } = {}) {
  const base = ['-f', '/dev/null', '-S', `${temporaryFolder()}/tmux`];
  const options = { cwd: project.dir, env, extendEnv: false, reject: false };
  const tmux = (...words) => execa(requireProgram('tmux', 'tmux'), [...base, ...words], options);
  const script = `trap : INT; ${command}; echo "exit $?"; read line`;
  await tmux('new-session', '-d', '-x', String(columns), '-y', '100', 'sh', '-c', script);
  onTestFinished(() => tmux('kill-server'));
  let screen = '';
  const look = async () => {
    screen = (await tmux('capture-pane', '-p')).stdout.trimEnd();
    return screen;
  };
  return {
    type: (text) => tmux('send-keys', '-l', '--', text),
    press: (...keys) => tmux('send-keys', ...keys),
    async shows(pattern) {
      await until(async () => pattern.test(await look())).catch(() => {
        throw new Error(`The screen never showed ${pattern}:\n${screen}`);
      });
      return screen;
    },
  };
}
