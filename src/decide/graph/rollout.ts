// The rules of `rollout` that need the whole plan. `engine/rollout/` gives out the turns.
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { byUnit, type Rollout } from '../../model/rollout.ts';
import { keysWhere } from '../../model/util/maps.ts';
import { listSome, shellQuote } from '../../model/util/text.ts';
import { RecordGraph, type Records } from './record-graph.ts';

/** What a plan may delete. */
export interface Deletes {
  /** The replacements that are deleted ahead of a dependency that goes (rule 3), and that have a `delete` script. */
  readonly takenAlong: ReadonlySet<string>;
  /** Every instance whose delete would take its dependents along, and whether that delete is certain. */
  readonly causes: ReadonlyMap<string, { readonly certain: boolean; readonly isReplacement: boolean }>;
}

export interface RolloutPlan {
  /** The instances that may be deleted before their turn. Their units go first. */
  readonly ahead: ReadonlySet<string>;
  /** Deletes that are not certain yet, and are refused if they become so. */
  readonly forbidden: ReadonlyMap<string, Diagnostic>;
  readonly errors: readonly Diagnostic[];
}

/** Whether its last change is incomplete, so that its unit must succeed before any other of the rollout starts. */
export function isUnfinished(record: InstanceRecord | undefined): boolean {
  return record !== undefined && record.status !== 'ready';
}

/** Checks that deletes ahead of their turn leave no rollout with more units down than it allows. */
export function planRollouts(
  rollouts: ReadonlyMap<string, Rollout>,
  records: Records,
  { takenAlong, causes }: Deletes,
  unfinished: Iterable<string>,
): RolloutPlan {
  const plan = { ahead: new Set<string>(), forbidden: new Map<string, Diagnostic>(), errors: [] as Diagnostic[] };
  const graph = new RecordGraph(records);
  const exposed = byUnit([...graph.allDependents(causes.keys()).keys()].filter((each) => takenAlong.has(each)));
  const down = byUnit(unfinished);
  for (const [address, rollout] of rollouts) {
    const { limit, units, location } = rollout;
    if (limit === undefined) {
      const hint = 'Base it on vars, or on something with no pending change.';
      plan.errors.push({ message: '"rollout" must be known when planning.', hint, address, location });
      continue;
    }
    const members = units.flatMap((unit) => exposed.get(unit) ?? []);
    if (members.length === 0) continue;
    // A replacement inside a module instance deletes in that instance's turn, and so do those that it takes along.
    const outside = [...graph.allDependencies(members).keys()].filter(
      (each) => causes.has(each) && !(causes.get(each)?.isReplacement && each.startsWith(`${address}[`)),
    );
    const assess = (sources: readonly string[]): { ahead: string[]; excess?: string[] } => {
      const reached = graph.allDependents(sources);
      const ahead = members.filter((each) => reached.has(each));
      const deleted = byUnit(ahead);
      const all = units.filter((unit) => deleted.has(unit) || down.has(unit));
      return { ahead, excess: all.length > limit && all.some((unit) => !down.has(unit)) ? all : undefined };
    };
    const certain = outside.filter((each) => causes.get(each)?.certain);
    const [atLeast, atMost] = [assess(certain), assess(outside)];
    if (atLeast.excess) plan.errors.push(tooManyDown(address, rollout, certain, atLeast.excess));
    else if (atMost.excess) {
      for (const cause of outside.filter((each) => !causes.get(each)?.certain)) {
        plan.forbidden.set(cause, { ...tooManyDown(address, rollout, [cause], atMost.excess), address: cause });
      }
    }
    for (const each of (atMost.excess ? atLeast : atMost).ahead) plan.ahead.add(each);
  }
  return plan;
}

/** The unfinished instances that can hold up a rollout. One that is no longer in the spec cannot. */
export function unfinishedIn(records: Records, removed: ReadonlySet<string>): string[] {
  return keysWhere(records, (record, address) => isUnfinished(record) && !removed.has(address));
}

/**
 * Some failures leave the object sound and its record ready, as when a delete refuses or a host is down. This gives
 * that record a cause, by which the next run knows to start there. Undefined if it needs none.
 */
export function afterFailedTurn(record: InstanceRecord | undefined): InstanceRecord | undefined {
  return record?.status === 'ready' ? { ...record, cause: 'a rollout stopped at it' } : undefined;
}

export function hasFailedTurn({ status, cause }: InstanceRecord): boolean {
  return status === 'ready' && cause !== undefined;
}

/** The instances whose units go first: unfinished ones, and those deleted ahead. With none deleted ahead, also those whose turn failed. */
export function firstInLine(records: Records, removed: ReadonlySet<string>, { ahead }: RolloutPlan): string[] {
  return [...unfinishedIn(records, removed), ...(ahead.size > 0 ? ahead : keysWhere(records, hasFailedTurn))];
}

function tooManyDown(
  address: string,
  { limit, location }: Rollout,
  causes: readonly string[],
  down: readonly string[],
): Diagnostic {
  return {
    code: 'guard',
    message:
      `Deleting ${listSome(causes)} first deletes the dependents that are to be replaced. ` +
      `${listSome(down)} would be down at once, but ${address} has "rollout: ${limit}".`,
    hint:
      'Keep the old dependency until the rollout is done: give it a for_each keyed by its version, and "delete_last: true". ' +
      'Or let it be updated in place, or raise "rollout" for this run.',
    address,
    location,
  };
}

/** For an instance that cannot start, because the run leaves `unfinished` as it is. */
export function heldUp(address: string, unfinished: string, record: InstanceRecord | undefined): Diagnostic {
  return {
    code: 'unresolved',
    message: `${address} must wait for ${unfinished}, which this run does not finish: ${record?.cause ?? 'it is not ready'}.`,
    hint:
      `A rollout goes on only once that one has succeeded. Leave it in the run, pass --replace ${shellQuote(unfinished)}, ` +
      'or take it out of for_each.',
    address,
  };
}
