import type { BlockGraph } from '../engine/graph.ts';
import { oneLine } from './printable.ts';

const SHAPES = {
  resource: { dot: 'box', open: '[', close: ']' },
  data: { dot: 'ellipse', open: '([', close: '])' },
  module: { dot: 'box3d', open: '[[', close: ']]' },
} as const;

/** Each arrow points at a dependency, as in `terraform graph`. */
export function renderGraph(graph: BlockGraph, format: 'mermaid' | 'dot'): string {
  return `${(format === 'dot' ? dot(graph) : mermaid(graph)).join('\n')}\n`;
}

function dot({ nodes, edges }: BlockGraph): string[] {
  const quote = (id: string): string => `"${oneLine(id).replace(/["\\]/g, '\\$&')}"`;
  return [
    'digraph shellform {',
    '  rankdir=RL;',
    ...nodes.map(({ id, kind }) => `  ${quote(id)} [shape=${SHAPES[kind].dot}];`),
    ...edges.map(({ from, to }) => `  ${quote(from)} -> ${quote(to)};`),
    '}',
  ];
}

function mermaid({ nodes, edges }: BlockGraph): string[] {
  // Numbered, since a name such as `end` or `a--b` is Mermaid syntax.
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const label = (id: string): string => oneLine(id).replace(/["#&<>`]/g, (found) => `#${found.charCodeAt(0)};`);
  return [
    'flowchart RL',
    ...nodes.map(({ id, kind }) => `  ${names.get(id)}${SHAPES[kind].open}"${label(id)}"${SHAPES[kind].close}`),
    ...edges
      .filter(({ from, to }) => names.has(from) && names.has(to))
      .map(({ from, to }) => `  ${names.get(from)} --> ${names.get(to)}`),
  ];
}
