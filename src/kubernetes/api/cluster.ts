import { setTimeout as sleep } from 'node:timers/promises';
import { remember } from '../../model/util/maps.ts';
import { monotonicNow } from '../../platform/machine.ts';
import { type Channel, Failure, messageOf, NO_ANSWER, Refusal, type Reply, type Request } from './channel.ts';

/** On whose behalf a request is sent. */
export interface Caller {
  /** Ends the request: a timeout, or a second interrupt. */
  readonly signal: AbortSignal;
  /** Once aborted, nothing is tried again. */
  readonly stop: AbortSignal;
  log(line: string): void;
}

/** How long a failure is retried. A server that has never answered in this run is more likely wrong than restarting. */
const PATIENCE_MS = { unseen: 5000, seen: 120_000, serverError: 30_000 };
const LONGEST_PAUSE_MS = 2000;
/** A credential is renewed this often in a row before a 401 stands. */
const RENEWALS = 2;
/** An apply of an object that does not fit its schema gets a 500 too, but no retry can help it. */
const PERMANENT = /failed to create typed (patch|live) object|failed to create manager for existing fields/;

/** One API server as one user sees it. It retries whatever may pass by itself. */
export class Cluster {
  readonly #open: () => Channel;
  /** Channels that were replaced stay open, for the requests that are still under way on them. */
  readonly #channels: Channel[] = [];
  readonly #renewed = new Map<Channel, Promise<boolean>>();
  #channel: Channel;
  #hasAnswered = false;
  /** Shared by all requests, so that a thousand objects do not each wait for a cluster that is down. */
  #silentSince: number | undefined;
  #renewals = 0;

  constructor(open: () => Channel) {
    this.#open = open;
    this.#channel = open();
    this.#channels.push(this.#channel);
  }

  /** Its URL, by which clusters are told apart. */
  server(): Promise<string> {
    return this.#channel.server();
  }

  /** Gives a success, or the API server's own 404. Throws a Failure for anything else. */
  async send(request: Request, caller: Caller): Promise<Reply> {
    const began = monotonicNow();
    for (let attempt = 0; ; attempt++) {
      const [channel, sentAt] = [this.#channel, monotonicNow()];
      const reply = await channel.send(request, caller.signal);
      const { status } = reply;
      if (status === NO_ANSWER) this.#silentSince ??= sentAt;
      else [this.#hasAnswered, this.#silentSince] = [true, undefined];
      if (status !== NO_ANSWER && status !== 401) this.#renewals = 0;
      if ((status >= 200 && status < 300) || status === 404) return reply;

      const pauseMs = reply.retryAfterMs ?? Math.min(100 * 2 ** attempt, LONGEST_PAUSE_MS);
      const isRetried = status === 401 ? await this.#renew(channel) : this.#mayPass(reply, monotonicNow() - began);
      if (!isRetried || caller.stop.aborted) throw await this.#failure(reply);
      if (attempt === 0) caller.log(`Trying again: ${messageOf(reply) || `status ${status}`}`);
      await sleep(pauseMs, undefined, { signal: caller.signal });
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#channels.map((channel) => channel.close()));
  }

  #mayPass(reply: Reply, waitedMs: number): boolean {
    const { status, retryAfterMs = 0 } = reply;
    if (status === NO_ANSWER) {
      return monotonicNow() - (this.#silentSince ?? 0) < PATIENCE_MS[this.#hasAnswered ? 'seen' : 'unseen'];
    }
    if (status === 500) return waitedMs < PATIENCE_MS.serverError && !PERMANENT.test(messageOf(reply));
    return (status === 429 || status > 501) && waitedMs + retryAfterMs < PATIENCE_MS.seen;
  }

  /** A new kubectl reads the kubeconfig again, and asks its credential plugin again. */
  #renew(refused: Channel): Promise<boolean> {
    return remember(this.#renewed, refused, async () => {
      if (this.#renewals++ >= RENEWALS) return false;
      const channel = this.#open();
      this.#channels.push(channel);
      const [before, now] = await Promise.all([refused.server(), channel.server()]);
      if (before === now) this.#channel = channel;
      return before === now;
    });
  }

  async #failure(reply: Reply): Promise<Failure> {
    if (reply.status !== NO_ANSWER) return new Refusal(reply);
    const server = await this.server();
    const hint = server ? '' : '\nkubectl has no current context. Set KUBECONFIG, or the var "context".';
    return new Failure(`The API server${server && ` at ${server}`} does not answer: ${messageOf(reply)}${hint}`);
  }
}
