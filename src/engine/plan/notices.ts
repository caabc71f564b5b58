import type { Decision } from '../../decide/decide.ts';
import { expiryOf } from '../../decide/expiry.ts';
import { awaitsChoice, updaterOf } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import type { Notice } from '../../model/plan.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { shellQuote } from '../../model/util/text.ts';
import { driftDifference } from './views.ts';

/** Differences that no script acts on until the user chooses how. */
export function noticesFor(desired: Desired, record: InstanceRecord, decision: Decision, now: number): Notice[] {
  const { action, conditional, drift } = decision;
  const isNew = (action === 'replace' || action === 'create') && !conditional;
  if (isNew || updaterOf(desired)) return [];
  const { address } = desired;
  const choices = (replaceOn: string, ignored: string): string =>
    `Replace it once with --replace ${shellQuote(address)}, or each time with "replace_on: [${replaceOn}]"; ` +
    `set "idempotent: true" to run create again; add "ignore_changes: [${ignored}]"; or accept it with "shellform refresh".`;
  const notices: Notice[] = [];
  if (expiryOf(desired, record, now) === 'protected') {
    const message =
      'It has expired, but has no update script, and prevent_destroy forbids its replacement. ' +
      'Give it an update script, or set "prevent_destroy: false" for one apply.';
    notices.push({ address, kind: 'expired', message });
  }
  if (desired.always) return notices;
  if (drift) {
    const message = `It has drifted, and has no update script. ${choices('drift', 'outputs')}`;
    notices.push({ address, kind: 'drift', message, difference: driftDifference(drift, record, desired) });
  }
  if (awaitsChoice(desired, record)) {
    const message = `Its create script was edited, and it has no update script. ${choices('scripts', 'scripts')}`;
    const difference = { before: record.scripts.create ?? '', after: desired.scripts.create ?? '' };
    notices.push({ address, kind: 'script', message, difference });
  }
  if (record.status === 'updating') {
    const ways = `Give it an update script again, or replace it with --replace ${shellQuote(address)}.`;
    const message = `Its last update did not finish, and it has no update script. ${ways}`;
    notices.push({ address, kind: 'unfinished', message });
  }
  return notices;
}
