import type { MarkedResult, Reading } from '../../decide/facts.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import type { GoneOn, Inputs, InstanceRecord } from '../../model/record.ts';
import { shellQuote } from '../../model/text.ts';
import type { Value } from '../../model/value.ts';
import type { Outcome } from '../../script/runner.ts';
import { hiddenInRecord, resultValue } from '../walk/values.ts';
import { judgeExit, type Scripts, scriptError } from './executor.ts';
import type { Call } from './job.ts';

const GONE: GoneOn = [44];
const STALE = 45;

/** The `read` or `delete` of an instance on record; undefined if it has none. */
export function recordedCall(
  action: 'read' | 'delete',
  address: string,
  record: InstanceRecord,
  desired: Desired | undefined,
): Call | undefined {
  // Spares working out a recipe for each of the many instances that have no such script.
  if ((record.scripts[action] ?? desired?.scripts[action]) === undefined) return undefined;
  const { scripts, settings, fromSpec } = recipeFor(record, desired);
  const script = scripts[action];
  if (script === undefined) return undefined;
  const { id, inputs, outputs } = record;
  const hidden = [...hiddenInRecord(record), ...(desired?.sensitiveTexts ?? [])];
  return { address, action, script, id, inputs, settings, outputs, desired, isRecorded: !fromSpec, hidden };
}

/** Throws a UserError if `read` gives none of its three answers. `after` a change, only "present" will do. */
export async function read(scripts: Scripts, call: Call, after?: 'create' | 'update'): Promise<Reading> {
  const goneOn = call.settings.gone_on ?? GONE;
  let answer: Reading['answer'] | undefined;
  const attempt = await scripts.run({
    call: () => call,
    judge(code, outcome) {
      answer = answerOf(code, outcome, goneOn);
      if (after && answer && answer !== 'present') return `says that it is ${answer}, just after its ${after}`;
      return answer === 'gone' ? undefined : judgeExit(answer ? 0 : code, outcome);
    },
  });
  if (attempt.failure === undefined && answer) {
    return answer === 'gone' ? { answer } : { answer, result: attempt.result };
  }
  throw scriptError(call, attempt, after ? hintAfter(after, answer) : hintFor(call, goneOn));
}

function answerOf(code: number, { answered, flaw }: Outcome, goneOn: GoneOn): Reading['answer'] | undefined {
  if (code === 0) return goneOn.includes('empty') && !answered && !flaw ? 'gone' : 'present';
  if (goneOn.includes(code)) return 'gone';
  return code === STALE ? 'stale' : undefined;
}

function hintAfter(action: string, answer: Reading['answer'] | undefined): string {
  const advice = answer
    ? `Check that read looks for what ${action} makes, and that ${action} waits until it is there.`
    : 'Fix read.';
  return `The ${action} itself succeeded, and is on record. ${advice}`;
}

function hintFor({ address, isRecorded, desired }: Call, goneOn: GoneOn): string {
  const gone = goneOn.includes(44) ? 'exit "$SHELLFORM_GONE"' : 'answer as gone_on says';
  const nothing = 'Nothing was changed on its account.';
  if (!isRecorded) {
    return `${nothing} For an object that is missing, read must ${gone}. --no-refresh plans without reading.`;
  }
  return `${nothing} ${recordedWaysOut(address, 'read', desired)} --no-refresh plans without reading.`;
}

export function recordedWaysOut(address: string, script: string, desired: Desired | undefined): string {
  const fix = desired
    ? `add "ignore_changes: [scripts]" to use the spec's ${script}`
    : `put the resource back in the spec with a fixed ${script}, "enabled: false" and "ignore_changes: [scripts]"`;
  return `This script comes from the state. Either ${fix}, or give the object up with "shellform state rm ${shellQuote(address)}".`;
}

export async function readData(scripts: Scripts, desired: Desired): Promise<MarkedResult> {
  const call: Call = {
    address: desired.address,
    action: 'read',
    script: desired.scripts.read ?? '',
    id: '',
    inputs: desired.inputs as Inputs,
    settings: desired.settings,
    outputs: {},
    desired,
    hidden: desired.sensitiveTexts,
  };
  const attempt = await scripts.run({ call: () => call, judge: judgeExit });
  if (attempt.failure !== undefined) throw scriptError(call, attempt);
  return attempt.result ?? { text: '', outputs: {}, marks: [] };
}

export function dataValue(result: MarkedResult, desired: Desired): Value {
  return resultValue(result, { sensitive: desired.settings.sensitive, paths: result.marks }, '', desired.environment);
}
