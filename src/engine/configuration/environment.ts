import { type Dict, own } from '../../model/util/dict.ts';
import { remember } from '../../model/util/maps.ts';
import type { Variables } from '../../platform/machine.ts';

/** The `env` and `stage` of expressions. It remembers what was asked, which a saved plan carries to the apply. */
export class Environment {
  readonly stage: string | undefined;
  readonly #live: Variables;
  readonly #asked: Map<string, string | null>;

  constructor(live: Variables, saved: Dict<string | null> = {}, stage?: string) {
    this.stage = stage;
    this.#live = live;
    this.#asked = new Map(Object.entries(saved));
  }

  get(name: string): string | undefined {
    return remember(this.#asked, name, () => this.#lookUp(name) ?? null) ?? undefined;
  }

  names(): string[] {
    const names = new Set([...Object.keys(this.#live), ...this.#asked.keys()]);
    return [...names]
      .filter((name) => (this.#asked.has(name) ? this.#asked.get(name) : this.#lookUp(name)) != null)
      .sort();
  }

  save(): Dict<string | null> {
    return Object.fromEntries(this.#asked);
  }

  #lookUp(name: string): string | undefined {
    return /^SHELLFORM_(NEW_)?PASSPHRASE$/.test(name) ? undefined : own(this.#live, name);
  }
}
