import type { Dict } from '../../../model/dict.ts';
import { livenessOf } from '../../../platform/process.ts';
import { LockLostError } from '../../errors.ts';
import { describeHolder, type Holder, newHolder, parseHolder } from '../../holder.ts';
import { type Part, placeOf, type Store, type Stored } from '../store.ts';
import { S3Client, type S3Object } from './client.ts';
import { S3Journal } from './journal.ts';
import { parseS3Url } from './url.ts';

const WATCH_INTERVAL_MS = 5000;

/** The lock is an object that is created only if there is none. The snapshot and the journal are swapped by ETag. */
export class S3Store implements Store {
  readonly #bucket: string;
  readonly #key: string;
  readonly #client: S3Client;
  readonly #journal: S3Journal;
  /** What we put in the lock object. */
  #lock: Buffer | undefined;
  #watch: NodeJS.Timeout | undefined;
  #snapshotEtag: string | undefined;
  #hasAppended = false;

  constructor(url: string, environment: Dict<string | undefined>) {
    ({ bucket: this.#bucket, key: this.#key } = parseS3Url(url));
    this.#client = new S3Client(this.#bucket, environment);
    this.#journal = new S3Journal(this.#client, this.#keyOf('journal'));
  }

  nameOf(part: Part | 'journal'): string {
    return `s3://${this.#bucket}/${this.#keyOf(part)}`;
  }

  async tryLock(holder: Holder, onLost: (error: Error) => void): Promise<string | undefined> {
    let abandoned: S3Object | undefined;
    while (!(await this.#take(holder, abandoned))) {
      abandoned = await this.#client.get(this.#keyOf('lock'));
      const other = abandoned && parseHolder(abandoned.content.toString());
      if (abandoned && !(other && livenessOf(other.process) === 'dead')) return describeHolder(other);
    }
    if (this.#lock && !(await this.#client.honoursConditions(this.#keyOf('lock'), this.#lock))) {
      throw new Error('the server ignores conditional writes, so it cannot keep two runs apart');
    }
    // A failure to ask proves nothing, and the next write will report it.
    const check = (): Promise<void> =>
      this.#assertHeld().catch((error: unknown) => (error instanceof LockLostError ? onLost(error) : undefined));
    this.#watch = setInterval(check, WATCH_INTERVAL_MS).unref();
    return undefined;
  }

  /** Takes the lock over, so that no third run gets in before the fence is up. `close` then releases it. */
  async forceUnlock(): Promise<string | undefined> {
    for (;;) {
      const found = await this.#client.get(this.#keyOf('lock'));
      if (!found) return undefined;
      if (!(await this.#take(newHolder('force-unlock'), found))) continue;
      await this.#journal.fence();
      await this.#fenceSnapshot();
      return describeHolder(parseHolder(found.content.toString()));
    }
  }

  async read(withBackup = false): Promise<Stored> {
    for (;;) {
      const snapshot = await this.#client.get(this.#key);
      const journal = await this.#journal.read();
      const backup = snapshot && !withBackup ? undefined : await this.#client.get(this.#keyOf('backup'));
      this.#snapshotEtag = snapshot?.etag;
      // A writer replaces the snapshot before it clears the journal.
      if (this.#lock || (await this.#client.etagOf(this.#key)) === snapshot?.etag) {
        return { snapshot: snapshot?.content, journal, backup: backup?.content };
      }
    }
  }

  async write(part: Part, content: Buffer): Promise<void> {
    await this.#assertHeld();
    if (part !== 'snapshot') return this.#client.put(this.#keyOf(part), content);
    const etag = await this.#client.swap(this.#key, content, this.#snapshotEtag);
    if (etag === undefined) throw new LockLostError('something else has written to it, in spite of the lock');
    this.#snapshotEtag = etag;
  }

  async remove(part: Part): Promise<void> {
    await this.#assertHeld();
    await this.#client.delete(this.#keyOf(part));
  }

  async append(line: string): Promise<void> {
    // A fence that went up before the journal was read would not stop this run. Any later one does.
    if (!this.#hasAppended) await this.#assertHeld();
    this.#hasAppended = true;
    await this.#journal.append(line);
  }

  async clearJournal(): Promise<void> {
    await this.#assertHeld();
    await this.#journal.clear();
  }

  async close(): Promise<void> {
    clearInterval(this.#watch);
    try {
      const held = await this.#heldLock();
      this.#lock = undefined;
      if (held) await this.#client.delete(this.#keyOf('lock'), held.etag);
    } finally {
      this.#client.close();
    }
  }

  #keyOf(part: Part | 'journal' | 'lock'): string {
    return placeOf(this.#key, part);
  }

  async #take(holder: Holder, replaced: S3Object | undefined): Promise<boolean> {
    const content = Buffer.from(JSON.stringify(holder));
    const etag = await this.#client.swap(this.#keyOf('lock'), content, replaced?.etag);
    if (etag !== undefined) this.#lock = content;
    return etag !== undefined;
  }

  /** A blank line changes its ETag, so that a write which the old holder is still retrying cannot land later. */
  async #fenceSnapshot(): Promise<void> {
    for (;;) {
      const snapshot = await this.#client.get(this.#key);
      if (!snapshot) return;
      const content = Buffer.concat([snapshot.content, Buffer.from('\n')]);
      if (await this.#client.swap(this.#key, content, snapshot.etag)) return;
    }
  }

  async #heldLock(): Promise<S3Object | undefined> {
    const ours = this.#lock;
    const found = ours && (await this.#client.get(this.#keyOf('lock')));
    return ours && found?.content.equals(ours) ? found : undefined;
  }

  async #assertHeld(): Promise<void> {
    if (!(await this.#heldLock())) throw new LockLostError();
  }
}
