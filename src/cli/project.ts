// Finds the spec, its vars and its state.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { type Configuration, loadConfiguration, withoutSpec } from '../engine/configuration/configuration.ts';
import { Environment } from '../engine/configuration/environment.ts';
import type { SavedPlan } from '../engine/saved-plan.ts';
import { Frame } from '../engine/walk/frame.ts';
import { outputValue } from '../engine/walk/values.ts';
import { type Diagnostic, type SourceFile, UserError } from '../model/diagnostic.ts';
import { describeType, holdsUnknown, sensitiveTexts, UNKNOWN, unwrap, type Value } from '../model/value.ts';
import { readText } from '../platform/disk.ts';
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
}

const SPEC_NAMES = ['shellform.yaml', 'shellform.yml'] as const;

const STATE_SUFFIX = '.state.json';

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
  const project = locate(context, specless(context, formerSpec(context) ?? specFile));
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
  if (text === undefined || /\bstate["']?\s*:/.test(text)) return openProjectOrState(context).location;
  return locate(context, specless(context, specFile)).location;
}

/** The project as a saved plan carries it. Only its folder and its state are this machine's. */
export function restoreProject(context: Context, saved: SavedPlan): LocatedProject {
  const specFile = context.flags.file === undefined ? resolve(context.cwd, saved.spec.path) : findSpecFile(context);
  const root = dirname(specFile);
  const environment = new Environment(context.environment, saved.env);
  const loaded = saved.spec.exists
    ? loadConfiguration(join(root, basename(saved.spec.path)), environment, saved.files)
    : withoutSpec(root, environment);
  const vars = new Map<string, Value>(Object.entries(saved.vars).map(([name, value]) => [name, outputValue(value)]));
  concealVars(context, vars);
  const project = { specFile, hasSpec: saved.spec.exists, configuration: { ...loaded, vars }, missing: [] };
  if (givenState(context) !== undefined) return locate(context, project);
  // The spec may add credentials, which the plan does not carry, to the same location.
  const [fromSpec, fromPlan] = [
    tryLocate(context, project),
    parseLocation(saved.state.location, root, context.environment, context.cwd),
  ];
  return withLocation(context, project, fromSpec?.identity === fromPlan.identity ? fromSpec : fromPlan);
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

/**
 * Where the spec of a state named with --state must have been, if that shows. Recorded scripts run from
 * its folder: in the current one, a relative path in a `delete` could hit something else.
 */
function formerSpec(context: Context): string | undefined {
  const given = context.flags.file === undefined ? givenState(context) : undefined;
  const path =
    given === undefined ? undefined : parseLocation(given, context.cwd, context.environment, context.cwd).path;
  if (!path?.endsWith(STATE_SUFFIX)) return undefined;
  const stem = path.slice(0, -STATE_SUFFIX.length);
  const isBesideSpec = ['yaml', 'yml'].some((extension) => existsSync(`${stem}.${extension}`));
  return basename(stem) === 'shellform' || isBesideSpec ? `${stem}.yaml` : undefined;
}

/** A run that died before its first snapshot leaves only a journal. */
function hasState(path: string): boolean {
  return existsSync(path) || existsSync(`${path}.journal`);
}

function givenState({ flags, environment }: Context): string | undefined {
  return flags.state ?? (environment.SHELLFORM_STATE || undefined);
}

function locate(context: Context, project: Project): LocatedProject {
  const given = givenState(context);
  const location =
    given === undefined
      ? locationInSpec(context, project)
      : parseLocation(given, context.cwd, context.environment, context.cwd);
  return withLocation(context, project, location);
}

function withLocation({ display }: Context, project: Project, location: StateLocation): LocatedProject {
  for (const secret of location.secrets) display.conceal(secret);
  const { path } = location;
  if (path) project.configuration.files.disk.hide((each) => each === path || each.startsWith(`${path}.`));
  return { ...project, location };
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
