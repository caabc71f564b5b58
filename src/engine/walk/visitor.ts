import type { Blocker } from '../../decide/graph/blockers.ts';
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Rollout } from '../../model/rollout.ts';
import type { Value } from '../../model/value.ts';
import type { BlockDeclaration } from '../../spec/declarations.ts';
import type { Effect, Upstream } from './upstream.ts';

/** One instance of a resource or data source. The walk reaches it once all that it needs is done. */
export interface InstanceNode {
  readonly address: string;
  readonly block: BlockDeclaration;
  /** The address of its module instance and a dot; empty in the root spec. */
  readonly prefix: string;
  readonly upstream: Upstream;
  /** Throws a UserError for a field that cannot be evaluated. With `lenient`, that field is unknown instead. */
  evaluate(manner?: 'lenient'): Desired;
}

export interface Visited extends Effect {
  /** What expressions see of the instance. */
  readonly value: Value;
}

/** The keys of a block or module call. One without `for_each` has the single key `undefined`. */
export type Keys = ReadonlyMap<string | undefined, unknown>;

/** What a walk does with each instance: predict it, apply it, or look it up. */
export interface InstanceVisitor {
  /** A UserError fails the instance and blocks its dependents. */
  visit(node: InstanceNode): Promise<Visited> | Visited;
  /** A block or module call has these keys. None of its instances is visited before this returns. */
  expanded?(address: string, keys: Keys, rollout?: Rollout): Promise<Effect> | Effect;
  /** The walk takes up work in a unit of a rollout, and calls the result when that work has ended. */
  enter?(unit: string): (() => void) | undefined;
  /** The keys of a block or module call depend on an unknown value. */
  deferred?(address: string, reason: string): Effect;
  skipped?(address: string, blocker: Blocker): void;
  failed(address: string, diagnostics: readonly Diagnostic[]): void;
}
