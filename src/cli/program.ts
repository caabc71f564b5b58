import { Command, CommanderError, Help, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import type { Diagnostic } from '../model/diagnostic.ts';
import { Display } from '../render/display.ts';
import { COMMANDS, type CommandEntry, GROUPS, nameOf, VERSION } from './catalog.ts';
import { type Flags, sharedOptions } from './flags.ts';
import { explainUsage, missingValue, unknownCommand, unknownFlag } from './usage.ts';

export interface Invocation {
  readonly entry: CommandEntry;
  readonly flags: Flags;
  readonly args: readonly string[];
}

type Choose = (invocation: Invocation) => void;

/**
 * Ignoring one of these would act on more than the user meant, or on nothing where `-v` was meant as `--verbose`.
 * Other shared flags are harmless anywhere.
 */
const NEVER_IGNORED = ['--target', '--exclude', '--replace', '--update', '--max-deletes', '--allow', '--version'];

/** The command line parser. It runs nothing: `choose` is told what was asked for. */
export function buildProgram(choose: Choose): Command {
  const program = new Command('shellform')
    .description(manifest.description)
    .helpOption('-h, --help', 'print this help')
    .configureOutput({ outputError: () => undefined })
    .option('-v, --version', VERSION.summary);
  configure(program, ['--file', '--chdir'], ['init', 'plan', 'apply', 'help apply']);
  for (const option of sharedOptions()) addOption(program, option);
  for (const entry of [...COMMANDS, completerOf(program)]) addCommand(program, entry, choose);
  addHelpCommand(program);
  return asGroup(program).action(() => {
    const flags = program.opts<Flags>();
    if (flags.version && program.args.length === 0) choose({ entry: VERSION, flags, args: [] });
    else refuseGroup(program);
  });
}

/** What the completion scripts call. Since they only pass on the line, one that was saved never goes out of date. */
function completerOf(program: Command): CommandEntry {
  return {
    usage: '__complete <line> [replaced]',
    summary: 'answer a completion script',
    hidden: true,
    shared: [],
    examples: ["__complete 'shellform pl'"],
    load: async () => (await import('./completion/answer.ts')).answerFor(program),
  };
}

function addCommand(program: Command, entry: CommandEntry, choose: Choose): void {
  const [group = ''] = nameOf(entry).split(' ');
  const parent = Object.hasOwn(GROUPS, group) ? groupOf(program, group) : program;
  const command = parent
    .command(parent === program ? entry.usage : entry.usage.slice(group.length + 1), { hidden: entry.hidden })
    .allowExcessArguments(false)
    .action(() => {
      const flags = command.optsWithGlobals<Flags>();
      const idle = NEVER_IGNORED.find(
        (flag) => new Option(flag).attributeName() in flags && !entry.shared.includes(flag),
      );
      if (idle) refuse(command, unknownFlag(command, idle));
      choose({ entry, flags, args: command.args });
    });
  describe(command, entry.summary, entry.details);
  configure(command, entry.shared, entry.examples);
  for (const option of entry.options?.() ?? []) addOption(command, option);
}

function groupOf(program: Command, name: string): Command {
  const existing = subcommand(program, name);
  if (existing) return existing;
  const group = asGroup(program.command(name)).action(() => refuseGroup(group));
  const members = COMMANDS.filter((entry) => entry.usage.startsWith(`${name} `));
  const examples = members.flatMap((entry) => entry.examples.slice(0, 1));
  describe(group, GROUPS[name] ?? '');
  configure(group, ['--state'], examples);
  return group;
}

/** Its action gets whatever names none of its commands. */
function asGroup(command: Command): Command {
  return command.usage('<command> [options]').allowUnknownOption().allowExcessArguments();
}

function refuseGroup(group: Command): never {
  const [word] = group.args;
  if (word === undefined) group.help({ error: true });
  refuse(group, word.startsWith('-') ? unknownFlag(group, word) : unknownCommand(group, word));
}

/** Commander's own goes only one command deep. */
function addHelpCommand(program: Command): void {
  const help = program.command('help [command...]').action((names: string[]) => {
    const find = (parent: Command, name: string): Command =>
      subcommand(parent, name) ?? refuse(parent, unknownCommand(parent, name));
    names.reduce(find, program).outputHelp();
    throw new CommanderError(0, 'commander.helpDisplayed', '');
  });
  describe(help, 'print the help of a command');
  configure(help, [], ['help apply', 'help state mv']);
}

function describe(command: Command, summary: string, details = ''): void {
  command.summary(summary).description(`${summary.charAt(0).toUpperCase()}${summary.slice(1)}. ${details}`.trim());
}

function configure(command: Command, shared: readonly string[], examples: readonly string[]): void {
  command
    .configureHelp({
      minWidthToWrap: 10,
      subcommandTerm: (each) => each.name(),
      visibleOptions: (self) => optionsToShow(self, shared),
    })
    .addHelpText('after', `\nExamples:\n${examples.map((line) => `  shellform ${line}`).join('\n')}`)
    .exitOverride((error) => {
      if (error.exitCode === 0 || error.code === 'commander.help') throw error;
      refuse(command, explainUsage(command, error));
    });
}

/** Commander would take the next flag for a forgotten value, and `--out --json` would write a file of that name. */
function addOption(command: Command, option: Option): void {
  command.addOption(option).on(`option:${option.name()}`, (value: string | undefined) => {
    if (/^--?[a-z]/i.test(value ?? '')) refuse(command, missingValue(option.flags));
  });
}

function optionsToShow(command: Command, shared: readonly string[]): Option[] {
  const everywhere = sharedOptions();
  const own = new Help().visibleOptions(command).filter(({ long }) => !everywhere.some((each) => each.long === long));
  // The last of its own is --help, which stays last.
  return [...own.slice(0, -1), ...everywhere.filter(({ long = '' }) => shared.includes(long)), ...own.slice(-1)];
}

function refuse(command: Command, diagnostic: Diagnostic): never {
  const { stdout, stderr, env: environment } = process;
  const { color } = command.optsWithGlobals<Flags>();
  new Display({ stdout, stderr, environment, format: 'text', color, verbose: false }).errors([diagnostic]);
  throw new CommanderError(1, 'shellform.usage', diagnostic.message);
}

function subcommand(parent: Command, name: string): Command | undefined {
  return parent.commands.find((command) => command.name() === name);
}

export function allOptions(command: Command): Option[] {
  return [...command.options, ...command.commands.flatMap(allOptions)];
}
