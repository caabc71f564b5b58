// While a run lasts, its entry is a series of notes in the journal, where they cost no write of their own and outlast
// a kill. The entry moves to the archive just before the journal is cleared, by this run or by the next.
import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import type { PastChange, PastRun, RunHistory, RunOrigin, RunOutcome } from '../../model/history.ts';
import type { StateEdit } from '../../model/record.ts';
import type { CommitQueue } from '../commit-queue.ts';
import { reasonOf } from '../errors.ts';
import type { Key } from '../format/encryption.ts';
import type { Note } from '../format/journal.ts';
import type { Store } from '../stores/store.ts';
import { Archive } from './archive.ts';

export interface RecorderOptions {
  readonly passphrase: string | undefined;
  /** Asked only by a run that leaves an entry. Without it, the run leaves none. */
  readonly origin: (() => RunOrigin) | undefined;
  readonly interrupted: AbortSignal;
  /** The run that the journal holds. It died, or is still going. */
  readonly unfinished: PastRun | undefined;
  warn(diagnostic: Diagnostic): void;
}

/** How long a note waits for a commit to go with, before it gets a line of its own. */
const NOTE_DELAY_MS = 50;

/** Reads and writes the history of an open state. Except in a rekey, a failure is only a warning. */
export class HistoryRecorder implements RunHistory {
  readonly #queue: CommitQueue;
  readonly #archive: Archive;
  readonly #options: RecorderOptions;
  readonly #changes = new Map<string, PastChange>();
  readonly #warned = new Set<string>();
  #origin: RunOrigin | undefined;
  #unwritten: Note[] = [];
  #isInJournal = false;
  #hasFailed = false;
  #timer: NodeJS.Timeout | undefined;
  #waitingSave: Promise<void> | undefined;

  constructor(store: Store, queue: CommitQueue, options: RecorderOptions) {
    this.#archive = new Archive(store, options.passphrase, (problem) => this.#warn('read', problem));
    this.#queue = queue;
    this.#options = options;
  }

  /** Newest first, back to `since`, which is a time in ISO 8601. */
  async read(since = ''): Promise<PastRun[]> {
    const stored = await this.#archive.read(since).catch((error: unknown) => this.#warn('read', error));
    const { unfinished } = this.#options;
    const runs = new Map<string, PastRun>();
    for (const run of [...(unfinished ? [unfinished] : []), ...(stored ?? [])]) {
      if (run.started >= since && (!runs.has(run.id) || run.outcome !== 'unfinished')) runs.set(run.id, run);
    }
    return [...runs.values()];
  }

  note(change: PastChange): void {
    this.#changes.set(change.address, change);
    this.#unwritten.push({ change });
    if (!this.#isInJournal) return;
    this.#timer ??= setTimeout(() => this.#queue.annotate(this.#takeNotes()), NOTE_DELAY_MS);
  }

  markFailed(): void {
    this.#hasFailed = true;
  }

  save(): Promise<void> {
    this.open();
    this.#waitingSave ??= this.#write(() => {
      this.#waitingSave = undefined;
      return this.#add('unfinished');
    });
    return this.#waitingSave;
  }

  /** From now on this run leaves an entry. */
  open(): void {
    this.#origin ??= this.#options.origin?.();
  }

  /** What to write in the same journal line as these edits. */
  notesFor(edits: readonly StateEdit[]): Note[] {
    if (this.#isInJournal) return this.#takeNotes();
    if (edits.every((edit) => 'header' in edit)) return [];
    this.open();
    if (!this.#origin) return [];
    this.#isInJournal = true;
    return [{ run: this.#origin }, ...this.#takeNotes()];
  }

  /** Call before anything clears the journal that was found. */
  async keepUnfinished(): Promise<void> {
    const { unfinished } = this.#options;
    if (unfinished) await this.#write(() => this.#archive.add(unfinished, this.#queue.storedKey, true));
  }

  /** Lets the history be read with a new key too. Throws if the store fails, as the history would then be lost. */
  async addKey(key: Key | undefined): Promise<void> {
    await this.#archive.reseal([this.#queue.storedKey, key]).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.#warn('read', error);
    });
  }

  /** Leaves the history under the snapshot's key alone. */
  async dropOtherKeys(passphrase: string | undefined): Promise<void> {
    this.#archive.passphrase = passphrase;
    await this.#write(() => this.#archive.reseal([this.#queue.storedKey]));
  }

  /** Call before this run's journal is cleared. */
  async finish(): Promise<void> {
    this.#takeNotes();
    this.#isInJournal = false;
    const hasFailed = this.#hasFailed || [...this.#changes.values()].some(({ outcome }) => outcome);
    const outcome = this.#options.interrupted.aborted ? 'interrupted' : hasFailed ? 'failed' : 'succeeded';
    if (this.#origin) await this.#write(() => this.#add(outcome));
  }

  #takeNotes(): Note[] {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#unwritten.splice(0);
  }

  async #add(outcome: RunOutcome): Promise<void> {
    if (!this.#origin) return;
    const run = { ...this.#origin, outcome, changes: [...this.#changes.values()] };
    await this.#archive.add(run, this.#queue.storedKey, outcome !== 'unfinished');
  }

  #write(action: () => Promise<void>): Promise<void> {
    return this.#queue.betweenWrites(() => action().catch((error: unknown) => this.#warn('written', error)));
  }

  #warn(verb: 'read' | 'written', problem: unknown): undefined {
    const [known] = problem instanceof UserError ? problem.diagnostics : [];
    const message = known?.message ?? `The history cannot be ${verb}: ${reasonOf(problem)}.`;
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#options.warn({ message, hint: known?.hint ?? 'The state itself is not affected.' });
  }
}
