import { readHistory } from '../../app/state/history.ts';
import type { PastRun } from '../../model/history.ts';
import { FORMAT_VERSION, jsonText } from '../../render/json/documents.ts';
import { pastRunText } from '../../render/text/history.ts';
import type { Handler } from '../context.ts';

export const historyCommand: Handler = async (context, [address]) => {
  const { view, options } = context;
  const runs = await readHistory(context, { address, since: options.since });
  if (options.json) return view.raw(jsonText({ format_version: FORMAT_VERSION, runs: runs.map(withNulls) }, 2));
  if (runs.length > 0) return view.message(runs.map((run) => pastRunText(run, options.verbose === true)).join('\n\n'));
  const which = `${address === undefined ? '' : ` for ${address}`}${options.since === undefined ? '' : ' in that time'}`;
  return view.emit({ type: 'note', message: `The history has no runs${which}.` });
};

function withNulls({ id, started, user, host, commit, job_url, command, outcome, changes }: PastRun): object {
  return { id, started, user, host, commit: commit ?? null, job_url: job_url ?? null, command, outcome, changes };
}
