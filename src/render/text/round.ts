import type { Round, RoundOutcome } from '../../model/round.ts';
import { formatDuration } from '../../model/util/duration.ts';

const OUTCOMES: Readonly<Record<RoundOutcome, string>> = {
  unchanged: 'nothing to repair',
  reported: 'something differs, and was left as it is',
  repaired: 'repaired',
  failed: 'the repair failed',
  error: 'an error stopped it, and nothing was changed',
  interrupted: 'interrupted',
};

export function roundText({ number, outcome, nextInMs }: Round): string {
  const next = nextInMs === undefined ? '' : ` The next is in ${formatDuration(nextInMs)}.`;
  return `Round ${number}: ${OUTCOMES[outcome]}.${next}\n`;
}
