import { type Location, mapDiagnostics, UserError } from '../../model/diagnostic.ts';
import type { Folders } from '../../model/folders.ts';
import type { Dict } from '../../model/util/dict.ts';
import { LONGEST_TIMER_MS, parseDuration } from '../../model/util/duration.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import {
  describeType,
  isList,
  isMap,
  type PlainValue,
  Sensitive,
  sensitiveIf,
  unwrap,
  type Value,
} from '../../model/value.ts';
import type { Term } from '../declarations.ts';
import { hintForKey } from './hints.ts';
import { asBoolean, asNumber, asText } from './scalars.ts';

/** The spec file that holds a field: paths start from its `dir`, and addresses from its `prefix`. */
export interface Origin extends Folders {
  readonly prefix: string;
}

/** An evaluated field, or a part of one. Reading it as the wrong type is an error at its place in the spec. */
export class FieldValue {
  readonly name: string;
  readonly value: Value;
  readonly plain: PlainValue;
  readonly origin: Origin;
  readonly #term: Term;

  constructor(name: string, value: Value, term: Term, origin: Origin) {
    this.name = name;
    this.value = value;
    this.plain = unwrap(value);
    this.origin = origin;
    this.#term = term;
  }

  get location(): Location {
    return this.#term.location;
  }

  fail(problem: string, hint: string): never {
    throw new UserError({ message: `"${this.name}" ${problem}.`, hint, location: this.location });
  }

  expected(what: string, hint = `Give it ${what}.`): never {
    const found = asText(this.plain) === undefined ? `, but it is ${describeType(this.plain)}` : '';
    return this.fail(`must be ${what}${found}`, hint);
  }

  /** Runs `read`, whose errors have no place of their own, and puts them at this field. */
  locating<T>(read: () => T, hint?: string): T {
    try {
      return read();
    } catch (error) {
      throw mapDiagnostics(error, (problem) => ({ ...problem, hint: hint ?? problem.hint, location: this.location }));
    }
  }

  text(): string {
    const text = asText(this.plain) ?? this.expected('text');
    if (text.includes('\0')) this.fail('holds a NUL character', 'Remove it.');
    return text;
  }

  filledText(): string {
    return this.text() || this.fail('is empty', 'Give it a value.');
  }

  boolean(): boolean {
    return asBoolean(this.plain) ?? this.expected('true or false');
  }

  integer(least: number, most: number): number {
    const number = asNumber(this.plain);
    if (typeof number === 'bigint' && number >= least && number <= most) return Number(number);
    return this.expected(`a whole number from ${least} to ${most}`);
  }

  milliseconds(): number {
    const ms = parseDuration(asText(this.plain) ?? '') ?? this.expected('a duration such as 30s, 5m or 1h30m');
    return ms <= LONGEST_TIMER_MS ? ms : this.expected(`at most ${LONGEST_TIMER_MS / 3_600_000}h`);
  }

  choice<const Word extends string>(words: readonly Word[]): Word {
    const text = asText(this.plain) ?? '';
    const word = words.find((candidate) => candidate === text);
    return word ?? this.expected(words.map((each) => `"${each}"`).join(' or '), didYouMean(text, words));
  }

  /** The items of a list. Any other value stands for a list of one. */
  items(): FieldValue[] {
    if (!isList(this.plain)) return [this];
    const terms = this.#term.kind === 'list' ? this.#term.items : [];
    return this.plain.map((item, index) => this.#part(`${this.name}[${index}]`, item, terms[index]));
  }

  entries(allowed?: readonly string[]): Map<string, FieldValue> {
    if (!isMap(this.plain)) return this.expected('a map');
    const terms = this.#term.kind === 'map' ? this.#term.entries : undefined;
    const entries = new Map<string, FieldValue>();
    for (const [key, item] of this.plain) {
      if (allowed && !allowed.includes(key)) {
        if (key.startsWith('x-')) continue;
        this.fail(`has the unknown key ${JSON.stringify(key)}`, hintForKey(key, allowed));
      }
      entries.set(key, this.#part(`${this.name}.${key}`, item, terms?.get(key)));
    }
    return entries;
  }

  #part(name: string, value: Value, term: Term | undefined): FieldValue {
    return new FieldValue(name, sensitiveIf(this.value instanceof Sensitive, value), term ?? this.#term, this.origin);
  }
}

/** The field, unless it is absent or null. */
export function given(field: FieldValue | undefined): FieldValue | undefined {
  return field?.plain === null ? undefined : field;
}

/** One field as each level gives it, lowest first: callers' defaults, the file's defaults, the block. */
export type Layers = readonly FieldValue[];

/** A null cancels the levels below it. */
export function afterLastNull(layers: Layers): Layers {
  const cut = layers.findLastIndex((field) => field.plain === null);
  return cut < 0 ? layers : layers.slice(cut + 1);
}

/** Later layers win, key by key. */
export function mergeEntries(layers: Layers, allowed?: readonly string[]): Map<string, FieldValue> {
  const merged = new Map<string, FieldValue>();
  for (const layer of layers) {
    if (layer.plain !== null) for (const [key, field] of layer.entries(allowed)) merged.set(key, field);
  }
  return merged;
}

/** Reads the entries that are not null. Undefined if there are none. */
export function readGiven<T>(
  entries: Iterable<[string, FieldValue]>,
  read: (field: FieldValue) => T,
): Dict<T> | undefined {
  const pairs = [...entries].filter(([, field]) => given(field)).map(([key, field]) => [key, read(field)]);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** JSON drops undefined properties, and a setting must equal its stored copy. */
export function withoutUndefined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
