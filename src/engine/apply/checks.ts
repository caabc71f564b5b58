// What an apply waits for after a script has succeeded: `ready` after a change, and `verify_delete` after a delete.
import { answerOf } from '../../decide/reads.ts';
import type { Desired } from '../../model/desired.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { shellQuote } from '../../model/util/text.ts';
import { DEFAULT_WAIT_MS } from '../../spec/fields/timing.ts';
import { recordedCall, specCall } from '../execution/calls.ts';
import type { Poll } from '../execution/poller.ts';

export const STILL_THERE = 'says that it is still there';

/** It is always the spec's script, so that a fix takes effect at once. Undefined if the spec has none. */
export function readyCheck(desired: Desired, record: InstanceRecord): Poll | undefined {
  const { address, scripts, settings } = desired;
  if (scripts.ready === undefined) return undefined;
  return {
    call: { ...specCall('ready', scripts.ready, desired, record), inputs: record.inputs },
    judge: (code) => (code === 0 ? undefined : `exited with ${code}`),
    limitMs: settings.timeout_ms?.ready ?? DEFAULT_WAIT_MS.ready,
    goal: `${address} to be ready`,
    hint:
      'It is on record as not ready, and the next apply waits for it again. ' +
      `Fix its inputs or its ready script, raise timeout.ready, or pass --replace ${shellQuote(address)}.`,
  };
}

/** Undefined if the instance has no `read`. */
export function goneCheck(address: string, record: InstanceRecord, desired: Desired | undefined): Poll | undefined {
  const call = recordedCall('read', address, record, desired);
  if (!call) return undefined;
  return {
    call,
    judge(code, { answered, flaw }) {
      const answer = answerOf(code, !answered && !flaw, call.settings.gone_on);
      if (answer === 'gone') return undefined;
      return answer ? STILL_THERE : `exited with ${code}`;
    },
    limitMs: call.settings.timeout_ms?.verify_delete ?? DEFAULT_WAIT_MS.verify_delete,
    goal: `${address} to be gone`,
    hint:
      'Its delete exited with 0, but it stays on record as tainted, and the next run deletes it again if it is still there. ' +
      'Check that delete removes what read looks for, or raise timeout.verify_delete. ' +
      `If you know that it is gone, run "shellform state rm ${shellQuote(address)}".`,
  };
}
