import type { Variables } from '../../../platform/machine.ts';
import { LockLostError } from '../../errors.ts';
import { describeHolder, type Holder, hasEnded, markEnded, newHolder, parseHolder } from '../../holder.ts';
import { type HistoryPart, type Part, pathOfPart, RACED, retryRaces, type Store, type StoredBytes } from '../store.ts';
import { S3Client, type S3Object } from './client.ts';
import { S3Journal } from './journal.ts';
import type { TransportOptions } from './transport.ts';
import { parseS3Url } from './url.ts';

const WATCH_INTERVAL_MS = 5000;
/** No run waits for minutes on account of its history. */
const HISTORY_ATTEMPTS = 3;

/**
 * The lock is an object that is created only if there is none. The snapshot and the journal are written on
 * condition of their ETags. So changing those ETags, which is called fencing, stops a former holder's writes.
 */
export class S3Store implements Store {
  readonly #bucket: string;
  readonly #key: string;
  readonly #client: S3Client;
  readonly #journal: S3Journal;
  /** Set from the moment that we may have put it in the lock object. */
  #holder: Holder | undefined;
  #isLocked = false;
  #watch: NodeJS.Timeout | undefined;
  #snapshotEtag: string | undefined;
  #hasAppended = false;

  constructor(url: string, variables: Variables, options: TransportOptions) {
    const { bucket, key, encryptionHeaders } = parseS3Url(url);
    this.#bucket = bucket;
    this.#key = key;
    this.#client = new S3Client(bucket, variables, { ...options, encryptionHeaders });
    this.#journal = new S3Journal(this.#client, this.#keyOf('journal'));
  }

  get namespace(): string | undefined {
    return this.#client.endpoint;
  }

  nameOf(part: Part | 'journal'): string {
    return `s3://${this.#bucket}/${this.#keyOf(part)}`;
  }

  async tryLock(holder: Holder, onLost: (error: Error) => void): Promise<string | undefined> {
    let abandoned: S3Object | undefined;
    const other = await retryRaces('its lock', async () => {
      if (await this.#take(holder, abandoned)) return undefined;
      abandoned = await this.#client.get(this.#keyOf('lock'));
      const found = abandoned && parseHolder(abandoned.content.toString());
      return !abandoned || (found && hasEnded(found)) ? RACED : describeHolder(found);
    });
    if (other !== undefined) return other;
    await this.#client.checkRefuses('If-None-Match', this.#keyOf('lock'), lockContent(holder));
    // A failure to ask proves nothing, and the next write will report it.
    const check = (): Promise<void> =>
      this.#heldLock(1).then(
        (held) => (held || !this.#isLocked ? undefined : onLost(new LockLostError())),
        () => undefined,
      );
    this.#watch = setInterval(check, WATCH_INTERVAL_MS).unref();
    return undefined;
  }

  /** Tries If-Match on the lock object, both ways: a true condition must pass, and an untrue one must not. */
  async checkWritable(): Promise<void> {
    const key = this.#keyOf('lock');
    const { content, etag } = await this.#assertHeld();
    if (!(await this.#client.putIfUnchanged(key, content, etag))) throw new LockLostError();
    await this.#client.checkRefuses('If-Match', key, content);
  }

  /** Takes the lock over, so that no third run gets in before the fence is up. `close` then releases it. */
  forceUnlock(): Promise<string | undefined> {
    return retryRaces('its lock', async () => {
      const found = await this.#client.get(this.#keyOf('lock'));
      if (!found) return undefined;
      if (!(await this.#take(newHolder('force-unlock'), found))) return RACED;
      await this.#journal.fence();
      await this.#fenceSnapshot();
      return describeHolder(parseHolder(found.content.toString()));
    });
  }

  read(withBackup = false): Promise<StoredBytes> {
    return retryRaces('its snapshot', async () => {
      const snapshot = await this.#client.get(this.#key);
      const journal = await this.#journal.read();
      const backup = snapshot && !withBackup ? undefined : await this.#client.get(this.#keyOf('backup'));
      this.#snapshotEtag = snapshot?.etag;
      // A writer replaces the snapshot before it clears the journal, so an unchanged snapshot goes with this journal.
      if (!this.#isLocked && (await this.#client.etagOf(this.#key)) !== snapshot?.etag) return RACED;
      return { snapshot: snapshot?.content, journal, backup: backup?.content };
    });
  }

  async readHistory(part: HistoryPart): Promise<Buffer | undefined> {
    return (await this.#client.get(this.#keyOf(part), HISTORY_ATTEMPTS))?.content;
  }

  async write(part: Part, content: Buffer): Promise<void> {
    await this.#assertHeld(attemptsFor(part));
    if (part !== 'snapshot') return this.#client.put(this.#keyOf(part), content, attemptsFor(part));
    const etag = await this.#client.putIfUnchanged(this.#key, content, this.#snapshotEtag);
    if (etag === undefined) throw new LockLostError('something else has written to it, in spite of the lock');
    this.#snapshotEtag = etag;
  }

  async remove(part: Part): Promise<void> {
    await this.#assertHeld(attemptsFor(part));
    await this.#client.delete(this.#keyOf(part), undefined, attemptsFor(part));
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
    const wasLocked = this.#isLocked;
    this.#isLocked = false;
    try {
      const held = wasLocked && (await this.#heldLock());
      if (held) await this.#client.delete(this.#keyOf('lock'), held.etag);
      if (wasLocked) this.#holder = undefined;
    } finally {
      if (this.#holder) markEnded(this.#holder);
      this.#client.close();
    }
  }

  #keyOf(part: Part | 'journal' | 'lock'): string {
    return pathOfPart(this.#key, part);
  }

  async #take(holder: Holder, replaced: S3Object | undefined): Promise<boolean> {
    this.#holder = holder;
    const etag = await this.#client.putIfUnchanged(this.#keyOf('lock'), lockContent(holder), replaced?.etag);
    this.#isLocked = etag !== undefined;
    this.#client.holdsLock = this.#isLocked;
    if (!this.#isLocked) this.#holder = undefined;
    return this.#isLocked;
  }

  /** A blank line changes its ETag, so that a write which the old holder is still retrying cannot land later. */
  #fenceSnapshot(): Promise<void> {
    return retryRaces('its snapshot', async () => {
      const snapshot = await this.#client.get(this.#key);
      if (!snapshot) return undefined;
      const content = Buffer.concat([snapshot.content, Buffer.from('\n')]);
      return (await this.#client.putIfUnchanged(this.#key, content, snapshot.etag)) ? undefined : RACED;
    });
  }

  async #heldLock(attempts?: number): Promise<S3Object | undefined> {
    const holder = this.#holder;
    const found = holder && (await this.#client.get(this.#keyOf('lock'), attempts));
    return holder && found?.content.equals(lockContent(holder)) ? found : undefined;
  }

  async #assertHeld(attempts?: number): Promise<S3Object> {
    const held = await this.#heldLock(attempts);
    if (!held) throw new LockLostError();
    return held;
  }
}

function attemptsFor(part: Part): number | undefined {
  return part.startsWith('history') ? HISTORY_ATTEMPTS : undefined;
}

function lockContent(holder: Holder): Buffer {
  return Buffer.from(JSON.stringify(holder));
}
