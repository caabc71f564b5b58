import { keyOf } from '../../model/address.ts';
import { append } from '../../model/util/maps.ts';
import type { MaskedChange } from '../../redaction/plan.ts';
import { isDestructive } from '../actions.ts';
import { oneLine } from '../printable.ts';
import { andMore, type Block, type Line } from './block.ts';

export interface ChangeBlock {
  readonly change: MaskedChange;
  readonly block: Block;
}

interface FoldRule {
  /** Entries with the same signature are alike. */
  signature(entry: ChangeBlock): string;
  /** A group of up to this many is shown in full. */
  readonly most: number;
  readonly examples: number;
  readonly words: string;
}

/** Folding these hides nothing, so small groups fold. */
const SAME: FoldRule = {
  signature({ change, block }: ChangeBlock): string {
    const body = block.lines.map((line) => line.mark + line.text).join('\n');
    const key = keyOf(change.address);
    return `${block.verb}\n${key ? body.replaceAll(`"${key}"`, '\0') : body}`;
  },
  most: 5,
  examples: 1,
  words: 'with the same changes',
};

/** The same action, reasons and names, with other values. */
const SIMILAR: FoldRule = {
  signature({ block }: ChangeBlock): string {
    const names = block.lines.filter((line) => !line.nested).map((line) => line.mark + line.text.split(' = ', 1)[0]);
    // Reasons often name a numbered neighbour, or an earlier address.
    return `${block.verb}\n${names.join('\n').replace(/\[[^\]\n]*\]|\d+/g, '')}`;
  },
  most: 50,
  examples: 3,
  words: 'with other values',
};

const MOST_ADDRESSES = 100;
const LIST_WIDTH = 72;

/** Shows a few of each large group of like changes in full, and the rest by address. */
export function foldAlike(entries: readonly ChangeBlock[]): Block[] {
  const shownAs = new Map<ChangeBlock, Block[]>();
  for (const rule of [SAME, SIMILAR]) {
    const unfolded = entries.filter((entry) => !shownAs.has(entry));
    for (const group of groupBy(unfolded, rule.signature)) {
      const [first] = group;
      if (!first || group.length <= rule.most) continue;
      const examples = group.slice(0, rule.examples).map((entry) => entry.block);
      const rest = group.slice(rule.examples).map((entry) => entry.change.address);
      const lines = listAddresses(rest, isDestructive(first.change.action));
      for (const entry of group) shownAs.set(entry, []);
      shownAs.set(first, [...examples, { ...first.block, subject: `${rest.length} more ${rule.words}`, lines }]);
    }
  }
  return entries.flatMap((entry) => shownAs.get(entry) ?? entry.block);
}

export function groupBy<T>(items: readonly T[], keyOfItem: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) append(groups, keyOfItem(item), item);
  return [...groups.values()];
}

/** Several to a line. */
export function listAddresses(addresses: readonly string[], all: boolean): Line[] {
  const shown = all || addresses.length <= MOST_ADDRESSES ? addresses : addresses.slice(0, MOST_ADDRESSES / 5);
  const rows: string[] = [];
  for (const address of shown.map(oneLine)) {
    const last = rows.at(-1);
    if (last !== undefined && last.length + address.length < LIST_WIDTH) rows[rows.length - 1] = `${last}  ${address}`;
    else rows.push(address);
  }
  const lines = rows.map((text): Line => ({ mark: ' ', text }));
  const hidden = addresses.length - shown.length;
  return hidden > 0 ? [...lines, andMore(hidden)] : lines;
}
