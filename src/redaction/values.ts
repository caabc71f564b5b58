import type { Status } from '../model/record.ts';
import type { Json } from '../model/util/json.ts';
import { mapValues } from '../model/util/maps.ts';
import { isList, isMap, Sensitive, UNKNOWN, unwrap, type Value, type ValueMap } from '../model/value.ts';
import { MASK, type SecretRegistry } from './registry.ts';

export const UNKNOWN_TEXT = '(known after apply)';

/** Parts of an instance's view whose keys and numbers are shellform's own. */
const OWN_SECTIONS = new Set(['scripts', 'settings']);
const STATUSES = new Set<string>(['ready', 'failed', 'tainted', 'updating', 'waiting'] satisfies Status[]);

/** Makes values fit to show: sensitive parts hidden, and secrets masked in the rest. */
export class ValueMasker {
  readonly #secrets: SecretRegistry | undefined;

  /** Without a registry it reveals everything. */
  constructor(secrets: SecretRegistry | undefined) {
    this.#secrets = secrets;
  }

  hides(value: Value | undefined): boolean {
    return this.#secrets !== undefined && value instanceof Sensitive;
  }

  text(text: string): string {
    return this.#secrets?.mask(text) ?? text;
  }

  /** Hidden and unknown parts become the words that stand for them. */
  value(value: Value): Json {
    return this.#mask(value, true);
  }

  /** A map whose keys are public names, such as outputs. */
  named(values: ValueMap): Record<string, Json> {
    return Object.fromEntries(mapValues(values, (value) => this.value(value)));
  }

  /** The view of an instance, whose section names and status are shellform's own words. */
  view(view: Value): Json {
    if (!isMap(view)) return this.value(view);
    return Object.fromEntries(
      [...view].map(([section, value]) => {
        const isOwnWord = section === 'status' && typeof value === 'string' && STATUSES.has(value);
        return [section, isOwnWord ? value : this.#mask(value, !OWN_SECTIONS.has(section))];
      }),
    );
  }

  #mask(marked: Value, isUserData: boolean): Json {
    const value = unwrap(marked);
    if (value === UNKNOWN) return UNKNOWN_TEXT;
    if (this.hides(marked)) return MASK;
    if (typeof value === 'string') return this.text(value);
    if (isList(value)) return value.map((item) => this.#mask(item, isUserData));
    if (isMap(value)) return this.#maskMap(value, isUserData);
    const isNumber = typeof value === 'number' || typeof value === 'bigint';
    return isNumber && isUserData && this.text(String(value)) !== String(value) ? MASK : value;
  }

  #maskMap(map: ValueMap, isUserData: boolean): Json {
    const entries = new Map<string, Json>();
    for (const [key, item] of map) {
      const shown = isUserData ? this.text(key) : key;
      // Two keys may mask to the same text.
      entries.set(entries.has(shown) ? `${shown} ${entries.size + 1}` : shown, this.#mask(item, isUserData));
    }
    return Object.fromEntries(entries);
  }
}
