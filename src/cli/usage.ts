// What to say about a command line that cannot be run. Commander's own messages quote values, which may be secret.
import type { Command, CommanderError } from 'commander';
import type { Diagnostic } from '../model/diagnostic.ts';
import { closest, didYouMean } from '../model/util/suggest.ts';
import { listSome, plural } from '../model/util/text.ts';
import { COMMANDS, commandsWith, nameOf } from './catalog.ts';
import { COMMAND_HINTS, FLAG_HINTS, SURPLUS_HINTS } from './terraform-hints.ts';

const QUOTE_VARS = "Write each var as --var 'name=value'.";

export function explainUsage(command: Command, { code, message }: CommanderError): Diagnostic {
  const [first = '', second = ''] = Array.from(message.matchAll(/'([^']*)'/g), ([, quoted]) => quoted);
  const usage = `Usage: ${command.createHelp().commandUsage(command)}`;
  switch (code) {
    case 'commander.unknownOption':
      return unknownFlag(command, /'(.*)/s.exec(message)?.[1] ?? '');
    case 'commander.optionMissingArgument':
      return missingValue(first);
    case 'commander.invalidArgument':
      return { message: `${longOf(first)} cannot take that value.`, hint: message.split("' is invalid. ").at(-1) };
    case 'commander.conflictingOption':
      return { message: `${first} and ${second} cannot be used together.`, hint: 'Choose one.' };
    case 'commander.missingMandatoryOptionValue':
      return { message: `${pathOf(command)} needs ${first}.`, hint: seeHelp(command) };
    case 'commander.missingArgument':
      return { message: `${pathOf(command)} needs <${first}>.`, hint: usage };
    default:
      return surplus(command, usage);
  }
}

export function missingValue(flags: string): Diagnostic {
  return { message: `${longOf(flags)} needs a value.`, hint: `Write it as ${flags.replace(/^-\w, /, '')}.` };
}

export function unknownCommand(parent: Command, word: string): Diagnostic {
  const name = [pathOf(parent), word].join(' ').trim();
  const siblings = parent.createHelp().visibleCommands(parent).map(pathOf);
  const nested = COMMANDS.map(nameOf).find((each) => each.endsWith(` ${word}`));
  const nearest = closest(word, siblings.map(lastWord));
  const guess = nested ?? siblings.find((each) => lastWord(each) === nearest);
  const hint = COMMAND_HINTS.get(name) ?? (guess && `Did you mean "${guess}"?`);
  if (!hint && (followsVar(parent, word) || !/^[\w.-]+$/.test(word))) {
    const quoting = followsVar(parent, word) ? `${QUOTE_VARS} ` : '';
    return { message: 'That is not a command.', hint: quoting + seeHelp(parent) };
  }
  return { message: `There is no command "${name}".`, hint: hint ?? seeHelp(parent) };
}

export function unknownFlag(command: Command, word: string): Diagnostic {
  const flag = /^--[\w-]*|^-./.exec(word)?.[0] ?? '-';
  const name = pathOf(command);
  const own = command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long }) => long ?? []);
  const others = commandsWith(flag);
  if (own.includes(flag)) {
    const fault = word.startsWith(`${flag}=`) ? 'takes no value' : 'is run together with what follows it';
    return { message: `${flag} ${fault}.`, hint: seeHelp(command) };
  }
  if (command.commands.length > 0 && others.length > 0) {
    return { message: `${flag} goes after the command.`, hint: `It is for ${listSome(others)}.` };
  }
  const hint = FLAG_HINTS.get(flag) ?? (others.length > 0 ? `It is for ${listSome(others)}.` : didYouMean(flag, own));
  if (!hint && followsVar(command, flag)) {
    return { message: `${name || 'shellform'} takes no such flag.`, hint: `${QUOTE_VARS} ${seeHelp(command)}` };
  }
  return { message: `${name || 'shellform'} takes no ${flag}.`, hint: hint ?? seeHelp(command) };
}

/** A stray word after a --var may be the rest of a value that lacked its quotes, so it is not repeated. */
function followsVar(command: Command, word: string): boolean {
  if (command.parent) return followsVar(command.parent, word);
  // Commander keeps the whole line here, though its types leave that out.
  const { rawArgs } = command as Command & { rawArgs: string[] };
  const firstVar = rawArgs.findIndex((each) => /^--var(=|$)/.test(each));
  const position = rawArgs.findLastIndex((each) => each === word || (word.startsWith('-') && each.startsWith(word)));
  return firstVar >= 0 && (position < 0 || position > firstVar);
}

function surplus(command: Command, usage: string): Diagnostic {
  const [name, most] = [pathOf(command), command.registeredArguments.length];
  return {
    message: `${name} takes ${most === 0 ? 'no arguments' : `only ${plural(most, 'argument')}`}.`,
    hint: followsVar(command, command.args.at(-1) ?? '') ? QUOTE_VARS : (SURPLUS_HINTS.get(name) ?? usage),
  };
}

/** As in `state mv`. Empty for the program itself. */
function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}`.trim() : '';
}

function lastWord(name: string): string {
  return name.replace(/.* /, '');
}

function longOf(flags: string): string {
  return /--[\w-]+/.exec(flags)?.[0] ?? flags;
}

function seeHelp(command: Command): string {
  return `See "${['shellform', pathOf(command)].join(' ').trim()} --help".`;
}
