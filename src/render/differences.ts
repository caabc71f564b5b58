import { plural } from '../model/text.ts';
import { isList, isMap, UNKNOWN, unwrap, type Value } from '../model/value.ts';
import { MASK } from '../redaction/registry.ts';
import { andMore, type Line, remark, SEE_ALL } from './block.ts';
import { type DiffRow, diffLines, marked } from './line-diff.ts';
import { oneLine, shorten } from './printable.ts';
import { type Redactor, UNKNOWN_TEXT } from './redact.ts';
import { inline, isMultiline, keyText, linesOf } from './values.ts';

/** Undefined where the value does not exist. */
type Side = Value | undefined;

const MOST = { characters: 400, wholeLines: 20, diffLines: 200, entries: 100, files: 20 };
const UNLIMITED = {
  characters: Infinity,
  wholeLines: Infinity,
  diffLines: Infinity,
  entries: Infinity,
  files: Infinity,
};
/** Even a script of one line reads better as code than in quotes. */
const SCRIPT_PATH = /^scripts\.(?:create|read|update|delete)$/;
/** Two values wider than this together go on a line each. */
const SIDE_BY_SIDE = 80;
/** Characters shown before a difference that lies deep in a long text. */
const LEAD_IN = 40;

/** Describes how two values differ. It compares them as they are, and shows them redacted. */
export class Differences {
  readonly #redactor: Redactor;
  readonly #most: typeof MOST;
  /** The instances of one block share their scripts, and so their diffs. */
  readonly #lastDiffs = new Map<string, { before: Side; after: Side; lines: Line[] }>();

  constructor(redactor: Redactor, verbose: boolean) {
    this.#redactor = redactor;
    this.#most = verbose ? UNLIMITED : MOST;
  }

  between(path: string, before: Side, after: Side): Line[] {
    if (same(before, after)) return [];
    const old = plain(before);
    const next = plain(after);
    const isHidden = this.#redactor.hides(before) || this.#redactor.hides(after);
    if (isHidden) return this.#hidden(path, before, after);
    if ((isMap(old) || old === undefined) && (isMap(next) || next === undefined) && (old?.size || next?.size)) {
      const keys = [...new Set([...(next?.keys() ?? []), ...(old?.keys() ?? [])])].sort();
      const entries = keys.map((key) => this.between(`${path}.${this.#key(key)}`, old?.get(key), next?.get(key)));
      return firstEntries(entries, this.#most.entries);
    }
    if (isList(old) && isList(next) && comparesByItem(old, next)) {
      const items = next.map((item, index) => this.between(`${path}[${index}]`, old[index], item));
      return firstEntries(items, this.#most.entries);
    }
    const areTexts = [old, next].every((side) => side === undefined || typeof side === 'string');
    if (areTexts && (isMultiline(old) || isMultiline(next) || SCRIPT_PATH.test(path))) {
      return this.#texts(path, old, next);
    }
    return this.#scalars(path, before, after);
  }

  /** Watched files, by name: their hashes tell a reader nothing. */
  files(before: Side, after: Side): Line[] {
    const old: Value = before ?? new Map();
    const next: Value = after ?? new Map();
    if (!isMap(old) || !isMap(next)) return this.between('watch', before, after);
    const names = [...new Set([...old.keys(), ...next.keys()])].sort();
    const entries = names.map((name): Line[] => {
      if (same(old.get(name), next.get(name))) return [];
      const later = next.get(name) === UNKNOWN ? ` ${UNKNOWN_TEXT}` : '';
      return [{ mark: markOf(old.get(name), next.get(name)), text: `watch: ${this.#key(name)}${later}` }];
    });
    return firstEntries(entries, this.#most.files);
  }

  #key(key: string): string {
    return keyText(this.#redactor.text(key));
  }

  /** If either side is sensitive both are hidden, since one often gives the other away. */
  #hidden(path: string, before: Side, after: Side): Line[] {
    const mark = markOf(before, after);
    const value = plain(after) === UNKNOWN ? UNKNOWN_TEXT : MASK;
    if (mark !== '~') return [{ mark, text: `${path} = ${value}` }];
    return [{ mark, text: `${path} = ${MASK} -> ${value}${plain(after) === UNKNOWN ? '' : ' (changed)'}` }];
  }

  #scalars(path: string, before: Side, after: Side): Line[] {
    const mark = markOf(before, after);
    const show = (side: Side): string => (side === undefined ? '' : inline(this.#redactor.value(side)));
    const [old, next] = [show(before), show(after)];
    const cut = (text: string): string => shorten(text, this.#most.characters);
    if (mark !== '~') return [{ mark, text: `${path} = ${cut(old + next)}` }];
    if (old === next) return [{ mark, text: `${path} = ${cut(old)} -> ${cut(next)} (changed)` }];
    if (old.length + next.length <= SIDE_BY_SIDE || after === UNKNOWN) {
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

  #texts(path: string, before: Side, after: Side): Line[] {
    const last = this.#lastDiffs.get(path);
    if (last && last.before === before && last.after === after) return last.lines;
    const lines = this.#diffTexts(path, before, after);
    this.#lastDiffs.set(path, { before, after, lines });
    return lines;
  }

  #diffTexts(path: string, before: Side, after: Side): Line[] {
    const mark = markOf(before, after);
    const [old, next] = [linesOf(String(before ?? '')), linesOf(String(after ?? ''))];
    const rows: DiffRow[] = mark === '~' ? diffLines(old, next) : marked(mark, [...old, ...next]);
    const lines = this.#fewRows(rows, mark === '~' ? this.#most.diffLines : this.#most.wholeLines);
    if (mark === '~' && String(before).endsWith('\n') !== String(after).endsWith('\n')) {
      lines.push(nestedRemark(`the final newline is ${String(after).endsWith('\n') ? 'added' : 'removed'}`));
    }
    return [{ mark, text: path }, ...lines];
  }

  #fewRows(rows: readonly DiffRow[], most: number): Line[] {
    if (rows.length <= most + 1) return this.#rows(rows);
    // Both ends, so that a long run of removed lines does not hide all that was added.
    const last = Math.floor(most / 4);
    return [
      ...this.#rows(rows.slice(0, most - last)),
      nestedRemark(`… ${rows.length - most} more lines (${SEE_ALL})`),
      ...this.#rows(rows.slice(-last)),
    ];
  }

  #rows(rows: readonly DiffRow[]): Line[] {
    const masked = rows.map((row) => (typeof row === 'number' ? row : { ...row, text: this.#redactor.text(row.text) }));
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

function firstEntries(entries: readonly Line[][], most: number): Line[] {
  const found = entries.filter((lines) => lines.length > 0);
  return found.length <= most + 1 ? found.flat() : [...found.slice(0, most).flat(), andMore(found.length - most)];
}

/** Other lists read better whole, on one line. */
function comparesByItem(old: readonly Value[], next: readonly Value[]): boolean {
  return old.length === next.length && [...old, ...next].some((item) => isMap(item) || isMultiline(item));
}

function nestedRemark(text: string): Line {
  return { ...remark(text), nested: true };
}

function plain(side: Side): Side {
  return side === undefined ? undefined : unwrap(side);
}

function markOf(before: Side, after: Side): '+' | '-' | '~' {
  if (before === undefined) return '+';
  return after === undefined ? '-' : '~';
}

/** An unknown value is never the same as another. Sensitive marks do not count. */
function same(before: Side, after: Side): boolean {
  const old = plain(before);
  const next = plain(after);
  if (isMap(old) && isMap(next)) {
    return old.size === next.size && [...old].every(([key, item]) => same(item, next.get(key)));
  }
  if (isList(old) && isList(next)) {
    return old.length === next.length && old.every((item, index) => same(item, next[index]));
  }
  return old === next && next !== UNKNOWN;
}
