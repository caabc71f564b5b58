// The shell text that a host gets, in three steps: the command of the session, a greeting, and the job's program.
import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { shellQuote } from '../../../model/util/text.ts';
import type { Invocation } from '../../invocation.ts';
import { markOf } from '../../result/marks.ts';
import library from './remote.sh?raw';

/** Any login shell can run this. bash makes the two names read-only unless it inherits them. */
export const START_SH = 'exec env UID= EUID= sh';

/**
 * A timeout signals the shell's process group. OpenSSH gives each session its own, but Dropbear shares one among a
 * connection's sessions, and a forced command may keep the session's for itself.
 */
const IN_OWN_GROUP =
  'if kill -0 -$$ 2>/dev/null; then :; elif command -v setsid >/dev/null; then exec setsid sh; fi; exec sh';

/**
 * One line, which makes the host answer with the mark `ready`. It starts `sh` anew, since a login that runs
 * `exec zsh` never gets to the session's command.
 */
export function greeting(token: string): string {
  return `${START_SH} -c 'echo "$1" >&2; ${IN_OWN_GROUP}' sh ${shellQuote(`${markOf(token)}ready`)}\n`;
}

/** Has the shell write the mark `over` to the result as it exits, however little of the program reaches it. */
export function exitTrap(token: string): string {
  return `trap ${shellQuote(`echo ${shellQuote(`${markOf(token)}over`)}`)} EXIT\n`;
}

/** Only its last line does anything, so a program that is cut short starts nothing. */
export function programFor(
  token: string,
  { files, executables, definition }: Invocation,
  upload: readonly string[] = [],
): string {
  const pathOf = (suffix: string): string => shellQuote(`input-${suffix}`);
  const folders = new Set([...files.keys()].filter((suffix) => suffix.includes('/')).map(dirname));
  const writes = [...files].map(([suffix, content]) => {
    const pieces = content.split('\0').map((piece) => `shellform_put ${shellQuote(piece)} || return`);
    return `{\n${pieces.join("\nprintf '\\000' || return\n")}\n} >${pathOf(suffix)}`;
  });
  const steps = [
    ...Array.from(folders, (folder) => `mkdir -p ${pathOf(folder)}`),
    ...writes,
    ...executables.map((suffix) => `chmod 700 ${pathOf(suffix)}`),
    ...upload,
  ];
  const call = `{ shellform_main ${shellQuote(markOf(token))} .shellform-${randomUUID()}; }\n`;
  return `${library}shellform_write_files() {\n${steps.map((step) => `${step} || return\n`).join('')}:\n}\n${definition}${call}`;
}
