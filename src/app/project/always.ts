// `always: true` is a change in every plan. `reconcile` and `test` plan without it, to see whether anything else is due.

import { mapValues } from '../../model/util/maps.ts';
import { type ModuleDeclaration, modulesIn } from '../../spec/declarations.ts';
import type { LocatedProject } from './locate.ts';

export function hasAlways(root: ModuleDeclaration): boolean {
  return modulesIn(root).some(({ resources }) => [...resources.values()].some(({ fields }) => fields.has('always')));
}

export function withoutAlways(project: LocatedProject): LocatedProject {
  const { configuration } = project;
  const spec = { ...configuration.spec, root: dropAlways(configuration.spec.root) };
  return { ...project, configuration: { ...configuration, spec } };
}

function dropAlways(module: ModuleDeclaration): ModuleDeclaration {
  const resources = mapValues(module.resources, (block) => ({
    ...block,
    fields: new Map([...block.fields].filter(([field]) => field !== 'always')),
  }));
  const modules = mapValues(module.modules, (call) => ({ ...call, module: dropAlways(call.module) }));
  return { ...module, resources, modules };
}
