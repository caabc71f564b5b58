import { resolve } from 'node:path';
import { CommanderError } from 'commander';
import { explain } from '../app/context.ts';
import { Deadline } from '../app/deadline.ts';
import { machineIn } from '../platform/machine.ts';
import { Display, type DisplayOptions } from '../render/display.ts';
import { nameOf } from './catalog.ts';
import type { CommandContext } from './context.ts';
import { fromTerraformSpelling } from './flags.ts';
import { Interrupts } from './interrupts.ts';
import { allOptions, buildProgram, type Invocation } from './program.ts';

/** The same as after SIGTERM. */
const TIMED_OUT = 143;

/** Runs one command line and gives its exit code. */
export async function main(args: readonly string[], expectResources?: (count: number) => void): Promise<number> {
  // Commander prints help by itself, and its reader may have left, as in `--help | true`.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const invocation = parse(args);
  if (typeof invocation === 'number') return invocation;
  const { entry, flags } = invocation;
  const display = displayFor(invocation);
  const interrupts = new Interrupts(display);
  let code = 1;
  let deadline: Deadline | undefined;
  try {
    const context: CommandContext = {
      command: nameOf(entry),
      options: flags,
      machine: machineIn(flags.chdir),
      choseFolder: flags.chdir !== undefined,
      view: display,
      stop: interrupts.stop,
      kill: interrupts.kill,
      expectResources,
      yieldTerminal: () => interrupts.yieldTerminal(),
      onBusy: (isBusy) => {
        interrupts.isBusy = isBusy;
      },
    };
    if (flags.timeout !== undefined && !entry.repeats) deadline = new Deadline(context, () => process.exit(TIMED_OUT));
    code = (await (await entry.load())({ ...context, ...deadline?.signals }, invocation.args)) ?? 0;
  } catch (error) {
    display.errors(explain(error, process.env));
  }
  deadline?.clear();
  if (deadline?.error) display.errors([deadline.error]);
  try {
    await display.close();
  } catch (error) {
    display.errors(explain(error, process.env));
    code = 1;
  }
  if (entry.repeats && code === 0) return code;
  return interrupts.exitCode ?? (deadline?.error ? TIMED_OUT : code);
}

/** A number is the exit code of help or a usage error, which has been printed. */
function parse(args: readonly string[]): Invocation | number {
  let chosen: Invocation | undefined;
  const program = buildProgram((invocation) => {
    chosen = invocation;
  });
  try {
    program.parse(fromTerraformSpelling(args, allOptions(program)), { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    throw error;
  }
  return chosen ?? 1;
}

function displayFor({ entry, flags, args }: Invocation): Display {
  const command = nameOf(entry);
  let format: DisplayOptions['format'] = flags.markdown ? 'markdown' : 'text';
  if (flags.json) format = entry.streams ? 'events' : 'json';
  return new Display({
    stdout: process.stdout,
    stderr: process.stderr,
    environment: { ...process.env, PWD: resolve(flags.chdir ?? '.') },
    format,
    color: flags.color,
    verbose: flags.verbose === true,
    // To ask for an output by name is to ask to see it.
    showSensitive: flags.showSensitive === true || (command === 'output' && args.length > 0),
    tasksOf: command === 'run' ? args[0] : undefined,
  });
}
