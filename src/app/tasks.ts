// The commands that run something beside an instance's life cycle. They change no record.
import { execIn } from '../engine/exec.ts';
import { checkTask, type DeclaredTask, declaredTasks, runTask as runForInstances } from '../engine/tasks.ts';
import { parseAddress } from '../model/address.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { Terminal } from '../script/runner.ts';
import type { Context } from './context.ts';
import { locateProject, locateProjectOrState } from './project/locate.ts';
import { loadProject } from './project/project.ts';
import { withRun } from './session.ts';

export function listTasks(context: Context, address: string | undefined): DeclaredTask[] {
  const { root } = loadProject(context).configuration.spec;
  return declaredTasks(root, address === undefined ? undefined : parseAddress(address));
}

export async function runTask(
  context: Context,
  address: string,
  name: string,
  args: readonly string[],
): Promise<{ failures: readonly Diagnostic[]; interrupted: boolean }> {
  const request = { pattern: parseAddress(address), name, args };
  const project = locateProject(context);
  checkTask(project.configuration.spec.root, request);
  return withRun(context, project, { access: 'write' }, async (run, history) => ({
    failures: await runForInstances(run, history, request),
    interrupted: run.signal.aborted,
  }));
}

/** Gives the command's exit code. */
export async function exec(context: Context, address: string, terminal: Terminal): Promise<number> {
  const pattern = parseAddress(address);
  return withRun(context, locateProjectOrState(context), { access: 'peek' }, (run) => execIn(run, pattern, terminal));
}
