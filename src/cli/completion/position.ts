// Works out what the word under the cursor is for.
import type { Command, Option } from 'commander';
import { append } from '../../model/util/maps.ts';
import { fromTerraformSpelling } from '../flags.ts';

export interface Position {
  readonly command: Command;
  /** How many arguments the command has been given. */
  readonly operands: number;
  /** The flag that the word is a value of. */
  readonly option: Option | undefined;
  /** The part of the word before that value, as in `--target=`. */
  readonly prefix: string;
  /** The values given so far, by flag. */
  readonly values: ReadonlyMap<string, readonly string[]>;
}

/** `words` come after the program's name, and end with the one under the cursor. */
export function findPosition(program: Command, words: readonly string[]): Position {
  let command = program;
  const valued = (word: string): Option | undefined => {
    const options = [...command.options, ...program.options];
    const [flag = ''] = fromTerraformSpelling([word.replace(/=.*/s, '')], options);
    return options.find(({ required, long, short }) => required && [long, short].includes(flag));
  };
  const values = new Map<string, string[]>();
  const give = ({ long = '' }: Option, value: string): void => append(values, long, value);
  let operands = 0;
  let waiting: Option | undefined;
  for (const word of words.slice(0, -1)) {
    const option = waiting ? undefined : valued(word);
    const child = command.commands.find((each) => each.name() === word);
    if (waiting) give(waiting, word);
    else if (option && word.includes('=')) give(option, word.slice(word.indexOf('=') + 1));
    else if (child) command = child.name() === 'help' ? command : child;
    else if (!word.startsWith('-')) operands++;
    waiting = word.includes('=') ? undefined : option;
  }
  const prefix = waiting ? '' : (/^-[^=]+=/.exec(words.at(-1) ?? '')?.[0] ?? '');
  return { command, operands, option: waiting ?? valued(prefix), prefix, values };
}
