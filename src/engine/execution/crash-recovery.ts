import { withResult } from '../../decide/records.ts';
import type { InstanceRecord } from '../../model/record.ts';
import type { Run } from '../run.ts';
import { hiddenInRecord } from '../walk/values.ts';
import { markResult } from './job.ts';

/** The records, with whatever the scripts of a dead run wrote after it could no longer listen. */
export function recoverRecords(run: Run): Map<string, InstanceRecord> {
  const records = run.state.current.resources;
  return new Map(Array.from(records, ([address, record]) => [address, recover(run, record)]));
}

function recover(run: Run, record: InstanceRecord): InstanceRecord {
  const { running } = record;
  if (!running || running.script === 'delete') return record;
  const written = run.leftovers.recover(running.token, record.settings.capture);
  // The token stays while nothing is found: the result may lie on the machine that ran the script.
  if (!written?.result) return record;
  const { result, answered } = written;
  const everything = ['text', ...Object.keys(result.outputs).map((key) => `outputs.${key}`)];
  const marked = running.confidential ? { ...result, marks: everything } : markResult(result, hiddenInRecord(record));
  const status = record.status === 'failed' && answered ? 'tainted' : record.status;
  return { ...withResult(record, marked), status, running: undefined };
}
