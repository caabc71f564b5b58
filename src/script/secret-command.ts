import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { UserError } from '../model/diagnostic.ts';
import type { Dict } from '../model/util/dict.ts';
import { signalGroup } from '../platform/process.ts';
import { DEFAULT_INTERPRETER } from './invocation.ts';
import { trimNewlines } from './result/parse.ts';
import { ENTRY_BYTES } from './variables.ts';

/** How long to go on reading after the command exits. An agent that it started may keep its pipes open for good. */
const TRAILING_OUTPUT_MS = 100;

/** Runs a secret's `command`. Its output goes through a pipe, so it never touches the disk. */
export async function runSecretCommand(
  command: string,
  cwd: string,
  env: Dict<string>,
  kill: AbortSignal,
): Promise<string> {
  if (kill.aborted) throw new UserError({ message: 'Its command was not run: shellform was interrupted.' });
  if (!existsSync(cwd)) throw new UserError({ message: `The folder of its command, ${cwd}, is missing.` });
  const [shell = '', ...flags] = DEFAULT_INTERPRETER;
  const options = {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    stdin: 'ignore',
    buffer: false,
    reject: false,
  } as const;
  const child = execa(shell, [...flags, '-c', command], options);
  const end = (): boolean => signalGroup(child.pid ?? 0, 'SIGKILL');
  let output = '';
  let errors = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (output.length > ENTRY_BYTES) end();
    else output += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(-ENTRY_BYTES);
  });

  kill.addEventListener('abort', end);
  await Promise.race([
    child,
    new Promise((exited) => child.on('exit', exited)).then(() => sleep(TRAILING_OUTPUT_MS, 0, { ref: false })),
  ]);
  kill.removeEventListener('abort', end);
  child.stdout.destroy();
  child.stderr.destroy();

  if (child.pid === undefined) throw new UserError({ message: 'Its command needs bash, which could not be started.' });
  if (output.length > ENTRY_BYTES) {
    throw new UserError({ message: 'Its command printed more than an environment variable can hold.' });
  }
  if (child.exitCode === 0) return trimNewlines(output);
  const how = child.signalCode ? `was killed by ${child.signalCode}` : `exited with ${child.exitCode}`;
  // A command that got as far as printing the secret may have put it in its errors too.
  const lastError = output.trim() === '' ? errors.trim().split('\n').at(-1)?.slice(0, 500) : undefined;
  throw new UserError({
    message: `Its command ${how}${lastError ? `: ${lastError}` : '.'}`,
    hint: 'The command runs without a terminal, so sign in first if it would ask you to.',
  });
}
