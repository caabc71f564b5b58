import type { Context } from '../app/context.ts';
import type { Display } from '../render/display.ts';
import type { Flags } from './flags.ts';

/** What every command is given. It can be passed to any function of app/. */
export interface CommandContext extends Context {
  readonly options: Flags;
  readonly view: Display;
  /** Call when another program takes over the terminal. */
  yieldTerminal(): void;
}

/** Gives the exit code, or nothing for 0. An expected failure may also be thrown, as a UserError. */
export type Handler = (context: CommandContext, args: readonly string[]) => Promise<number> | Promise<void>;
