import { type HostConnections, newerConnection } from '../../decide/connections.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import { formatAddress, parseAddress, type Step } from '../../model/address.ts';
import type { Connection } from '../../model/record.ts';
import { stringifyJson } from '../../model/util/json.ts';
import { remember } from '../../model/util/maps.ts';
import type { BlockDeclaration } from '../../spec/declarations.ts';
import type { Run } from '../run.ts';
import { callsTo, moduleAt } from '../walk/lookup.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import { locate } from '../walk/traversal.ts';

/** Looks through the spec for a newer way to reach the host of an instance that has no connection there any more. */
export class NewerConnections {
  readonly #view: RecordedView;
  /** By host and address, as they were before this phase changed any record. */
  readonly #recorded = new Map<string, Map<string, Connection>>();
  readonly #instances = new Map<string, Promise<HostConnections['instances']>>();
  readonly #answers = new Map<string, Promise<Connection | undefined>>();

  constructor(run: Run, records: Records) {
    this.#view = new RecordedView(run, records);
    for (const [address, { settings }] of records) {
      const { connection } = settings;
      if (connection) remember(this.#recorded, connection.host, () => new Map()).set(address, connection);
    }
  }

  find(address: string, recorded: Connection): Promise<Connection | undefined> {
    const { modules } = parseAddress(address);
    return remember(this.#answers, formatAddress({ modules }) + stringifyJson(recorded), async () => {
      const instances = await remember(this.#instances, recorded.host, () => this.#instancesOn(recorded.host));
      const defaults = await this.#defaultsIn(modules);
      const rootDefaults = modules.length > 0 ? await this.#defaultsIn([]) : undefined;
      return newerConnection(recorded, { instances, defaults, rootDefaults });
    });
  }

  #instancesOn(host: string): Promise<HostConnections['instances']> {
    return Promise.all(
      Array.from(this.#recorded.get(host) ?? [], async ([address, recorded]) => ({
        recorded,
        wanted: (await this.#view.desiredFor(address))?.settings.connection,
      })),
    );
  }

  /** Evaluates a block with no fields of its own, which so gets all of the module's defaults. */
  async #defaultsIn(modules: readonly Step[]): Promise<Connection | undefined> {
    const { walk } = this.#view;
    const module = moduleAt(walk.root.module, modules);
    const location = module?.defaults?.location ?? callsTo(walk.root.module, modules).at(-1)?.location;
    if (!module || !location) return undefined;
    const empty: BlockDeclaration = {
      kind: 'resource',
      // No resource can have this name.
      name: '(defaults)',
      location,
      needs: module.defaultsNeeds,
      scripts: {},
      fields: new Map(),
      movedFrom: [],
      replaceTriggeredBy: [],
      updateTriggeredBy: [],
      generates: [],
      assertions: [],
    };
    const located = await locate(walk, { modules, block: { kind: empty.kind, name: empty.name } }, empty);
    return located?.node.evaluate('lenient').settings.connection;
  }
}
