// Which project a state or a saved plan belongs to. A recorded `rm -rf data` is only right in that project's folder.
// No absolute path can tell, since checkouts are moved and cloned. docs/state.md gives the rules in their order.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { usesProjectFolder } from '../../decide/guards/folder-use.ts';
import { type Configuration, withoutSpec } from '../../engine/configuration/configuration.ts';
import type { SavedPlan } from '../../engine/saved-plan.ts';
import { blockIn, moduleAt } from '../../engine/walk/lookup.ts';
import { parseAddress } from '../../model/address.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { ProjectMark, State } from '../../model/record.ts';
import { keysWhere } from '../../model/util/maps.ts';
import { listSome, shellQuote } from '../../model/util/text.ts';
import { checkoutOf } from '../../platform/checkout.ts';
import { readText } from '../../platform/disk.ts';
import { realPath } from '../../platform/files.ts';
import { type ModuleDeclaration, modulesIn } from '../../spec/declarations.ts';
import type { StateLocation } from '../../state/location.ts';
import type { Context } from '../context.ts';
import { type LocatedProject, STATE_SUFFIX } from './locate.ts';
import { findSpecFile, SPEC_NAMES } from './project.ts';

/** Where the user stands. */
interface Standpoint {
  readonly cwd: string;
  /** The spec that the run looked for, absolute. It need not exist. */
  readonly specFile: string;
  /** What the user chose with `-f` or `-C`, if anything. */
  readonly chose: 'spec' | 'folder' | undefined;
  readonly isCi: boolean;
}

/** Nearly every CI service sets the first. The others are for Azure Pipelines, Jenkins, TeamCity and CodeBuild. */
const CI_VARIABLES = ['CI', 'TF_BUILD', 'JENKINS_URL', 'TEAMCITY_VERSION', 'CODEBUILD_BUILD_ID'];

/** `file` is the state or the plan that will carry the mark, if that is a file. */
export function markProject(specFile: string, file: string | undefined): ProjectMark {
  const folder = realPath(dirname(specFile));
  const checkout = checkoutOf(folder);
  const git = checkout && { path: relative(checkout.root, folder) || '.', repository: checkout.repository };
  const holds = file !== undefined && isInside(realPath(file), folder) ? relative(folder, realPath(file)) : undefined;
  return { spec: basename(specFile), holds, folder, git };
}

/** A state in its project's folder moves with it, and may be in git, so it records no absolute path. */
export function markForState(specFile: string, location: StateLocation): ProjectMark {
  const mark = markProject(specFile, location.path);
  return mark.holds === undefined ? mark : { ...mark, folder: undefined };
}

/** A state that is pushed to a folder with no spec has left its project's, even if it keeps its name. */
export function asPushedTo(location: StateLocation, state: State): State {
  const mark = state.header?.project;
  const around = mark && specAround(mark, location.path);
  if (!mark || around === undefined || existsSync(around)) return state;
  return { ...state, header: { ...state.header, project: { ...mark, holds: undefined } } };
}

/** The configuration, rooted where the state's scripts were meant to run. Refuses another project's state. */
export function placeScripts(context: Context, project: LocatedProject, state: State): Configuration {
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
    const hint = "If they need the project's files, name its folder with -C.";
    context.view.emit({ type: 'warning', diagnostic: { message, hint } });
  } else {
    context.view.emit({ type: 'note', message: `There is no spec here, so the recorded scripts run from ${folder}.` });
  }
  return withoutSpec(folder, configuration.environment);
}

function standpointOf({ machine, options, choseFolder }: Context, specFile: string): Standpoint {
  const folder = choseFolder ? 'folder' : undefined;
  const isCi = CI_VARIABLES.some((name) => !['', '0', 'false'].includes(machine.variables[name] ?? ''));
  return { cwd: machine.cwd, specFile, chose: options.file === undefined ? folder : 'spec', isCi };
}

/** Refuses a state from `--state` or SHELLFORM_STATE unless it shows that it belongs to the spec at hand. */
function checkOwner(here: Standpoint, spec: ModuleDeclaration, location: StateLocation, state: State): void {
  if (state.resources.size === 0) return;
  const folder = realPath(dirname(here.specFile));
  const mark = state.header?.project;
  const isOtherRepository = differ(mark?.git?.repository, checkoutOf(folder)?.repository);
  if (mark?.folder === folder && !isOtherRepository) return;

  const around = mark && specAround(mark, location.path);
  const nearby = mark ? specInCheckout(mark, folder) : specAbove(location, folder);
  const owner = [around, specNamedLike(here, location), nearby].find(exists);
  if (owner !== undefined) {
    if (realPath(dirname(owner)) === folder) return;
    throw new UserError({
      code: 'wrong_project',
      message: `The state ${location.display} belongs to the project in ${dirname(owner)}, so its scripts must not run here.`,
      hint: `Run this with ${flagsFor(here, owner)}. To hand the state over to this project, name it under "state" in this spec.`,
    });
  }

  if (here.chose === 'spec') return;
  // Its folder may be that of a project whose spec was removed.
  if (around !== undefined && dirname(around) === folder) return;
  const likeness = around === undefined ? likenessOf(spec, state) : 'none';
  if (likeness === 'close') return;
  const recorded = around ?? [mark && recordedSpec(mark)].find((path) => exists(path) && dirname(path) !== folder);
  if (likeness === 'loose' && recorded === undefined && !isOtherRepository) return;
  throw new UserError({
    code: 'wrong_project',
    message: `The state ${location.display} seems to belong to another project, so its scripts must not run here.`,
    hint:
      `${recorded ? `Run this with ${flagsFor(here, recorded)}` : "Run this in that project's folder"}. ` +
      `If the state is this project's, say so with -f ${shellQuote(relative(here.cwd, here.specFile))} until an apply has changed it.`,
  });
}

/**
 * For a run without a spec: the folder in which the recorded scripts run. If that is not on this machine, it is a
 * path where nothing is, and `isStandIn` is set.
 */
function folderOfState(here: Standpoint, location: StateLocation, state: State): { folder: string; isStandIn?: true } {
  const current = dirname(here.specFile);
  if (state.resources.size === 0) return { folder: current };
  const mark = state.header?.project;
  const named = specNamedLike(here, location);
  const candidates = mark
    ? [specAround(mark, location.path), specInCheckout(mark, current), recordedSpec(mark), named]
    : [named, specAbove(location, current)];
  const found = candidates.find((spec) => spec !== undefined && existsSync(dirname(spec)));
  // Format 1 gives only hints, and -f has always overruled those.
  if (found !== undefined && (mark || here.chose !== 'spec')) return { folder: dirname(found) };

  const { path } = location;
  if (here.chose || (path && dirname(path) === current)) return { folder: current };
  // A CI job has a new folder each time, so what an earlier one left in its own is gone with it.
  if (!here.isCi) refuseFolderUse(state, mark);
  if (isEmpty(current)) return { folder: current };
  if (path && mark?.folder === undefined) {
    throw new UserError({
      code: 'wrong_project',
      message: `There is no spec here, and the state ${location.display} does not show where its project is.`,
      hint: 'Name the folder in which its scripts should run with -C, as in "-C ." for this one.',
    });
  }
  // As deep as the real one, so that `../data` finds nothing either.
  return { folder: join(tmpdir(), `shellform-${randomUUID()}`, mark?.folder ?? 'a/b/project'), isStandIn: true };
}

/** The project may only have been moved. Its objects would then stay, while a delete elsewhere dropped their records. */
function refuseFolderUse({ resources }: State, mark: ProjectMark | undefined): void {
  const addresses = keysWhere(resources, usesProjectFolder);
  if (addresses.length === 0) return;
  const where = mark?.folder ? `is no longer in ${mark.folder}` : 'is not known';
  throw new UserError({
    code: 'wrong_project',
    message: `There is no spec here, and the state's project ${where}. The scripts of ${listSome(addresses)} seem to use files in its folder.`,
    hint: 'Name the folder where the project is now with -C. If it is gone for good, pass -C with an empty folder.',
  });
}

/** The spec file, on this machine, in whose folder a saved plan is applied. It need not exist. */
export function specOfPlan(context: Context, saved: SavedPlan, planFile: string): string {
  if (context.options.file !== undefined) return findSpecFile(context);
  const asTyped = resolve(context.machine.cwd, saved.spec.path);
  const here = standpointOf(context, asTyped);
  const name = basename(asTyped);
  const mark = saved.project;
  const around = mark ? specAround(mark, planFile) : resolve(dirname(planFile), saved.spec.path);
  const recorded = mark && recordedSpec(mark);
  const isSame = (path: string | undefined): boolean => !!path && readText(path, name) === saved.files.read[name];
  // A folder that holds the project is no clone of it, whatever its own spec says.
  const isParent = exists(recorded) && isInside(dirname(recorded), realPath(dirname(asTyped)));
  const found = [
    mark && specInCheckout(mark, here.cwd),
    mark || isSame(around) ? around : undefined,
    isSame(asTyped) && !isParent ? asTyped : undefined,
    recorded,
  ].find(exists);
  if (found !== undefined) return found;
  // The spec has been edited since, or this job has the plan and no checkout.
  if (around !== undefined && realPath(around) === realPath(asTyped)) return asTyped;
  if (!existsSync(asTyped) && (here.chose || isEmpty(here.cwd))) return asTyped;
  throw new UserError({
    code: 'wrong_project',
    message: `The project that the saved plan ${relative(here.cwd, planFile)} was made for is not here.`,
    hint: `Run this in that project's folder, or name its spec with -f, as in "-f ${shellQuote(saved.spec.path)}".`,
  });
}

/** The spec of the folder that holds the file just as the project held it: the two were moved or copied together. */
function specAround({ holds, spec }: ProjectMark, file: string | undefined): string | undefined {
  const path = file && realPath(file);
  return holds !== undefined && path?.endsWith(`/${holds}`) ? join(path.slice(0, -holds.length), spec) : undefined;
}

/** The spec at the recorded path in the checkout that holds `folder`, unless that is of another repository. */
function specInCheckout({ git, spec }: ProjectMark, folder: string): string | undefined {
  const checkout = git && checkoutOf(realPath(folder));
  if (!checkout || checkout.repository !== git.repository) return undefined;
  const path = join(checkout.root, git.path, spec);
  // Two checkouts that have no origin may be of anything, so they can only show that the project is elsewhere.
  return git.repository !== undefined || dirname(path) !== realPath(folder) ? path : undefined;
}

function recordedSpec({ folder, spec }: ProjectMark): string | undefined {
  return folder && join(folder, spec);
}

/** `a/x.state.json` is the default state of `a/x.yaml`, even as a link to a file elsewhere. */
function specNamedLike({ cwd }: Standpoint, { path, portable }: StateLocation): string | undefined {
  if (path === undefined) return undefined;
  const stems = [resolve(cwd, portable), path].flatMap((each) =>
    each.endsWith(STATE_SUFFIX) ? each.slice(0, -STATE_SUFFIX.length) : [],
  );
  const specs = stems.flatMap((stem) => ['yaml', 'yml', 'json'].map((extension) => `${stem}.${extension}`));
  return specs.find(exists) ?? specs.find((spec) => basename(spec) === SPEC_NAMES[0]);
}

/** For format 1, which has no mark: the nearest spec above the state, short of the folders that also hold ours. */
function specAbove({ path }: StateLocation, ours: string): string | undefined {
  if (path === undefined) return undefined;
  for (let folder = dirname(realPath(path)); !isInside(ours, folder); folder = dirname(folder)) {
    const spec = SPEC_NAMES.map((name) => join(folder, name)).find(exists);
    if (spec !== undefined || folder === ours || folder === '/') return spec;
  }
  return undefined;
}

/**
 * `close`: the spec declares a resource on record, with one of its recorded scripts. `loose`: it has only a name or
 * a script in common, or declares nothing, as after an edit that renames, rewrites or removes everything.
 */
function likenessOf(root: ModuleDeclaration, { resources }: State): 'close' | 'loose' | 'none' {
  const declared = new Set(scriptsIn(root));
  let isLoose = declared.size === 0;
  for (const [address, record] of resources) {
    const { modules, block } = parseAddress(address);
    const namesake = blockIn(moduleAt(root, modules), block);
    const scripts = Object.values(record.scripts);
    if (namesake && Object.values(namesake.scripts).some((script) => scripts.includes(script))) return 'close';
    isLoose ||= namesake !== undefined || scripts.some((script) => declared.has(script));
  }
  return isLoose ? 'loose' : 'none';
}

function scriptsIn(root: ModuleDeclaration): string[] {
  return modulesIn(root).flatMap(({ resources }) =>
    [...resources.values()].flatMap(({ scripts }) => Object.values(scripts)),
  );
}

function flagsFor({ cwd, chose }: Standpoint, spec: string): string {
  // After a -C, a relative path would start from the wrong folder.
  const folder = chose ? dirname(spec) : relative(cwd, dirname(spec)) || '.';
  const file = SPEC_NAMES.some((name) => name === basename(spec)) ? '' : ` -f ${shellQuote(basename(spec))}`;
  return `-C ${shellQuote(folder)}${file}`;
}

function exists(path: string | undefined): path is string {
  return path !== undefined && existsSync(path);
}

function isEmpty(folder: string): boolean {
  return existsSync(folder) && readdirSync(folder).length === 0;
}

function isInside(path: string, folder: string): boolean {
  return path !== folder && path.startsWith(join(folder, '/'));
}

function differ(left: string | undefined, right: string | undefined): boolean {
  return left !== undefined && right !== undefined && left !== right;
}
