import type { Diagnostic, Location } from '../../model/diagnostic.ts';
import { uniqueBy } from '../../model/util/maps.ts';
import type { ModuleCall, ModuleDeclaration, Need } from '../declarations.ts';

export interface Edge {
  readonly to: string;
  readonly location: Location;
}

export interface GraphNode {
  /** As messages name it. */
  readonly label: string;
  readonly edges: Edge[];
}

/** The declarations of one file, by the `needId` of a need for them. */
export type Graph = ReadonlyMap<string, GraphNode>;

/**
 * The vars that each output of a module depends on, and those that any of its blocks does. With this a
 * caller finds cycles through the module without walking it again, so nested calls cost linear time.
 */
export interface VarUse {
  readonly outputs: ReadonlyMap<string, ReadonlySet<string>>;
  readonly blocks: ReadonlySet<string>;
}

export function argumentId(call: string, name: string): string {
  return `argument ${call}.${name}`;
}

export function edgeOf(need: Need): Edge {
  return { to: needId(need), location: need.location };
}

export function buildGraph(module: ModuleDeclaration, varUseOf: (call: ModuleCall) => VarUse): Graph {
  const graph = new Map<string, GraphNode>();
  const add = (id: string, label: string, needs: readonly Need[]): void => {
    graph.set(id, { label, edges: needs.map(edgeOf) });
  };
  for (const { name, needs } of module.resources.values()) add(`resource ${name}`, name, needs);
  for (const { name, needs } of module.data.values()) add(`data ${name}`, `data.${name}`, needs);
  for (const { name, needs } of module.locals.values()) add(`local ${name}`, `locals.${name}`, needs);
  for (const { name, needs } of module.outputs.values()) add(`result ${name}`, `outputs.${name}`, needs);
  for (const call of module.modules.values()) addCall(graph, call, varUseOf(call));
  return graph;
}

function addCall(graph: Map<string, GraphNode>, call: ModuleCall, use: VarUse): void {
  const label = `module.${call.name}`;
  const toCall = { to: `call ${call.name}`, location: call.location };
  const toArguments = (names: Iterable<string>, location: Location): Edge[] =>
    Array.from(names, (name) => ({ to: argumentId(call.name, name), location }));
  graph.set(toCall.to, { label, edges: call.needs.map(edgeOf) });
  const contents = [toCall, ...toArguments(use.blocks, call.location)];
  graph.set(`module ${call.name}`, { label: `the contents of ${label}`, edges: contents });
  for (const [name, { needs }] of call.vars) {
    graph.set(argumentId(call.name, name), { label: `${label}.vars.${name}`, edges: needs.map(edgeOf) });
  }
  for (const [name, { location }] of call.module.outputs) {
    const edges = [toCall, ...toArguments(use.outputs.get(name) ?? [], location)];
    graph.set(`output ${call.name}.${name}`, { label: `${label}.outputs.${name}`, edges });
  }
}

interface Visit {
  readonly id: string;
  readonly node: GraphNode;
  next: number;
}

/** Finds cycles that share no node. It keeps its own stack, as a chain may be thousands long. */
export function findCycles(graph: Graph): Diagnostic[] {
  const cycles: Diagnostic[] = [];
  const depths = new Map<string, number>();
  const done = new Set<string>();
  for (const [id, node] of graph) {
    if (done.has(id)) continue;
    const path: Visit[] = [{ id, node, next: 0 }];
    depths.set(id, 0);
    /** The path up to this depth is part of a cycle already reported, or leads to one. */
    let reported = 0;
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const edge = visit.node.edges[visit.next++];
      if (!edge) {
        done.add(visit.id);
        path.pop();
        reported = Math.min(reported, path.length);
        continue;
      }
      const [target, depth] = [graph.get(edge.to), depths.get(edge.to)];
      if (!target || done.has(edge.to)) continue;
      if (depth === undefined) {
        depths.set(edge.to, path.length);
        path.push({ id: edge.to, node: target, next: 0 });
      } else if (depth >= reported) {
        cycles.push(describeCycle(path.slice(depth)));
        reported = path.length;
      }
    }
  }
  return cycles;
}

const MOST_LABELS = 12;

function describeCycle(cycle: readonly Visit[]): Diagnostic {
  const labels = cycle.map(({ node }) => node.label);
  const related = cycle.flatMap(({ node, next }, index) => {
    const edge = node.edges[next - 1];
    return edge ? { message: `${node.label} needs ${labels[index + 1] ?? labels[0]}.`, location: edge.location } : [];
  });
  const shown =
    labels.length > MOST_LABELS ? [...labels.slice(0, MOST_LABELS), `${labels.length - MOST_LABELS} more`] : labels;
  return {
    message: `These depend on each other in a cycle: ${[...shown, labels[0]].join(' -> ')}.`,
    hint: 'Remove one of these references, or move what is shared into a resource or local of its own.',
    location: related[0]?.location,
    related,
  };
}

/** Every id that the `starts` need, however indirectly, and the `starts` themselves. */
export function reachable(graph: Graph, starts: Iterable<string>): Set<string> {
  const found = new Set(starts);
  for (const id of found) for (const { to } of graph.get(id)?.edges ?? []) found.add(to);
  return found;
}

export function findVarUse(module: ModuleDeclaration, graph: Graph): VarUse {
  const varsBehind = (starts: Iterable<string>): Set<string> => {
    const found = reachable(graph, starts);
    return new Set([...module.vars.keys()].filter((name) => found.has(`var ${name}`)));
  };
  return {
    outputs: new Map(Array.from(module.outputs.keys(), (name) => [name, varsBehind([`result ${name}`])])),
    blocks: varsBehind([...graph.keys()].filter((id) => /^(resource|data|module) /.test(id))),
  };
}

function needId(need: Need): string {
  return need.kind === 'output' ? `output ${need.module}.${need.name}` : `${need.kind} ${need.name}`;
}

export function distinctNeeds(needs: readonly Need[]): Need[] {
  return uniqueBy(needs, needId);
}
