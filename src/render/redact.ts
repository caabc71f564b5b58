import type { Json } from '../model/json.ts';
import type { Status } from '../model/record.ts';
import { isList, isMap, Sensitive, UNKNOWN, unwrap, type Value, type ValueMap } from '../model/value.ts';
import { MASK, type SecretRegistry } from '../redaction/registry.ts';

export const UNKNOWN_TEXT = '(known after apply)';

/** Parts of an instance's view whose keys and numbers are shellform's own. */
const OWN_SECTIONS = new Set(['scripts', 'settings']);
const STATUSES = new Set<string>(['ready', 'failed', 'tainted', 'updating'] satisfies Status[]);

/** Makes values fit to show: sensitive parts hidden, and secrets masked in the rest. */
export class Redactor {
  readonly #masker: SecretRegistry | undefined;

  /** Without a masker it reveals everything. */
  constructor(masker: SecretRegistry | undefined) {
    this.#masker = masker;
  }

  hides(value: Value | undefined): boolean {
    return this.#masker !== undefined && value instanceof Sensitive;
  }

  text(text: string): string {
    return this.#masker?.mask(text) ?? text;
  }

  /** Hidden and unknown parts become the words that stand for them. */
  value(value: Value): Json {
    return this.#redact(value, true);
  }

  /** A map whose keys are public names, such as outputs. */
  named(values: ValueMap): Json {
    return Object.fromEntries([...values].map(([name, value]) => [name, this.value(value)]));
  }

  /** The view of an instance. */
  view(view: ValueMap): Json {
    return Object.fromEntries(
      [...view].map(([section, value]) => {
        const isOwnWord = section === 'status' && typeof value === 'string' && STATUSES.has(value);
        return [section, isOwnWord ? value : this.#redact(value, !OWN_SECTIONS.has(section))];
      }),
    );
  }

  #redact(marked: Value, isUserData: boolean): Json {
    const value = unwrap(marked);
    if (value === UNKNOWN) return UNKNOWN_TEXT;
    if (this.hides(marked)) return MASK;
    if (typeof value === 'string') return this.text(value);
    if (isList(value)) return value.map((item) => this.#redact(item, isUserData));
    if (isMap(value)) return this.#redactMap(value, isUserData);
    const isNumber = typeof value === 'number' || typeof value === 'bigint';
    return isNumber && isUserData && this.text(String(value)) !== String(value) ? MASK : value;
  }

  #redactMap(map: ValueMap, isUserData: boolean): Json {
    const entries = new Map<string, Json>();
    for (const [key, item] of map) {
      const shown = isUserData ? this.text(key) : key;
      // Two keys may mask to the same text.
      entries.set(entries.has(shown) ? `${shown} ${entries.size + 1}` : shown, this.#redact(item, isUserData));
    }
    return Object.fromEntries(entries);
  }
}
