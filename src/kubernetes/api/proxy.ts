import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { Agent, request as httpRequest, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { execa } from 'execa';
import { errorMessage } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/util/dict.ts';
import { stringifyJson } from '../../model/util/json.ts';
import { signalGroup } from '../../platform/process.ts';
import {
  type Channel,
  contextFlags,
  Failure,
  FIELD_MANAGER,
  NO_ANSWER,
  PATCH_MANAGER,
  type Reply,
  type Request,
  statusOf,
  VIEW_SERVER,
} from './channel.ts';

export interface ProxyOptions {
  readonly context: string | undefined;
  readonly environment: Dict<string>;
  readonly cwd: string;
  /** Where the socket's private folder is made. A socket's path must be short. */
  readonly temporaryFolder: string;
}

/**
 * Runs kubectl until standard input closes, which it does however shellform ends. The socket's folder and the whole
 * process group, with any credential plugin, then go.
 */
const SUPERVISOR = `folder=$1; shift
exec 3<&0
{ read -r _ <&3; PATH=$PATH:/usr/bin:/bin; rm -rf "$folder"; kill -KILL 0; } >/dev/null 2>&1 &
exec kubectl "$@" </dev/null 3<&-`;

/** Longer than the API server's own limit of a minute, so that its explanation comes first. */
const SILENCE_MS = 75_000;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
const HTTP = {
  get: { method: 'GET', type: 'application/json', query: '' },
  delete: { method: 'DELETE', type: 'application/json', query: '' },
  patch: { method: 'PATCH', type: 'application/merge-patch+json', query: `?fieldManager=${PATCH_MANAGER}` },
  apply: {
    method: 'PATCH',
    type: 'application/apply-patch+yaml',
    query: `?fieldManager=${FIELD_MANAGER}&force=true&fieldValidation=Strict`,
  },
} as const;

/** One `kubectl proxy`, on a socket that only this user can reach. The first request starts it. */
export class ProxyChannel implements Channel {
  readonly #options: ProxyOptions;
  readonly #agent = new Agent({ keepAlive: true });
  #server: Promise<string> | undefined;
  #socket: Promise<string> | undefined;
  #stop: (() => Promise<void>) | undefined;
  #log = '';

  constructor(options: ProxyOptions) {
    this.#options = options;
  }

  server(): Promise<string> {
    const { context, environment: env, cwd } = this.#options;
    const options = { env, extendEnv: false, cwd, stdin: 'ignore', reject: false, detached: true } as const;
    this.#server ??= execa('kubectl', [...VIEW_SERVER, ...contextFlags(context)], options).then(({ failed, stdout }) =>
      failed ? '' : stdout,
    );
    return this.#server;
  }

  async send({ verb, path, body, dryRun, metadataOnly }: Request, signal: AbortSignal): Promise<Reply> {
    this.#socket ??= this.#connect();
    const socketPath = await untilAborted(this.#socket, signal);
    const { method, type, query } = HTTP[verb];
    const content = body ? stringifyJson(body) : '';
    const headers = {
      accept: metadataOnly ? METADATA_ONLY : 'application/json',
      'content-type': type,
      'content-length': Buffer.byteLength(content),
      'user-agent': FIELD_MANAGER,
    };
    const target = `${path}${query}${dryRun ? '&dryRun=All' : ''}`;
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const options = { socketPath, method, path: target, headers, signal, agent: this.#agent, timeout: SILENCE_MS };
        const request = httpRequest(options, resolve).on('error', reject);
        request.on('timeout', () => request.destroy(new Error('the request timed out'))).end(content);
      });
      return this.#replyOf(response, await readText(response));
    } catch (error) {
      signal.throwIfAborted();
      return { status: NO_ANSWER, text: this.#lastComplaint() ?? errorMessage(error) };
    }
  }

  async close(): Promise<void> {
    this.#agent.destroy();
    await this.#stop?.();
  }

  #replyOf({ statusCode = NO_ANSWER, headersDistinct: headers }: IncomingMessage, text: string): Reply {
    const reply = {
      status: statusCode,
      text,
      retryAfterMs: Number(headers['retry-after']?.[0]) * 1000 || undefined,
      warnings: headers.warning?.map((warning) => warning.replace(/^299 \S+ "(.*)"$/, '$1').replaceAll('\\"', '"')),
    };
    if (statusCode < 500 || statusOf(reply)) return reply;
    return { ...reply, status: NO_ANSWER, text: text.trim() || (this.#lastComplaint() ?? `status ${statusCode}`) };
  }

  #lastComplaint(): string | undefined {
    return (
      this.#log
        .trim()
        .split('\n')
        .at(-1)
        ?.replace(/^[IWE]\d{4} [^\]]*\] /, '') || undefined
    );
  }

  async #connect(): Promise<string> {
    const [socket, server] = await Promise.all([this.#start(), this.server()]);
    const { KUBERNETES_SERVICE_HOST: inPod, KUBERNETES_MASTER: master } = this.#options.environment;
    if (server || inPod || master) return socket;
    // kubectl would fall back to port 8080 of this machine, which is nobody's cluster.
    throw new Failure('kubectl has no current context. Set KUBECONFIG, or the var "context".');
  }

  async #start(): Promise<string> {
    const { context, environment: env, cwd, temporaryFolder } = this.#options;
    const folder = mkdtempSync(join(temporaryFolder, '.shellform-proxy-'));
    const socket = join(folder, 'socket');
    // The default filter refuses any path with "/pods/…/exec" in it, such as that of the Secret "pods/executor".
    const flags = [`--unix-socket=${socket}`, '--append-server-path', '--reject-paths=^$', ...contextFlags(context)];
    // Detached, so that Ctrl-C leaves it to the requests that are still under way.
    const options = { env, extendEnv: false, cwd, detached: true, buffer: false, reject: false } as const;
    const kubectl = execa('/bin/sh', ['-c', SUPERVISOR, 'sh', folder, 'proxy', ...flags], options);
    kubectl.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#log = (this.#log + text).slice(-4000);
    });
    this.#stop = async () => {
      rmSync(folder, { recursive: true, force: true });
      if (kubectl.exitCode === null && kubectl.signalCode === null) signalGroup(kubectl.pid ?? 0, 'SIGKILL');
      await kubectl;
    };
    // Its first line says that it listens.
    const ended = await Promise.race([kubectl, once(kubectl.stdout, 'data').then(() => undefined)]);
    if (!ended) return socket;
    if (ended.exitCode === 127) throw new Failure('kubectl was not found. Install it, or add its folder to PATH.');
    throw new Failure(`kubectl proxy did not start: ${this.#log.trim() || ended.originalMessage}`);
  }
}

function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
