import type { PastChange, PastRun } from '../../model/history.ts';
import { sortNaturallyBy } from '../../model/util/natural-order.ts';
import { oneLine } from '../printable.ts';

const MOST_CHANGES = 20;

/** One run: a line that says who did what, and a line for each change. */
export function pastRunText(run: PastRun, verbose: boolean): string {
  const { started, command, outcome, user, host, commit, job_url: jobUrl } = run;
  const time = started.replace(/T(.*)\..*/, ' $1 UTC');
  const heading = [time, `${command} ${outcome}`, `${user}@${host}`, commit && `commit ${commit.slice(0, 12)}`, jobUrl];
  const sorted = sortNaturallyBy(run.changes, ({ address }) => address);
  // What went wrong is never among the changes that are left out.
  const shown = sorted.filter((change, index) => verbose || index < MOST_CHANGES || change.outcome);
  const lines = [heading.filter(Boolean).join('  '), ...shown.map(changeLine)];
  if (shown.length < sorted.length) lines.push(`  and ${sorted.length - shown.length} more, which --verbose lists`);
  return lines.map(oneLine).join('\n');
}

function changeLine({ address, action, reasons, outcome }: PastChange): string {
  return `  ${action.padEnd(7)} ${address}${outcome ? ` (${outcome})` : ''}${reasons.length > 0 ? `: ${reasons.join('; ')}` : ''}`;
}
