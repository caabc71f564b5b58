import type { Observer } from '../model/events.ts';
import type { StateWriter } from '../model/record.ts';
import type { Machine } from '../platform/machine.ts';
import type { Recovery, ScriptRunner } from '../script/runner.ts';
import type { Configuration } from './configuration/configuration.ts';

/** Everything that the engine reads or changes. The model test simulates all of it. */
export interface Run {
  readonly configuration: Configuration;
  readonly state: StateWriter;
  readonly runner: ScriptRunner;
  readonly recovery: Recovery;
  readonly observer: Observer;
  /** Its variables serve secrets here. Expressions get theirs from `configuration`, which a saved plan keeps. */
  readonly machine: Machine;
  readonly parallelism: number;
  /** Once it is aborted no script starts. */
  readonly signal: AbortSignal;
}
