import { type Diagnostic, type Location, type SourceFile, UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import { LIMITS } from '../../model/limits.ts';
import { mapValues, remember } from '../../model/util/maps.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import { checkAgainstSchema } from '../check/against-schema.ts';
import { checkSavedText, parseUserYaml } from '../check/file-text.ts';
import { buildGraph, findCycles, findVarUse, type VarUse } from '../check/graph.ts';
import { namesBy } from '../check/references.ts';
import { RolloutCycles } from '../check/rollout-cycles.ts';
import type { SpecFile } from '../check/written-values.ts';
import type { ModuleCall, ModuleDeclaration, Spec } from '../declarations.ts';
import validateSpec from '../fields/schema.ts?validator';
import { collectProblems, sortProblems } from '../problems.ts';
import { readState } from './checks.ts';
import { addFileNeeds } from './generated-files.ts';
import { readModule } from './module.ts';
import { childOf, entriesOf, literalOf, SpecParser } from './parser.ts';
import { findModuleSource, readSource, type Source } from './sources.ts';
import { readStages } from './stages.ts';

type DisplayName = (path: string) => string;

/**
 * Reads a spec and the modules that it calls. `fileName` and the argument of `displayName` are
 * relative to the spec's folder. Throws one UserError with every error, in the order of the files.
 */
export function loadSpec(fileName: string, files: FileAccess, displayName: DisplayName): Spec {
  const source = readSource(fileName, files);
  if (!source) {
    throw new UserError({
      message: `There is no spec at ${displayName(fileName)}.`,
      hint: 'Run "shellform init" to write one, or name another with -f.',
    });
  }
  return loadSource(source, files, displayName);
}

/** Like `loadSpec`, for a spec that has been found already. If it `getsDefaults`, it may rely on them as a module may. */
export function loadSource(source: Source, files: FileAccess, displayName: DisplayName, getsDefaults = false): Spec {
  const loader = new Loader(files, displayName, getsDefaults);
  const spec = loader.load(source, []);
  if (spec && loader.problems.length === 0) return spec;
  throw new UserError(sortProblems(loader.problems));
}

/** One step on the way from the root spec to a module. */
interface Call {
  readonly name: string;
  /** The path of the file that makes it. */
  readonly from: string;
  readonly location: Location;
}

/** What a caller must know of a module besides its declarations. */
interface Summary {
  readonly varUse: VarUse;
  /** Blocks and calls, with each call counted in full. */
  readonly size: number;
}

const EMPTY: Summary = { varUse: { outputs: new Map(), blocks: new Set() }, size: 0 };

class Loader {
  readonly problems: Diagnostic[] = [];
  readonly #files: FileAccess;
  readonly #displayName: DisplayName;
  readonly #modules = new Map<string, ModuleDeclaration | undefined>();
  readonly #summaries = new Map<ModuleDeclaration, Summary>();
  readonly #rootGetsDefaults: boolean;
  readonly #rolloutCycles = new RolloutCycles();
  #tooDeep = false;

  constructor(files: FileAccess, displayName: DisplayName, rootGetsDefaults: boolean) {
    this.#rootGetsDefaults = rootGetsDefaults;
    this.#files = files;
    this.#displayName = displayName;
  }

  /** Returns the valid parts of a spec that has errors, so that its callers can be checked too. */
  load(source: Source, calls: readonly Call[]): Spec | undefined {
    const problems: Diagnostic[] = [];
    const file = { name: source.isBuiltIn ? source.path : this.#displayName(source.path), text: source.text };
    const root = collectProblems(problems, undefined, () => parseSpec(file));
    const spec = root && this.#read(root, source, calls, problems);
    const callers = calls
      .toReversed()
      .map(({ name, location }) => ({ message: `In the module "${name}", called here.`, location }));
    for (const each of problems) {
      this.problems.push(calls.length === 0 ? each : { ...each, related: [...(each.related ?? []), ...callers] });
    }
    return spec;
  }

  #read(root: YamlNode, source: Source, calls: readonly Call[], problems: Diagnostic[]): Spec | undefined {
    const shape = checkAgainstSchema(root, validateSpec);
    for (const problem of shape.problems) problems.push(problem);
    if (root.kind !== 'map') return undefined;
    const names = namesBy((section) =>
      mapValues(entriesOf(childOf(root, section)), ({ node }, name) => ({
        repeated: childOf(node, 'for_each') !== undefined,
        module: section === 'modules' ? this.#call(name, node, source, calls, problems) : undefined,
      })),
    );
    const parser = new SpecParser({
      dir: source.dir,
      runDir: source.runDir,
      isRoot: calls.length === 0 && !this.#rootGetsDefaults,
      hasStages: childOf(root, 'stages') !== undefined,
      files: this.#files,
      names,
      faulty: shape.faulty,
      problems,
    });
    const module = readModule(parser, root);
    this.#link(module, root.location, parser.file);
    return { root: module, state: readState(parser, root), stages: readStages(parser, root, module) };
  }

  #call(
    name: string,
    node: YamlNode,
    caller: Source,
    outer: readonly Call[],
    problems: Diagnostic[],
  ): ModuleDeclaration | undefined {
    const written = literalOf(childOf(node, 'source'), 'source', problems);
    // Once nesting is too deep, load no more: a symbolic link can give one file endless paths.
    if (!written || this.#tooDeep) return undefined;
    const calls = [...outer, { name, from: caller.path, location: written.location }];
    return collectProblems(problems, written.location, () => {
      const source = findModuleSource(written.text, caller, this.#files);
      if (calls.some(({ from }) => from === source.path)) {
        const message = `The module "${name}" includes itself: ${this.#displayName(source.path)} is already being loaded.`;
        throw new UserError({ message, hint: 'Move what they share into a module of its own.' });
      }
      if (calls.length > LIMITS.moduleNesting) {
        this.#tooDeep = true;
        const hint = 'Flatten them, and check for a symbolic link that leads back to a caller.';
        throw new UserError({ message: `Modules are nested more than ${LIMITS.moduleNesting} deep.`, hint });
      }
      const id = `${source.dir}\0${source.runDir}\0${source.path}`;
      return remember(this.#modules, id, () => this.load(source, calls)?.root);
    });
  }

  /** Checks the graph of one file, and adds the needs that generated files imply. */
  #link(module: ModuleDeclaration, start: Location, { isRoot, problems }: SpecFile): void {
    const summaryOf = (called: ModuleDeclaration): Summary => this.#summaries.get(called) ?? EMPTY;
    const varUseOf = (call: ModuleCall): VarUse => summaryOf(call.module).varUse;
    const graph = buildGraph(module, varUseOf);
    const cycles = findCycles(graph);
    for (const cycle of cycles) problems.push(cycle);
    if (cycles.length === 0) {
      addFileNeeds(module, graph);
      problems.push(...this.#rolloutCycles.find(module, varUseOf));
    }
    let size = module.resources.size + module.data.size;
    for (const call of module.modules.values()) size += 1 + summaryOf(call.module).size;
    if (size > LIMITS.instances) {
      problems.push({
        message: `With its modules, this spec declares more than ${LIMITS.instances} resources, data sources and modules.`,
        hint: 'Split it into several specs, each with its own state.',
        location: { ...start, end: start.start },
      });
      // Reset, so that its callers do not repeat the error.
      size = 0;
    }
    if (!isRoot) this.#summaries.set(module, { size, varUse: findVarUse(module, graph) });
  }
}

function parseSpec(file: SourceFile): YamlNode {
  if (Buffer.byteLength(file.text) > LIMITS.specBytes) {
    throw new UserError({
      message: `${file.name} is larger than ${LIMITS.specBytes / 2 ** 20} MiB, the limit for a spec.`,
      hint: 'Keep long scripts and data in files of their own, and repeat resources with "for_each".',
    });
  }
  checkSavedText(file);
  const root = parseUserYaml(file);
  // A file that was cut short must not read as "delete everything".
  if (root && (root.kind !== 'map' || [...root.entries.keys()].some((key) => !key.startsWith('x-')))) return root;
  throw new UserError({
    message: `${file.name} is empty.`,
    hint: 'Declare something under "resources". To delete everything, write "resources: {}".',
    location: { file, start: 0, end: 0 },
  });
}
