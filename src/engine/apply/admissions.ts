import { countsAsDelete, type GuardedChange, guardErrors } from '../../decide/guards/guard.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Guard } from '../../model/guard.ts';
import { certainChanges } from '../plan/guards.ts';
import type { Planned } from '../plan/planned.ts';
import type { DeleteScheduler } from './delete-scheduler.ts';

/** Holds an apply to its guards. The plan's certain changes are admitted from the start, so no other can crowd them out. */
export class Admissions {
  readonly #guards: readonly Guard[];
  readonly #scheduler: DeleteScheduler;
  /** The instances that may be deleted. A replacement's create is admitted with it. */
  readonly #deletes: Set<string>;

  constructor(planned: Planned, scheduler: DeleteScheduler) {
    this.#guards = planned.guards;
    this.#scheduler = scheduler;
    const certain = planned.guards.length > 0 ? certainChanges(planned) : [];
    this.#deletes = new Set(certain.filter(countsAsDelete).map(({ address }) => address));
  }

  /** Admits these changes and the deletes that they take along, all or none. Gives the errors if none. */
  admit(changes: readonly GuardedChange[]): Diagnostic[] {
    if (this.#guards.length === 0) return [];
    const isNew = ({ address }: GuardedChange): boolean => !this.#deletes.has(address);
    const own = changes.filter(isNew);
    const deleted = own.filter(countsAsDelete).map(({ address }) => address);
    const group = [...own, ...this.#scheduler.takenAlong(deleted).filter(isNew)];
    const errors = guardErrors(this.#guards, group, this.#deletes.size);
    if (errors.length === 0) for (const { address } of group.filter(countsAsDelete)) this.#deletes.add(address);
    return errors;
  }
}
