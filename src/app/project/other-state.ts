// Opens the state of another project, for a `shellform` data source.
import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { diagnosticsOf, mapDiagnostics, UserError } from '../../model/diagnostic.ts';
import type { RecordedOutput } from '../../model/record.ts';
import type { Dict } from '../../model/util/dict.ts';
import { resolvePath } from '../../platform/machine.ts';
import type { ShellformSource } from '../../spec/fields/other-outputs.ts';
import { PassphraseError } from '../../state/errors.ts';
import { parseLocation } from '../../state/location.ts';
import type { Context } from '../context.ts';
import { locateState } from './locate.ts';
import { peekState } from './peek.ts';
import { findSpecFile } from './project.ts';
import { checkStage, hasRecords, type StagedLocation } from './stage.ts';

export async function readOtherOutputs(
  context: Context,
  configuration: Configuration,
  source: ShellformSource,
  passphrase: string | undefined,
): Promise<Dict<RecordedOutput>> {
  const other = contextFor(context, configuration, source, passphrase);
  const location = locateOther(other, configuration, source);
  try {
    const state = await peekState(other, location);
    if (!state) {
      const hint = 'Apply that project first.';
      throw new UserError({ code: 'not_found', message: `There is no state at ${location.display}.`, hint });
    }
    if ('dir' in source) checkStage(location, state);
    if (hasRecords(state)) return state.outputs;
    // Taking this for a project with no outputs could delete all that is made from them.
    const hint =
      'Apply that project first. If "state claim" has moved its records to a stage, name that stage\'s state.';
    throw new UserError({ code: 'not_found', message: `The state at ${location.display} is empty.`, hint });
  } catch (error) {
    if (!(error instanceof PassphraseError)) throw error;
    const hint = `Give that state's passphrase under "shellform", as in "passphrase: {env: NAME}".`;
    throw mapDiagnostics(error, (each) => ({ ...each, hint }));
  }
}

/** None of this run's flags is meant for the other project, and nor are that project's warnings meant for this run. */
function contextFor(
  context: Context,
  { root, environment }: Configuration,
  source: ShellformSource,
  passphrase: string | undefined,
): Context {
  const { command, machine, view, stop } = context;
  const variables = {
    ...machine.variables,
    SHELLFORM_STATE: undefined,
    // As a variable it is ignored by a spec that has no stages.
    SHELLFORM_STAGE: environment.stage ?? machine.variables.SHELLFORM_STAGE,
    SHELLFORM_PASSPHRASE: passphrase ?? machine.variables.SHELLFORM_PASSPHRASE,
  };
  return {
    command,
    options: 'dir' in source ? { file: resolvePath(machine, root, source.dir), stage: source.stage } : {},
    machine: { ...machine, variables },
    choseFolder: true,
    view: { conceal: (text) => view.conceal(text), emit() {}, async plan() {}, summary() {} },
    stop,
  };
}

function locateOther(other: Context, { root }: Configuration, source: ShellformSource): StagedLocation {
  const { cwd, variables } = other.machine;
  if ('state' in source) return parseLocation(source.state, resolve(root, source.base), variables, cwd);
  const specFile = findSpecFile(other);
  if (existsSync(specFile)) {
    try {
      return locateState(other);
    } catch (error) {
      const hint = 'Name one of the stages of that spec, if it has any, with "stage" under "shellform".';
      throw new UserError(
        diagnosticsOf(error).map((each) => (each.code === 'usage' ? { ...each, code: 'invalid_spec', hint } : each)),
      );
    }
  }
  throw new UserError({
    code: 'not_found',
    message: `There is no spec at ${relative(cwd, specFile)}.`,
    hint: 'Correct "dir", which starts from the folder of this spec, or name the state with "state".',
  });
}
