// Opens what a command works with, and closes it again whatever happens.
import { setMaxListeners } from 'node:events';
import { declaredSecrets } from '../engine/configuration/declared-secrets.ts';
import type { Run } from '../engine/run.ts';
import { hiddenInRecord } from '../engine/walk/values.ts';
import { own } from '../model/dict.ts';
import type { StateEdit, StateWriter } from '../model/record.ts';
import { withFolder } from '../script/missing-folders.ts';
import { openWorkspace } from '../script/workspace.ts';
import type { StateLocation } from '../state/location.ts';
import { type OpenOptions, openState, type StateSession } from '../state/session.ts';
import { type Context, passphraseOf } from './context.ts';
import { explain } from './explain.ts';
import type { LocatedProject } from './project.ts';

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
  { configuration, location }: LocatedProject,
  access: OpenOptions['access'],
  use: (run: Run, state: StateSession) => Promise<number>,
): Promise<number> {
  const { display, environment, interrupts, flags } = context;
  for (const name of declaredSecrets(configuration.spec.root).variables) display.conceal(own(environment, name) ?? '');
  return withState(context, location, { access }, async (state) => {
    const signal = AbortSignal.any([interrupts.stop, state.lost]);
    // Each waiting script and retry listens to it.
    setMaxListeners(0, signal);
    const workspace = await openWorkspace({
      stateIdentity: location.identity,
      environment,
      signal,
      emit: (event) => display.emit(event),
    });
    interrupts.kill.addEventListener('abort', () => workspace.killAll());
    interrupts.isBusy = true;
    try {
      const run: Run = {
        configuration,
        state: state.encrypted ? state : warningOfPlainSecrets(context, state),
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
