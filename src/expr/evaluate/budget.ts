import { LIMITS } from '../../model/limits.ts';
import { isList, isMap, unwrap, type Value } from '../../model/value.ts';
import { type Failure, fatal } from '../failure.ts';

const MOST_STEPS = 10_000_000;
/** Comparing two values is much quicker than evaluating a node. */
const COMPARISONS_A_STEP = 16;
/** How many characters one step handles: in a native search, in a hash or a copy, and one by one in JavaScript. */
const CHARACTERS_A_STEP = { search: 512, copy: 64, loop: 16 } as const;
const LARGE_INTEGER = 2n ** 64n;

interface Weight {
  /** In values. A long text, key or integer counts as several. */
  readonly size: number;
  readonly depth: number;
}

// A list that holds another twice is cheap to build but not to walk, so big weights are remembered.
const weights = new WeakMap<object, Weight>();

export function tooDeep(): Failure {
  return fatal(`This value is nested more than ${LIMITS.nesting} levels deep.`);
}

function textSize(text: string): number {
  return Math.floor(text.length / CHARACTERS_A_STEP.copy);
}

function weigh(marked: Value, levelsLeft: number): Weight {
  const value = unwrap(marked);
  if (typeof value === 'string') return { size: 1 + textSize(value), depth: 0 };
  if (typeof value === 'bigint' && (value > LARGE_INTEGER || value < -LARGE_INTEGER)) {
    return { size: 1 + textSize(value.toString(16)), depth: 0 };
  }
  if (!isList(value) && !isMap(value)) return { size: 1, depth: 0 };
  const known = weights.get(value);
  if (levelsLeft < (known?.depth ?? 1)) throw tooDeep();
  if (known) return known;
  const weight = { size: 1, depth: 1 };
  for (const part of value.values()) {
    const { size, depth } = weigh(part, levelsLeft - 1);
    weight.size += size;
    weight.depth = Math.max(weight.depth, depth + 1);
  }
  if (isMap(value)) for (const key of value.keys()) weight.size += textSize(key);
  if (weight.size > 32) weights.set(value, weight);
  return weight;
}

/** How many values it holds, at every depth. */
export function sizeOf(value: Value): number {
  return weigh(value, Number.POSITIVE_INFINITY).size;
}

/** Call before building a text of this length. */
export function checkLength(length: number): void {
  if (length > LIMITS.fileBytes) throw fatal(`This text would be longer than ${LIMITS.fileBytes} characters.`);
}

export function checkSize(size: number): void {
  if (size > LIMITS.yamlNodes) throw fatal(`This result is too large: the limit is ${LIMITS.yamlNodes} values.`);
}

/** Bounds the time and memory of one evaluation. */
export class Budget {
  /** The work of a regular expression cannot be counted in steps, so regex.ts adds up its time here. */
  patternMs = 0;
  #steps = 0;

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MOST_STEPS) throw fatal(`This expression takes more than ${MOST_STEPS} steps.`);
  }

  spendOnText(text: string, work: keyof typeof CHARACTERS_A_STEP): void {
    this.spend(text.length / CHARACTERS_A_STEP[work]);
  }

  /** Parsing YAML is slow for each node, and a node starts at one of these signs. */
  spendOnYaml(text: string): void {
    this.spendOnText(text, 'loop');
    this.spend(2 * (text.length - text.replace(/[\n,[{]+/g, '').length));
  }

  /** Pays for comparing with all that a value holds. */
  spendOnComparing(size: number): void {
    this.spend(size / COMPARISONS_A_STEP);
  }

  /** Checks a value that was just built. Pays for its outermost level, or for all of it if it is new throughout. */
  admit(marked: Value, isNewThroughout = false): Value {
    const value = unwrap(marked);
    if (typeof value === 'string') {
      checkLength(value.length);
      this.spendOnText(value, 'copy');
    } else if (isList(value) || isMap(value)) {
      const { size } = weigh(value, LIMITS.nesting);
      const outermost = isList(value) ? value.length : value.size;
      checkSize(size);
      this.spend(isNewThroughout ? size : outermost);
    }
    return marked;
  }
}
