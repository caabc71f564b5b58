import { mapDict } from '../../model/util/dict.ts';
import type { Json } from '../../model/util/json.ts';
import { plural, shorten } from '../../model/util/text.ts';
import type { Comparison } from '../../redaction/comparison.ts';
import { MASK } from '../../redaction/registry.ts';
import { UNKNOWN_TEXT } from '../../redaction/values.ts';
import { oneLine } from '../printable.ts';
import { andMore, type Line, remark, SEE_ALL } from './block.ts';
import { type DiffRow, diffLines, marked } from './line-diff.ts';
import { inline, keyText } from './values.ts';

const MOST = { characters: 400, wholeLines: 20, diffLines: 200, entries: 100, files: 20 };
const UNLIMITED = mapDict(MOST, () => Infinity) as typeof MOST;
/** Even a script of one line reads better as code than in quotes. */
const SCRIPT_PATH = /^scripts\.(?:create|read|update|delete|ready)$/;
/** Two values wider than this together go on a line each. */
const SIDE_BY_SIDE = 80;
/** Characters shown before a difference that lies deep in a long text. */
const LEAD_IN = 40;

/** Describes how two values differ. */
export class Differences {
  readonly #most: typeof MOST;
  /** The instances of one block share their scripts and watched files, and so their diffs. */
  readonly #lastDiffs = new Map<string, { values: Comparison; lines: Line[] }>();

  constructor(verbose: boolean) {
    this.#most = verbose ? UNLIMITED : MOST;
  }

  describe(path: string, values: Comparison): Line[] {
    if (values.isSame) return [];
    if (values.isHidden) return hidden(path, values);
    // A short list of scalars reads better whole, on one line.
    const parts =
      values.changedEntries()?.map(([key, entry]) => this.describe(`${path}.${keyText(key)}`, entry)) ??
      values.bulkyItems()?.map((item, index) => this.describe(`${path}[${index}]`, item));
    if (parts) return firstEntries(parts, this.#most.entries);
    const { textKind } = values;
    const isCode = textKind === 'lines' || (textKind === 'line' && SCRIPT_PATH.test(path));
    if (!isCode) return this.#scalars(path, values);
    return this.#unlessRepeated(path, values, () => this.#diffTexts(path, values));
  }

  /** Watched files, by name: their hashes tell a reader nothing. */
  files(hashes: Comparison): Line[] {
    return this.#unlessRepeated('watch', hashes, () => {
      const entries = hashes.changedEntries()?.map(watchedFile);
      if (entries) return firstEntries(entries, this.#most.files);
      return hashes.isHidden || hashes.becomesUnknown ? this.describe('watch', hashes) : [];
    });
  }

  #scalars(path: string, values: Comparison): Line[] {
    const { mark } = values;
    const { before, after } = values.sides();
    const show = (side: Json | undefined): string => (side === undefined ? '' : inline(side));
    const [old, next] = [show(before), show(after)];
    const cut = (text: string): string => shorten(text, this.#most.characters);
    if (mark !== '~') return [{ mark, text: `${path} = ${cut(old + next)}` }];
    if (old === next) return [{ mark, text: `${path} = ${cut(old)} -> ${cut(next)} (changed)` }];
    if (old.length + next.length <= SIDE_BY_SIDE || values.becomesUnknown) {
      return [{ mark, text: `${path} = ${cut(old)} -> ${next}` }];
    }
    return [
      { mark, text: path },
      { mark: '-', text: this.#cutAtDifference(old, next), nested: true },
      { mark: '+', text: this.#cutAtDifference(next, old), nested: true },
    ];
  }

  /** Shortens a long text so that the place where it first differs from the other still shows. */
  #cutAtDifference(text: string, other: string): string {
    let shared = 0;
    while (shared < text.length && text[shared] === other[shared]) shared++;
    const isLate = shared > this.#most.characters - LEAD_IN;
    return shorten(isLate ? `…${text.slice(shared - LEAD_IN)}` : text, this.#most.characters);
  }

  #unlessRepeated(path: string, values: Comparison, describe: () => Line[]): Line[] {
    const last = this.#lastDiffs.get(path);
    if (last?.values.hasSidesOf(values)) return last.lines;
    const lines = describe();
    this.#lastDiffs.set(path, { values, lines });
    return lines;
  }

  #diffTexts(path: string, texts: Comparison): Line[] {
    const { mark } = texts;
    const { before, after, textOf } = texts.lines();
    const rows: DiffRow[] = mark === '~' ? diffLines(before, after) : marked(mark, [...before, ...after]);
    const lines = this.#fewRows(rows, mark === '~' ? this.#most.diffLines : this.#most.wholeLines, textOf);
    const [had, has] = mark === '~' ? Object.values(texts.sides()).map((side) => String(side).endsWith('\n')) : [];
    if (had !== has) lines.push(nestedRemark(`the final newline is ${has ? 'added' : 'removed'}`));
    return [{ mark, text: path }, ...lines];
  }

  #fewRows(rows: readonly DiffRow[], most: number, textOf: (line: number) => string): Line[] {
    if (rows.length <= most + 1) return this.#rows(rows, textOf);
    // Both ends, so that a long run of removed lines does not hide all that was added.
    const last = Math.floor(most / 4);
    return [
      ...this.#rows(rows.slice(0, most - last), textOf),
      nestedRemark(`… ${rows.length - most} more lines (${SEE_ALL})`),
      ...this.#rows(rows.slice(-last), textOf),
    ];
  }

  #rows(rows: readonly DiffRow[], textOf: (line: number) => string): Line[] {
    const masked = rows.map((row) => (typeof row === 'number' ? row : { ...row, text: textOf(row.line) }));
    const isLong = (text: string): boolean => text.length > this.#most.characters;
    const long = (mark: string): string[] =>
      masked.flatMap((row) => (typeof row !== 'number' && row.mark === mark && isLong(row.text) ? row.text : []));
    // The nth long line that is removed most likely became the nth that is added.
    const counterparts = { '-': long('+'), '+': long('-'), ' ': [] };
    return masked.map((row): Line => {
      if (typeof row === 'number') return nestedRemark(plural(row, 'unchanged line'));
      const text = isLong(row.text) ? this.#cutAtDifference(row.text, counterparts[row.mark].shift() ?? '') : row.text;
      // The bar keeps a line of a value from passing for a line of the plan.
      return { mark: row.mark, text: text === '' ? '|' : `| ${oneLine(text)}`, nested: true };
    });
  }
}

function watchedFile([name, { mark, becomesUnknown }]: [string, Comparison]): Line[] {
  return [{ mark, text: `watch: ${keyText(name)}${becomesUnknown ? ` ${UNKNOWN_TEXT}` : ''}` }];
}

function firstEntries(entries: readonly Line[][], most: number): Line[] {
  const found = entries.filter((lines) => lines.length > 0);
  return found.length <= most + 1 ? found.flat() : [...found.slice(0, most).flat(), andMore(found.length - most)];
}

function hidden(path: string, { mark, becomesUnknown }: Comparison): Line[] {
  const value = becomesUnknown ? UNKNOWN_TEXT : MASK;
  if (mark !== '~') return [{ mark, text: `${path} = ${value}` }];
  return [{ mark, text: `${path} = ${MASK} -> ${value}${becomesUnknown ? '' : ' (changed)'}` }];
}

function nestedRemark(text: string): Line {
  return { ...remark(text), nested: true };
}
