// Node's own HTTP client. Its `fetch` takes neither a proxy nor a certificate authority, and shares its connections
// with the rest of the process.
import { setMaxListeners } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { checkServerIdentity } from 'node:tls';
import { errorCode } from '../../../model/diagnostic.ts';
import type { Dict } from '../../../model/util/dict.ts';
import { LONGEST_TIMER_MS } from '../../../model/util/duration.ts';
import { remember } from '../../../model/util/maps.ts';
import type { Variables } from '../../../platform/machine.ts';
import { reasonOf } from '../../errors.ts';
import { proxyFor } from './proxy.ts';

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Dict<string>;
  readonly body?: Buffer;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: http.IncomingHttpHeaders;
  readonly content: Buffer;
}

const BASE_TIMEOUT_MS = 30_000;
/** A large state gets longer: as long as it takes at 100 kB a second. */
const SLOWEST_BYTES_PER_MS = 100;

export class HttpClient {
  readonly #variables: Variables;
  readonly #ca: Buffer | undefined;
  /** By origin. */
  readonly #agents = new Map<string, Promise<http.Agent>>();
  /** Ends the sockets that no agent knows of yet, which are those that still wait for a proxy. */
  readonly #closed = new AbortController();

  constructor(variables: Variables, ca: Buffer | undefined) {
    this.#variables = variables;
    this.#ca = ca;
    setMaxListeners(0, this.#closed.signal);
  }

  /** Throws if the proxy's setting is not valid. */
  agentFor(url: URL): Promise<http.Agent> {
    return remember(this.#agents, url.origin, () => this.#newAgent(url));
  }

  /** Rejects if no whole answer comes in time. The error keeps the `code` of its cause. */
  async send({ method, url, headers, body }: HttpRequest): Promise<HttpResponse> {
    const agent = await this.agentFor(url);
    this.#closed.signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    return new Promise<HttpResponse>((resolve, reject) => {
      const request = (url.protocol === 'https:' ? https : http).request(url, { method, headers, agent, ca: this.#ca });
      const fail = (error: Error): void => {
        const proxy = proxyFor(url, this.#variables);
        const message = `${reasonOf(error)}${proxy ? `, through the proxy ${proxy.host}` : ''}`;
        reject(Object.assign(new Error(message), { code: errorCode(error) }));
        request.destroy();
      };
      const allowTimeFor = (bytes: number): void => {
        clearTimeout(timer);
        const ms = Math.min(BASE_TIMEOUT_MS + bytes / SLOWEST_BYTES_PER_MS, LONGEST_TIMER_MS);
        timer = setTimeout(() => fail(new Error('it did not answer in time')), ms).unref();
      };
      allowTimeFor(body?.length ?? 0);
      request.on('error', fail).on('response', (response) => {
        allowTimeFor(method === 'HEAD' ? 0 : Number(response.headers['content-length'] ?? 0));
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', fail);
        response.on('end', () => {
          resolve({ status: response.statusCode ?? 0, headers: response.headers, content: Buffer.concat(chunks) });
        });
      });
      request.end(body);
    }).finally(() => clearTimeout(timer));
  }

  /** Ends every connection, and any request that is still on its way. */
  close(): void {
    this.#closed.abort();
    for (const pending of this.#agents.values()) {
      pending.then(
        (agent) => agent.destroy(),
        () => undefined,
      );
    }
  }

  async #newAgent(url: URL): Promise<http.Agent> {
    const proxy = proxyFor(url, this.#variables);
    const isSecure = url.protocol === 'https:';
    const options = { keepAlive: true, ca: this.#ca };
    if (!proxy) return isSecure ? new https.Agent(options) : new http.Agent(options);
    const proxyOptions = { ...options, signal: this.#closed.signal };
    if (!isSecure) return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, proxyOptions);
    const agent = new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, proxyOptions);
    // For a server that is given by its address, this agent would check the certificate against `localhost`.
    const connect = agent.connect.bind(agent);
    agent.connect = (request, target) => {
      const check: typeof checkServerIdentity = (_, certificate) => checkServerIdentity(target.host ?? '', certificate);
      return connect(request, Object.assign({ checkServerIdentity: check }, target));
    };
    return agent;
  }
}
