// Saved plans on disk. engine/saved-plan.ts has what is in them.

import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { loadConfiguration, withoutSpec } from '../engine/configuration/configuration.ts';
import { Environment } from '../engine/configuration/environment.ts';
import { recordedOutputs } from '../engine/plan/outputs.ts';
import type { Planned } from '../engine/plan/planned.ts';
import type { Run } from '../engine/run.ts';
import { parsePlan, type SavedPlan, serializePlan } from '../engine/saved-plan.ts';
import { errorCode, errorMessage, UserError } from '../model/diagnostic.ts';
import type { Plan } from '../model/plan.ts';
import type { Dict } from '../model/util/dict.ts';
import { realPath } from '../platform/files.ts';
import { restorePlan } from '../redaction/stored-plan.ts';
import { seal, unseal } from '../state/format/encryption.ts';
import { parseLocation } from '../state/location.ts';
import { type Context, passphraseOf } from './context.ts';
import { type LocatedProject, locateSaved, statesOfStages } from './project/locate.ts';
import { markProject, specOfPlan } from './project/ownership.ts';
import { concealVars } from './project/project.ts';
import { requestedStage } from './project/stage.ts';

/** What a store keeps beside a state file, after its name. */
const STATE_PART = /^($|\.(journal|backup|previous|history(-\d+)?|lock|rescue-\w+|damaged-[\w-]+)($|\/))/;

/** Refuses a name that leads, by any links, to something that must not be overwritten. */
export function checkPlanPath(context: Context, project: LocatedProject, name: string): void {
  const { machine, options } = context;
  const { cwd } = machine;
  const { root, files, spec } = project.configuration;
  const states = [project.location, ...statesOfStages(context, project)].map(({ identity }) => identity);
  const path = resolve(cwd, name);
  const target = parseLocation(path, cwd).identity;
  const inputs = [
    ...Object.keys(files.save().read).map((each) => resolve(root, each)),
    ...[...(spec.stages?.values() ?? [])].flatMap(({ varFiles }) => varFiles.map((each) => resolve(root, each.path))),
    ...(options.varFile ?? []).map((each) => resolve(cwd, each)),
  ];
  let what: string | undefined;
  if (inputs.some((each) => realPath(each) === target)) what = 'a file that the plan is made from';
  if (realPath(project.specFile) === target) what = 'the spec';
  if (states.some((state) => target.startsWith(state) && STATE_PART.test(target.slice(state.length))))
    what = 'the state';
  const hint = 'Choose another name.';
  if (what) throw new UserError({ code: 'usage', message: `--out ${name} would overwrite ${what}.`, hint });
  files.disk.hide((each) => each === path);
}

/** The plan, with the state and the stage that it is for. */
export function namedPlan({ stateName, configuration, state }: Run, { plan }: Planned): Plan {
  return { ...plan, state: stateName, stage: state.current.header?.stage ?? configuration.environment.stage };
}

export async function savePlan(
  context: Context,
  project: LocatedProject,
  run: Run,
  planned: Planned,
  name: string,
): Promise<void> {
  const { specFile, hasSpec, location, configuration } = project;
  const { cwd } = context.machine;
  const isRelative = location.path && !isAbsolute(location.portable) && !location.portable.startsWith('~/');
  const path = resolve(cwd, name);
  const text = serializePlan(planned, run, {
    project: markProject(specFile, path),
    shown: context.view.storedPlan?.(namedPlan(run, planned)),
    spec: { path: relative(cwd, specFile), exists: hasSpec },
    location: isRelative ? `./${relative(configuration.root, location.path)}` : location.portable,
  });
  const draft = `${path}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    // By rename, so that it is private even where a readable file stood.
    writeFileSync(draft, await seal(text, passphraseOf(context), 'plan'), { mode: 0o600, flag: 'wx' });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    // The rest of the system's message names the draft.
    const why = errorMessage(error).replace(/, \w+ '.*/s, '');
    throw new UserError({ message: `Cannot save the plan as ${name}: ${why}.` });
  }
}

export async function readPlan(context: Context, name: string): Promise<SavedPlan> {
  let text: string;
  try {
    text = readFileSync(resolve(context.machine.cwd, name), 'utf8');
  } catch (error) {
    const reasons: Dict<string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    throw new UserError({
      code: 'invalid_plan',
      message: `Cannot read the saved plan ${name}: ${reasons[errorCode(error) ?? ''] ?? errorMessage(error)}.`,
      hint: 'To name a spec use -f, a folder -C, and a resource --target.',
    });
  }
  return parsePlan(await unseal(text, passphraseOf(context), 'plan', name), name);
}

/** Shows a saved plan from the file alone. Whether it is stale is not known without the state. */
export async function showSaved(context: Context, file: string): Promise<Plan> {
  const { shown } = await readPlan(context, file);
  if (shown === undefined) {
    const message = `${file} was saved by an older shellform, which kept nothing to show.`;
    throw new UserError({ code: 'invalid_plan', message, hint: 'It can still be applied. To see it, plan again.' });
  }
  const plan = restorePlan(shown);
  await context.view.plan(plan);
  return plan;
}

/** The project as a saved plan carries it. Only its folder and its state are this machine's. */
export function restoreProject(context: Context, saved: SavedPlan, name: string): LocatedProject {
  const { cwd, variables } = context.machine;
  checkSameStage(context, saved, name);
  const planFile = resolve(cwd, name);
  const specFile = specOfPlan(context, saved, planFile);
  const root = dirname(specFile);
  const environment = new Environment(variables, saved.env, saved.stage);
  const loaded = saved.spec.exists
    ? loadConfiguration(join(root, basename(saved.spec.path)), environment, saved.files, cwd)
    : withoutSpec(root, environment);
  loaded.files.disk.hide((each) => each === planFile);
  const vars = recordedOutputs(saved.vars);
  concealVars(context, vars);
  const project = { specFile, hasSpec: saved.spec.exists, configuration: { ...loaded, vars }, missing: [] };
  return locateSaved(context, project, saved.state.location);
}

/** A saved plan brings its stage, so none need be named. A plan that has none ignores SHELLFORM_STAGE. */
function checkSameStage(context: Context, { stage }: SavedPlan, name: string): void {
  const requested = stage === undefined ? context.options.stage : requestedStage(context);
  if (requested === undefined || requested === stage) return;
  throw new UserError({
    code: 'wrong_project',
    message: `${name} was made for ${stage === undefined ? 'no stage' : `the stage "${stage}"`}, not for "${requested}".`,
    hint: 'Nothing was changed. Check which plan this is, and --stage or SHELLFORM_STAGE.',
  });
}
