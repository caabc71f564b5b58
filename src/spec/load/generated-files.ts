import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Location } from '../../model/diagnostic.ts';
import { append, mapValues } from '../../model/util/maps.ts';
import { argumentId, edgeOf, findCycles, type Graph, reachable } from '../check/graph.ts';
import type { BlockDeclaration, ModuleDeclaration, Need, Term } from '../declarations.ts';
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

/** Something that has needs, with its id in the graph and the files that it names. */
interface Reader {
  readonly id: string;
  readonly declared: { needs: readonly Need[] };
  readonly uses: readonly Use[];
}

/**
 * Makes whatever names a file need the resource that `generates` it, unless that makes a cycle.
 * It adds the new needs to the module's declarations and to `graph`, which must have no cycle yet.
 */
export function addFileNeeds(module: ModuleDeclaration, graph: Graph): void {
  const generated = [...module.resources.values()].flatMap(({ name, generates }) =>
    generates.map((path) => ({ path, by: name })),
  );
  if (generated.length === 0) return;
  const generatorsOf = indexGenerated(generated);
  const readers = [...readersIn(module)];
  const wanted = new Map<string, Need[]>();
  for (const { id, uses } of readers) {
    const needs = new Map<string, Need>();
    for (const use of uses) {
      for (const name of generatorsOf(use)) needs.set(name, { kind: 'resource', name, location: use.location });
    }
    const known = new Set([id, ...(graph.get(id)?.edges.map(({ to }) => to) ?? [])]);
    const added = [...needs.values()].filter(({ name }) => !known.has(`resource ${name}`));
    wanted.set(id, added);
  }
  const trial = mapValues(graph, (node, id) => ({
    ...node,
    edges: [...node.edges, ...(wanted.get(id) ?? []).map(edgeOf)],
  }));
  // Usually no new need makes a cycle. Checking them all at once keeps a long chain linear.
  const allFit = findCycles(trial).length === 0;
  for (const { id, declared } of readers) {
    const fitting = (wanted.get(id) ?? []).filter((need) => allFit || !reachable(graph, [edgeOf(need).to]).has(id));
    for (const need of fitting) graph.get(id)?.edges.push(edgeOf(need));
    declared.needs = [...declared.needs, ...fitting];
  }
}

function* readersIn(module: ModuleDeclaration): Generator<Reader> {
  const { dir } = module;
  const reader = (id: string, declared: Reader['declared'], terms: readonly (Term | undefined)[]): Reader => ({
    id,
    declared,
    uses: fileUses(dir, terms),
  });
  for (const block of [...module.resources.values(), ...module.data.values()]) {
    yield { id: `${block.kind} ${block.name}`, declared: block, uses: blockUses(block, module) };
  }
  for (const [name, local] of module.locals) yield reader(`local ${name}`, local, [local.term]);
  for (const [name, output] of module.outputs) yield reader(`result ${name}`, output, [output.term]);
  for (const [index, each] of module.assertions.entries()) yield reader(`assert ${index}`, each, [each.that]);
  for (const call of module.modules.values()) {
    yield reader(`call ${call.name}`, call, [call.forEach, call.keyBy, call.enabled, call.defaults]);
    for (const [name, argument] of call.vars) yield reader(argumentId(call.name, name), argument, [argument.term]);
  }
}

function blockUses(block: BlockDeclaration, { dir, defaults }: ModuleDeclaration): Use[] {
  const { forEach, keyBy, enabled, fields, assertions } = block;
  const left = new Map(defaultsLeftBy(fields, defaults));
  const conditions = assertions.map(({ that }) => that);
  const paths = [fields.get('watch'), fields.get('assets'), fields.get('helpers') ?? left.get('helpers')];
  return [
    ...fileUses(dir, [forEach, keyBy, enabled, ...left.values(), ...fields.values(), ...conditions]),
    ...paths.flatMap((term) => pathUses(dir, term)),
  ];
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
  const globs = items.flatMap((item) =>
    item?.kind === 'literal' && typeof item.value === 'string' ? { text: item.value, location: item.location } : [],
  );
  return usesOf(dir, globs);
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
    for (const path of withParents(item.path)) append(path === item.path ? at : below, path, item);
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
