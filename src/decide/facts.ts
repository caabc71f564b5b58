import type { Result } from '../model/record.ts';
import type { Dict } from '../model/util/dict.ts';

/** A result, and the paths in it (`text`, `outputs.KEY`) that hold a secret or a sensitive input. */
export interface MarkedResult extends Result {
  readonly marks: readonly string[];
}

export type Reading =
  | { readonly answer: 'gone' }
  /** `result` is absent if the script wrote none. */
  | { readonly answer: 'present' | 'stale'; readonly result?: MarkedResult };

/** What `read` had to say about one instance. */
export interface Observation {
  /** With the recorded inputs. */
  readonly reading?: Reading;
  /** With the spec's inputs, for `import`. */
  readonly found?: Reading;
  /** Set if it must be read again during the apply. The text tells the user why. */
  readonly readLater?: string;
}

/** One reason to act. It is uncertain if it rests on a value that is not known yet. */
export interface Cause {
  readonly reason: string;
  readonly certain: boolean;
}

/** An instance's place in the graph. */
export interface Links {
  /** The resource blocks that it depends on, sorted. */
  readonly dependencies: readonly string[];
  /** The highest revision now on record in each block that it names in `*_triggered_by`. */
  readonly revisions: Dict<number>;
}

/** All that a decision rests on beyond the spec and the record. */
export interface Facts extends Observation {
  readonly links: Links;
  readonly replaceTriggers: readonly Cause[];
  readonly updateTriggers: readonly Cause[];
  readonly deleteFailed: boolean;
  /** `--update` covers it, and it can be updated. */
  readonly forcesUpdate: boolean;
  /** The time of the plan, in milliseconds since 1970. */
  readonly now: number;
}

export function certainly(reason: string): Cause {
  return { reason, certain: true };
}

export function possibly(reason: string): Cause {
  return { reason, certain: false };
}
