import { conclude, INTERRUPTED, type Intent, judgeExit, type ScriptEnd } from '../../decide/conclude.ts';
import { lastRevision } from '../../decide/graph/record-graph.ts';
import type { InstanceRecord } from '../../model/record.ts';
import type { Run } from '../run.ts';
import { concealRecord } from '../walk/conceal.ts';
import { hiddenInRecord } from '../walk/values.ts';
import { markResult } from './job.ts';

/** The records, as they would be if an earlier run had lived to see its scripts end. */
export function recoverRecords(run: Run): Map<string, InstanceRecord> {
  const stored = run.state.current.resources;
  const records = new Map(stored);
  let revision: number | undefined;
  const nextRevision = (): number => {
    revision = (revision ?? lastRevision(stored)) + 1;
    return revision;
  };
  for (const [address, record] of stored) {
    if (!record.running) continue;
    const intent = { ...record, running: record.running };
    const end = recoverEnd(run, intent);
    // The token stays while nothing is found: the result may lie on the machine that ran the script.
    if (!end) continue;
    const next = conclude(intent, end, nextRevision);
    if (next) concealRecord(run, next);
    if (next) records.set(address, next);
    else records.delete(address);
  }
  return records;
}

function recoverEnd({ recovery }: Run, intent: Intent): ScriptEnd | undefined {
  const { script, token, confidential, target = intent } = intent.running;
  const found = recovery.recover(token, target.settings.capture);
  if (!found || (!found.result && found.exitCode === undefined)) return undefined;
  const { result, answered, flaw, exitCode } = found;
  const failure = exitCode === undefined ? INTERRUPTED : judgeExit(script, exitCode, flaw);
  if (!result) return { exitCode, failure, result, answered };
  const everything = ['text', ...Object.keys(result.outputs).map((key) => `outputs.${key}`)];
  const marked = confidential ? { ...result, marks: everything } : markResult(result, hiddenInRecord(intent));
  return { exitCode, failure, result: marked, answered };
}
