import { errorCode, errorMessage, UserError } from '../../model/diagnostic.ts';
import type { RunEvent } from '../../model/events.ts';
import type { Dict } from '../../model/util/dict.ts';
import { Exhausted } from '../capacity.ts';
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

export interface Context {
  /** Once aborted, nothing new starts and waits for hosts end. Running scripts go on. */
  readonly signal: AbortSignal;
  /** Once aborted, every running script is killed. */
  readonly kill: AbortSignal;
  emit(event: RunEvent): void;
  readonly cwd: string;
  readonly folder: RunFolder;
  readonly environment: Dict<string>;
}

export const INTERRUPTED = { kind: 'not-started', problem: { message: 'shellform was interrupted' } } as const;

/** Without its file there is no telling what the script wrote, so it must not count as having written nothing. */
export const RESULT_REMOVED: Ending = { kind: 'lost', detail: 'the file for its result was removed while it ran' };

/** Runs a step that writes in the run folder. A failure becomes a UserError, which says that the script did not start. */
export function beforeStart<T>(step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    if (errorCode(error) === 'EMFILE' || errorCode(error) === 'ENFILE') throw new Exhausted('too many files are open');
    throw new UserError(filesNotWritten(` (${errorMessage(error)})`));
  }
}
