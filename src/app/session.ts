// Opens what a command works with, and closes it again whatever happens.
import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { declaredSecrets } from '../engine/configuration/declared-secrets.ts';
import type { Run } from '../engine/run.ts';
import { concealRecord } from '../engine/walk/conceal.ts';
import { usesKubernetes } from '../kubernetes/recognize.ts';
import { UserError } from '../model/diagnostic.ts';
import type { RunHistory } from '../model/history.ts';
import type { StateEdit, StateWriter } from '../model/record.ts';
import { own } from '../model/util/dict.ts';
import { sameJson } from '../model/util/json.ts';
import { originOf } from '../platform/origin.ts';
import { withFolder } from '../script/missing-folders.ts';
import { awaitedScripts } from '../script/recovery/awaited.ts';
import { openWorkspace, type Workspace, type WorkspaceOptions } from '../script/workspace.ts';
import { openState } from '../state/open.ts';
import type { OpenOptions, StateSession } from '../state/session.ts';
import { type Context, DEFAULT_PARALLELISM, explain } from './context.ts';
import { type LocatedProject, variablesForScripts } from './project/locate.ts';
import { markForState, placeScripts } from './project/ownership.ts';
import { openOptionsOf, peekState } from './project/peek.ts';
import { checkNothingPassedOver, checkStage, type StagedLocation } from './project/stage.ts';

export async function withState<T>(
  context: Context,
  location: StagedLocation,
  { anyStage, ...access }: Pick<OpenOptions, 'access' | 'discardDamaged'> & { anyStage?: boolean },
  use: (state: StateSession) => Promise<T>,
): Promise<T> {
  const { view, machine, options } = context;
  const startedAt = machine.now();
  const state = await (context.simulated?.openState ?? openState)(location, {
    ...openOptionsOf(context),
    ...access,
    lockTimeoutMs: options.lockTimeout ?? 0,
    origin: () => originOf(context.command, startedAt, resolve(machine.cwd, options.file ?? '.'), machine.variables),
    emit: (event) => view.emit(event),
  });
  let result: T;
  try {
    for (const record of state.current.resources.values()) concealRecord({ observer: view, machine }, record);
    if (!anyStage) {
      checkStage(location, state.current);
      await checkNothingPassedOver(location, state.current, (former) => peekState(context, former));
    }
    result = await use(state);
  } catch (error) {
    state.history.markFailed();
    // Closing may have more to tell, such as where unsaved records went.
    await state.close().catch((closing: unknown) => {
      throw new UserError([error, closing].flatMap((each) => explain(each, machine.variables)));
    });
    throw error;
  }
  await state.close();
  return result;
}

/** For a command that runs scripts. */
export function withRun<T>(
  context: Context,
  project: LocatedProject,
  { access, targeted }: Pick<OpenOptions, 'access'> & Pick<WorkspaceOptions, 'targeted'>,
  use: (run: Run, history: RunHistory) => Promise<T>,
): Promise<T> {
  const { view, machine, options, stop, kill } = context;
  const { location } = project;
  for (const name of declaredSecrets(project.configuration.spec.root).variables) {
    view.conceal(own(machine.variables, name) ?? '');
  }
  return withState(context, location, { access }, async (state) => {
    context.expectResources?.(state.current.resources.size);
    const configuration = placeScripts(context, project, state.current);
    const signal = AbortSignal.any([stop, state.lost]);
    // Each waiting script and retry listens to it.
    setMaxListeners(0, signal);
    const settings: WorkspaceOptions = {
      stateIdentity: state.identity,
      awaited: location.kind === 'file' ? undefined : awaitedScripts(state.current),
      environment: variablesForScripts(context, project),
      cwd: context.machine.cwd,
      holdsLock: access !== 'peek',
      targeted,
      signal,
      emit: (event) => view.emit(event),
    };
    const scripts = await (context.simulated?.openWorkspace ?? openLocalWorkspace)(settings);
    // Nobody could act on a dry run's warning in an apply that is approved already.
    const native = usesKubernetes(configuration.spec.root, state.current.resources)
      ? new (await import('../kubernetes/module.ts')).KubernetesModule(scripts, settings, state, !options.autoApprove)
      : undefined;
    const workspace = native?.workspace ?? scripts;
    const killAll = (): void => workspace.killAll();
    kill?.addEventListener('abort', killAll);
    context.onBusy?.(true);
    try {
      const run: Run = {
        configuration: { ...configuration, native },
        state: writerFor(context, project, state),
        stateName: location.display,
        runner: workspace,
        recovery: workspace.recovery,
        observer: view,
        machine,
        parallelism: workspace.limitParallelism(options.parallelism ?? DEFAULT_PARALLELISM),
        signal,
        readOtherOutputs: async (source, passphrase) =>
          (await import('./project/other-state.ts')).readOtherOutputs(context, configuration, source, passphrase),
      };
      return await use(run, state.history);
    } finally {
      await workspace.close();
      kill?.removeEventListener('abort', killAll);
      context.onBusy?.(false);
    }
  });
}

async function openLocalWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const workspace = await openWorkspace(options);
  return {
    ...workspace,
    captureSecret: (command, folder) => withFolder(folder, () => workspace.captureSecret(command, folder)),
    run(job) {
      const runsBesideSpec = !job.connection && job.workingDirectory === job.specDir;
      return runsBesideSpec ? withFolder(job.specDir, () => workspace.run(job)) : workspace.run(job);
    },
  };
}

/**
 * Notes the project in the header along with the run's first edits, so that a run that changes nothing writes
 * nothing. Warns once if a sensitive value is stored unencrypted.
 */
function writerFor({ view }: Context, project: LocatedProject, state: StateSession): StateWriter {
  const { specFile, hasSpec, location, isTemporary } = project;
  let isMarked = !hasSpec;
  let mayWarn = !state.encrypted && !isTemporary;
  return {
    current: state.current,
    assertRoomFor: (address) => state.assertRoomFor(address),
    commit(edits) {
      if (mayWarn && edits.some(isSensitive)) {
        mayWarn = false;
        const message = 'Sensitive values are being stored in a state that is not encrypted.';
        view.emit({ type: 'warning', diagnostic: { message, hint: 'Set SHELLFORM_PASSPHRASE to encrypt it.' } });
      }
      if (isMarked) return state.commit(edits);
      isMarked = true;
      const edited = edits.find((edit) => 'header' in edit)?.header ?? state.current.header;
      const header = { ...edited, project: markForState(specFile, location), stage: location.stage };
      const others = edits.filter((edit) => !('header' in edit));
      return state.commit(sameJson(header, state.current.header) ? others : [{ header }, ...others]);
    },
  };
}

function isSensitive(edit: StateEdit): boolean {
  if ('outputs' in edit) return Object.values(edit.outputs).some((output) => output.sensitive);
  if (!('record' in edit) || edit.record.running?.script === 'delete') return false;
  const { sensitive_paths: paths, settings, text } = edit.record;
  return paths !== undefined || (settings.sensitive !== undefined && text !== '');
}
