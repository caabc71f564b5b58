import type { Decision } from '../../decide/decide.ts';
import type { MarkedResult, Observation } from '../../decide/facts.ts';
import type { Records } from '../../decide/record-graph.ts';
import type { Address } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { Plan } from '../../model/plan.ts';
import type { Readings, ReadPolicy } from '../execution/object-reader.ts';
import type { Selection } from '../walk/selection.ts';

export interface PlanOptions extends Selection, ReadPolicy {
  readonly destroy: boolean;
  readonly replace: readonly Address[];
}

/** What scripts said during the plan. Planning again from these runs none of them. */
export interface Answers {
  readonly readings: Readings;
  readonly data: Map<string, MarkedResult>;
}

/** What the plan found for one instance in the spec. */
export interface PlannedStep {
  readonly decision: Decision;
  readonly observation: Observation;
  /** Kept for an import, and for a replacement, whose delete may run before the walk reaches it. */
  readonly desired?: Desired;
}

/** An instance on record that is to go. */
export interface Removal {
  readonly action: 'delete' | 'forget';
  readonly reasons: readonly string[];
  /** What the spec can still tell about it. */
  readonly desired: Desired | undefined;
  readonly last: boolean;
}

/** A plan for people, and all that the apply needs to stay within it. */
export interface Planned {
  readonly plan: Plan;
  readonly options: PlanOptions;
  readonly answers: Answers;
  /** The records after recovery, moves and first baselines. The apply stores these first. */
  readonly records: Records;
  readonly steps: ReadonlyMap<string, PlannedStep>;
  readonly removals: ReadonlyMap<string, Removal>;
  /** Every instance on record that the spec no longer has, whether or not it is to go in this run. */
  readonly removed: ReadonlySet<string>;
  /** The blocks and module calls that lose instances. */
  readonly shrinking: ReadonlySet<string>;
}
