// Finds where a project's state is: by --state, by SHELLFORM_STATE, by the spec, or by default.

import { existsSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { Environment } from '../../engine/configuration/environment.ts';
import { scopeBeforeWalk } from '../../engine/walk/frame.ts';
import { UserError } from '../../model/diagnostic.ts';
import { isJsonObject, stringifyJson, tryParseJson } from '../../model/util/json.ts';
import { describeType, holdsUnknown, unwrap } from '../../model/value.ts';
import { readText } from '../../platform/disk.ts';
import { realPath } from '../../platform/files.ts';
import type { Variables } from '../../platform/machine.ts';
import type { Term } from '../../spec/declarations.ts';
import { evaluateTerm, referencesOf } from '../../spec/evaluate/terms.ts';
import { unlessFailed } from '../../spec/problems.ts';
import { parseLocation, type StateLocation } from '../../state/location.ts';
import type { Context } from '../context.ts';
import { findSpecFile, loadProject, type Project, projectWithoutSpec } from './project.ts';
import { requestedStage, requireStage, type StagedLocation } from './stage.ts';

export interface LocatedProject extends Project {
  readonly location: StagedLocation;
  /** The project itself names this state, so there is no doubt whose it is. */
  readonly ownsState: boolean;
  /** The state is a test's, in a private folder that goes when the test ends. */
  readonly isTemporary?: true;
}

export const STATE_SUFFIX = '.state.json';

/** For a command that needs the spec and every var. */
export function locateProject(context: Context): LocatedProject {
  const project = loadProject(context);
  requireStage(project.configuration.spec, project.configuration.environment.stage);
  if (project.missing.length > 0) throw new UserError(project.missing);
  return locate(context, project);
}

/** For a command that uses the spec if there is one, and does without missing vars. */
export function locateProjectOrState(context: Context): LocatedProject {
  const specFile = findSpecFile(context);
  if (existsSync(specFile)) return locate(context, loadProject(context));
  const project = locateWithoutSpec(context, specFile);
  if (givenState(context) !== undefined || (project.location.path && hasState(project.location.path))) return project;
  throw new UserError({
    code: 'not_found',
    message: `There is no spec at ${relative(context.machine.cwd, specFile)}, and no state beside it.`,
    hint: 'Run this in the folder of the spec, name the spec with -f, or name the state with --state.',
  });
}

/** SHELLFORM_STAGE may be meant for other projects, so it only refuses the state of another stage. */
function locateWithoutSpec(context: Context, specFile: string): LocatedProject {
  const stage = requestedStage(context);
  const bare = projectWithoutSpec(context, specFile);
  const environment = new Environment(context.machine.variables, {}, stage);
  const staged = locate(context, { ...bare, configuration: { ...bare.configuration, environment } });
  if (stage === undefined || context.options.stage !== undefined) return staged;
  const isFound = givenState(context) !== undefined || hasState(staged.location.path ?? '');
  const project = isFound ? staged : locate(context, bare);
  return { ...project, location: { ...project.location, stage, mayLackStage: true } };
}

/** For a command that needs only the state. A spec is loaded only if it may say where that is. */
export function locateState(context: Context): StagedLocation {
  const specFile = findSpecFile(context);
  const isGiven = givenState(context) !== undefined;
  const text = readSpecText(context, specFile, isGiven);
  const needsSpec = text === undefined || context.options.stage !== undefined || mayHaveKey(text, 'stages');
  if (needsSpec || (!isGiven && mayHaveKey(text, 'state'))) return locateProjectOrState(context).location;
  return locate(context, projectWithoutSpec(context, specFile)).location;
}

/** With the state named, a spec that cannot even be read stands in nobody's way. */
function readSpecText({ machine }: Context, specFile: string, isStateGiven: boolean): string | undefined {
  try {
    return readText(specFile, relative(machine.cwd, specFile));
  } catch (error) {
    if (isStateGiven && error instanceof UserError) return '';
    throw error;
  }
}

/** For a saved plan. Its lineage and serial tie it to a state whose owner was checked when it was made. */
export function locateSaved(context: Context, project: Project, savedLocation: string): LocatedProject {
  if (givenState(context) !== undefined) {
    const located = locate(context, project);
    return { ...located, ownsState: project.hasSpec || located.ownsState };
  }
  const fromSpec = unlessFailed(() => locationInSpec(context, project));
  const fromPlan = parse(context, savedLocation, project.configuration.root);
  // The spec may add credentials, which the plan does not carry, to the same location.
  if (fromSpec?.identity === fromPlan.identity) return withLocation(context, project, fromSpec, true);
  return withLocation(context, project, fromPlan, project.hasSpec);
}

/** The variables that scripts inherit, with what an inner shellform needs for `isMeantForOuterRun`. */
export function variablesForScripts(context: Context, { specFile, configuration }: Project): Variables {
  const { cwd } = context.machine;
  const { stage } = configuration.environment;
  // An inner shellform is then in this run's stage, even if --stage overruled the variable.
  const variables = stage ? { ...context.machine.variables, SHELLFORM_STAGE: stage } : context.machine.variables;
  const state = variables.SHELLFORM_STATE;
  if (!state) return variables;
  if (isMeantForOuterRun(context)) return { ...variables, SHELLFORM_STATE: undefined };
  return { ...variables, SHELLFORM_OUTER_RUN: stringifyJson({ state, spec: realPath(specFile), cwd }) };
}

function locate(context: Context, project: Project): LocatedProject {
  const { spec, environment } = project.configuration;
  requireStage(spec, environment.stage);
  const given = givenState(context);
  if (given === undefined) {
    const own = locationInSpec(context, project);
    const formerLocations = (): StateLocation[] => locationsBeforeStages(context, project, own);
    return withLocation(context, project, { ...own, formerLocations }, true);
  }
  const location = parse(context, given, context.machine.cwd);
  const inSpec = unlessFailed(() => locationInSpec(context, project));
  const term = stateOfStage(project);
  if (term && inSpec && inSpec.identity !== location.identity) {
    for (const secret of [...inSpec.secrets, ...location.secrets]) context.view.conceal(secret);
    const source = context.options.state === undefined ? 'SHELLFORM_STATE' : '--state';
    throw new UserError({
      code: 'usage',
      message: `${source} names ${location.display}, but the state of the stage "${environment.stage}" is ${inSpec.display}.`,
      hint: `Leave out ${source}.`,
    });
  }
  return withLocation(context, project, location, inSpec?.identity === location.identity);
}

function stateOfStage({ configuration: { spec, environment } }: Project): Term | undefined {
  return spec.stages?.get(environment.stage ?? '')?.state;
}

/** Where the project would keep its state if it had no stages, unless that is `own`. */
function locationsBeforeStages(context: Context, project: Project, own: StateLocation): StateLocation[] {
  const { state } = project.configuration.spec;
  const isShared = state && !referencesOf(state).some(({ root }) => root === 'stage');
  const terms = isShared ? [state, undefined] : [undefined];
  const locations = terms.map((term) => evaluateLocation(context, project, term, undefined));
  return locations.filter(({ identity }) => identity !== own.identity);
}

/** Whether a file has the name of a state, or of something that a store keeps beside one. */
export function isNamedAsState(path: string): boolean {
  return `${basename(path)}.`.includes(`${STATE_SUFFIX}.`);
}

/** The states of all the stages. One that this run's vars and environment cannot locate is left out. */
export function statesOfStages(context: Context, project: Project): StateLocation[] {
  const { stages, state } = project.configuration.spec;
  return [...(stages?.values() ?? [])].flatMap(
    (stage) => unlessFailed(() => evaluateLocation(context, project, stage.state ?? state, stage.name)) ?? [],
  );
}

/** Another stage's state holds that stage's secrets, and changes with each of its runs. */
function hideStates(context: Context, project: Project, own: StateLocation): void {
  const { files, spec } = project.configuration;
  for (const { path } of [own, ...statesOfStages(context, project)]) {
    if (path) files.disk.hide((each) => each === path || each.startsWith(`${path}.`));
  }
  if (spec.stages) files.disk.hide(isNamedAsState);
}

function withLocation(
  context: Context,
  project: Project,
  location: StagedLocation,
  ownsState: boolean,
): LocatedProject {
  for (const secret of location.secrets) context.view.conceal(secret);
  hideStates(context, project, location);
  const { stage } = project.configuration.environment;
  return { ...project, location: { ...location, stage, isSpecless: !project.hasSpec }, ownsState };
}

function givenState(context: Context): string | undefined {
  const { options, machine } = context;
  return options.state ?? (isMeantForOuterRun(context) ? undefined : machine.variables.SHELLFORM_STATE || undefined);
}

/** A script that runs `shellform -C ../base` inherits SHELLFORM_STATE, which names its own project's state. */
function isMeantForOuterRun(context: Context): boolean {
  const { SHELLFORM_STATE: state, SHELLFORM_OUTER_RUN: json } = context.machine.variables;
  const outer = state && json && tryParseJson(json);
  if (!state || !isJsonObject(outer) || outer.state !== state) return false;
  const specFile = findSpecFile(context);
  if (!existsSync(specFile) || realPath(specFile) === outer.spec) return false;
  // A relative path, such as prod.json, may name a state of this project too.
  const path = resolve(context.machine.cwd, state);
  return !hasState(path) || realPath(path) === realPath(resolve(String(outer.cwd), state));
}

function locationInSpec(context: Context, project: Project): StateLocation {
  const { spec, environment } = project.configuration;
  return evaluateLocation(context, project, stateOfStage(project) ?? spec.state, environment.stage);
}

function evaluateLocation(
  context: Context,
  { specFile, configuration, missing }: Project,
  term: Term | undefined,
  stage: string | undefined,
): StateLocation {
  const { root } = configuration;
  const byDefault = `./${basename(specFile).replace(/\.(ya?ml|json)$/, '')}${stage ? `.${stage}` : ''}${STATE_SUFFIX}`;
  if (!term) return parse(context, byDefault, root);
  // An environment of its own: a URL with credentials must not be remembered for a saved plan.
  const environment = new Environment(context.machine.variables, {}, stage);
  const value = unwrap(evaluateTerm(term, scopeBeforeWalk({ ...configuration, environment })));
  if (value === null || typeof value === 'string') return parse(context, value ?? byDefault, root);
  const { location } = term;
  if (!holdsUnknown(value)) {
    throw new UserError({ message: `"state" must be text, not ${describeType(value)}.`, location });
  }
  const message = 'The location of the state needs a var that has no value.';
  throw new UserError([{ message, hint: 'Give the var, or name the state with --state.', location }, ...missing]);
}

function parse({ machine }: Context, text: string, baseDir: string): StateLocation {
  return parseLocation(text, baseDir, machine.variables, machine.cwd);
}

/** A run that died before its first snapshot leaves only a journal. */
function hasState(path: string): boolean {
  return existsSync(path) || existsSync(`${path}.journal`);
}

/** Whether a spec may have this key at its top level. It is not parsed, so that a broken spec hides no records. */
function mayHaveKey(spec: string, key: 'state' | 'stages'): boolean {
  const text = spec.replace(/^(\s*#|%).*|^---/gm, '');
  const [, indent = '', first] = /^( *)(\S)/m.exec(text) ?? [];
  const hasBlockKeys = /[\w"']/.test(first ?? '') && !new RegExp(`^${indent}<<`, 'm').test(text);
  return new RegExp(`${hasBlockKeys ? `^ {0,${indent.length}}["']?` : '\\b'}${key}["']?\\s*:`, 'm').test(text);
}
