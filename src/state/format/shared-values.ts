// Many records hold the same script, helpers or list of watched files. So each large part of a record is stored
// once, under its digest. The record then lacks that part, and its `shared` field has the digest in the same place:
// `{"scripts": {"delete": "true"}, "shared": {"scripts": {"create": "DIGEST"}}}`. No value can pass for a reference.
import { createHash } from 'node:crypto';
import type { InstanceRecord } from '../../model/record.ts';
import { type Dict, own } from '../../model/util/dict.ts';
import { isJsonObject, stringifyJson } from '../../model/util/json.ts';

/** A digest, or more of them by key. */
type References = Dict<unknown>;

/** A text, a list or a map. A map may lack large parts of its own. */
export interface SharedValue {
  readonly value: unknown;
  readonly shared?: References;
}

const LONG_TEXT = 256;
const MANY_ENTRIES = 32;
/** What a script wrote is rarely the same for two instances. */
const RESULT_FIELDS: ReadonlySet<string> = new Set(['text', 'outputs', 'baseline']);
const NO_FIELDS: ReadonlySet<string> = new Set();

/** Takes the large parts out of the records of one snapshot or one journal. */
export class Packer {
  readonly #known = new Set<string>();
  readonly #byObject = new WeakMap<object, string>();
  /** The latest text of each length. A Map of the texts themselves is quadratic, since V8 hashes long ones by length. */
  readonly #byLength = new Map<number, { readonly text: string; readonly digest: string }>();
  #fresh: [string, SharedValue][] = [];

  pack(record: InstanceRecord): object {
    if (!this.#holdsLargePart(record)) return record;
    const { value, shared } = this.#split(record, RESULT_FIELDS);
    return shared ? { ...value, shared } : record;
  }

  /** The values that were first met since the last call, by digest. Each comes after those that it refers to. */
  takeFresh(): [string, SharedValue][] {
    const fresh = this.#fresh;
    this.#fresh = [];
    return fresh;
  }

  /** Most records hold none, and finding that out costs far less than splitting them. */
  #holdsLargePart(item: unknown): boolean {
    if (typeof item === 'string') return item.length >= LONG_TEXT;
    if (typeof item !== 'object' || item === null) return false;
    if (this.#byObject.has(item)) return true;
    let count = 0;
    for (const key in item)
      if (++count >= MANY_ENTRIES || this.#holdsLargePart(item[key as keyof typeof item])) return true;
    return false;
  }

  #split(map: object, kept = NO_FIELDS): { value: object; shared?: References } {
    const rest: [string, unknown][] = [];
    const references: [string, unknown][] = [];
    for (const [key, item] of Object.entries(map)) {
      const digest = kept.has(key) ? undefined : this.#share(item);
      const inner = digest === undefined && !kept.has(key) && isJsonObject(item) ? this.#split(item) : undefined;
      if (digest === undefined) rest.push([key, inner?.value ?? item]);
      if (digest ?? inner?.shared) references.push([key, digest ?? inner?.shared]);
    }
    if (references.length === 0) return { value: map };
    return { value: Object.fromEntries(rest), shared: Object.fromEntries(references) };
  }

  /** Gives the digest, or undefined for something small. */
  #share(item: unknown): string | undefined {
    if (typeof item === 'string') return item.length < LONG_TEXT ? undefined : this.#shareText(item);
    if (typeof item !== 'object' || item === null) return undefined;
    const known = this.#byObject.get(item);
    if (known !== undefined || Object.keys(item).length < MANY_ENTRIES) return known;
    const digest = this.#add(Array.isArray(item) ? { value: item } : this.#split(item));
    this.#byObject.set(item, digest);
    return digest;
  }

  #shareText(text: string): string {
    const latest = this.#byLength.get(text.length);
    if (latest?.text === text) return latest.digest;
    const digest = this.#add({ value: text });
    this.#byLength.set(text.length, { text, digest });
    return digest;
  }

  #add(entry: SharedValue): string {
    const digest = createHash('sha256').update(stringifyJson(entry)).digest('hex').slice(0, 32);
    if (!this.#known.has(digest)) this.#fresh.push([digest, entry]);
    this.#known.add(digest);
    return digest;
  }
}

/** A reference that leads nowhere. */
export class BrokenReference extends Error {}

/** Puts the large parts back. All records get the same copy, so memory holds it once too. */
export class Unpacker {
  readonly #stored = new Map<string, unknown>();
  readonly #whole = new Map<string, unknown>();

  add(digest: string, entry: unknown): void {
    this.#stored.set(digest, entry);
  }

  /** The result is not checked: it may be anything but a record. */
  unpack(stored: unknown): unknown {
    if (!isJsonObject(stored) || stored.shared === undefined) return stored;
    const { shared, ...rest } = stored;
    return this.#join(rest, shared);
  }

  #join(rest: unknown, references: unknown): unknown {
    if (typeof references === 'string') return this.#valueOf(references);
    if (!isJsonObject(rest) || !isJsonObject(references)) throw new BrokenReference();
    const parts = Object.entries(references).map(([key, each]) => [key, this.#join(own(rest, key), each)]);
    return { ...rest, ...Object.fromEntries(parts) };
  }

  #valueOf(digest: string): unknown {
    if (this.#whole.has(digest)) return this.#whole.get(digest);
    const entry = this.#stored.get(digest);
    // Taken out first, so that one which refers to itself is broken rather than endless.
    this.#stored.delete(digest);
    if (!isJsonObject(entry) || entry.value === undefined) throw new BrokenReference();
    const value = entry.shared === undefined ? entry.value : this.#join(entry.value, entry.shared);
    this.#whole.set(digest, value);
    return value;
  }
}
