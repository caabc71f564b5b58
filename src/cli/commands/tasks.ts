import { exec, listTasks, runTask } from '../../app/tasks.ts';
import { append } from '../../model/util/maps.ts';
import { FORMAT_VERSION, jsonText } from '../../render/json/documents.ts';
import type { CommandContext, Handler } from '../context.ts';

export const runCommand: Handler = async (context, [address, task, ...args]) => {
  if (address === undefined || task === undefined) return printTasks(context, address);
  const { failures, interrupted } = await runTask(context, address, task, args);
  context.view.errors(failures);
  return failures.length > 0 || interrupted ? 1 : 0;
};

function printTasks(context: CommandContext, within: string | undefined): number {
  const { view, options } = context;
  const tasks = listTasks(context, within);
  const names = new Map<string, string[]>();
  for (const { address, name } of tasks) append(names, address, name);
  if (options.json) view.raw(jsonText({ format_version: FORMAT_VERSION, tasks }));
  else if (tasks.length === 0) view.message('There are no tasks. Give a resource some under "tasks".');
  else for (const [address, each] of names) view.message(`${address}: ${each.join(', ')}`);
  return 0;
}

export const execCommand: Handler = (context, [address = '', ...command]) =>
  exec(context, address, {
    command,
    isInteractive: process.stdin.isTTY === true && process.stdout.isTTY === true,
    onStart: context.yieldTerminal,
  });
