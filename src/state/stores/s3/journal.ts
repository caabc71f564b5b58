// S3 cannot append, so each commit replaces one small object, the journal's head, on condition of its ETag.
// The head is a line of JSON and then the latest entries. Older entries move out into numbered segments.
import { randomBytes } from 'node:crypto';
import { count, fields, parseIfShaped, text } from '../../../model/util/shape.ts';
import { LockLostError } from '../../errors.ts';
import { RACED, retryRaces } from '../store.ts';
import type { S3Client } from './client.ts';

interface Header {
  /** Names this journal's segments. */
  readonly id: string;
  readonly segments: number;
}

const HEADER = fields({ id: text, segments: count });
const MOST_HEAD_BYTES = 32 * 1024;
const REQUESTS_AT_ONCE = 8;

export class S3Journal {
  readonly #client: S3Client;
  readonly #key: string;
  #etag: string | undefined;
  #header = freshHeader();
  /** The entries that are in the head. */
  #tail = '';

  constructor(client: S3Client, key: string) {
    this.#client = client;
    this.#key = key;
  }

  /** A head that is damaged, or lacks a segment, is given as a line that replay will refuse. */
  read(): Promise<Buffer> {
    return retryRaces('its journal', async () => {
      const head = await this.#client.get(this.#key);
      this.#etag = head?.etag;
      if (!head) return Buffer.alloc(0);
      const end = head.content.indexOf('\n') + 1;
      const header = parseIfShaped<Header>(head.content.toString('utf8', 0, end), HEADER);
      const keys = header
        ? Array.from({ length: header.segments }, (_, index) => this.#segmentKey(header.id, index))
        : [];
      const segments = await inBatches(keys, async (key) => (await this.#client.get(key))?.content);
      if (header && segments.every((segment) => segment !== undefined)) {
        return Buffer.concat([...segments, head.content.subarray(end)]);
      }
      const clearedMeanwhile = (await this.#client.etagOf(this.#key)) !== head.etag;
      return clearedMeanwhile ? RACED : Buffer.concat([Buffer.from('incomplete\n'), head.content]);
    });
  }

  async append(line: string): Promise<void> {
    const tail = this.#tail + line;
    if (tail.length <= MOST_HEAD_BYTES) return this.#setHead(this.#header, tail);
    const { id, segments } = this.#header;
    await this.#client.put(this.#segmentKey(id, segments), Buffer.from(tail));
    return this.#setHead({ id, segments: segments + 1 }, '');
  }

  /** The head stays, since some servers let a conditional write through to an object that is missing. */
  async clear(): Promise<void> {
    // Listed while the lock is certainly ours, so that no segment of a later run's is among them.
    const prefix = `${this.#key}-`;
    const listed = await this.#client.list(prefix);
    await this.#setHead(freshHeader(), '');
    const segments = listed.filter((key) => /^[\da-f]{24}-\d+$/.test(key.slice(prefix.length)));
    await inBatches(segments, (key) => this.#client.delete(key));
  }

  /** A leading space changes the head's ETag, so that the lock's former holder can append no more. */
  fence(): Promise<void> {
    return retryRaces('its journal', async () => {
      const head = await this.#client.get(this.#key);
      const content = Buffer.concat([Buffer.from(' '), head?.content ?? headOf(freshHeader(), '')]);
      return (await this.#client.putIfUnchanged(this.#key, content, head?.etag)) ? undefined : RACED;
    });
  }

  async #setHead(header: Header, tail: string): Promise<void> {
    const etag = await this.#client.putIfUnchanged(this.#key, headOf(header, tail), this.#etag);
    if (etag === undefined) throw new LockLostError();
    this.#etag = etag;
    this.#header = header;
    this.#tail = tail;
  }

  #segmentKey(id: string, index: number): string {
    return `${this.#key}-${id}-${index}`;
  }
}

function freshHeader(): Header {
  return { id: randomBytes(12).toString('hex'), segments: 0 };
}

function headOf(header: Header, tail: string): Buffer {
  return Buffer.from(`${JSON.stringify(header)}\n${tail}`);
}

async function inBatches<T>(keys: readonly string[], request: (key: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let start = 0; start < keys.length; start += REQUESTS_AT_ONCE) {
    results.push(...(await Promise.all(keys.slice(start, start + REQUESTS_AT_ONCE).map(request))));
  }
  return results;
}
