import type { ChalkInstance } from 'chalk';
import { formatDuration } from '../../model/util/duration.ts';
import { sortNaturally } from '../../model/util/natural-order.ts';
import { listSome } from '../../model/util/text.ts';
import type { MaskedSummary } from '../../redaction/plan.ts';
import { ACTIONS, byAction } from '../actions.ts';
import { oneLine } from '../printable.ts';
import { groupBy } from './fold.ts';
import { outline } from './values.ts';

function succeeded(summary: MaskedSummary): boolean {
  return summary.failures.length === 0 && !summary.interrupted;
}

export function summaryText(summary: MaskedSummary, verbose: boolean, chalk: ChalkInstance): string {
  const headline = chalk.bold[succeeded(summary) ? 'green' : 'red'](summaryHeadline(summary));
  const text = `${headline}\n${indented(summaryDetails(summary, verbose))}`;
  if (Object.keys(summary.outputs).length === 0 || !succeeded(summary)) return text;
  return `${text}\n${chalk.bold('Outputs:')}\n${indented(outline(summary.outputs))}`;
}

function indented(lines: readonly string[]): string {
  return lines.map((line) => `  ${line}\n`).join('');
}

export function summaryHeadline(summary: MaskedSummary): string {
  const counts = [
    ...byAction(summary.done).map(([action, done]) => `${done.length} ${ACTIONS[action].done}`),
    `${failedAddresses(summary).length} failed`,
    `${summary.skipped.length} skipped`,
    `${summary.unneeded.length} needed no change`,
  ].filter((count) => !count.startsWith('0 '));
  const failed = summary.failures.length > 0 ? 'failed after' : 'complete in';
  const outcome = `${summary.interrupted ? 'interrupted after' : failed} ${formatDuration(summary.elapsedMs)}`;
  return `${summary.destroy ? 'Destroy' : 'Apply'} ${outcome}: ${counts.join(', ') || 'no resource changed'}.`;
}

/** Where things stand after a run that did not do everything. */
export function summaryDetails(summary: MaskedSummary, verbose: boolean): string[] {
  if (succeeded(summary) && summary.skipped.length === 0) return [];
  const line = (label: string, addresses: readonly string[]): string[] =>
    addresses.length > 0 ? [oneLine(`${label}: ${listSome(sortNaturally(addresses), verbose ? Infinity : 10)}`)] : [];
  const addressesOf = (items: readonly { address: string }[]): string[] => items.map((item) => item.address);
  const skipped = groupBy(summary.skipped, (skip) => skip.reason);
  const rest = verbose ? [] : skipped.splice(10).flat();
  return [
    ...byAction(summary.done).flatMap(([action, done]) => line(ACTIONS[action].done, addressesOf(done))),
    ...line('failed', failedAddresses(summary)),
    ...skipped.flatMap((group) => line(`skipped (${group[0]?.reason})`, addressesOf(group))),
    ...line('skipped for other reasons', addressesOf(rest)),
  ];
}

function failedAddresses(summary: MaskedSummary): string[] {
  return [...new Set(summary.failures.flatMap((failure) => failure.address ?? []))];
}
