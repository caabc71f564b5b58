import { errorCode, errorMessage, UserError } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/dict.ts';
import type { RunEvent } from '../../model/events.ts';
import { filesNotWritten } from '../endings.ts';
import type { Invocation } from '../invocation.ts';
import type { Log } from '../log.ts';
import type { RunFolder } from '../run-folder.ts';
import type { Ending, Job } from '../runner.ts';

/** Runs jobs somewhere, and leaves their results in the run folder. */
export interface Transport {
  /** A UserError means that the script did not start. */
  run(job: Job, invocation: Invocation, log: Log): Promise<Ending>;
  close(): Promise<void>;
}

export interface Controls {
  /** Stop waiting for anything but a running script. */
  readonly signal: AbortSignal;
  /** End every script. */
  readonly kill: AbortSignal;
  emit(event: RunEvent): void;
}

export interface Context extends Controls {
  readonly folder: RunFolder;
  readonly environment: Dict<string>;
}

/** A script did not start, perhaps for want of a descriptor or a process. It may once others have ended. */
export class Exhausted extends UserError {
  constructor(message: string) {
    super({ message, hint: 'Check the limits on open files and processes (`ulimit -n` and `ulimit -u`).' });
  }
}

export const INTERRUPTED = { kind: 'not-started', problem: { message: 'shellform was interrupted' } } as const;

/** Silence must not be read as "it wrote nothing". */
export const RESULT_REMOVED: Ending = { kind: 'lost', detail: 'the file for its result was removed while it ran' };

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls `expire` if the job has a timeout and outlasts it. */
export function startTimeout({ timeoutMs }: Job, expire: () => void): NodeJS.Timeout | undefined {
  return timeoutMs === undefined ? undefined : setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS));
}

/** Turns a failure to write in the run folder into a UserError. Only for steps before a script can have started. */
export function beforeStart<T>(step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    if (errorCode(error) === 'EMFILE' || errorCode(error) === 'ENFILE') throw new Exhausted('too many files are open');
    throw new UserError(filesNotWritten(` (${errorMessage(error)})`));
  }
}
