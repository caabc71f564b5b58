// app/ has one function for each thing that a user does. Each takes a Context, reports progress to its view, and
// gives a typed result or throws a UserError. None prints, exits or reads `process`, so many can run at once.
import { type Diagnostic, errorMessage, isSystemError, UserError } from '../model/diagnostic.ts';
import type { Observer } from '../model/events.ts';
import type { ApplySummary, Plan } from '../model/plan.ts';
import type { Json, JsonObject } from '../model/util/json.ts';
import type { Machine, Variables } from '../platform/machine.ts';
import type { openWorkspace } from '../script/workspace.ts';
import type { openState } from '../state/open.ts';

/** Which project and state to use, and how. Each is named after its flag. */
export interface ProjectOptions {
  readonly file?: string;
  readonly state?: string;
  readonly stage?: string;
  /** Each is `name=value`. */
  readonly var?: readonly string[];
  readonly varFile?: readonly string[];
  /** Vars with their types, from a program. */
  readonly vars?: JsonObject;
  readonly parallelism?: number;
  readonly autoApprove?: boolean;
  /** In milliseconds. */
  readonly lockTimeout?: number;
  /** In milliseconds. The front end keeps to it, with a `Deadline`. */
  readonly timeout?: number;
}

export const DEFAULT_PARALLELISM = 10;

/** Gets the plan and the summary while the state is still open, since closing it may take long or fail. */
export interface View extends Observer {
  plan(plan: Plan): Promise<void>;
  summary(summary: ApplySummary): void;
  /** The plan as a saved plan keeps it for `show`. Only a view that knows the run's secrets can give that. */
  storedPlan?(plan: Plan): Json;
}

/** It holds nothing that a call uses up, so one context can plan and apply many times. */
export interface Context {
  /** Such as `state rm`. A run that finds the state locked is told it. */
  readonly command: string;
  readonly options: ProjectOptions;
  readonly machine: Machine;
  /** The user named `machine.cwd`, as with `-C`, and did not just happen to be there. */
  readonly choseFolder: boolean;
  readonly view: View;
  /** Once aborted, nothing new starts. */
  readonly stop: AbortSignal;
  /** Ends the scripts that are running. */
  readonly kill?: AbortSignal;
  /** Called with true while scripts may be running, so that stopping would take a while. */
  onBusy?(isBusy: boolean): void;
  /** Told roughly how large the run is, each time that shows. bin/ tunes V8 by it. */
  expectResources?(count: number): void;
  /** Stands in for the store and for real scripts, in the model test. */
  readonly simulated?: { readonly openState: typeof openState; readonly openWorkspace: typeof openWorkspace };
}

export function passphraseOf({ machine }: Context): string | undefined {
  return machine.variables.SHELLFORM_PASSPHRASE || undefined;
}

/** What to tell the user about anything that was thrown. */
export function explain(error: unknown, variables: Variables): readonly Diagnostic[] {
  if (error instanceof UserError) return error.diagnostics;
  if (isSystemError(error)) return [{ message: `The system refused: ${errorMessage(error)}.` }];
  const trace = variables.SHELLFORM_DEBUG && error instanceof Error ? `\n${error.stack}` : '';
  const hint = 'All that ran is on record. Please report this, with the output of a run under SHELLFORM_DEBUG=1.';
  return [{ code: 'internal', message: `shellform has a bug: ${errorMessage(error)}${trace}`, hint }];
}
