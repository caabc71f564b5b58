import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { UserError } from '../../model/diagnostic.ts';
import { type Dict, filterDict } from '../../model/util/dict.ts';
import { remember } from '../../model/util/maps.ts';
import { refusalOf } from '../../script/endings.ts';
import type { Job, ScriptRunner } from '../../script/runner.ts';
import type { Channel } from './channel.ts';
import { Cluster } from './cluster.ts';
import { Discovery } from './discovery.ts';
import { ProxyChannel } from './proxy.ts';
import { RemoteChannel } from './remote.ts';

export interface Api {
  readonly cluster: Cluster;
  readonly discovery: Discovery;
}

interface Shared extends Api {
  users: number;
}

export interface ClustersOptions {
  /** Runs kubectl on other hosts. */
  readonly runner: ScriptRunner;
  /** What scripts inherit. */
  readonly environment: Dict<string>;
  readonly temporaryFolder: string;
}

/** These describe the object. The rest of a job's environment is kubectl's. */
const ABOUT_OBJECT = new Set(['OBJECT', 'NAMESPACE', 'WAIT', 'IGNORE_FIELDS']);
/** Past this many, idle proxies are closed. A secret that changes with each use would otherwise pile them up. */
const MOST_KEPT = 16;

/** Gives one cluster to all the jobs for which kubectl would behave the same. */
export class Clusters {
  readonly #options: ClustersOptions;
  readonly #open = new Map<string, Shared>();
  readonly #closing: Promise<void>[] = [];
  #remoteChanges = 0;

  constructor(options: ClustersOptions) {
    this.#options = options;
  }

  async use<T>(job: Job, work: (api: Api) => Promise<T>): Promise<T> {
    const environment = filterDict(job.environment, (_, name) => !ABOUT_OBJECT.has(name));
    const { secrets, workingDirectory, connection, recordedConnection, newerConnection } = job;
    const place = connection
      ? [connection, recordedConnection, newerConnection, job.timeoutMs, this.#remoteChanges]
      : this.#kubeconfigVersions(job);
    const shared = remember(this.#open, JSON.stringify([environment, secrets, workingDirectory, place]), () => {
      const cluster = new Cluster(() => this.#channelFor({ ...job, environment }));
      return { cluster, discovery: new Discovery(cluster), users: 0 };
    });
    shared.users++;
    try {
      return await work(shared);
    } finally {
      shared.users--;
      if (this.#open.size > MOST_KEPT) this.#closeWhere(({ users }) => users === 0);
    }
  }

  /** Call when a script may have changed a kubeconfig on another host. */
  forgetRemote(): void {
    this.#remoteChanges++;
  }

  async close(): Promise<void> {
    this.#closeWhere(() => true);
    await Promise.all(this.#closing);
  }

  #closeWhere(test: (shared: Shared) => boolean): void {
    for (const [key, shared] of this.#open) {
      if (!test(shared)) continue;
      this.#open.delete(key);
      this.#closing.push(shared.cluster.close());
    }
  }

  #channelFor(job: Job): Channel {
    const { runner, environment: inherited, temporaryFolder } = this.#options;
    const context = job.environment.CONTEXT ?? undefined;
    if (job.connection) return new RemoteChannel(runner, job, context);
    const cwd = job.workingDirectory ?? job.specDir;
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new UserError(refusalOf(job, 'directory'));
    const given = { ...inherited, ...job.environment, ...job.secrets, SHELLFORM_DIR: job.specDir, PWD: cwd };
    const environment = filterDict(given, (text) => text !== null) as Dict<string>;
    return new ProxyChannel({ context, environment, cwd, temporaryFolder });
  }

  /** A proxy reads its kubeconfig once, and a script of the same run may write another. */
  #kubeconfigVersions({ environment, secrets, workingDirectory = '.' }: Job): unknown[] {
    const variable = (name: string): string | null | undefined =>
      secrets[name] ?? (name in environment ? environment[name] : this.#options.environment[name]);
    const paths = variable('KUBECONFIG') || join(variable('HOME') ?? homedir(), '.kube', 'config');
    return paths.split(delimiter).map((path) => {
      try {
        const { ino, size, mtimeMs } = statSync(resolve(workingDirectory, path));
        return [ino, size, mtimeMs];
      } catch {
        return null;
      }
    });
  }
}
