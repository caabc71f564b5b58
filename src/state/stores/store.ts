import type { Holder } from '../holder.ts';

/**
 * A document that is written whole. `backup` is a second copy of the snapshot, `previous` the state
 * before the last run that changed it, and `damaged-…` what a forced push replaced.
 */
export type Part = 'snapshot' | 'backup' | 'previous' | HistoryPart | `damaged-${string}`;

/** The latest runs, or a page of older ones. */
export type HistoryPart = 'history' | `history-${number}`;

/** What a store held at one instant. */
export interface StoredBytes {
  readonly snapshot: Buffer | undefined;
  readonly journal: Buffer;
  /** Looked for only on request, or if there is no snapshot. */
  readonly backup: Buffer | undefined;
}

/** What a store that waits out outages asks of its run, and tells it. */
export interface OutageWatcher {
  /** Told once for each request that keeps failing. */
  onOutage?(message: string): void;
  /** True while the run has been interrupted and has nothing left to save. */
  mayGiveUp?(): boolean;
}

/**
 * Keeps the bytes and the lock of one state. Calls never overlap. Each write is durable and whole when it
 * resolves, comes after `tryLock` and `read`, and throws a LockLostError if the lock has since been lost.
 */
export interface Store {
  /** Tells apart states that one location can lead to, as in two schemas or on two S3 servers. Absent for the usual one. */
  readonly namespace?: string | undefined;
  /** For messages. */
  nameOf(part: Part | 'journal'): string;
  /** Gives undefined once the lock is ours, or else describes who has it. Throws if the store cannot lock. */
  tryLock(holder: Holder, onLost: (error: Error) => void): Promise<string | undefined>;
  /** Throws if the store would not take writes safely. It needs the lock, and leaves the state as it is. */
  checkWritable?(): Promise<void>;
  /** Describes the holder that was cleared, if there was one. */
  forceUnlock(): Promise<string | undefined>;
  /** Needs no lock, and creates nothing. Throws if it cannot tell whether there is a state. */
  read(withBackup?: boolean): Promise<StoredBytes>;
  /** Needs no lock. Undefined if there is no such part. */
  readHistory(part: HistoryPart): Promise<Buffer | undefined>;
  write(part: Part, content: Buffer): Promise<void>;
  remove(part: Part): Promise<void>;
  /** Only to a journal that was empty when read, or has been cleared since. */
  append(line: string): Promise<void>;
  clearJournal(): Promise<void>;
  /** Releases the lock, if it is still ours. */
  close(): Promise<void>;
}

/** The path or key of a part in a folder or a bucket: `STATE.backup` for the backup of `STATE`. */
export function pathOfPart(snapshot: string, part: Part | 'journal' | 'lock'): string {
  return part === 'snapshot' ? snapshot : `${snapshot}.${part}`;
}

/** A new name under which to keep something unreadable. */
export function damagedPart(what: string): Part {
  return `damaged-${new Date().toISOString().replace(/\W/g, '')}-${what}`;
}

const MOST_RACES = 100;

export const RACED = Symbol('raced');

/** Repeats a step for as long as it gives RACED, which means that another run got in between. It does give up. */
export async function retryRaces<T>(subject: string, step: () => Promise<T | typeof RACED>): Promise<T> {
  for (let count = 0; count < MOST_RACES; count++) {
    const outcome = await step();
    if (outcome !== RACED) return outcome;
  }
  throw new Error(`${subject} seemed to change during each of ${MOST_RACES} attempts`);
}
