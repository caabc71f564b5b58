import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { AwsV4Signer } from 'aws4fetch';
import type { Dict } from '../../../model/dict.ts';
import { reasonOf } from '../../errors.ts';

export interface S3Object {
  readonly content: Buffer;
  readonly etag: string;
}

interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

interface Request {
  readonly method: 'GET' | 'HEAD' | 'PUT' | 'DELETE';
  readonly key: string;
  readonly query?: Dict<string>;
  readonly headers?: Dict<string>;
  readonly body?: Buffer;
}

interface Reply extends S3Object {
  readonly status: number;
  /** S3's name for the error, such as `NoSuchKey`. */
  readonly code: string | undefined;
  readonly region: string | null;
}

const ATTEMPTS = 7;
const FIRST_PAUSE_MS = 100;
const REQUEST_TIMEOUT_MS = 60_000;

/** The few S3 calls that a state needs, signed and retried. */
export class S3Client {
  readonly #bucket: string;
  readonly #endpoint: string | undefined;
  readonly #credentials: () => Promise<Credentials>;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  readonly #closed = new AbortController();
  #region: string;

  constructor(bucket: string, environment: Dict<string | undefined>) {
    this.#bucket = bucket;
    this.#endpoint = endpointOf(environment);
    this.#region = environment.AWS_REGION || environment.AWS_DEFAULT_REGION || 'us-east-1';
    this.#credentials = credentialChain(environment);
  }

  async get(key: string): Promise<S3Object | undefined> {
    const reply = await this.#send({ method: 'GET', key });
    return reply.code === 'NoSuchKey' ? undefined : succeeded(reply, `reading ${key}`);
  }

  async etagOf(key: string): Promise<string | undefined> {
    const reply = await this.#send({ method: 'HEAD', key });
    return reply.status === 404 ? undefined : succeeded(reply, `reading ${key}`).etag;
  }

  async put(key: string, body: Buffer): Promise<void> {
    succeeded(await this.#send({ method: 'PUT', key, body }), `writing ${key}`);
  }

  /** Writes only if the object still has that ETag or, with none, does not exist. Gives the new ETag if it did. */
  async swap(key: string, body: Buffer, etag: string | undefined): Promise<string | undefined> {
    const headers: Dict<string> = etag === undefined ? { 'if-none-match': '*' } : { 'if-match': etag };
    const reply = await this.#send({ method: 'PUT', key, body, headers });
    if (reply.status !== 412 && reply.code !== 'NoSuchKey') return succeeded(reply, `writing ${key}`).etag;
    // A retry is refused because of its own first attempt, if that landed and only the answer was lost.
    const found = await this.get(key);
    return found?.content.equals(body) ? found.etag : undefined;
  }

  /** Some compatible servers accept a condition and ignore it. `key` must exist, and hold `body`. */
  async honoursConditions(key: string, body: Buffer): Promise<boolean> {
    const reply = await this.#send({ method: 'PUT', key, body, headers: { 'if-none-match': '*' } });
    if (reply.status !== 412) succeeded(reply, `writing ${key}`);
    return reply.status === 412;
  }

  /** With an ETag, only if the object still has it, on servers that can check. */
  async delete(key: string, etag?: string): Promise<void> {
    const reply = await this.#send({ method: 'DELETE', key, headers: etag ? { 'if-match': etag } : {} });
    if (etag && reply.status === 501) return this.delete(key);
    if (reply.status !== 412 && reply.code !== 'NoSuchKey') succeeded(reply, `deleting ${key}`);
  }

  async list(prefix: string): Promise<string[]> {
    const keys: string[] = [];
    let token: string | undefined;
    do {
      const query = { 'list-type': '2', prefix, ...(token && { 'continuation-token': token }) };
      const page = succeeded(await this.#send({ method: 'GET', key: '', query }), `listing ${prefix}`).content;
      keys.push(...elements(page, 'Key'));
      [token] = elements(page, 'NextContinuationToken');
    } while (token);
    return keys;
  }

  /** Ends any request that is still on its way. */
  close(): void {
    this.#closed.abort();
  }

  async #send(request: Request): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const credentials = await this.#credentials();
      const isLast = attempt === ATTEMPTS;
      const reply = await this.#attempt(request, credentials).catch((error: unknown) => {
        if (!isLast) return undefined;
        const cause = error instanceof Error ? error.cause : undefined;
        throw new Error(`S3 cannot be reached (${reasonOf(cause || error)})`);
      });
      const wrongRegion = reply && [301, 307, 400].includes(reply.status) && reply.region !== this.#region;
      if (wrongRegion && reply.region && /^[\w-]+$/.test(reply.region) && !isLast) this.#region = reply.region;
      else if (reply && (isLast || !isTransient(reply))) return reply;
      else await sleep(FIRST_PAUSE_MS * 2 ** (attempt - 1) * (0.5 + Math.random()), undefined, this.#closed);
    }
  }

  async #attempt({ method, key, query = {}, headers, body }: Request, credentials: Credentials): Promise<Reply> {
    const search = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`);
    const path = key.split('/').map(encode).join('/');
    const sha256 = createHash('sha256')
      .update(body ?? '')
      .digest('hex');
    const signed = await new AwsV4Signer({
      ...credentials,
      method,
      url: `${this.#bucketUrl()}/${path}${search.length > 0 ? `?${search.join('&')}` : ''}`,
      headers: {
        ...headers,
        'x-amz-content-sha256': sha256,
        // A bucket with Object Lock takes no write without it.
        ...(body && { 'content-md5': createHash('md5').update(body).digest('base64') }),
      },
      service: 's3',
      region: this.#region,
      cache: this.#signingKeys,
    }).sign();
    // A compressed answer has a weak ETag, which no condition matches.
    signed.headers.set('accept-encoding', 'identity');

    const stop = new AbortController();
    const abort = (): void => stop.abort(new Error('it did not answer in time'));
    const timer = setTimeout(abort, REQUEST_TIMEOUT_MS);
    this.#closed.signal.addEventListener('abort', abort);
    try {
      const options = { method, headers: signed.headers, redirect: 'manual', signal: stop.signal } as const;
      const response = await fetch(signed.url, { ...options, body: body && new Uint8Array(body) });
      const content = Buffer.from(await response.arrayBuffer());
      return {
        content,
        status: response.status,
        etag: response.headers.get('etag') ?? '',
        code: response.ok ? undefined : elements(content, 'Code')[0],
        region: response.headers.get('x-amz-bucket-region'),
      };
    } finally {
      clearTimeout(timer);
      this.#closed.signal.removeEventListener('abort', abort);
    }
  }

  #bucketUrl(): string {
    if (this.#endpoint) return `${this.#endpoint}/${this.#bucket}`;
    const host = `s3.${this.#region}.amazonaws.com${this.#region.startsWith('cn-') ? '.cn' : ''}`;
    // The wildcard certificate does not cover a name with a dot.
    return /^[a-z\d-]+$/.test(this.#bucket) ? `https://${this.#bucket}.${host}` : `https://${host}/${this.#bucket}`;
  }
}

function endpointOf(environment: Dict<string | undefined>): string | undefined {
  const given = environment.AWS_ENDPOINT_URL_S3 || environment.AWS_ENDPOINT_URL;
  if (!given) return undefined;
  if (/^https?:\/\/[^@?#]+$/i.test(given) && URL.canParse(given)) return given.replace(/\/+$/, '');
  throw new Error('AWS_ENDPOINT_URL must be an http:// or https:// URL without credentials');
}

/** Keys in the environment come first, as in the AWS CLI, and spare the time that loading the SDK takes. */
function credentialChain(environment: Dict<string | undefined>): () => Promise<Credentials> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = environment;
  if (accessKeyId && secretAccessKey) {
    const sessionToken = environment.AWS_SESSION_TOKEN?.trim();
    return async () => ({ accessKeyId: accessKeyId.trim(), secretAccessKey: secretAccessKey.trim(), sessionToken });
  }
  let provider: (() => Promise<Credentials>) | undefined;
  return async () => {
    provider ??= (await import('@aws-sdk/credential-provider-node')).defaultProvider();
    return provider().catch((error: unknown) => {
      throw new Error(`there are no AWS credentials (${reasonOf(error)})`);
    });
  };
}

function isTransient({ status, code }: Reply): boolean {
  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501) || code === 'RequestTimeout';
}

/** Only the error's code is shown: its message may quote a credential. */
function succeeded(reply: Reply, doing: string): Reply {
  if (reply.status >= 200 && reply.status < 300) return reply;
  throw new Error(`S3 answered ${reply.status}${reply.code ? ` ${reply.code}` : ''} to ${doing}`);
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

const ENTITIES: Dict<string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** The text of each element of that name. S3's answers have no attributes or CDATA where we look. */
function elements(xml: Buffer, name: string): string[] {
  return [...xml.toString().matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, 'g'))].map(([, text = '']) =>
    text.replace(/&(?:#(\w+)|(\w+));/g, (whole, number, entity) =>
      number ? String.fromCodePoint(Number(`0${number}`)) : (ENTITIES[entity] ?? whole),
    ),
  );
}
