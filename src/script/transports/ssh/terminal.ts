// `exec` on a host takes two sessions, since the standard input of one cannot be both a program and a terminal.
// The first lays out the private files as for any script, and waits. The second runs terminal.sh from among them.
import { shellQuote } from '../../../model/util/text.ts';
import type { Invocation } from '../../invocation.ts';
import type { Ending, Terminal } from '../../runner.ts';
import { attach, STARTER, withStarter } from '../terminal.ts';
import type { Context } from '../transport.ts';
import { START_SH } from './program.ts';

/** For the first session. Its mark `started` gives the prefix of the private files. */
export function holding(invocation: Invocation): Invocation {
  const definition = `shellform_start() {
mkfifo -m 600 "$1definition" "$1lease" || shellform_refuse files
shellform_mark started "$1"
shellform_put ${shellQuote(invocation.definition)} >"$1definition"
cat "$1lease"
}\n`;
  return { ...withStarter(invocation), definition };
}

/** The second session. `args` are those of ssh, up to and including the host. */
export function attachTo(
  prefix: string,
  args: readonly string[],
  terminal: Terminal,
  context: Context,
): Promise<Ending> {
  const tty = ['-o', `RequestTTY=${terminal.isInteractive ? 'force' : 'no'}`];
  const command = `${START_SH} ${shellQuote(prefix + STARTER)}`;
  return attach(['ssh', ...tty, ...args, command], terminal, context, { variables: { SSH_ASKPASS_REQUIRE: 'never' } });
}
