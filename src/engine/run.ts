import type { Observer } from '../model/events.ts';
import type { RecordedOutput, StateWriter } from '../model/record.ts';
import type { Dict } from '../model/util/dict.ts';
import type { Machine } from '../platform/machine.ts';
import type { Recovery, ScriptRunner } from '../script/runner.ts';
import type { ShellformSource } from '../spec/fields/other-outputs.ts';
import type { Configuration } from './configuration/configuration.ts';

/** Everything that the engine reads or changes. The model test simulates all of it. */
export interface Run {
  readonly configuration: Configuration;
  readonly state: StateWriter;
  /** Where the state is, with no credentials. */
  readonly stateName: string;
  readonly runner: ScriptRunner;
  readonly recovery: Recovery;
  readonly observer: Observer;
  /** Its variables serve secrets here. Expressions get theirs from `configuration`, which a saved plan keeps. */
  readonly machine: Machine;
  /** The outputs on record in another state. Throws a UserError if there is no such state. */
  readOtherOutputs(source: ShellformSource, passphrase: string | undefined): Promise<Dict<RecordedOutput>>;
  readonly parallelism: number;
  /** Once it is aborted no script starts. */
  readonly signal: AbortSignal;
}
