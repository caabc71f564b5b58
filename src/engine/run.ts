import type { Observer } from '../model/events.ts';
import type { StateWriter } from '../model/record.ts';
import type { Variables } from '../platform/machine.ts';
import type { Leftovers, ScriptRunner } from '../script/runner.ts';
import type { Configuration } from './configuration/configuration.ts';

/** The world as the engine sees it. */
export interface Run {
  readonly configuration: Configuration;
  readonly state: StateWriter;
  readonly runner: ScriptRunner;
  readonly leftovers: Leftovers;
  readonly observer: Observer;
  /** shellform's own, for secrets. What is looked up here is never saved. */
  readonly variables: Variables;
  readonly parallelism: number;
  /** Once it is aborted no script starts. */
  readonly signal: AbortSignal;
}
