import type { Command } from 'commander';
import type { Context } from '../../app/context.ts';
import { UserError } from '../../model/diagnostic.ts';
import { GUARDED_ACTIONS } from '../../model/guard.ts';
import type { Handler } from '../context.ts';
import { forBash, splitLine } from './line.ts';
import type { Names } from './names.ts';
import { findPosition, type Position } from './position.ts';
import bash from './script.bash?raw';
import fish from './script.fish?raw';
import zsh from './script.zsh?raw';

type Paths = 'files' | 'folders';
type Candidate = readonly [word: string, description?: string];

/** By the name that a flag's value or an argument has in the catalog. */
const PATHS: Readonly<Record<string, Paths>> = {
  file: 'files',
  path: 'files',
  plan: 'files',
  location: 'files',
  dir: 'folders',
};
const NAMES: Readonly<Record<string, Names>> = {
  address: 'addresses',
  from: 'addresses',
  to: 'addresses',
  'name=value': 'vars',
  name: 'outputs',
  stage: 'stages',
  task: 'tasks',
};

const SCRIPTS: ReadonlyMap<string, string> = new Map(Object.entries({ bash, zsh, fish }));

export const completionCommand: Handler = async ({ view }, [shell = '']) => {
  const script = SCRIPTS.get(shell);
  if (script) return view.raw(script);
  throw new UserError({ message: `There is no completion for "${shell}".`, hint: 'Name bash, zsh or fish.' });
};

/**
 * Prints `files`, `folders`, or `words` and then one candidate a line, with a tab before its description.
 * Only bash gives `replaced`, the text that it will replace.
 */
export function answerFor(program: Command): Handler {
  return async (context, [text = '', replaced]) => {
    const line = splitLine(text);
    const typed = line.words.at(-1) ?? '';
    const position = findPosition(program, line.words.slice(1));
    const found = await candidatesAt(position, typed, context);
    const show = ([value, description]: Candidate): string[] => {
      const word = position.prefix + value;
      if (!word.startsWith(typed)) return [];
      if (replaced !== undefined) return [forBash(word, line, replaced)];
      return [description ? `${word}\t${description}` : word];
    };
    const lines = typeof found === 'string' ? [found] : ['words', ...found.flatMap(show)];
    context.view.raw(`${lines.join('\n')}\n`);
  };
}

async function candidatesAt(position: Position, typed: string, context: Context): Promise<Paths | Candidate[]> {
  const { command, option, operands } = position;
  const help = command.createHelp();
  if (option?.argChoices) return option.argChoices.map((choice) => [choice]);
  if (option?.long === '--allow') return actionsAfter(typed.slice(position.prefix.length));
  if (option) return valuesFor(/<(.*)>/.exec(option.flags)?.[1] ?? '', position, context);
  if (typed.startsWith('-')) return help.visibleOptions(command).map((each) => [each.long ?? '', each.description]);
  if (command.commands.length > 0 && operands === 0) {
    return help.visibleCommands(command).map((each) => [each.name(), each.summary()]);
  }
  const argument = command.registeredArguments.find(
    (each, index) => index === operands || (each.variadic && index < operands),
  );
  return valuesFor(argument?.name() ?? '', position, context);
}

/** For `create,up`: `create,update` and each other way to go on after the last comma. */
function actionsAfter(typed: string): Candidate[] {
  const chosen = typed.split(',').slice(0, -1);
  return GUARDED_ACTIONS.filter((action) => !chosen.includes(action)).map((action) => [[...chosen, action].join(',')]);
}

async function valuesFor(placeholder: string, position: Position, context: Context): Promise<Paths | Candidate[]> {
  if (placeholder === 'shell') return Array.from(SCRIPTS.keys(), (shell) => [shell]);
  const names = NAMES[placeholder];
  if (!names) return PATHS[placeholder] ?? [];
  const isOfRecords = position.command.parent?.name() === 'state' && ['address', 'from'].includes(placeholder);
  const { findNames } = await import('./names.ts');
  return (await findNames(isOfRecords ? 'recorded' : names, context, position)).map((name) => [name]);
}
