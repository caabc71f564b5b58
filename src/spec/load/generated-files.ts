import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Location } from '../../model/diagnostic.ts';
import { append, mapValues } from '../../model/util/maps.ts';
import { argumentId, edgeOf, findCycles, type Graph, reachable } from '../check/graph.ts';
import type { BlockDeclaration, Formula, ModuleDeclaration, Need, Repeatable, Term } from '../declarations.ts';
import { defaultsLeftBy } from '../evaluate/defaults.ts';
import { expressionsIn } from '../evaluate/terms.ts';
import { fromRoot } from '../paths.ts';

/** A path or glob that a declaration reads. It and its exclusions are relative to the root spec's folder. */
interface Use {
  readonly pattern: string;
  readonly exclusions: readonly string[];
  readonly location: Location;
}

interface Generated {
  readonly path: string;
  readonly by: string;
}

/**
 * Makes whatever names a file need the resource that `generates` it, unless that makes a cycle.
 * The new needs are added to `graph` too, which must have no cycle yet.
 */
export function inferFileNeeds(module: ModuleDeclaration, graph: Graph): ModuleDeclaration {
  const generated = [...module.resources.values()].flatMap(({ name, generates }) =>
    generates.map((path) => ({ path, by: name })),
  );
  if (generated.length === 0) return module;
  const generatorsOf = indexGenerated(generated);
  const wanted = new Map<string, Need[]>();
  mapDeclarations(module, (id, declared, uses) => {
    const needs = new Map<string, Need>();
    for (const use of uses()) {
      for (const name of generatorsOf(use)) needs.set(name, { kind: 'resource', name, location: use.location });
    }
    const known = new Set([id, ...(graph.get(id)?.edges.map(({ to }) => to) ?? [])]);
    const added = [...needs.values()].filter(({ name }) => !known.has(`resource ${name}`));
    wanted.set(id, added);
    return declared;
  });
  const accepted = addWithoutCycles(graph, wanted);
  return mapDeclarations(module, (id, declared) => ({
    ...declared,
    needs: [...declared.needs, ...(accepted.get(id) ?? [])],
  }));
}

function addWithoutCycles(graph: Graph, wanted: ReadonlyMap<string, Need[]>): Map<string, Need[]> {
  const trial = new Map(
    Array.from(graph, ([id, node]) => [id, { ...node, edges: [...node.edges, ...(wanted.get(id) ?? []).map(edgeOf)] }]),
  );
  // Usually no new need makes a cycle. Checking them all at once keeps a long chain linear.
  const allFit = findCycles(trial).length === 0;
  const accepted = new Map<string, Need[]>();
  for (const [id, needs] of wanted) {
    const fitting = needs.filter((need) => allFit || !reachable(graph, [edgeOf(need).to]).has(id));
    for (const need of fitting) graph.get(id)?.edges.push(edgeOf(need));
    accepted.set(id, fitting);
  }
  return accepted;
}

type Rewrite = <Declared extends { readonly needs: readonly Need[] }>(
  id: string,
  declared: Declared,
  uses: () => Use[],
) => Declared;

/** Passes everything that has needs through `change`, with its id in the graph. */
function mapDeclarations(module: ModuleDeclaration, change: Rewrite): ModuleDeclaration {
  const { dir } = module;
  const formula = <T extends Formula>(id: string, declared: T): T =>
    change(id, declared, () => fileUses(dir, [declared.term]));
  const repeats = ({ forEach, keyBy, enabled }: Repeatable): (Term | undefined)[] => [forEach, keyBy, enabled];
  const block = (declared: BlockDeclaration): BlockDeclaration =>
    change(`${declared.kind} ${declared.name}`, declared, () => {
      const defaults = new Map(defaultsLeftBy(declared.fields, module.defaults));
      return [
        ...fileUses(dir, [...repeats(declared), ...defaults.values(), ...declared.fields.values()]),
        ...fileUses(
          dir,
          declared.assertions.map(({ that }) => that),
        ),
        ...pathUses(dir, declared.fields.get('watch')),
        ...[declared.fields.get('assets'), declared.fields.get('helpers') ?? defaults.get('helpers')].flatMap((term) =>
          pathUses(dir, term),
        ),
      ];
    });
  return {
    ...module,
    resources: mapValues(module.resources, block),
    data: mapValues(module.data, block),
    locals: mapValues(module.locals, (local, name) => formula(`local ${name}`, local)),
    outputs: mapValues(module.outputs, (output, name) => formula(`result ${name}`, output)),
    assertions: module.assertions.map((assertion, index) =>
      change(`assert ${index}`, assertion, () => fileUses(dir, [assertion.that])),
    ),
    modules: mapValues(module.modules, (call) => ({
      ...change(`call ${call.name}`, call, () => fileUses(dir, [...repeats(call), call.defaults])),
      vars: mapValues(call.vars, (argument, name) => formula(argumentId(call.name, name), argument)),
    })),
  };
}

function usesOf(dir: string, globs: readonly { text: string; location: Location }[]): Use[] {
  const exclusions = globs.filter(({ text }) => text.startsWith('!')).map(({ text }) => fromRoot(dir, text.slice(1)));
  return globs.flatMap(({ text, location }) =>
    text.startsWith('!') ? [] : { pattern: fromRoot(dir, text), exclusions, location },
  );
}

function fileUses(dir: string, terms: readonly (Term | undefined)[]): Use[] {
  return terms
    .flatMap((term) => (term ? expressionsIn(term) : []))
    .flatMap(({ expression, location }) =>
      expression.literalPaths.flatMap((text) => usesOf(dir, [{ text, location }])),
    );
}

/** For a field that holds a path, or a list or a map of them. */
function pathUses(dir: string, field: Term | undefined): Use[] {
  const items = field?.kind === 'list' ? field.items : field?.kind === 'map' ? [...field.entries.values()] : [field];
  return usesOf(
    dir,
    items.flatMap((item) =>
      item?.kind === 'literal' && typeof item.value === 'string' ? { text: item.value, location: item.location } : [],
    ),
  );
}

/** The path, then each folder above it. */
function withParents(path: string): string[] {
  const paths = [path];
  for (let at = path; posix.dirname(at) !== at && posix.basename(at) !== '..'; at = posix.dirname(at)) {
    paths.push(posix.dirname(at));
  }
  return paths;
}

/** Looks generators up by path, so that the cost does not grow with uses times generators. */
function indexGenerated(generated: readonly Generated[]): (use: Use) => string[] {
  const at = new Map<string, Generated[]>();
  const below = new Map<string, Generated[]>();
  for (const item of generated) {
    for (const path of withParents(item.path)) {
      append(path === item.path ? at : below, path, item);
    }
  }
  return ({ pattern, exclusions }) => {
    const { base, glob } = picomatch.scan(pattern);
    const around = withParents(pattern).flatMap((path) => at.get(path) ?? []);
    const inside = (below.get(base || '.') ?? []).filter(({ path }) =>
      mayMatch(glob, base ? path.slice(base.length + 1) : path),
    );
    const isExcluded = ({ path }: Generated): boolean =>
      exclusions.length > 0 &&
      withParents(path).some((each) => picomatch.isMatch(each, [...exclusions], { dot: true }));
    return [...around, ...inside].filter((item) => !isExcluded(item)).map(({ by }) => by);
  };
}

/** Whether `glob` can match `path`, a folder above it or, as it may be a folder, something in it. */
export function mayMatch(glob: string, path: string): boolean {
  if (glob === '' || /\{[^}]*\//.test(glob)) return true;
  const names = path.split('/');
  for (const [index, part] of glob.split('/').entries()) {
    const name = names[index];
    if (part === '**' || name === undefined) return true;
    if (!picomatch.isMatch(name, part, { dot: true })) return false;
  }
  return true;
}
