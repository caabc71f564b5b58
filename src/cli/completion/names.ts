// The names in a project. Finding them runs no script, takes no lock and reaches no remote store.

import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Context } from '../../app/context.ts';
import { locateState } from '../../app/project/locate.ts';
import { loadProject } from '../../app/project/project.ts';
import { withState } from '../../app/session.ts';
import { blockGraph } from '../../engine/graph.ts';
import { declaredTasks } from '../../engine/tasks.ts';
import { diagnosticsOf } from '../../model/diagnostic.ts';
import type { State } from '../../model/record.ts';
import { unlessFailed } from '../../spec/problems.ts';
import type { Position } from './position.ts';

export type Names = 'addresses' | 'recorded' | 'vars' | 'outputs' | 'stages' | 'tasks';

export async function findNames(names: Names, own: Context, { values }: Position): Promise<string[]> {
  const context = contextOfLine(own, values);
  // A spec that is half written, or a state that is encrypted, just gives no names.
  if (names === 'stages') return unlessFailed(() => readStages(context)) ?? [];
  const spec = unlessFailed(() => loadProject(context))?.configuration.spec.root;
  const state = await readState(context).catch((error: unknown) => void diagnosticsOf(error));
  const recorded = [...(state?.resources.keys() ?? [])];
  switch (names) {
    case 'addresses':
      return [...new Set([...(spec ? blockGraph(spec).nodes.map(({ id }) => id) : []), ...recorded])];
    case 'recorded':
      return recorded;
    case 'vars':
      return Array.from(spec?.vars.keys() ?? [], (name) => `${name}=`);
    case 'tasks':
      return [...new Set((spec ? declaredTasks(spec) : []).map(({ name }) => name))];
    case 'outputs':
      return Object.keys(state?.outputs ?? {});
  }
}

function contextOfLine(context: Context, values: Position['values']): Context {
  const paths = (flag: string): string[] => (values.get(flag) ?? []).map((path) => path.replace(/^~(?=\/|$)/, homedir));
  const options = {
    file: paths('--file').at(-1),
    state: paths('--state').at(-1),
    stage: values.get('--stage')?.at(-1),
    var: values.get('--var'),
    varFile: paths('--var-file'),
  };
  const cwd = resolve(context.machine.cwd, paths('--chdir').at(-1) ?? '.');
  // Deriving a key is too slow for a key press.
  const variables = { ...context.machine.variables, SHELLFORM_PASSPHRASE: undefined };
  return { ...context, options, machine: { ...context.machine, cwd, variables } };
}

function readStages({ machine, options, ...context }: Context): string[] {
  const variables = { ...machine.variables, SHELLFORM_STAGE: undefined };
  const unstaged = { ...context, options: { file: options.file }, machine: { ...machine, variables } };
  return [...(loadProject(unstaged).configuration.spec.stages?.keys() ?? [])];
}

async function readState(context: Context): Promise<State | undefined> {
  const location = locateState(context);
  if (location.kind !== 'file') return undefined;
  return withState(context, location, { access: 'peek' }, async ({ current }) => current);
}
