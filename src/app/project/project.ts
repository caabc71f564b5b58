// Finds the spec, and loads it with its vars.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Configuration, loadConfiguration, withoutSpec } from '../../engine/configuration/configuration.ts';
import { Environment } from '../../engine/configuration/environment.ts';
import { type Diagnostic, type SourceFile, UserError, withCode } from '../../model/diagnostic.ts';
import { stringifyJson } from '../../model/util/json.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import { sensitiveTexts, type Value } from '../../model/value.ts';
import { readText } from '../../platform/disk.ts';
import { resolvePath } from '../../platform/machine.ts';
import type { StageDeclaration } from '../../spec/declarations.ts';
import { resolveRootVars } from '../../spec/load/root-vars.ts';
import type { Context } from '../context.ts';
import { chooseStage } from './stage.ts';

export interface Project {
  /** Absolute. */
  readonly specFile: string;
  readonly hasSpec: boolean;
  readonly configuration: Configuration;
  /** Required vars that were not given, or var files of the stage that are not here. */
  readonly missing: readonly Diagnostic[];
}

export const SPEC_NAMES = ['shellform.yaml', 'shellform.yml'] as const;

/** A rough guess, since the count is needed before the spec is parsed. */
const BYTES_PER_RESOURCE = 150;

/** Where the spec is, or would be. */
export function findSpecFile({ machine, options }: Context): string {
  const given = resolve(machine.cwd, options.file ?? '.');
  if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) return given;
  const [found, rival] = SPEC_NAMES.filter((name) => existsSync(join(given, name)));
  if (!rival) return join(given, found ?? SPEC_NAMES[0]);
  const hint = 'Remove one, or choose with -f.';
  throw new UserError({ code: 'invalid_spec', message: `There are both ${found} and ${rival}.`, hint });
}

/** The spec, which must be there, with the vars that were given. To load it is to validate it. */
export function loadProject(context: Context): Project {
  const { options, machine, view } = context;
  const specFile = findSpecFile(context);
  context.expectResources?.((statSync(specFile, { throwIfNoEntry: false })?.size ?? 0) / BYTES_PER_RESOURCE);
  try {
    const loaded = loadConfiguration(specFile, new Environment(machine.variables), undefined, machine.cwd);
    const declared = loaded.spec.root.vars;
    const files = [
      ...(options.varFile ?? []).map((name) => readVarFile(machine.cwd, name)),
      ...typedVars(context, declared),
    ];
    const folders = { root: loaded.root, cwd: machine.cwd };
    const stage = chooseStage(context, loaded.spec);
    const { found, absent } = stageFiles(context, loaded.root, stage);
    const fromStage = { files: found, vars: stage?.vars ?? [] };
    const given = { stage: fromStage, environment: machine.variables, files, flags: options.var ?? [], folders };
    const { values, missing, warnings } = resolveRootVars(declared, given);
    concealVars(context, values);
    for (const diagnostic of warnings) view.emit({ type: 'warning', diagnostic });
    const environment = new Environment(machine.variables, {}, stage?.name);
    // Any var could have been in a file that is absent, so no default may stand in for it.
    const [vars, lacking] = absent.length > 0 ? [new Map<string, Value>(), absent] : [values, missing];
    return { specFile, hasSpec: true, configuration: { ...loaded, environment, vars }, missing: lacking };
  } catch (error) {
    throw error instanceof UserError ? withCode('invalid_spec', error) : error;
  }
}

/** Checks the vars of the stage that was named, or else those of every stage. A var file may be absent, as a var may. */
export function checkStages(context: Context, { configuration }: Project): void {
  const { spec, root, environment } = configuration;
  for (const stage of spec.stages?.values() ?? []) {
    if ((environment.stage ?? stage.name) !== stage.name) continue;
    const { found, absent } = stageFiles(context, root, stage);
    // The named stage's files were read with the project.
    const given = { stage: { files: environment.stage ? [] : found, vars: [] }, environment: {}, files: [], flags: [] };
    const { warnings } = resolveRootVars(spec.root.vars, given);
    for (const diagnostic of [...absent, ...warnings]) context.view.emit({ type: 'warning', diagnostic });
  }
}

function stageFiles(
  { machine }: Context,
  root: string,
  stage: StageDeclaration | undefined,
): { found: SourceFile[]; absent: Diagnostic[] } {
  const found: SourceFile[] = [];
  const absent: Diagnostic[] = [];
  for (const { path, location } of stage?.varFiles ?? []) {
    const absolute = resolvePath(machine, root, path);
    const name = relative(machine.cwd, absolute);
    const text = readText(absolute, name);
    const hint = 'Its path starts from the folder of the spec.';
    if (text === undefined)
      absent.push({ code: 'not_found', message: `There is no var file ${name}.`, hint, location });
    else found.push({ name, text });
  }
  return { found, absent };
}

export function projectWithoutSpec({ machine }: Context, specFile: string): Project {
  const configuration = withoutSpec(dirname(specFile), new Environment(machine.variables));
  return { specFile, hasSpec: false, configuration, missing: [] };
}

export function concealVars({ view }: Context, vars: ReadonlyMap<string, Value>): void {
  for (const value of vars.values()) {
    for (const text of sensitiveTexts(value)) view.conceal(text);
  }
}

function readVarFile(cwd: string, name: string): SourceFile {
  const text = readText(resolve(cwd, name), name);
  if (text !== undefined) return { name, text };
  const hint = 'Its path is relative to the current folder.';
  throw new UserError({ code: 'not_found', message: `There is no var file ${name}.`, hint });
}

/** They go in as a JSON var file, which keeps their types. As with `--var`, an unknown name is an error. */
function typedVars({ options: { vars = {} } }: Context, declared: ReadonlyMap<string, unknown>): SourceFile[] {
  const names = Object.keys(vars).filter((name) => vars[name] !== undefined);
  const stray = names.find((name) => !declared.has(name));
  if (stray === undefined) return names.length > 0 ? [{ name: 'vars', text: stringifyJson(vars, 2) }] : [];
  throw new UserError({ message: `The spec declares no var "${stray}".`, hint: didYouMean(stray, declared.keys()) });
}
