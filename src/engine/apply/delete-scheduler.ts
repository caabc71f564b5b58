import { RecordGraph, type Records } from '../../decide/record-graph.ts';
import { protectedFrom } from '../../decide/refusals.ts';
import { recipeFor } from '../../decide/scripts.ts';
import { blockOf } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, diagnosticsOf } from '../../model/diagnostic.ts';
import { remember } from '../../model/maps.ts';
import type { Settings } from '../../model/record.ts';
import type { Gate } from '../execution/limiter.ts';
import type { Operations } from './operations.ts';
import type { Report } from './progress.ts';
import type { Ledger } from './record-store.ts';

export interface Doom {
  readonly action: 'delete' | 'replace';
  readonly desired: Desired | undefined;
}

interface Parts {
  readonly gate: Gate;
  readonly ledger: Ledger;
  readonly operations: Operations;
  readonly report: Report;
}

/** Why an instance is still there, or undefined once it is gone. */
type Obstacle = string | undefined;

/** Every delete goes through here, once, and after the doomed instances that depend on it on record. */
export class Destroyer {
  readonly #parts: Parts;
  readonly #graph: RecordGraph;
  readonly #ranks: ReadonlyMap<string, number>;
  readonly #doomed = new Map<string, Doom>();
  /** Why each of these doomed instances must not be deleted. */
  readonly #vetoes = new Map<string, readonly Diagnostic[]>();
  readonly #deletes = new Map<string, Promise<Obstacle>>();
  readonly #cleared = new Map<string, Promise<Obstacle>>();

  /** `records` are the plan's: the order must hold even as deletes take links out of the state. */
  constructor(records: Records, parts: Parts) {
    this.#parts = parts;
    this.#graph = new RecordGraph(records);
    this.#ranks = this.#graph.deleteRanks();
  }

  /** From now on it is deleted ahead of anything that it depends on. */
  doom(address: string, doom: Doom): void {
    this.#doomed.set(address, doom);
    if (this.#settingsOf(address, doom)?.prevent_destroy) {
      this.veto(address, [protectedFrom(doom.action, address, doom.desired)]);
    }
    this.#cleared.clear();
  }

  /** Refuses every delete that would take this instance along. */
  veto(address: string, reasons: readonly Diagnostic[]): void {
    if (this.#doomed.has(address) && reasons.length > 0) this.#vetoes.set(address, reasons);
  }

  /** A conditional replacement turned out not to be one. */
  spare(address: string): void {
    this.#doomed.delete(address);
    this.#vetoes.delete(address);
  }

  /** Undefined unless its delete has begun or is waiting its turn. */
  deleteOf(address: string): Promise<Obstacle> | undefined {
    return this.#deletes.get(address);
  }

  /** What protects this instance, or a dependent that would have to go before it. */
  refusals(address: string, doom: Doom): Diagnostic[] {
    if (this.#settingsOf(address, doom)?.prevent_destroy) return [protectedFrom(doom.action, address, doom.desired)];
    if (this.#vetoes.size === 0) return [];
    const dependents = this.#graph.allDependents([address]);
    return [...this.#vetoes].flatMap(([dependent, reasons]) =>
      dependents.has(dependent) ? reasons.map((reason) => ({ ...reason, address })) : [],
    );
  }

  /** Reports its own failures. `remake` runs straight after the delete, in the same slot. */
  delete(address: string, doom: Doom, remake?: () => Promise<void>): Promise<Obstacle> {
    this.#vetoes.delete(address);
    return remember(this.#deletes, address, () => this.#delete(address, doom, remake));
  }

  async #delete(address: string, doom: Doom, remake?: () => Promise<void>): Promise<Obstacle> {
    const { gate, operations, report } = this.#parts;
    const obstacle = await this.#clear(blockOf(address));
    if (obstacle) {
      report.skip(address, obstacle);
      return obstacle;
    }
    const change = async (): Promise<void> => {
      await operations.delete(address, doom.desired);
      report.deleted.add(address);
      if (doom.action === 'delete') report.finish(address, 'delete');
      await remake?.();
    };
    await gate
      .pass(this.#settingsOf(address, doom)?.mutex, () => report.during(address, doom.action, change))
      .catch((error: unknown) => report.fail(address, diagnosticsOf(error)));
    return report.deleted.has(address) ? undefined : `${address} depends on it and was not deleted`;
  }

  #clear(block: string): Promise<Obstacle> {
    return remember(this.#cleared, block, () => Promise.resolve().then(() => this.#clearDependents(block)));
  }

  async #clearDependents(block: string): Promise<Obstacle> {
    const rank = this.#ranks.get(block) ?? 0;
    const obstacles = this.#graph.dependentsOf(block).map((address) => {
      if ((this.#ranks.get(blockOf(address)) ?? 0) >= rank) return undefined;
      const doom = this.#doomed.get(address);
      return doom ? this.delete(address, doom) : (this.#deletes.get(address) ?? this.#clear(blockOf(address)));
    });
    return (await Promise.all(obstacles)).find((obstacle) => obstacle !== undefined);
  }

  #settingsOf(address: string, { desired }: Doom): Settings | undefined {
    const record = this.#parts.ledger.get(address);
    return record ? recipeFor(record, desired).settings : desired?.settings;
  }
}
