// `state claim`: the explicit step that gives records to a stage.
import { UserError } from '../../model/diagnostic.ts';
import type { State } from '../../model/record.ts';
import type { StateLocation } from '../../state/location.ts';
import type { StateSession } from '../../state/session.ts';
import type { Context } from '../context.ts';
import { noteDifferences } from '../history-notes.ts';
import { locateProjectOrState } from '../project/locate.ts';
import { markForState, placeScripts } from '../project/ownership.ts';
import { peekState } from '../project/peek.ts';
import { awaitsClaim, hasRecords, otherStage, refuseMoved, type StagedLocation } from '../project/stage.ts';
import { withState } from '../session.ts';

export interface Claimed {
  readonly location: StagedLocation;
  readonly instances: number;
  /** Set if the records were moved. */
  readonly from?: StateLocation;
}

/** With `empty`, the stage starts with nothing, and records in an earlier state stay there. */
export async function claimState(context: Context, { empty }: { empty?: boolean }): Promise<Claimed> {
  const project = locateProjectOrState(context);
  const { location, configuration, specFile } = project;
  const { stage } = location;
  if (!project.hasSpec) {
    const hint = 'Run this in the folder of the spec, or name the spec with -f.';
    throw new UserError({ code: 'not_found', message: 'There is no spec here to claim the state for.', hint });
  }
  return withState(context, location, { access: 'write', anyStage: true }, async (state) => {
    placeScripts(context, project, state.current);
    const recorded = state.current.header?.stage;
    if (recorded !== undefined && recorded !== stage && configuration.spec.stages?.has(recorded)) {
      throw otherStage(location, recorded);
    }
    if (empty && hasRecords(state.current)) {
      const hint = 'Leave out --empty to claim them, or give the stage another state.';
      throw new UserError({ code: 'usage', message: `${location.display} already has records.`, hint });
    }
    if (!empty) refuseMoved(location, state.current);
    const header = { ...state.current.header, project: markForState(specFile, location), stage, moved_to: undefined };
    const from = empty || hasRecords(state.current) ? undefined : await findFormer(context, location);
    if (from) await move(context, from, state, location.display, header);
    else await state.commit([{ header }]);
    return { location, instances: state.current.resources.size, from };
  });
}

async function findFormer(context: Context, location: StagedLocation): Promise<StateLocation | undefined> {
  for (const former of location.formerLocations?.() ?? []) {
    if (awaitsClaim(await peekState(context, former), location.stage)) return former;
  }
  return undefined;
}

/** In this order, a crash leaves the records in at least one state, and no other stage can take them. */
function move(
  context: Context,
  from: StateLocation,
  to: StateSession,
  name: string,
  header: State['header'],
): Promise<void> {
  return withState(context, from, { access: 'write', anyStage: true }, async (former) => {
    const { current } = former;
    if (!awaitsClaim(current, header?.stage)) {
      throw new UserError({ message: `${from.display} has just been claimed by another run.`, hint: 'Try again.' });
    }
    await former.commit([{ header: { ...current.header, stage: header?.stage } }]);
    const { lineage, serial, outputs } = current;
    await to.replace({
      header: { ...current.header, ...header },
      lineage,
      serial,
      outputs,
      resources: new Map(current.resources),
    });
    noteDifferences(to.history, new Map(), to.current.resources, () => []);
    // It keeps the stage, so that a checkout from before the stages cannot start afresh in it.
    const removals = Array.from(current.resources.keys(), (remove) => ({ remove }));
    await former.commit([...removals, { outputs: {} }, { header: { ...current.header, moved_to: name } }]);
  });
}
