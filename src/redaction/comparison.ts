import type { Json } from '../model/util/json.ts';
import { remember } from '../model/util/maps.ts';
import { linesOf } from '../model/util/text.ts';
import { isList, isMap, UNKNOWN, unwrap, type Value } from '../model/value.ts';
import type { ValueMasker } from './values.ts';

/** Undefined where the value does not exist. */
type Side = Value | undefined;

/** Two texts as numbered lines. Equal lines have equal numbers. */
export interface NumberedLines {
  readonly before: readonly number[];
  readonly after: readonly number[];
  textOf(line: number): string;
}

/**
 * A value before and after a change. It compares the real values, but gives out only masked ones,
 * so a plan can say that a password changed. It masks only the parts that are asked for.
 */
export class Comparison {
  readonly #before: Side;
  readonly #after: Side;
  readonly #masker: ValueMasker;

  constructor(before: Side, after: Side, masker: ValueMasker) {
    this.#before = before;
    this.#after = after;
    this.#masker = masker;
  }

  /** `+` if the value is new, `-` if it goes, and `~` if it is on both sides. */
  get mark(): '+' | '-' | '~' {
    if (this.#before === undefined) return '+';
    return this.#after === undefined ? '-' : '~';
  }

  get isSame(): boolean {
    return same(this.#before, this.#after);
  }

  /** If either side is sensitive both are hidden, since one often gives the other away. */
  get isHidden(): boolean {
    return this.#masker.hides(this.#before) || this.#masker.hides(this.#after);
  }

  get becomesUnknown(): boolean {
    return plain(this.#after) === UNKNOWN;
  }

  /** Whether there is text and nothing else, and on how many lines. */
  get textKind(): 'line' | 'lines' | undefined {
    const sides = this.#plainSides();
    if (!sides.every((side) => side === undefined || typeof side === 'string')) return undefined;
    return sides.some((side) => side?.includes('\n')) ? 'lines' : 'line';
  }

  /** `view` is for the two views of an instance. */
  sides(style: 'value' | 'view' = 'value'): { before: Json | undefined; after: Json | undefined } {
    const mask = (side: Side): Json | undefined => (side === undefined ? side : this.#masker[style](side));
    return { before: mask(this.#before), after: mask(this.#after) };
  }

  field(key: string): Comparison {
    const read = (side: Side): Side => {
      const map = this.#masker.hides(side) ? undefined : plain(side);
      return isMap(map) ? map.get(key) : undefined;
    };
    return new Comparison(read(this.#before), read(this.#after), this.#masker);
  }

  /** The entries that differ, by masked key. Undefined unless there are maps and nothing else. */
  changedEntries(): [string, Comparison][] | undefined {
    const maps = this.#plainSides().map((side): Value => (side === undefined ? new Map() : side));
    if (this.isHidden || !maps.every(isMap) || maps.every((map) => map.size === 0)) return undefined;
    const keys = [...new Set(maps.flatMap((map) => [...map.keys()]))].sort();
    const changed = keys.filter((key) => !same(maps[0]?.get(key), maps[1]?.get(key)));
    return changed.map((key) => [this.#masker.text(key), this.field(key)]);
  }

  /** Undefined unless these are lists of one length that hold a map or a text of several lines. */
  bulkyItems(): Comparison[] | undefined {
    const [old, next] = this.#plainSides();
    if (this.isHidden || !isList(old) || !isList(next) || old.length !== next.length) return undefined;
    if (![...old, ...next].some((item) => isMap(item) || (typeof item === 'string' && item.includes('\n'))))
      return undefined;
    return next.map((item, index) => new Comparison(old[index], item, this.#masker));
  }

  lines(): NumberedLines {
    const texts: string[] = [];
    const numbers = new Map<string, number>();
    const [before = [], after = []] = this.#plainSides().map((side) =>
      linesOf(typeof side === 'string' && !this.isHidden ? side : '').map((line) =>
        remember(numbers, line, () => texts.push(line) - 1),
      ),
    );
    return { before, after, textOf: (line) => this.#masker.text(texts[line] ?? '') };
  }

  withoutNulls(): Comparison {
    const strip = (side: Side): Side => {
      if (!isMap(side)) return side;
      const set = [...side].filter(([, value]) => unwrap(value) !== null);
      return set.length > 0 ? new Map(set) : undefined;
    };
    return new Comparison(strip(this.#before), strip(this.#after), this.#masker);
  }

  hasSidesOf(other: Comparison): boolean {
    return this.#before === other.#before && this.#after === other.#after;
  }

  #plainSides(): Side[] {
    return [plain(this.#before), plain(this.#after)];
  }
}

function plain(side: Side): Side {
  return side === undefined ? undefined : unwrap(side);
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
