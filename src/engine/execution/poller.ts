import { UserError } from '../../model/diagnostic.ts';
import { formatDuration } from '../../model/util/duration.ts';
import type { Run } from '../run.ts';
import type { ScriptCall } from './calls.ts';
import { type Judge, type ScriptExecutor, scriptError } from './executor.ts';
import { type Slot, Stopped } from './limiter.ts';

/** A script that changes nothing, to be repeated until `judge` finds no fault with it. */
export interface Poll {
  readonly call: ScriptCall;
  readonly judge: Judge;
  readonly limitMs: number;
  /** What is awaited, as in "web to be ready". */
  readonly goal: string;
  /** For the error, if the time runs out or the run is stopped. */
  readonly hint: string;
}

const PAUSE_MS = { first: 100, longest: 5000 };
/** The last attempt gets this long even if less is left, so that its log shows the real trouble and not a timeout. */
const SHORTEST_ATTEMPT_MS = 5000;
const NOTE_MS = { first: 1000, later: 30_000 };

/** Repeats `ready`, or the `read` that verifies a delete. */
export class Poller {
  readonly #run: Run;
  readonly #executor: ScriptExecutor;

  constructor(run: Run, executor: ScriptExecutor) {
    this.#run = run;
    this.#executor = executor;
  }

  /**
   * The caller holds the slot. It is free during each pause, since what is awaited may need it, and the time
   * that it takes to get it back does not count towards the limit.
   */
  async poll(poll: Poll, slot: Slot): Promise<void> {
    const { observer, signal, machine } = this.#run;
    const { call, limitMs, goal, hint } = poll;
    let spentMs = 0;
    let nextNoteMs = NOTE_MS.first;
    for (let pauseMs = PAUSE_MS.first; !signal.aborted; pauseMs = Math.min(pauseMs * 1.5, PAUSE_MS.longest)) {
      const began = machine.timer.now();
      const failure = await this.#attempt(poll, Math.max(limitMs - spentMs, Math.min(limitMs, SHORTEST_ATTEMPT_MS)));
      if (!failure) return;
      if (signal.aborted) break;
      spentMs += machine.timer.now() - began;
      const [last] = failure.diagnostics;
      if (spentMs >= limitMs) {
        const message = `Gave up after ${formatDuration(limitMs)} of waiting for ${goal}. ${last?.message}`;
        throw new UserError({ ...last, message, hint: last?.hint ? `${last.hint} ${hint}` : hint });
      }
      if (spentMs >= nextNoteMs) {
        nextNoteMs = spentMs + NOTE_MS.later;
        const message = `Waiting up to ${formatDuration(limitMs)} for ${goal}. ${last?.message}`;
        observer.emit({ type: 'note', message });
      }
      const waitMs = Math.min(pauseMs, limitMs - spentMs);
      spentMs += waitMs;
      await slot.freeDuring(machine.timer.pause(waitMs, signal));
    }
    const message = `The run was stopped while it waited for ${goal}.`;
    throw new UserError({ code: 'interrupted', message, hint, address: call.address });
  }

  /** Whether a single attempt succeeds. */
  async once(poll: Poll): Promise<boolean> {
    return (await this.#attempt(poll, poll.limitMs)) === undefined;
  }

  /** Gives what went wrong, if another attempt could go better. */
  async #attempt({ call, judge }: Poll, mostMs: number): Promise<UserError | undefined> {
    try {
      const attempt = await this.#executor.runOnce(call, judge, (job) => ({
        ...job,
        timeoutMs: Math.min(job.timeoutMs ?? Infinity, Math.ceil(mostMs)),
      }));
      return attempt.failure === undefined ? undefined : scriptError(attempt);
    } catch (error) {
      // A host that cannot be reached may be restarting. An error without a job is about a secret.
      const mayBeDown = call.settings.connection && error instanceof UserError && error.diagnostics[0]?.job;
      if (error instanceof Stopped || mayBeDown) return error;
      throw error;
    }
  }
}
