import type { Tone } from '../actions.ts';

/** One line under a heading. Its text is masked and printable. */
export interface Line {
  /** `#` marks a remark of shellform's own. */
  readonly mark: '+' | '-' | '~' | ' ' | '#';
  readonly text: string;
  /** Part of the value named above it. */
  readonly nested?: true;
}

/** One entry of a plan, ready to be laid out as text or as Markdown. */
export interface Block {
  readonly symbol: string;
  readonly tone: Tone;
  readonly verb: string;
  /** Usually an address. Printable. */
  readonly subject: string;
  readonly lines: readonly Line[];
}

export const SEE_ALL = '--verbose shows all';

export function remark(text: string): Line {
  return { mark: '#', text };
}

export function andMore(count: number): Line {
  return remark(`… and ${count} more (${SEE_ALL})`);
}
