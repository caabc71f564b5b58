import type { Deferral, Skip } from '../../model/plan.ts';
import { INPUT_KINDS } from '../../model/record.ts';
import type { Comparison } from '../../redaction/comparison.ts';
import type { MaskedChange, MaskedNotice, MaskedPlan } from '../../redaction/plan.ts';
import { ACTIONS } from '../actions.ts';
import { oneLine, printable } from '../printable.ts';
import { type Block, type Line, remark } from './block.ts';
import { Differences } from './differences.ts';
import { foldAlike, groupBy, listAddresses } from './fold.ts';

/** What a record and the spec both have. */
const COMPARED = [...INPUT_KINDS, 'scripts', 'settings', 'dependencies'];
/** More instances than this with the same reason are listed together. */
const MOST_APART = 5;

/** Everything that a plan shows, but for its diagnostics and its last line. */
export function planBlocks(plan: MaskedPlan, verbose: boolean): Block[] {
  const differences = new Differences(verbose);
  const entries = plan.changes.map((change) => ({ change, block: changeBlock(change, differences, verbose) }));
  const notices = plan.notices.map((notice) => noticeBlock(notice, differences));
  return [
    ...(verbose ? entries.map((entry) => entry.block) : foldAlike(entries)),
    ...plan.deferred.map(deferralBlock),
    ...reasonBlocks({ symbol: '<=', tone: 'cyan', verb: 'read during apply' }, plan.laterReads, verbose),
    ...reasonBlocks({ symbol: 'x', tone: 'dim', verb: 'skip' }, plan.skipped, verbose),
    ...notices,
    ...outputBlocks(plan, differences),
  ];
}

function outputBlocks({ outputs }: MaskedPlan, differences: Differences): Block[] {
  const lines = outputs
    .filter((output) => output.changed)
    .flatMap(({ name, value }): Line[] => {
      const found = differences.describe(oneLine(name), value);
      // Only its sensitive mark can have changed.
      return found.length > 0 ? found : [{ mark: '~', text: `${oneLine(name)} (same value)` }];
    });
  return lines.length > 0 ? [{ symbol: '', tone: 'cyan', verb: 'Outputs', subject: '', lines }] : [];
}

function changeBlock(change: MaskedChange, differences: Differences, verbose: boolean): Block {
  const { action, address, conditional, movedFrom, drift, builtIn } = change;
  const lines = change.reasons.map((reason) => remark(oneLine(reason)));
  if (movedFrom !== undefined && !change.reasons.some((reason) => reason.includes(movedFrom))) {
    lines.unshift(remark(`moved from ${oneLine(movedFrom)}`));
  }
  const compared = shownParts(change, verbose).flatMap(([path, part]): Line[] => {
    if (path === 'watch') return differences.files(part);
    // The reader did not write a built-in module's script, and has nothing to review in it.
    if (builtIn && path.startsWith('scripts.') && !part.isSame)
      return [{ mark: part.mark, text: `${path} of ${builtIn}` }];
    return differences.describe(path, part);
  });
  const drifted = drift ? differences.describe('drift', drift) : [];
  const { symbol, tone } = ACTIONS[action];
  const verb = conditional ? `may ${action}` : action;
  return { symbol, tone, verb, subject: oneLine(address), lines: [...lines, ...drifted, ...compared] };
}

type Part = [path: string, part: Comparison];

/** An instance that comes or goes shows its inputs, its host and the scripts that will change or await it. */
function shownParts({ action, instance }: MaskedChange, verbose: boolean): Part[] {
  if (verbose || instance.mark === '~') return COMPARED.map((section) => [section, instance.field(section)]);
  if (action === 'forget' || action === 'move' || action === 'record') return [];
  const script = action === 'import' ? 'read' : action;
  return [
    ...INPUT_KINDS.map(
      (kind): Part => [kind, kind === 'watch' ? instance.field(kind) : instance.field(kind).withoutNulls()],
    ),
    [`scripts.${script}`, instance.field('scripts').field(script)],
    ...(action === 'create' ? [['scripts.ready', instance.field('scripts').field('ready')] as Part] : []),
    ['settings.connection', instance.field('settings').field('connection')],
  ];
}

function noticeBlock({ address, kind, message, difference }: MaskedNotice, differences: Differences): Block {
  const path = kind === 'script' ? 'scripts.create' : 'drift';
  const lines: Line[] = [
    ...printable(message).split('\n').map(remark),
    ...(difference ? differences.describe(path, difference) : []),
  ];
  return { symbol: '!', tone: 'yellow', verb: 'notice', subject: oneLine(address), lines };
}

function deferralBlock({ address, reason, recorded }: Deferral): Block {
  const onRecord =
    recorded.length > 0 ? [remark('on record, and may change or be deleted:'), ...listAddresses(recorded, true)] : [];
  const lines = [remark(oneLine(reason)), ...onRecord];
  return { symbol: '?', tone: 'yellow', verb: 'deferred', subject: oneLine(address), lines };
}

function reasonBlocks(heading: Omit<Block, 'subject' | 'lines'>, skips: readonly Skip[], verbose: boolean): Block[] {
  return groupBy(skips, (skip) => skip.reason).flatMap((group) => {
    const reason = remark(oneLine(group[0]?.reason ?? ''));
    const addresses = group.map((skip) => skip.address);
    if (group.length <= MOST_APART)
      return addresses.map((each) => ({ ...heading, subject: oneLine(each), lines: [reason] }));
    return { ...heading, subject: `${group.length} instances`, lines: [reason, ...listAddresses(addresses, verbose)] };
  });
}
