import { judgeExit } from '../../decide/conclude.ts';
import type { Observation, Reading } from '../../decide/facts.ts';
import { importCandidate } from '../../decide/import.ts';
import {
  answerOf,
  DEFAULT_GONE_ON,
  nextRead,
  READ_EXIT_CODES,
  type ReadAnswers,
  type ReadConditions,
  type ReadRequest,
} from '../../decide/reads.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { shellQuote } from '../../model/util/text.ts';
import { recordedCall, recordedWaysOut, type ScriptCall } from './calls.ts';
import { type ScriptExecutor, scriptError } from './executor.ts';
import { type ConcurrencyLimiter, Stopped } from './limiter.ts';

/** Each answer by address, with `import ` in front for an import's. Null stands for a read that was allowed to fail. */
export type Readings = Map<string, Reading | null>;

/** Runs the `read` scripts of resources. */
export class ObjectReader {
  readonly #limiter: ConcurrencyLimiter;
  readonly #executor: ScriptExecutor;
  readonly #readings: Readings;

  /** No script runs for an answer that is in `readings`, as those of a saved plan are. New ones are added. */
  constructor(limiter: ConcurrencyLimiter, executor: ScriptExecutor, readings: Readings) {
    this.#limiter = limiter;
    this.#executor = executor;
    this.#readings = readings;
  }

  /** Runs the reads that `decide` needs for an instance in the spec. */
  async observe(
    desired: Desired,
    record: InstanceRecord | undefined,
    conditions: ReadConditions,
  ): Promise<Observation> {
    const answers: ReadAnswers = {};
    for (;;) {
      const next = nextRead(desired, record, conditions, answers);
      if (!('inputs' in next)) return next;
      const subject = next.inputs === 'recorded' && record ? record : importCandidate('', desired);
      const call = recordedCall('read', desired.address, subject, desired);
      answers[next.inputs] = call ? await this.readOnce({ ...call, mayBeOnNewHost: conditions.postponed }, next) : null;
    }
  }

  async readOnce(call: ScriptCall, { inputs, mayFail }: ReadRequest): Promise<Reading | null> {
    const key = inputs === 'spec' ? `import ${call.address}` : call.address;
    if (!this.#readings.has(key)) {
      const reading = await this.read(call).catch((error: unknown) => {
        if (mayFail && error instanceof UserError && !(error instanceof Stopped)) return null;
        throw error;
      });
      this.#readings.set(key, reading);
    }
    return this.#readings.get(key) ?? null;
  }

  read(call: ScriptCall): Promise<Reading> {
    return this.#limiter.run(call.settings.mutex, () => runRead(this.#executor, call));
  }
}

/** For a caller that holds a slot. Throws a UserError unless it says present, stale or gone; or, `after` a change, present. */
export async function runRead(
  executor: ScriptExecutor,
  call: ScriptCall,
  after?: 'create' | 'update',
): Promise<Reading> {
  let answer: Reading['answer'] | undefined;
  let isDoubted = false;
  const attempt = await executor.query(call, (code, outcome) => {
    answer = answerOf(code, !outcome.answered && !outcome.flaw, call.settings.gone_on);
    const machine = outcome.ending.kind === 'exit' ? outcome.ending.machine : undefined;
    isDoubted = answer === 'gone' && machine === 'unproven' && !call.mayBeOnNewHost;
    if (isDoubted) return "says that it is gone, but the spec's new connection may lead to another machine";
    if (after && answer && answer !== 'present') return `says that it is ${answer}, just after its ${after}`;
    return answer === 'gone' ? undefined : judgeExit('read', answer ? 0 : code, outcome.flaw);
  });
  if (attempt.failure === undefined && answer) {
    return answer === 'gone' ? { answer } : { answer, result: attempt.result };
  }
  if (isDoubted) throw scriptError(attempt, hintForDoubt(call));
  throw scriptError(attempt, after ? hintAfter(after, answer) : hintFor(call));
}

function hintForDoubt({ address }: ScriptCall): string {
  return `It stays on record. Check the port, jump host and address. If the machine was rebuilt, or the object is really gone, run "shellform state rm ${shellQuote(address)}".`;
}

function hintAfter(action: string, answer: Reading['answer'] | undefined): string {
  const advice = answer
    ? `Check that read looks for what ${action} makes, and that ${action} waits until it is there.`
    : 'Fix read.';
  return `The ${action} itself succeeded, and is on record. ${advice}`;
}

function hintFor({ address, isRecorded, desired, settings }: ScriptCall): string {
  const usesGoneCode = (settings.gone_on ?? DEFAULT_GONE_ON).includes(READ_EXIT_CODES.gone);
  const gone = usesGoneCode ? 'exit "$SHELLFORM_GONE"' : 'answer as gone_on says';
  const nothing = 'Nothing was changed on its account.';
  if (!isRecorded) {
    return `${nothing} For an object that is missing, read must ${gone}. --no-refresh plans without reading.`;
  }
  return `${nothing} ${recordedWaysOut(address, 'read', desired)} --no-refresh plans without reading.`;
}
