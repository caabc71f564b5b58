// Opens what a command works with, and closes it again whatever happens.
import { setMaxListeners } from 'node:events';
import { checkOwner, folderOfState, markForState } from '../app/ownership.ts';
import { type Configuration, withoutSpec } from '../engine/configuration/configuration.ts';
import { declaredSecrets } from '../engine/configuration/declared-secrets.ts';
import type { Run } from '../engine/run.ts';
import { hiddenInRecord } from '../engine/walk/values.ts';
import { own } from '../model/dict.ts';
import { sameJson } from '../model/json.ts';
import type { State, StateEdit, StateWriter } from '../model/record.ts';
import { withFolder } from '../script/missing-folders.ts';
import { openWorkspace } from '../script/workspace.ts';
import type { StateLocation } from '../state/location.ts';
import { type OpenOptions, openState, type StateSession } from '../state/session.ts';
import { type Context, passphraseOf } from './context.ts';
import { explain } from './explain.ts';
import { type LocatedProject, standpointOf, variablesForScripts } from './project.ts';

type Access = Pick<OpenOptions, 'access' | 'discardDamaged'>;

export async function withState(
  context: Context,
  location: StateLocation,
  access: Access,
  use: (state: StateSession) => Promise<number>,
): Promise<number> {
  const { display, environment, flags } = context;
  const state = await openState(location, {
    ...access,
    operation: context.command,
    lockTimeoutMs: flags.lockTimeout ?? 0,
    passphrase: passphraseOf(context),
    environment,
    rescueDir: context.cwd,
    signal: context.interrupts.stop,
    emit: (event) => display.emit(event),
  });
  let code: number;
  try {
    for (const record of state.current.resources.values()) {
      for (const text of hiddenInRecord(record)) display.conceal(text);
    }
    code = await use(state);
  } catch (error) {
    // Told at once, because closing may have more to tell, such as where unsaved records went.
    display.errors(explain(error));
    code = 1;
  }
  await state.close();
  return code;
}

/** For a command that runs scripts. */
export function withRun(
  context: Context,
  project: LocatedProject,
  access: OpenOptions['access'],
  use: (run: Run, state: StateSession) => Promise<number>,
): Promise<number> {
  const { display, environment, interrupts, flags } = context;
  const { location } = project;
  for (const name of declaredSecrets(project.configuration.spec.root).variables)
    display.conceal(own(environment, name) ?? '');
  return withState(context, location, { access }, async (state) => {
    const configuration =
      context.command === 'eval' ? project.configuration : placeScripts(context, project, state.current);
    const signal = AbortSignal.any([interrupts.stop, state.lost]);
    // Each waiting script and retry listens to it.
    setMaxListeners(0, signal);
    const workspace = await openWorkspace({
      stateIdentity: location.identity,
      environment: variablesForScripts(context, project),
      signal,
      emit: (event) => display.emit(event),
    });
    interrupts.kill.addEventListener('abort', () => workspace.killAll());
    interrupts.isBusy = true;
    try {
      const run: Run = {
        configuration,
        state: marking(project, state.encrypted ? state : warningOfPlainSecrets(context, state)),
        runner: {
          ...workspace,
          run: (job) =>
            !job.connection && job.workingDirectory === job.specDir
              ? withFolder(job.specDir, () => workspace.run(job))
              : workspace.run(job),
        },
        leftovers: workspace.leftovers,
        observer: display,
        variables: environment,
        parallelism: flags.parallelism,
        signal,
      };
      return await use(run, state);
    } finally {
      await workspace.close();
    }
  });
}

/** The configuration, rooted where the state's scripts were meant to run. Refuses another project's state. */
function placeScripts(context: Context, project: LocatedProject, state: State): Configuration {
  const { configuration, location, hasSpec, ownsState } = project;
  const here = standpointOf(context, project.specFile);
  if (hasSpec) {
    if (!ownsState) checkOwner(here, configuration.spec.root, location, state);
    return configuration;
  }
  const { folder, isStandIn } = ownsState ? { folder: configuration.root } : folderOfState(here, location, state);
  if (isStandIn) {
    const message =
      "There is no spec here, and the state's project is not on this machine, so the recorded scripts run in an empty folder.";
    context.display.emit({
      type: 'warning',
      diagnostic: { message, hint: "If they need the project's files, name its folder with -C." },
    });
  } else {
    context.display.emit({
      type: 'note',
      message: `There is no spec here, so the recorded scripts run from ${folder}.`,
    });
  }
  return withoutSpec(folder, configuration.environment);
}

/** Puts the project in the state's header along with the run's first edits. A run that changes nothing writes nothing. */
function marking({ specFile, hasSpec, location }: LocatedProject, state: StateWriter): StateWriter {
  let isDone = !hasSpec;
  return {
    current: state.current,
    commit(edits) {
      if (isDone) return state.commit(edits);
      isDone = true;
      const header = { ...state.current.header, project: markForState(specFile, location) };
      return state.commit(sameJson(header, state.current.header) ? edits : [{ header }, ...edits]);
    },
  };
}

function warningOfPlainSecrets({ display }: Context, state: StateWriter): StateWriter {
  let hasWarned = false;
  return {
    current: state.current,
    commit(edits) {
      if (!hasWarned && edits.some(isSensitive)) {
        hasWarned = true;
        const message = 'Sensitive values are being stored in a state that is not encrypted.';
        display.emit({ type: 'warning', diagnostic: { message, hint: 'Set SHELLFORM_PASSPHRASE to encrypt it.' } });
      }
      return state.commit(edits);
    },
  };
}

function isSensitive(edit: StateEdit): boolean {
  if ('outputs' in edit) return Object.values(edit.outputs).some((output) => output.sensitive);
  if (!('record' in edit) || edit.record.running?.script === 'delete') return false;
  const { sensitive_paths: paths, settings, text } = edit.record;
  return paths !== undefined || (settings.sensitive !== undefined && text !== '');
}
