// A run holds two advisory locks. One is exclusive, and made from the state's schema and name. The other is made from
// the name alone, which is all that shellform 0.1 locks. We hold that one shared: it keeps 0.1 out, and is kept out
// by it, but does not get in the way of a state of the same name in another schema.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { monotonicNow } from '../../../platform/machine.ts';
import { describeHolder, type Holder, UNKNOWN_HOLDER } from '../../holder.ts';
import type { Connection } from './connection.ts';

type Keys = readonly [number, number];

const TERMINATE_TIMEOUT_MS = 30_000;
const POLL_MS = 20;

export class AdvisoryLock {
  readonly #connection: Connection;
  /** Both are pairs of integers, and so safe in a statement. */
  readonly #keys: Keys;
  readonly #nameKeys: Keys;

  constructor(connection: Connection, schema: string, name: string) {
    this.#connection = connection;
    this.#keys = keysOf(JSON.stringify(['shellform', schema, name]));
    this.#nameKeys = keysOf(`shellform ${name}`);
  }

  /** A query that gives one row if the session that runs it holds the lock, and otherwise none. */
  get heldHere(): string {
    return `${exclusiveHolders(this.#keys)} AND pid = pg_backend_pid()`;
  }

  /** `shared`: another client of this very session has it. PostgreSQL would grant it a second time. */
  async tryTake(): Promise<'taken' | 'busy' | 'shared'> {
    const [{ outcome } = {}] = await this.#connection.query(`
      SELECT CASE
        WHEN EXISTS (${this.#blockers} AND pid = pg_backend_pid()) THEN 'shared'
        WHEN NOT pg_try_advisory_lock(${this.#keys}) THEN 'busy'
        WHEN pg_try_advisory_lock_shared(${this.#nameKeys}) THEN 'taken'
        WHEN pg_advisory_unlock(${this.#keys}) THEN 'busy'
      END AS outcome`);
    return outcome;
  }

  async holder(): Promise<{ pid: number; description: string } | undefined> {
    const [row] = await this.#connection.query(`
      SELECT pid, application_name, usename, host(client_addr) AS address
      FROM (${this.#blockers}) AS held LEFT JOIN pg_stat_activity USING (pid)
      ORDER BY pid IN (${exclusiveHolders(this.#nameKeys)}) DESC`);
    return row && { pid: row.pid, description: describeSession(row.application_name ?? '', row.usename, row.address) };
  }

  /** Ends the holder's session, and describes it. */
  async break(): Promise<string | undefined> {
    const holder = await this.holder();
    if (!holder) return undefined;
    await this.#connection.query('SELECT pg_terminate_backend($1)', [holder.pid]);
    const deadline = monotonicNow() + TERMINATE_TIMEOUT_MS;
    while ((await this.holder())?.pid === holder.pid) {
      if (monotonicNow() > deadline) throw new Error(`the server's process ${holder.pid} was told to end, but has not`);
      await sleep(POLL_MS);
    }
    return holder.description;
  }

  get #blockers(): string {
    return exclusiveHolders(this.#keys, this.#nameKeys);
  }
}

function keysOf(text: string): Keys {
  const hash = createHash('sha256').update(text).digest();
  return [hash.readUInt32BE(0) >>> 1, hash.readUInt32BE(4) >>> 1];
}

function exclusiveHolders(...locks: Keys[]): string {
  return `
    SELECT pid FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND mode = 'ExclusiveLock' AND objsubid = 2
      AND (classid::bigint, objid::bigint) IN (${locks.map((keys) => `(${keys})`)})
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
}

/** The holder is stored as the session's application_name, so locking writes nothing. The server keeps 63 bytes. */
export function sessionNameOf({ user, operation, process: { pid, seen, host } }: Holder): string {
  return ['shellform', operation, pid, Math.floor(seen / 1000).toString(36), user, host].join('|');
}

function describeSession(sessionName: string, role: string | null, address: string | null): string {
  const [program, operation = '', pid, seconds, user = '', host = ''] = sessionName.split('|');
  if (program === 'shellform' && seconds !== undefined) {
    const seen = Number.parseInt(seconds, 36) * 1000;
    return describeHolder({ user, operation, process: { host, pid: Number(pid), seen } });
  }
  if (sessionName === '' || role === null) return UNKNOWN_HOLDER;
  return `the session "${sessionName}" of the role ${role}${address ? ` at ${address}` : ''}`;
}
