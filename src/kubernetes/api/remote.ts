import { randomBytes } from 'node:crypto';
import { UserError } from '../../model/diagnostic.ts';
import { stringifyJson } from '../../model/util/json.ts';
import { shellQuote } from '../../model/util/text.ts';
import type { Job, ScriptRunner } from '../../script/runner.ts';
import {
  type Channel,
  contextFlags,
  Failure,
  FIELD_MANAGER,
  NO_ANSWER,
  PATCH_MANAGER,
  type Reply,
  type Request,
  VIEW_SERVER,
} from './channel.ts';

/** kubectl names the status only in its message. The first pattern that matches counts. */
const STATUSES: readonly (readonly [RegExp, number])[] = [
  [/^Error from server \(NotFound\)|no matches for kind/m, 404],
  [/^Error from server \(Forbidden\)/m, 403],
  [/^Error from server \(Conflict\)/m, 409],
  [/^Error from server \(TooManyRequests\)/m, 429],
  [/^Error from server \((InternalError|ServiceUnavailable|Timeout|ServerTimeout)\)/m, 503],
  [/^error: You must be logged in/m, 401],
  [/^(Error from server|The \S+ .*is invalid)/m, 422],
  [/connection to the server|Unable to connect|connection (refused|reset)|\bEOF$/m, NO_ANSWER],
];

/**
 * Runs kubectl on a `connection`'s host, once for each request, as an ordinary script. That needs no port forwarding,
 * which many hosts forbid, and it keeps the rules about host keys and newer connections.
 */
export class RemoteChannel implements Channel {
  readonly #runner: ScriptRunner;
  readonly #job: Job;
  readonly #context: string | undefined;
  #server: Promise<string> | undefined;

  /** `job` gives the connection, the environment and the secrets. */
  constructor(runner: ScriptRunner, job: Job, context: string | undefined) {
    this.#runner = runner;
    this.#job = job;
    this.#context = context;
  }

  server(): Promise<string> {
    this.#server ??= this.#kubectl(VIEW_SERVER).then(({ code, stdout }) => (code === 0 ? stdout : ''));
    return this.#server;
  }

  async send(request: Request, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const { verb, body } = request;
    // A kuberc may make `delete` ask a question that nobody could answer.
    const prefix = verb === 'delete' ? 'KUBERC=off ' : '';
    const { code, stdout, stderr } = await this.#kubectl(argumentsOf(request), body && stringifyJson(body), prefix);
    if (code === 0) {
      return {
        status: 200,
        text: stdout,
        warnings: Array.from(stderr.matchAll(/^Warning: (.*)/gm), ([, text]) => text ?? ''),
      };
    }
    const status = code === undefined ? NO_ANSWER : STATUSES.find(([pattern]) => pattern.test(stderr))?.[1];
    if (status === undefined) throw new Failure(`kubectl failed on ${this.#job.connection?.host}: ${stderr.trim()}`);
    const message = stderr.trim();
    return { status, text: status === NO_ANSWER ? message : stringifyJson({ kind: 'Status', message }) };
  }

  async close(): Promise<void> {
    // The runner owns the SSH connection.
  }

  async #kubectl(
    args: readonly string[],
    input = '',
    prefix = '',
  ): Promise<{ code: number | undefined; stdout: string; stderr: string }> {
    const words = [...args, ...contextFlags(this.#context)].map(shellQuote).join(' ');
    let stderr = '';
    const { ending, result, release } = await this.#runner.run({
      ...this.#job,
      token: randomBytes(12).toString('hex'),
      script: `${prefix}kubectl ${words} <"$BODY" >&3`,
      interpreter: ['sh'],
      files: { BODY: input },
      previous: undefined,
      outputs: undefined,
      capture: 'text',
      concealResult: undefined,
      log: (text) => {
        stderr += text;
      },
    });
    release();
    if (ending.kind === 'not-started') throw new UserError(ending.problem);
    if (ending.kind === 'exit') return { code: ending.code, stdout: result?.text ?? '', stderr };
    return { code: undefined, stdout: '', stderr: ending.kind === 'lost' ? ending.detail : 'kubectl did not finish' };
  }
}

function argumentsOf({ verb, path, dryRun }: Request): string[] {
  const asJson = ['--output=json', '--show-managed-fields'];
  if (verb === 'get') return ['get', `--raw=${path}`];
  if (verb === 'delete') return ['delete', `--raw=${path}`, '--filename=-'];
  if (verb === 'apply') {
    const flags = ['--server-side', '--force-conflicts', `--field-manager=${FIELD_MANAGER}`, '--filename=-'];
    return ['apply', ...flags, ...asJson, `--dry-run=${dryRun ? 'server' : 'none'}`];
  }
  // `kubectl patch` takes no path, so the path is taken apart again.
  const [, group = '', version, namespace, plural, name = ''] =
    /^\/(?:api|apis\/([^/]+))\/([^/]+)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(path) ?? [];
  return [
    'patch',
    `${plural}.${version}.${group}/${decodeURIComponent(name)}`,
    ...(namespace ? [`--namespace=${decodeURIComponent(namespace)}`] : []),
    ...['--type=merge', '--patch-file=/dev/stdin', `--field-manager=${PATCH_MANAGER}`, '--output=json'],
  ];
}
