import { randomBytes } from 'node:crypto';
import type { Dict } from '../../../model/util/dict.ts';
import type { Variables } from '../../../platform/machine.ts';
import { describeReply, type S3Reply, S3Transport, type TransportOptions } from './transport.ts';
import { xmlTexts } from './xml.ts';

export interface S3Object {
  readonly content: Buffer;
  readonly etag: string;
}

interface ClientOptions extends Partial<TransportOptions> {
  readonly encryptionHeaders?: Dict<string>;
}

/** The few S3 calls that a state needs, on servers that differ in how they take a condition. */
export class S3Client {
  readonly #transport: S3Transport;
  readonly #encryptionHeaders: Dict<string>;
  /** HTTP puts an ETag in quotes, and R2 insists on them. Some versions of Ceph match it only without. */
  #quotesEtags = true;

  constructor(bucket: string, variables: Variables, { cwd = '/', encryptionHeaders, ...watcher }: ClientOptions = {}) {
    this.#transport = new S3Transport(bucket, variables, { cwd, ...watcher });
    this.#encryptionHeaders = encryptionHeaders ?? {};
  }

  get endpoint(): string | undefined {
    return this.#transport.endpoint;
  }

  set holdsLock(value: boolean) {
    this.#transport.holdsLock = value;
  }

  /** Undefined only if S3 says that there is no such key. Any other 404 may be from something that is not S3. */
  async get(key: string, attempts?: number): Promise<S3Object | undefined> {
    const reply = await this.#transport.send({ method: 'GET', key, attempts });
    return reply.code === 'NoSuchKey' ? undefined : succeeded(reply, `reading ${key}`);
  }

  async etagOf(key: string): Promise<string | undefined> {
    const reply = await this.#transport.send({ method: 'HEAD', key });
    return reply.status === 404 ? undefined : succeeded(reply, `reading ${key}`).etag;
  }

  async put(key: string, body: Buffer, attempts?: number): Promise<void> {
    await this.#put(key, body, undefined, attempts);
  }

  /** Writes only if the object still has that ETag or, with none, does not exist. Gives the new ETag if it did. */
  async putIfUnchanged(key: string, body: Buffer, etag: string | undefined): Promise<string | undefined> {
    for (let spellings = 0; spellings < 2; spellings++) {
      const written = await this.#put(key, body, etag === undefined ? { 'if-none-match': '*' } : this.#ifMatch(etag));
      if (written === '') throw new Error('the server gives no ETag for a write, so it cannot keep a state');
      if (written !== undefined) return written;
      const found = await this.get(key);
      // A retry is refused because of its own first attempt, if that landed and only the answer was lost.
      if (!found || found.etag !== etag) return found?.content.equals(body) ? found.etag : undefined;
      // The condition was true, so the server did not understand it.
      this.#quotesEtags = !this.#quotesEtags;
    }
    throw new Error("the server refuses If-Match with an object's own ETag, so it cannot write a state safely");
  }

  /** Some servers accept a condition and ignore it. `key` must exist and hold `body`, which a write then repeats. */
  async checkRefuses(condition: 'If-None-Match' | 'If-Match', key: string, body: Buffer): Promise<void> {
    const untrue = condition === 'If-Match' ? this.#ifMatch(randomBytes(16).toString('hex')) : { 'if-none-match': '*' };
    if ((await this.#put(key, body, untrue)) === undefined) return;
    throw new Error(`the server ignores conditional writes (${condition}), so it cannot keep two runs apart`);
  }

  /** With an ETag, only if the object still has it. Where the server cannot check that, we look first. */
  async delete(key: string, etag?: string, attempts?: number): Promise<void> {
    const headers = etag ? this.#ifMatch(etag) : {};
    const reply = await this.#transport.send({ method: 'DELETE', key, headers, attempts });
    if (etag && [400, 412, 501].includes(reply.status)) {
      if ((await this.etagOf(key)) === etag) await this.delete(key);
    } else if (reply.code !== 'NoSuchKey') succeeded(reply, `deleting ${key}`);
  }

  async list(prefix: string): Promise<string[]> {
    const keys = new Set<string>();
    let token: string | undefined;
    const tokens = new Set<string | undefined>();
    do {
      if (tokens.has(token)) throw new Error(`S3's listing of ${prefix} has no end`);
      tokens.add(token);
      const query = { 'list-type': '2', prefix, ...(token && { 'continuation-token': token }) };
      const page = succeeded(await this.#transport.send({ method: 'GET', key: '', query }), `listing ${prefix}`);
      for (const key of xmlTexts(page.content, 'Key')) keys.add(key);
      [token] = xmlTexts(page.content, 'NextContinuationToken');
    } while (token);
    return [...keys];
  }

  close(): void {
    this.#transport.close();
  }

  #ifMatch(etag: string): Dict<string> {
    return { 'if-match': this.#quotesEtags ? `"${etag}"` : etag };
  }

  /** Gives the new ETag, or undefined if the condition was not met. */
  async #put(
    key: string,
    body: Buffer,
    condition: Dict<string> | undefined,
    attempts?: number,
  ): Promise<string | undefined> {
    const headers = { ...this.#encryptionHeaders, ...condition };
    const reply = await this.#transport.send({ method: 'PUT', key, body, headers, attempts });
    if (condition && (reply.status === 412 || reply.code === 'NoSuchKey')) return undefined;
    return succeeded(reply, `writing ${key}${this.#likelyCause(reply, condition)}`).etag;
  }

  #likelyCause({ status, code }: S3Reply, condition: Dict<string> | undefined): string {
    if (code === 'AccessDenied') return '; if a bucket policy demands encryption, set sse in the URL of the state';
    if (status !== 501) return '';
    const asked = [condition && 'conditional writes', Object.keys(this.#encryptionHeaders).length > 0 && 'sse'];
    return asked.some(Boolean) ? `; it may not support ${asked.filter(Boolean).join(' or ')}` : '';
  }
}

function succeeded(reply: S3Reply, doing: string): S3Reply {
  if (reply.status >= 200 && reply.status < 300) return reply;
  throw new Error(`${describeReply(reply)} to ${doing}`);
}
