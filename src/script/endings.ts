// Turns the report of the shell that started a script into an Ending.
import { constants } from 'node:os';
import type { Diagnostic } from '../model/diagnostic.ts';
import { interpreterOf, programOf } from './invocation.ts';
import type { Ending, Job } from './runner.ts';

/** Why a script did not start. `why` is the word that the shell passed to `shellform_refuse`. */
export function refusalOf(job: Job, why: string): Diagnostic {
  const where = job.connection ? ` on ${job.connection.host}` : '';
  if (why === 'directory') {
    return {
      message: `the working directory ${job.workingDirectory} does not exist${where}, or cannot be entered`,
      hint: 'Create it, or change `working_directory`.',
    };
  }
  if (why === 'interpreter' || why === 'program') {
    const name = why === 'program' ? programOf(job) : interpreterOf(job)[0];
    return {
      message: `the interpreter ${name} was not found${where}, or is not executable`,
      hint: "Install it, or name another with `interpreter` or the script's #! line.",
    };
  }
  return filesNotWritten(where);
}

/** `detail` starts with a space, unless it is empty. */
export function filesNotWritten(detail: string): Diagnostic {
  return {
    message: `its private files could not be written${detail}`,
    hint: 'Check that /tmp is writable and not full.',
  };
}

/** `printed` is what the host's programs said, which ends in the cause. */
export function assetsNotWritten(host: string, printed: string): Diagnostic {
  const cause = printed.trim().split('\n').at(-1);
  return {
    message: `its assets could not be written on ${host}${cause ? ` (${cause})` : ''}`,
    hint: 'The host needs head, chmod and ln, and room for them in $TMPDIR or /tmp.',
  };
}

const SILENT_SIGNALS = new Set(['SIGINT', 'SIGPIPE', 'SIGTERM']);

/**
 * A shell gives 128 + n both for signal n and for a script that exits with that code. It tells them
 * apart only by printing a message such as "Killed", which it leaves out for three signals.
 */
export function endingOf(status: number, shellPrinted: boolean): Ending {
  if (status <= 128) return { kind: 'exit', code: status };
  const number = status - 128;
  const name = Object.entries(constants.signals).find(([, each]) => each === number)?.[0];
  const bySignal = name !== undefined && (shellPrinted || SILENT_SIGNALS.has(name));
  return bySignal ? { kind: 'signal', signal: name } : { kind: 'exit', code: status };
}
