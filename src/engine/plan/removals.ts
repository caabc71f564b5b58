import { statusOf } from '../../decide/decide.ts';
import { RecordGraph, type Records } from '../../decide/record-graph.ts';
import { removedAfterFailure } from '../../decide/refusals.ts';
import { decideRemoval, removalAsksRead } from '../../decide/removal.ts';
import { recipeFor } from '../../decide/scripts.ts';
import { parseAddress } from '../../model/address.ts';
import { type Diagnostic, diagnosticsOf } from '../../model/diagnostic.ts';
import { keysWhere } from '../../model/maps.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import { recordedCall } from '../execution/calls.ts';
import type { Tools } from '../execution/data-sources.ts';
import type { Reader } from '../execution/object-reader.ts';
import { withCalls } from '../walk/calls.ts';
import { blockIn, callsTo, moduleAt } from '../walk/lookup.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import type { PlanOptions, Removal } from './planned.ts';

export interface Removals {
  readonly removals: Map<string, Removal>;
  readonly errors: Diagnostic[];
  readonly unresolved: Diagnostic[];
}

/** Decides what becomes of instances that are on record and no longer wanted. */
export class RemovalPlanner {
  readonly #tools: Tools;
  readonly #reader: Reader;
  readonly #options: PlanOptions;
  readonly #records: Records;
  readonly #view: RecordedView;

  constructor(tools: Tools, reader: Reader, options: PlanOptions, records: Records) {
    this.#tools = tools;
    this.#reader = reader;
    this.#options = options;
    this.#records = records;
    this.#view = new RecordedView(tools.run.configuration, records);
  }

  /** `listed` holds the addresses under `forget`. */
  async plan(addresses: readonly string[], listed: Pick<Set<string>, 'has'> = new Set()): Promise<Removals> {
    const found: Removals = { removals: new Map(), errors: [], unresolved: [] };
    const decideOne = async (address: string): Promise<void> => {
      try {
        await this.#decide(address, listed.has(address), found);
      } catch (error) {
        found.errors.push(...diagnosticsOf(error).map((each) => withCalls(this.#view.walk.root.module, address, each)));
      }
    };
    await Promise.all(addresses.map(decideOne));
    // What a `delete_last` instance depends on has to wait for it.
    const last = keysWhere(found.removals, (removal) => removal.last && removal.action === 'delete');
    for (const address of last.length > 0 ? new RecordGraph(this.#records).allDependencies(last).keys() : []) {
      const removal = found.removals.get(address);
      if (removal) found.removals.set(address, { ...removal, last: true });
    }
    return found;
  }

  async #decide(address: string, listed: boolean, found: Removals): Promise<void> {
    const record = this.#records.get(address);
    if (!record) return;
    const desired = await this.#view.desiredFor(address);
    this.#tools.conceal(desired, record);
    const { scripts, settings } = recipeFor(record, desired);
    const status = statusOf(record, this.#options.deleteFailed);
    const facts = { status, hasDelete: scripts.delete !== undefined, listed };
    const call = removalAsksRead(facts) ? recordedCall('read', address, record, desired) : undefined;
    const { action, reason } = decideRemoval(facts, await this.#reader.readRemoved(call, status === 'failed'));
    if (action === 'keep') {
      found.unresolved.push(removedAfterFailure(address, record));
      return;
    }
    const why = listed
      ? []
      : [this.#options.destroy ? 'destroy asks for it' : whyRemoved(this.#view.walk.root.module, address)];
    const reasons = [...why, ...(reason ? [reason] : []), ...(record.cause ? [record.cause] : [])];
    found.removals.set(address, { action, reasons, desired, last: settings.delete_last === true });
  }
}

function whyRemoved(root: ModuleDeclaration, address: string): string {
  const { modules, block } = parseAddress(address);
  const path = [
    ...callsTo(root, modules).map((declaration, depth) => ({ declaration, key: modules[depth]?.key })),
    { declaration: blockIn(moduleAt(root, modules), block), key: block?.key },
  ];
  if (path.some(({ declaration }) => !declaration)) return 'no longer in the spec';
  if (path.some(({ declaration, key }) => (declaration?.forEach === undefined) !== (key === undefined))) {
    return 'for_each was added or taken away, which changes its address; "shellform state mv" would keep it';
  }
  const causes = [
    ...(path.some(({ key }) => key !== undefined) ? ['its key is no longer in for_each'] : []),
    ...(path.some(({ declaration }) => declaration?.enabled) ? ['enabled is false'] : []),
  ];
  return causes.join(', or ');
}
