// The way from shellform to one API server. kubectl does all authentication.
import { isJsonObject, type JsonObject, tryParseJson } from '../../model/util/json.ts';

export interface Request {
  /** `apply` is a server-side apply, and `patch` a JSON merge patch. */
  readonly verb: 'get' | 'apply' | 'patch' | 'delete';
  readonly path: string;
  readonly body?: JsonObject;
  readonly dryRun?: boolean;
  /** The reply need hold only the object's metadata, which spares the server writing out a large object. */
  readonly metadataOnly?: boolean;
}

export interface Reply {
  /** An HTTP status, or NO_ANSWER. */
  readonly status: number;
  readonly text: string;
  readonly retryAfterMs?: number;
  readonly warnings?: readonly string[];
}

export const NO_ANSWER = 0;
export const FIELD_MANAGER = 'shellform';
/** Owns what a `patch` sets, until the apply that follows takes that over. */
export const PATCH_MANAGER = 'shellform-patch';

export interface Channel {
  /** The server's URL in the kubeconfig. Empty if there is none, as inside a pod. */
  server(): Promise<string>;
  send(request: Request, signal: AbortSignal): Promise<Reply>;
  close(): Promise<void>;
}

/** An expected failure. Its message goes to the log, and the script counts as having exited with 1. */
export class Failure extends Error {}

/** The server's own answer, other than success. */
export class Refusal extends Failure {
  readonly status: number;

  constructor(reply: Reply) {
    const { reason } = statusOf(reply) ?? {};
    super(`The API server answered ${reply.status}${reason ? ` (${reason})` : ''}: ${messageOf(reply)}`);
    this.status = reply.status;
  }
}

/** The `Status` object with which the API server explains a failure. A gateway in between sends none. */
export function statusOf({ text }: Reply): JsonObject | undefined {
  const body = tryParseJson(text);
  return isJsonObject(body) && body.kind === 'Status' ? body : undefined;
}

export function messageOf(reply: Reply): string {
  return String(statusOf(reply)?.message ?? reply.text.trim().slice(0, 2000));
}

export function contextFlags(context: string | undefined): string[] {
  return context ? [`--context=${context}`] : [];
}

export const VIEW_SERVER = ['config', 'view', '--minify', '--output=jsonpath={.clusters[0].cluster.server}'];
