import type { Decision } from '../../decide/decide.ts';
import type { Observation } from '../../decide/facts.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import type { Removal } from '../../decide/graph/removal.ts';
import type { RolloutPlan } from '../../decide/graph/rollout.ts';
import type { Selection } from '../../decide/graph/targeting.ts';
import type { ReadPolicy } from '../../decide/reads.ts';
import type { Address } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { Guard } from '../../model/guard.ts';
import type { Plan } from '../../model/plan.ts';
import type { Answers } from '../execution/execution.ts';
import type { AssertionFindings } from '../walk/assertions.ts';

export interface PlanOptions extends Selection, ReadPolicy {
  readonly destroy: boolean;
  readonly replace: readonly Address[];
  readonly update?: readonly Address[];
  /** From the command line. The plan adds those of the spec. */
  readonly guard?: Guard;
  readonly overrideGuard?: boolean;
  /** The time by which `expires_after` is judged. Default: now. */
  readonly time?: number;
}

/** The options, with the time that the plan has fixed. */
export type FixedOptions = PlanOptions & { readonly time: number };

/** What the plan found for one instance in the spec. */
export interface PlannedInstance {
  readonly decision: Decision;
  readonly observation: Observation;
  readonly settings: Desired['settings'];
  /** Kept only for an import or a replacement. A replacement's delete may run before the walk reaches it. */
  readonly desired?: Desired;
}

/** The plan that is shown, and all that the apply needs to stay within it. */
export interface Planned {
  readonly plan: Plan;
  readonly options: FixedOptions;
  readonly answers: Answers;
  /** The guards that the apply must keep to. */
  readonly guards: readonly Guard[];
  /** Absent in a destroy, which checks none. */
  readonly assertions: AssertionFindings | undefined;
  /** The records after recovery, moves and first baselines. The apply stores these first. */
  readonly records: Records;
  readonly instances: ReadonlyMap<string, PlannedInstance>;
  readonly removals: ReadonlyMap<string, Removal>;
  /** Every instance on record that the spec no longer has, whether or not it is to go in this run. */
  readonly removed: ReadonlySet<string>;
  /** The blocks and module calls that lose instances. */
  readonly shrinking: ReadonlySet<string>;
  readonly rollouts: RolloutPlan;
}
