import { loadProject } from '../../app/project/project.ts';
import { blockGraph } from '../../engine/graph.ts';
import { renderGraph } from '../../render/graph.ts';
import type { Handler } from '../context.ts';

export const graphCommand: Handler = async (context) => {
  const { spec } = loadProject(context).configuration;
  context.view.raw(renderGraph(blockGraph(spec.root), context.options.format ?? 'mermaid'));
};
