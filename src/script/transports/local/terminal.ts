import type { Invocation } from '../../invocation.ts';
import type { Ending, Terminal } from '../../runner.ts';
import { attach, STARTER, withStarter } from '../terminal.ts';
import { beforeStart, type Context } from '../transport.ts';
import { removeFiles, writeFiles } from './private-files.ts';

/** It needs no launcher: there is no log to read, and no result to recover. */
export async function runInTerminal(terminal: Terminal, planned: Invocation, context: Context): Promise<Ending> {
  const invocation = withStarter(planned);
  const prefix = context.folder.privatePrefix();
  try {
    beforeStart(() => writeFiles(prefix, invocation));
    // bash makes these two read-only unless it inherits them, and jobs may set them.
    const extras = { secret: invocation.definition, variables: { UID: '', EUID: '' } };
    return await attach(['/bin/sh', prefix + STARTER], terminal, context, extras);
  } finally {
    removeFiles(prefix, invocation);
  }
}
