import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { AwsV4Signer } from 'aws4fetch';
import { errorCode } from '../../../model/diagnostic.ts';
import type { Dict } from '../../../model/util/dict.ts';
import { formatDuration } from '../../../model/util/duration.ts';
import { monotonicNow, type Variables } from '../../../platform/machine.ts';
import { reasonOf } from '../../errors.ts';
import type { OutageWatcher } from '../store.ts';
import { type AwsConfig, bucketUrl, readAwsConfig } from './config.ts';
import { type Credentials, credentialSource } from './credentials.ts';
import { HttpClient, type HttpRequest } from './http.ts';
import { xmlTexts } from './xml.ts';

export interface S3Request {
  readonly method: 'GET' | 'HEAD' | 'PUT' | 'DELETE';
  readonly key: string;
  readonly query?: Dict<string>;
  readonly headers?: Dict<string>;
  readonly body?: Buffer;
  /** For a request that the run can do without: how often to try it. */
  readonly attempts?: number | undefined;
}

export interface S3Reply {
  readonly status: number;
  /** S3's name for the error, such as `NoSuchKey`. */
  readonly code: string | undefined;
  readonly content: Buffer;
  /** Without its quotes. */
  readonly etag: string;
}

export interface TransportOptions extends OutageWatcher {
  /** Where relative paths in the AWS settings start. */
  readonly cwd: string;
}

/** How long a failing request is tried again. Without an answer so far, a wrong address is the likely cause. */
const PATIENCE_MS = { unanswered: 6000, answered: 30_000, locked: 120_000 };
/** After an interrupt: long enough to get over a blip, and still release the lock. */
const GRACE_MS = 3000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;
const REPORT_AFTER_MS = 3000;
const MOST_REDIRECTS = 3;
const CERTIFICATE_ERROR = /CERT|UNABLE_TO_VERIFY/;

/** Signs requests to one bucket, sends them, and tries again while the failure may pass. */
export class S3Transport {
  /** While the lock is held, giving up would strand a run half-way, so we wait for longer. */
  holdsLock = false;
  readonly #bucket: string;
  readonly #config: AwsConfig;
  readonly #http: HttpClient;
  readonly #credentials: () => Promise<Credentials>;
  readonly #watcher: OutageWatcher;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #region: string;
  /** False at first, and again after a request was given up. */
  #isAnswering = false;

  constructor(bucket: string, variables: Variables, { cwd, ...watcher }: TransportOptions) {
    this.#bucket = bucket;
    this.#config = readAwsConfig({ cwd, variables });
    this.#http = new HttpClient(variables, this.#config.ca);
    this.#credentials = credentialSource(variables, this.#config, this.#http);
    this.#watcher = watcher;
    this.#region = this.#config.region;
  }

  /** Undefined for AWS itself. */
  get endpoint(): string | undefined {
    return this.#config.endpoint;
  }

  /** Gives the last reply, even a failure. Throws if there was none. */
  async send(request: S3Request): Promise<S3Reply> {
    const started = monotonicNow();
    const wasAnswering = this.#isAnswering;
    let isReported = false;
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.#attemptUnlessInterrupted(request);
      const isError = outcome instanceof Error;
      if (!isError && !isTransient(outcome)) {
        this.#isAnswering = true;
        return outcome;
      }
      const failure = isError ? `S3 cannot be reached (${reasonOf(outcome)})` : describeReply(outcome);
      const stage = wasAnswering && this.holdsLock ? 'locked' : wasAnswering || !isError ? 'answered' : 'unanswered';
      const waited = monotonicNow() - started;
      const isHopeless = CERTIFICATE_ERROR.test(errorCode(outcome) ?? '');
      const isUnwanted = (waited >= GRACE_MS || !wasAnswering) && this.#watcher.mayGiveUp?.();
      const attempts = Math.min(request.attempts ?? Number.POSITIVE_INFINITY, this.#config.maxAttempts);
      if (isHopeless || isUnwanted || attempt >= attempts || waited >= PATIENCE_MS[stage]) {
        if (request.attempts === undefined) this.#isAnswering = false;
        if (isError) throw new Error(failure);
        return outcome;
      }
      if (!isReported && waited >= REPORT_AFTER_MS && stage !== 'unanswered') {
        isReported = true;
        this.#watcher.onOutage?.(`${failure}. Trying again for up to ${formatDuration(PATIENCE_MS[stage])}.`);
      }
      await sleep(Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random()));
    }
  }

  close(): void {
    this.#http.close();
  }

  /** A write is always seen through, since one that was left behind could land after the lock is released. */
  #attemptUnlessInterrupted(request: S3Request): Promise<S3Reply | Error> {
    if (request.body) return this.#attempt(request);
    return new Promise((resolve, reject) => {
      const timer = setInterval(() => {
        if (this.#watcher.mayGiveUp?.()) resolve(new Error('it had not answered when the run was interrupted'));
      }, GRACE_MS).unref();
      this.#attempt(request)
        .then(resolve, reject)
        .finally(() => clearInterval(timer));
    });
  }

  /** Gives a failure that may pass, and throws one that will not. Follows S3 to the bucket's own region. */
  async #attempt(request: S3Request): Promise<S3Reply | Error> {
    let credentials: Credentials;
    try {
      credentials = await this.#credentials();
    } catch (error) {
      // They worked before, so this is a renewal, and its server can have an outage too.
      if (this.#isAnswering) return error as Error;
      throw error;
    }
    for (let redirects = 0; ; redirects++) {
      const signed = await this.#sign(request, credentials);
      await this.#http.agentFor(signed.url);
      const response = await this.#http.send(signed).catch((error: Error) => error);
      if (response instanceof Error) return response;
      const { status, content, headers } = response;
      const region = /^[\w-]+$/.exec(String(headers['x-amz-bucket-region'] ?? ''))?.[0];
      const isElsewhere = [301, 307, 400].includes(status) && region !== undefined && region !== this.#region;
      if (!isElsewhere || redirects === MOST_REDIRECTS) {
        const code = status < 300 ? undefined : xmlTexts(content, 'Code')[0];
        return { status, code, content, etag: (headers.etag ?? '').replace(/^(W\/)?"|"$/g, '') };
      }
      this.#region = region;
    }
  }

  async #sign({ method, key, query = {}, headers, body }: S3Request, credentials: Credentials): Promise<HttpRequest> {
    const search = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`);
    const path = `${key.split('/').map(encode).join('/')}${search.length > 0 ? `?${search.join('&')}` : ''}`;
    const signed = await new AwsV4Signer({
      ...credentials,
      method,
      url: `${bucketUrl(this.#config, this.#region, this.#bucket)}/${path}`,
      headers: {
        ...headers,
        'x-amz-content-sha256': createHash('sha256')
          .update(body ?? '')
          .digest('hex'),
        // A bucket with Object Lock takes no write without it.
        ...(body && { 'content-md5': createHash('md5').update(body).digest('base64') }),
      },
      service: 's3',
      region: this.#region,
      cache: this.#signingKeys,
    }).sign();
    const unsigned = { 'accept-encoding': 'identity', ...(body && { 'content-length': String(body.length) }) };
    return { method, url: signed.url, headers: { ...Object.fromEntries(signed.headers), ...unsigned }, body };
  }
}

function isTransient({ status, code }: S3Reply): boolean {
  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501) || code === 'RequestTimeout';
}

/** Only the error's code is shown: its message may quote a credential. */
export function describeReply({ status, code }: S3Reply): string {
  return status === 407 ? 'the proxy answered 407, wanting a login,' : `S3 answered ${status}${code ? ` ${code}` : ''}`;
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
