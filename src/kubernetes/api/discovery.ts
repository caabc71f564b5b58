// Asks the server for the plural name and the scope of each kind.
import { isJsonObject, type JsonObject, tryParseJson } from '../../model/util/json.ts';
import { remember } from '../../model/util/maps.ts';
import { at, itemsAt } from '../json.ts';
import { Failure, type Reply } from './channel.ts';
import type { Caller, Cluster } from './cluster.ts';

/** How one kind is served in one version. */
export interface Served {
  /** Such as `/apis/apps/v1`. */
  readonly base: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
}

export class Discovery {
  readonly #cluster: Cluster;
  readonly #documents = new Map<string, Promise<JsonObject | undefined>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Undefined if the server has just said that it does not serve the kind in this version. */
  async find(apiVersion: string, kind: string, caller: Caller): Promise<Served | undefined> {
    const base = baseOf(apiVersion);
    const wasKnown = this.#documents.has(base);
    const resources = itemsAt(await this.#document(base, caller), 'resources');
    const found = resources.find((each) => each.kind === kind && !String(each.name).includes('/'));
    if (found) {
      const hasStatus = resources.some(({ name }) => name === `${found.name}/status`);
      return { base, plural: String(found.name), namespaced: found.namespaced === true, hasStatus };
    }
    // Only a kind that is there is remembered: a CRD may bring another at any time.
    this.#documents.delete(base);
    return wasKnown ? this.find(apiVersion, kind, caller) : undefined;
  }

  /** In `likely` if it is served, else in any version. Undefined only if the server knows no such kind. */
  async findAny(group: string, kind: string, likely: string | undefined, caller: Caller): Promise<Served | undefined> {
    const found = await this.find(likely ?? (group ? `${group}/v1` : 'v1'), kind, caller);
    if (found) return found;
    const groups = parseReply(await this.#cluster.send({ verb: 'get', path: '/apis' }, caller));
    if (groups?.kind !== 'APIGroupList') throw new Failure('The server does not answer as a Kubernetes API server.');
    const versions = itemsAt(
      itemsAt(groups, 'groups').find(({ name }) => name === group),
      'versions',
    );
    for (const version of versions) {
      const served = await this.find(String(at(version, 'groupVersion')), kind, caller);
      if (served) return served;
    }
    return undefined;
  }

  forget({ base }: Served): void {
    this.#documents.delete(base);
  }

  async #document(path: string, caller: Caller): Promise<JsonObject | undefined> {
    const document = remember(this.#documents, path, () =>
      this.#cluster.send({ verb: 'get', path }, caller).then(parseReply),
    );
    try {
      return await document;
    } catch (error) {
      if (this.#documents.get(path) === document) this.#documents.delete(path);
      // Another script asked first, and has timed out since.
      if (!(error instanceof Failure) && !caller.signal.aborted && (error as Error).name === 'AbortError') {
        return this.#document(path, caller);
      }
      throw error;
    }
  }
}

function baseOf(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion.split('/').map(encodeURIComponent).join('/')}`;
}

/** Undefined for a 404. */
export function parseReply({ status, text }: Reply): JsonObject | undefined {
  if (status === 404) return undefined;
  const body = tryParseJson(text);
  if (isJsonObject(body)) return body;
  throw new Failure('The server does not answer as a Kubernetes API server: its reply is not JSON.');
}
