import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { errorCode } from '../../../model/diagnostic.ts';
import type { Dict } from '../../../model/dict.ts';
import { LockLostError } from '../../errors.ts';
import { describeHolder, type Holder, UNKNOWN_HOLDER } from '../../holder.ts';
import type { Part, Store, Stored } from '../store.ts';
import { connect } from './connect.ts';
import { type PostgresUrl, parsePostgresUrl } from './url.ts';

const TABLE = 'shellform_state';
const CREATE_TABLE = `
  CREATE TABLE IF NOT EXISTS ${TABLE} (
    name text, part text, line integer, content bytea NOT NULL, PRIMARY KEY (name, part, line)
  )`;
/** The session that holds the lock whose two keys are $1 and $2. */
const LOCK_HOLDER = `
  SELECT pid FROM pg_locks
  WHERE locktype = 'advisory' AND granted AND classid = $1 AND objid = $2 AND objsubid = 2
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

const UNDEFINED_TABLE = '42P01';
/** What `CREATE TABLE IF NOT EXISTS` gives when another session creates it at the same moment. */
const CREATED_MEANWHILE = ['23505', '42P07', '42710'];
const ADMIN_SHUTDOWN = '57P01';
const POLL_MS = 20;

/** The advisory lock and every write share one connection, so a run that lost the one cannot make the other. */
export class PostgresStore implements Store {
  readonly #url: PostgresUrl;
  readonly #lockKeys: readonly [number, number];
  #client!: pg.Client;
  #onLost: ((error: Error) => void) | undefined;
  #broken = false;
  #hasTable = true;
  #lines = 0;

  static async open(url: string, environment: Dict<string | undefined>): Promise<Store> {
    const store = new PostgresStore(parsePostgresUrl(url, environment));
    store.#client = await connect(store.#url.settings, (error) => store.#dropped(error));
    return store;
  }

  private constructor(url: PostgresUrl) {
    this.#url = url;
    const hash = createHash('sha256').update(`shellform ${url.name}`).digest();
    this.#lockKeys = [hash.readUInt32BE(0) >>> 1, hash.readUInt32BE(4) >>> 1];
  }

  nameOf(part: Part | 'journal'): string {
    return part === 'snapshot' ? this.#url.publicUrl : `part '${part}' of '${this.#url.name}' in the table ${TABLE}`;
  }

  async tryLock(holder: Holder, onLost: (error: Error) => void): Promise<string | undefined> {
    await this.#client.query(`SELECT set_config('application_name', $1, false)`, [labelOf(holder)]);
    for (;;) {
      const { rows } = await this.#client.query('SELECT pg_try_advisory_lock($1, $2) AS won', [...this.#lockKeys]);
      if (rows[0].won) break;
      const other = await this.#holder();
      if (other) return other.description;
    }
    this.#onLost = onLost;
    return undefined;
  }

  async forceUnlock(): Promise<string | undefined> {
    const holder = await this.#holder();
    if (!holder) return undefined;
    await this.#client.query('SELECT pg_terminate_backend($1)', [holder.pid]);
    while ((await this.#holder())?.pid === holder.pid) await sleep(POLL_MS);
    return holder.description;
  }

  async read(withBackup = false): Promise<Stored> {
    // One statement sees one instant.
    const query = `
      SELECT part, content FROM ${TABLE}
      WHERE name = $1 AND (part IN ('snapshot', 'journal') OR part = 'backup' AND ($2 OR NOT EXISTS (
        SELECT FROM ${TABLE} WHERE name = $1 AND part = 'snapshot'
      )))
      ORDER BY line`;
    const { rows } = await this.#client
      .query<{ part: string; content: Buffer }>(query, [this.#url.name, withBackup])
      .catch((error) => {
        if (errorCode(error) !== UNDEFINED_TABLE) throw error;
        this.#hasTable = false;
        return { rows: [] };
      });
    const contents = (wanted: string): Buffer[] => rows.filter(({ part }) => part === wanted).map((row) => row.content);
    return {
      snapshot: contents('snapshot')[0],
      journal: Buffer.concat(contents('journal')),
      backup: contents('backup')[0],
    };
  }

  write(part: Part, content: Buffer): Promise<void> {
    return this.#put(part, 0, content);
  }

  remove(part: Part | 'journal'): Promise<void> {
    return this.#change(`DELETE FROM ${TABLE} WHERE name = $3 AND part = $4 AND EXISTS (SELECT FROM held)`, [part]);
  }

  append(line: string): Promise<void> {
    return this.#put('journal', ++this.#lines, Buffer.from(line));
  }

  clearJournal(): Promise<void> {
    return this.remove('journal');
  }

  async close(): Promise<void> {
    const locked = this.#onLost !== undefined;
    this.#onLost = undefined;
    // Ending the connection releases the lock too, but perhaps only after the next run has asked for it.
    if (locked && !this.#broken) await this.#client.query('SELECT pg_advisory_unlock_all()').catch(() => undefined);
    await this.#client.end();
  }

  #dropped(error: Error): void {
    this.#broken = true;
    this.#onLost?.(explainDrop(error));
  }

  async #holder(): Promise<{ pid: number; description: string } | undefined> {
    const query = `SELECT pid, application_name FROM (${LOCK_HOLDER}) AS held LEFT JOIN pg_stat_activity USING (pid)`;
    const [row] = (await this.#client.query(query, [...this.#lockKeys])).rows;
    return row && { pid: row.pid, description: describeLabel(row.application_name ?? '') };
  }

  #put(part: Part | 'journal', line: number, content: Buffer): Promise<void> {
    const statement = `
      INSERT INTO ${TABLE} (name, part, line, content) SELECT $3, $4, $5, $6 FROM held
      ON CONFLICT (name, part, line) DO UPDATE SET content = excluded.content`;
    return this.#change(statement, [part, line, content]);
  }

  /** Behind a pooler a statement may reach a session other than the lock's, so each one checks. */
  async #change(statement: string, values: readonly unknown[]): Promise<void> {
    if (!this.#hasTable) await this.#createTable();
    const query = `WITH held AS (${LOCK_HOLDER} AND pid = pg_backend_pid()), done AS (${statement}) SELECT pid FROM held`;
    const { rowCount } = await this.#client
      .query(query, [...this.#lockKeys, this.#url.name, ...values])
      .catch((error) => {
        this.#broken = true;
        throw explainDrop(error);
      });
    if (rowCount === 0) throw new LockLostError('its lock is in another session, as with a pooler in transaction mode');
  }

  async #createTable(): Promise<void> {
    await this.#client.query(CREATE_TABLE).catch((error) => {
      if (!CREATED_MEANWHILE.includes(errorCode(error) ?? '')) throw error;
    });
    this.#hasTable = true;
  }
}

function explainDrop(error: Error): Error {
  if (errorCode(error) !== ADMIN_SHUTDOWN) return error;
  return new LockLostError('its lock was lost when the server ended the session, as at a force-unlock or a shutdown');
}

/** The holder travels as the session's name, so locking writes nothing. The server keeps 63 bytes of it. */
function labelOf({ user, operation, process: { pid, seen, host } }: Holder): string {
  return ['shellform', operation, pid, Math.floor(seen / 1000).toString(36), user, host].join('|');
}

function describeLabel(label: string): string {
  const [program, operation = '', pid, seconds, user = '', host = ''] = label.split('|');
  if (program !== 'shellform' || seconds === undefined) return UNKNOWN_HOLDER;
  return describeHolder({
    user,
    operation,
    process: { host, pid: Number(pid), seen: Number.parseInt(seconds, 36) * 1000 },
  });
}
