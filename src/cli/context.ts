import type { Variables } from '../platform/machine.ts';
import type { Display } from '../render/display.ts';
import type { Flags } from './flags.ts';
import type { Interrupts } from './interrupts.ts';

/** What every command is given. */
export interface Context {
  /** As typed, such as `state rm`. */
  readonly command: string;
  readonly flags: Flags;
  readonly display: Display;
  readonly interrupts: Interrupts;
  readonly cwd: string;
  readonly environment: Variables;
}

/** Gives the exit code. An expected failure may also be thrown, as a UserError. */
export type Handler = (context: Context, args: readonly string[]) => Promise<number>;

export function passphraseOf({ environment }: Context): string | undefined {
  return environment.SHELLFORM_PASSPHRASE || undefined;
}
