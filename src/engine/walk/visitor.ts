import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Value } from '../../model/value.ts';
import type { BlockDeclaration } from '../../spec/declarations.ts';
import type { Effect, Upstream } from './upstream.ts';

/** One instance of a resource or data source, reached once all that it waits on has settled. */
export interface Step {
  readonly address: string;
  readonly block: BlockDeclaration;
  /** The address of its module instance and a dot; empty in the root spec. */
  readonly prefix: string;
  readonly upstream: Upstream;
  /** A lenient evaluation counts what it cannot evaluate as unknown, where a strict one throws. */
  desire(manner?: 'lenient'): Desired;
}

export interface Settled extends Effect {
  readonly value: Value;
}

/** What a walk does with each instance: predict it, apply it, or look it up. */
export interface Settler {
  /** A UserError fails the instance and blocks its dependents. */
  settle(step: Step): Promise<Settled> | Settled;
  /** A block or module call has these instances. None of them starts before this ends. */
  expanded?(address: string, keys: ReadonlyMap<string | undefined, unknown>): Promise<Effect> | Effect;
  /** The instances of a block or module call hang on an unknown value. */
  deferred?(address: string, reason: string): Effect;
  skipped?(address: string, reason: string): void;
  failed(address: string, diagnostics: readonly Diagnostic[]): void;
}
