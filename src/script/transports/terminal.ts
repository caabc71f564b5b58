// What both transports need for a job that has shellform's own terminal.
import { constants } from 'node:os';
import { execa } from 'execa';
import type { Dict } from '../../model/util/dict.ts';
import type { Invocation } from '../invocation.ts';
import type { Ending, Terminal } from '../runner.ts';
import program from './terminal.sh?raw';
import type { Context } from './transport.ts';

/** The suffix of terminal.sh among the private files. */
export const STARTER = 'terminal';

export function withStarter(invocation: Invocation): Invocation {
  return { ...invocation, files: new Map([...invocation.files, [STARTER, program], ['result', '']]) };
}

/** Runs a program on shellform's standard input, output and error. `secret` is what it can read from descriptor 4. */
export async function attach(
  [file, ...args]: readonly [string, ...string[]],
  terminal: Terminal,
  { cwd, environment, signal }: Context,
  { secret = '', variables }: { secret?: string; variables: Dict<string> },
): Promise<Ending> {
  terminal.onStart?.();
  const ended = await execa(file, args, {
    cwd,
    env: { ...environment, ...variables },
    extendEnv: false,
    stdio: ['inherit', 'inherit', 'inherit', 'ignore', new TextEncoder().encode(secret)],
    cancelSignal: signal,
    // An interactive shell ignores SIGTERM.
    killSignal: terminal.isInteractive ? 'SIGHUP' : 'SIGTERM',
    reject: false,
  });
  const code = ended.signal ? 128 + constants.signals[ended.signal] : ended.exitCode;
  if (code !== undefined) return { kind: 'exit', code };
  return { kind: 'not-started', problem: { message: ended.originalMessage ?? 'no process could be made' } };
}
