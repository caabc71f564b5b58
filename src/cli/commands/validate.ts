// The commands that only load the spec.
import { relative } from 'node:path';
import { loadProject } from '../../app/project/project.ts';
import { validate } from '../../app/validate.ts';
import { blockGraph } from '../../engine/graph.ts';
import { renderGraph } from '../../render/graph.ts';
import type { Handler } from '../context.ts';

export const validateCommand: Handler = async (context) => {
  const specFile = await validate(context, context.options);
  context.view.message(`${relative(context.machine.cwd, specFile)} is valid.`);
};

export const graphCommand: Handler = async (context) => {
  const { spec } = loadProject(context).configuration;
  context.view.raw(renderGraph(blockGraph(spec.root), context.options.format ?? 'mermaid'));
};
