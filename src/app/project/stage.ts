// A stage binds a state to its vars. This file chooses the stage of a run, and keeps each state to its own.
import { UserError } from '../../model/diagnostic.ts';
import type { State } from '../../model/record.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import { listSome, shellQuote } from '../../model/util/text.ts';
import type { Spec, StageDeclaration } from '../../spec/declarations.ts';
import type { StateLocation } from '../../state/location.ts';
import type { Context } from '../context.ts';

/** A state, and the stage that a run takes it to be of. */
export interface StagedLocation extends StateLocation {
  readonly stage?: string;
  /** Whether no spec stands behind the run, so that it has no vars to mix up. */
  readonly isSpecless?: boolean;
  /** A state with records and no stage will do. */
  readonly mayLackStage?: boolean;
  /** Where the project kept its state before this stage had one. Only worked out for a stage's first run. */
  formerLocations?(): StateLocation[];
}

export function requestedStage({ options, machine }: Context): string | undefined {
  return options.stage ?? (machine.variables.SHELLFORM_STAGE || undefined);
}

/** Undefined if the spec has no stages, or none was asked for. */
export function chooseStage(context: Context, { stages }: Spec): StageDeclaration | undefined {
  const { stage: flag } = context.options;
  if (!stages && flag !== undefined) {
    const hint = 'Declare it under "stages", or name no stage.';
    throw new UserError({ code: 'usage', message: `The spec has no stages, so none named "${flag}".`, hint });
  }
  const name = requestedStage(context);
  if (!stages || name === undefined) return undefined;
  const stage = stages.get(name);
  if (stage) return stage;
  throw new UserError({
    code: 'usage',
    message: `The spec has no stage named ${JSON.stringify(name)}.`,
    hint: didYouMean(name, stages.keys()) ?? `Its stages are ${listSome([...stages.keys()], 20)}.`,
  });
}

export function requireStage({ stages }: Spec, chosen: string | undefined): void {
  if (!stages || chosen !== undefined) return;
  throw new UserError({
    code: 'usage',
    message: `The spec has stages, so name one: ${listSome([...stages.keys()], 20)}.`,
    hint: 'Pass --stage NAME, or set SHELLFORM_STAGE.',
  });
}

export function hasRecords({ resources, outputs }: State): boolean {
  return resources.size > 0 || Object.keys(outputs).length > 0;
}

/** Refuses the state of another stage, and one that has records and no stage. */
export function checkStage(location: StagedLocation, state: State): void {
  const { stage, display, isSpecless, mayLackStage } = location;
  const recorded = state.header?.stage;
  if (recorded === stage || (stage === undefined && isSpecless)) return;
  refuseMoved(location, state);
  if (recorded !== undefined) throw otherStage(location, recorded);
  if (mayLackStage || !hasRecords(state)) return;
  throw new UserError({
    code: 'wrong_project',
    message: `The state ${display} has records but no stage, so it may not be that of "${stage}".`,
    hint: isSpecless ? 'Leave out --stage.' : `If it is, run "${claimCommandLine(stage)}" with this run's other flags.`,
  });
}

/** A run on the emptied state would make every object a second time. */
export function refuseMoved({ stage, display }: StagedLocation, { header }: State): void {
  if (header?.moved_to === undefined) return;
  throw new UserError({
    code: 'wrong_project',
    message: `The records of ${display} were moved to ${header.moved_to}, for the stage "${header.stage}".`,
    hint: `To go on with them, name that state under "state". To start again with nothing, run "${claimCommandLine(stage)} --empty".`,
  });
}

export function otherStage({ stage, display }: StagedLocation, recorded: string): UserError {
  const run = stage === undefined ? 'this spec has no stages' : `this run is for "${stage}"`;
  return new UserError({
    code: 'wrong_project',
    message: `The state ${display} belongs to the stage "${recorded}", but ${run}.`,
    hint:
      `Give each stage a state of its own, and name the right one. ` +
      `If "${recorded}" has left the spec for good, take its state over with "${claimCommandLine(stage)}".`,
  });
}

function claimCommandLine(stage: string | undefined): string {
  return `shellform state claim${stage === undefined ? '' : ` --stage ${shellQuote(stage)}`}`;
}

/** Whether a state at a former location holds records that may be this stage's. */
export function awaitsClaim(former: State | undefined, stage: string | undefined): boolean {
  return former !== undefined && hasRecords(former) && (former.header?.stage ?? stage) === stage;
}

/** Refuses to start a stage with an empty state while its records may lie in an earlier one. */
export async function checkNothingPassedOver(
  location: StagedLocation,
  state: State,
  peek: (former: StateLocation) => Promise<State | undefined>,
): Promise<void> {
  const { stage } = location;
  if (stage === undefined || location.mayLackStage || state.header?.stage !== undefined || hasRecords(state)) return;
  const startEmpty = `To start "${stage}" with nothing, run "${claimCommandLine(stage)} --empty".`;
  for (const former of location.formerLocations?.() ?? []) {
    const found = await peek(former).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      const message = `The stage "${stage}" has no state yet, and ${former.display} may hold its records.`;
      throw new UserError([...error.diagnostics, { code: 'wrong_project', message, hint: startEmpty }]);
    });
    if (!awaitsClaim(found, stage)) continue;
    throw new UserError({
      code: 'wrong_project',
      message: `The stage "${stage}" has no state yet, but ${former.display} has records that may be its own.`,
      hint: `If they are, run "${claimCommandLine(stage)}". If they are another stage's, claim them for that one. ${startEmpty}`,
    });
  }
}
