import { UserError } from '../../../model/diagnostic.ts';
import type { Connection } from './connection.ts';

const ROUNDS = 3;
const SECOND_CLIENT_TIMEOUT_MS = 3000;

/**
 * Whether a pooler lends this connection's server session to other clients, as PgBouncer does in transaction mode.
 * The pooler will not say, so we watch for it: either our session changes, or a second client turns up in it.
 */
export async function sharesSessions(ours: Connection, connectAgain: () => Promise<Connection>): Promise<boolean> {
  const pid = await sessionOf(ours);
  if (pid === ours.announcedPid) return false;
  // In session mode a full pool refuses the second client or keeps it waiting, which is no sign of sharing.
  const second = await connectAgain().catch(() => undefined);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      // Asked twice in a row, because a pooler may hand out its sessions in turn.
      if ((await sessionOf(ours)) !== pid || (await sessionOf(ours)) !== pid) return true;
      if (second && (await sessionOf(second, SECOND_CLIENT_TIMEOUT_MS).catch(() => undefined)) === pid) return true;
    }
    return false;
  } finally {
    await second?.close();
  }
}

async function sessionOf(connection: Connection, timeoutMs?: number): Promise<number> {
  return (await connection.query('SELECT pg_backend_pid() AS pid', [], timeoutMs))[0]?.pid;
}

export function sharedSessionError(stateName: string): UserError {
  return new UserError({
    code: 'state_unwritable',
    message: `Cannot lock the state ${stateName}: a pooler shares its sessions between clients, as PgBouncer does in transaction mode.`,
    hint: 'Connect to the server itself, or through a pool in session mode. `plan --no-lock` works as it is.',
  });
}
