import { UserError } from '../model/diagnostic.ts';
import { MIB } from '../model/limits.ts';
import type { State, StateEdit } from '../model/record.ts';
import { Packer } from './format/shared-values.ts';
import type { StateLocation } from './location.ts';

/** Scripts that are running when a state reaches its limit still get their results stored, so there is room above. */
export const SIZE_LIMITS: Record<StateLocation['kind'], number> = {
  file: 512 * MIB,
  s3: 512 * MIB,
  postgres: 256 * MIB,
};

/** Roughly the bytes that a value takes as JSON, without writing it out. */
export function jsonSize(value: unknown): number {
  if (typeof value === 'string')
    return value.length < 1024 ? value.length + 4 : Buffer.byteLength(JSON.stringify(value));
  if (typeof value !== 'object' || value === null) return 4;
  let size = 4;
  for (const key in value) size += key.length + jsonSize(value[key as keyof typeof value]);
  return size;
}

/** Keeps new work from starting once a state is too large. */
export class SizeGuard {
  readonly #state: State;
  readonly #limit: number;
  /** All that was read and has been written since. The records are measured only once this passes the limit. */
  #upperBound: number;

  /** `state` is the live one. */
  constructor(state: State, storedBytes: number, limit: number) {
    this.#state = state;
    this.#upperBound = storedBytes;
    this.#limit = limit;
  }

  add(bytes: number): void {
    this.#upperBound += bytes;
  }

  /** Throws if the state is too large for a `create` or an `update` of this instance to start. */
  assertRoomFor(address: string): void {
    if (this.#upperBound <= this.#limit) return;
    // A value that records share counts for the first of them.
    const packer = new Packer();
    const sizes = Array.from(this.#state.resources, ([name, record]) => ({
      name,
      size: jsonSize([packer.pack(record), packer.takeFresh()]),
    }));
    this.#upperBound = sizes.reduce((sum, { size }) => sum + size, 0);
    if (this.#upperBound <= this.#limit) return;
    const largest = sizes.reduce((most, each) => (each.size > most.size ? each : most));
    throw new UserError({
      code: 'state_unwritable',
      address,
      message: `${address} was not started: the state holds ${inMib(this.#upperBound)}, and its limit is ${inMib(this.#limit)}.`,
      hint: `Remove some instances, or split the spec. The largest is ${largest.name}, with ${inMib(largest.size)}. Have a script write a large result to a file, and output the path.`,
    });
  }

  /** Throws if the edits announce a `create` or an `update` that there is no room for. */
  checkIntents(edits: readonly StateEdit[]): void {
    for (const edit of edits) {
      if (!('put' in edit)) continue;
      const { running } = edit.record;
      const isNew = running?.token !== this.#state.resources.get(edit.put)?.running?.token;
      if (isNew && (running?.script === 'create' || running?.script === 'update')) this.assertRoomFor(edit.put);
    }
  }
}

function inMib(bytes: number): string {
  return `${Math.ceil(bytes / MIB)} MiB`;
}
