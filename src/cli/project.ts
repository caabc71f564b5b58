// Finds the spec, its vars and its state.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { SPEC_NAMES, STATE_SUFFIX, type Standpoint, specOfPlan } from '../app/ownership.ts';
import { type Configuration, loadConfiguration, withoutSpec } from '../engine/configuration/configuration.ts';
import { Environment } from '../engine/configuration/environment.ts';
import type { SavedPlan } from '../engine/saved-plan.ts';
import { Frame } from '../engine/walk/frame.ts';
import { outputValue } from '../engine/walk/values.ts';
import { type Diagnostic, type SourceFile, UserError } from '../model/diagnostic.ts';
import { isJsonObject, stringifyJson, tryParseJson } from '../model/json.ts';
import { describeType, holdsUnknown, sensitiveTexts, UNKNOWN, unwrap, type Value } from '../model/value.ts';
import { realPath } from '../platform/checkout.ts';
import { readText } from '../platform/disk.ts';
import type { Variables } from '../platform/machine.ts';
import { evaluateTerm } from '../spec/evaluate/terms.ts';
import { resolveRootVars } from '../spec/load/root-vars.ts';
import { parseLocation, type StateLocation } from '../state/location.ts';
import type { Context } from './context.ts';

export interface Project {
  /** Absolute. */
  readonly specFile: string;
  readonly hasSpec: boolean;
  readonly configuration: Configuration;
  /** Required vars that were not given. */
  readonly missing: readonly Diagnostic[];
}

export interface LocatedProject extends Project {
  readonly location: StateLocation;
  /** The project itself names this state, so there is no doubt whose it is. */
  readonly ownsState: boolean;
}

export function standpointOf({ cwd, flags }: Context, specFile: string): Standpoint {
  const folder = flags.chdir === undefined ? undefined : 'folder';
  return { cwd, specFile, chose: flags.file === undefined ? folder : 'spec' };
}

export function findSpecFile({ cwd, flags }: Context): string {
  const given = resolve(cwd, flags.file ?? '.');
  if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) return given;
  const [found, rival] = SPEC_NAMES.filter((name) => existsSync(join(given, name)));
  if (!rival) return join(given, found ?? SPEC_NAMES[0]);
  throw new UserError({ message: `There are both ${found} and ${rival}.`, hint: 'Remove one, or choose with -f.' });
}

/** The spec, which must be there, with the vars that were given. */
export function loadProject(context: Context): Project {
  const specFile = findSpecFile(context);
  const loaded = loadConfiguration(specFile, new Environment(context.environment));
  const { flags, environment, display } = context;
  const files = (flags.varFile ?? []).map((name) => readVarFile(context.cwd, name));
  const { values, missing, warnings } = resolveRootVars(loaded.spec.root.vars, {
    environment,
    files,
    flags: flags.var ?? [],
  });
  concealVars(context, values);
  for (const diagnostic of warnings) display.emit({ type: 'warning', diagnostic });
  return { specFile, hasSpec: true, configuration: { ...loaded, vars: values }, missing };
}

/** For a command that needs every var. */
export function openProject(context: Context): LocatedProject {
  const project = loadProject(context);
  if (project.missing.length > 0) throw new UserError(project.missing);
  return locate(context, project);
}

/** For a command that uses the spec if there is one, and does without missing vars. */
export function openProjectOrState(context: Context): LocatedProject {
  const specFile = findSpecFile(context);
  if (existsSync(specFile)) return locate(context, loadProject(context));
  const project = locate(context, specless(context, specFile));
  if (givenState(context) !== undefined || (project.location.path && hasState(project.location.path))) return project;
  throw new UserError({
    message: `There is no spec at ${relative(context.cwd, specFile)}, and no state beside it.`,
    hint: 'Run this in the folder of the spec, name the spec with -f, or name the state with --state.',
  });
}

/** For a command that needs only the state. A spec is loaded only if it may say where that is. */
export function findState(context: Context): StateLocation {
  const specFile = findSpecFile(context);
  const text = givenState(context) === undefined ? readText(specFile, relative(context.cwd, specFile)) : '';
  if (text === undefined || mayNameState(text)) return openProjectOrState(context).location;
  return locate(context, specless(context, specFile)).location;
}

/** Whether a spec may have `state` at its top level. It is not parsed, so that a broken spec hides no records. */
function mayNameState(spec: string): boolean {
  const text = spec.replace(/^(\s*#|%).*|^---/gm, '');
  const [, indent = '', first] = /^( *)(\S)/m.exec(text) ?? [];
  const hasBlockKeys = /[\w"']/.test(first ?? '') && !new RegExp(`^${indent}<<`, 'm').test(text);
  return new RegExp(`${hasBlockKeys ? `^ {0,${indent.length}}["']?` : '\\b'}state["']?\\s*:`, 'm').test(text);
}

/** The project as a saved plan carries it. Only its folder and its state are this machine's. */
export function restoreProject(context: Context, saved: SavedPlan, planFile: string): LocatedProject {
  const specFile = specOfPlan(
    standpointOf(context, context.flags.file === undefined ? context.cwd : findSpecFile(context)),
    saved,
    planFile,
  );
  const root = dirname(specFile);
  const environment = new Environment(context.environment, saved.env);
  const loaded = saved.spec.exists
    ? loadConfiguration(join(root, basename(saved.spec.path)), environment, saved.files)
    : withoutSpec(root, environment);
  const vars = new Map<string, Value>(Object.entries(saved.vars).map(([name, value]) => [name, outputValue(value)]));
  concealVars(context, vars);
  const project = { specFile, hasSpec: saved.spec.exists, configuration: { ...loaded, vars }, missing: [] };
  // The plan's lineage and serial tie it to the state that was checked when it was made.
  if (givenState(context) !== undefined) return { ...locate(context, project), ownsState: saved.spec.exists };
  // The spec may add credentials, which the plan does not carry, to the same location.
  const [fromSpec, fromPlan] = [
    tryLocate(context, project),
    parseLocation(saved.state.location, root, context.environment, context.cwd),
  ];
  return withLocation(
    context,
    project,
    fromSpec?.identity === fromPlan.identity ? fromSpec : fromPlan,
    saved.spec.exists || fromSpec?.identity === fromPlan.identity,
  );
}

function concealVars({ display }: Context, vars: ReadonlyMap<string, Value>): void {
  for (const value of vars.values()) {
    for (const text of sensitiveTexts(value)) display.conceal(text);
  }
}

function tryLocate(context: Context, project: Project): StateLocation | undefined {
  try {
    return locationInSpec(context, project);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function specless(context: Context, specFile: string): Project {
  const configuration = withoutSpec(dirname(specFile), new Environment(context.environment));
  return { specFile, hasSpec: false, configuration, missing: [] };
}

/** A run that died before its first snapshot leaves only a journal. */
function hasState(path: string): boolean {
  return existsSync(path) || existsSync(`${path}.journal`);
}

function givenState(context: Context): string | undefined {
  return (
    context.flags.state ?? (isMeantForOuterRun(context) ? undefined : context.environment.SHELLFORM_STATE || undefined)
  );
}

/** A script that runs `shellform -C ../base` inherits SHELLFORM_STATE, which names its own project's state. */
function isMeantForOuterRun(context: Context): boolean {
  const { cwd, environment } = context;
  const outer = tryParseJson(environment.SHELLFORM_OUTER_RUN ?? '');
  if (!isJsonObject(outer) || typeof outer.state !== 'string' || outer.state !== environment.SHELLFORM_STATE)
    return false;
  const specFile = findSpecFile(context);
  if (!existsSync(specFile) || realPath(specFile) === outer.spec) return false;
  // A relative path, such as prod.json, may name a state of this project too.
  const path = resolve(cwd, outer.state);
  return !hasState(path) || realPath(path) === realPath(resolve(String(outer.cwd), outer.state));
}

/** The variables that scripts inherit, with what an inner shellform needs for `isMeantForOuterRun`. */
export function variablesForScripts(context: Context, { specFile }: Project): Variables {
  const { cwd, environment } = context;
  const state = environment.SHELLFORM_STATE;
  if (!state) return environment;
  if (isMeantForOuterRun(context)) return { ...environment, SHELLFORM_STATE: undefined };
  return { ...environment, SHELLFORM_OUTER_RUN: stringifyJson({ state, spec: realPath(specFile), cwd }) };
}

function locate(context: Context, project: Project): LocatedProject {
  const given = givenState(context);
  const location =
    given === undefined
      ? locationInSpec(context, project)
      : parseLocation(given, context.cwd, context.environment, context.cwd);
  const ownsState = given === undefined || tryLocate(context, project)?.identity === location.identity;
  return withLocation(context, project, location, ownsState);
}

function withLocation(
  { display }: Context,
  project: Project,
  location: StateLocation,
  ownsState: boolean,
): LocatedProject {
  for (const secret of location.secrets) display.conceal(secret);
  const { path } = location;
  if (path) project.configuration.files.disk.hide((each) => each === path || each.startsWith(`${path}.`));
  return { ...project, location, ownsState };
}

function locationInSpec(context: Context, { specFile, configuration, missing }: Project): StateLocation {
  const { spec, root, vars, files } = configuration;
  const byDefault = `./${basename(specFile).replace(/\.(ya?ml|json)$/, '')}${STATE_SUFFIX}`;
  if (!spec.state) return parseLocation(byDefault, root, context.environment, context.cwd);
  const frame = new Frame(spec.root, '');
  for (const name of spec.root.vars.keys()) frame.vars.set(name, vars.has(name) ? (vars.get(name) ?? null) : UNKNOWN);
  // An environment of its own: a URL with credentials must not be remembered for a saved plan.
  const value = unwrap(evaluateTerm(spec.state, frame.scope(new Environment(context.environment), files)));
  if (typeof value === 'string') return parseLocation(value, root, context.environment, context.cwd);
  if (value === null) return parseLocation(byDefault, root, context.environment, context.cwd);
  const { location } = spec.state;
  if (!holdsUnknown(value)) {
    throw new UserError({ message: `"state" must be text, not ${describeType(value)}.`, location });
  }
  const hint = 'Give the var, or name the state with --state.';
  throw new UserError([
    { message: 'The location of the state needs a var that has no value.', hint, location },
    ...missing,
  ]);
}

function readVarFile(cwd: string, name: string): SourceFile {
  const text = readText(resolve(cwd, name), name);
  if (text !== undefined) return { name, text };
  throw new UserError({
    message: `There is no var file ${name}.`,
    hint: 'Its path is relative to the current folder.',
  });
}
