import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../model/util/json.ts';
import { Failure, messageOf, Refusal, type Reply, type Request } from '../api/channel.ts';
import type { Caller } from '../api/cluster.ts';
import type { Api } from '../api/clusters.ts';
import { parseReply, type Served } from '../api/discovery.ts';
import type { Identity } from './identity.ts';

/** A new kind or version is served a moment after its CRD is established. */
const NEW_KIND_PAUSES_MS = [20, 50, 100, 250, 500, 1000, 1000, 2000];
const CONFLICT_ATTEMPTS = 8;

/** One object's URL on one cluster, and the requests that go to it. */
export class Endpoint {
  readonly api: Api;
  readonly identity: Identity;
  readonly caller: Caller;
  readonly served: Served;

  /** For reading and deleting, which any version serves. Undefined if the server knows no such kind. */
  static async inAnyVersion(
    api: Api,
    identity: Identity,
    caller: Caller,
    likely?: string,
  ): Promise<Endpoint | undefined> {
    const served = await api.discovery.findAny(identity.group, identity.kind, likely, caller);
    return served && new Endpoint(api, identity, caller, served);
  }

  static async inVersion(api: Api, identity: Identity, caller: Caller, apiVersion: string): Promise<Endpoint> {
    for (const pauseMs of NEW_KIND_PAUSES_MS) {
      const served = await api.discovery.find(apiVersion, identity.kind, caller);
      if (served) return new Endpoint(api, identity, caller, served);
      await sleep(pauseMs, undefined, { signal: caller.signal });
    }
    throw new Failure(
      `The cluster has no kind ${identity.kind} in ${apiVersion}. Check both, or install its CRD first.`,
    );
  }

  constructor(api: Api, identity: Identity, caller: Caller, served: Served) {
    this.api = api;
    this.identity = identity;
    this.caller = caller;
    this.served = served;
  }

  get namespace(): string | undefined {
    return this.served.namespaced ? (this.identity.namespace ?? 'default') : undefined;
  }

  get collection(): string {
    const { base, plural } = this.served;
    return `${base}${this.namespace ? `/namespaces/${encodeURIComponent(this.namespace)}` : ''}/${plural}`;
  }

  /** Undefined only if the API server itself says that there is no such object, or no such kind. */
  async get(part: 'metadata' | 'whole'): Promise<JsonObject | undefined> {
    const reply = await this.#send({ verb: 'get', metadataOnly: part === 'metadata' });
    if (reply.status !== 404 || /" not found/.test(messageOf(reply))) return parseReply(reply);
    // The path itself is unknown: a CRD has changed, or a gateway has answered in the server's place.
    const { api, identity, caller, served } = this;
    api.discovery.forget(served);
    const now = await Endpoint.inAnyVersion(api, identity, caller);
    if (now?.collection === this.collection) throw new Refusal(reply);
    return now?.get(part);
  }

  async write(request: Omit<Request, 'path'>): Promise<JsonObject> {
    const reply = await this.#send(request);
    if (!request.dryRun) for (const warning of reply.warnings ?? []) this.caller.log(`Warning: ${warning}`);
    const object = parseReply(reply);
    if (!object) throw new Refusal(reply);
    return object;
  }

  /** The uid keeps it from deleting an object that has taken this one's name meanwhile. */
  async delete(uid: string): Promise<void> {
    const body = { kind: 'DeleteOptions', apiVersion: 'v1', propagationPolicy: 'Background', preconditions: { uid } };
    await this.#send({ verb: 'delete', body, metadataOnly: true });
  }

  /** A conflict means that someone else has just written the object, so `attempt` starts again. */
  async retryingConflicts<T>(attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
    for (let count = 1; ; count++) {
      try {
        return await attempt(count > 1);
      } catch (error) {
        if (!(error instanceof Refusal) || error.status !== 409 || count === CONFLICT_ATTEMPTS) throw error;
        await this.pause(count);
      }
    }
  }

  /** Waits before looking again, longer as `count` grows. */
  pause(count: number): Promise<void> {
    return sleep(Math.min(20 * 1.5 ** count, 1000), undefined, { signal: this.caller.signal });
  }

  /** For what is good to know but not needed. Undefined if it is not there, or the user may not see it. */
  async lookUp(path: string, caller = this.caller): Promise<Reply | undefined> {
    try {
      const reply = await this.api.cluster.send({ verb: 'get', path }, caller);
      return reply.status === 404 ? undefined : reply;
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  #send(request: Omit<Request, 'path'>): Promise<Reply> {
    const path = `${this.collection}/${encodeURIComponent(this.identity.name)}`;
    return this.api.cluster.send({ ...request, path }, this.caller);
  }
}
