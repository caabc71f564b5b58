// A built-in module may be native: shellform runs its scripts in its own process, and it adds rules of its own.
// This is all that the engine knows of such a module.
import type { Blocker } from '../decide/graph/blockers.ts';
import type { Desired } from '../model/desired.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { Plan } from '../model/plan.ts';
import type { InstanceRecord } from '../model/record.ts';
import type { Value } from '../model/value.ts';
import type { Job } from './runner.ts';

export interface NativeJob extends Job {
  /** Lets another script take this one's place among those that run at once, while this one only waits. */
  whileIdle?<T>(wait: () => Promise<T>): Promise<T>;
}

export interface NativeInstance {
  readonly address: string;
  /** The address of its module instance and a dot. */
  readonly prefix: string;
  /** Its `each.value`. */
  readonly value: Value;
}

export interface PlanToReview {
  readonly plan: Plan;
  readonly records: ReadonlyMap<string, InstanceRecord>;
  /** Gives the job of an instance's `create` to `use`. Absent if the review must not ask the outside world. */
  withJob?<T>(desired: Desired, use: (job: Job) => Promise<T>): Promise<T>;
}

export interface Review {
  readonly warnings: readonly Diagnostic[];
  readonly errors: readonly Diagnostic[];
}

export interface NativeModule {
  /** As in a module call. */
  readonly source: string;
  /** Adds what the module's spec cannot say to each instance that is evaluated. */
  refine(instance: NativeInstance, desired: Desired): Desired;
  /**
   * Orders an apply more finely than `depends_on` can. The instances of one module instance arrive here together,
   * whatever their blocks. Gives a Blocker, without calling `apply`, if an earlier instance has failed.
   */
  inTurn<T extends { readonly blocked?: Blocker }>(
    instance: NativeInstance,
    apply: () => Promise<T>,
  ): Promise<T | Blocker>;
  review(subject: PlanToReview): Promise<Review>;
}
