import { errorCode } from '../../../model/diagnostic.ts';
import { LockLostError, reasonOf } from '../../errors.ts';
import type { Holder } from '../../holder.ts';
import { type HistoryPart, type Part, RACED, retryRaces, type Store, type StoredBytes } from '../store.ts';
import type { FolderAndVariables } from './authentication.ts';
import { Connection } from './connection.ts';
import { AdvisoryLock, sessionNameOf } from './lock.ts';
import { sharedSessionError, sharesSessions } from './pooler.ts';
import { checkNothingHidden, checkTableWritable, createTable, findTable, TABLE_NAME, type Table } from './table.ts';
import { type PostgresUrl, parsePostgresUrl } from './url.ts';

// A commit must be on disk when it returns. An idle session must last, since it holds the lock, but not
// past its client: without probes, a runner that vanished would keep the lock for hours.
const SESSION_SETTINGS = `
  SELECT set_config(name, wanted, false)
  FROM pg_settings JOIN (VALUES
    ('synchronous_commit', 'on'), ('idle_session_timeout', '0'),
    ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '6')
  ) AS ours (name, wanted) USING (name)
  WHERE name <> 'synchronous_commit' OR setting = 'off'`;

const UNDEFINED_TABLE = '42P01';
const ADMIN_SHUTDOWN = '57P01';
/** Keeps a pooler or a load balancer from closing the connection as idle, and finds out if it has silently gone. */
const HEARTBEAT_MS = 10_000;
const UNLOCK_TIMEOUT_MS = 10_000;
/** pg makes a string of each value, in hexadecimal, and a string holds only 512 MiB. */
const SLICE_BYTES = 2 ** 27;

/** The advisory lock and every write share one connection, so a run that has lost the lock cannot write. */
export class PostgresStore implements Store {
  readonly #url: PostgresUrl;
  readonly #machine: FolderAndVariables;
  #connection!: Connection;
  #table!: Table;
  #lock!: AdvisoryLock;
  #isSessionReady = false;
  /** Set while the lock is ours. */
  #onLost: ((error: Error) => void) | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #hasTable = true;
  #journalLines = 0;

  static async open(url: string, machine: FolderAndVariables): Promise<Store> {
    const store = new PostgresStore(parsePostgresUrl(url, machine.variables), machine);
    const { settings, name } = store.#url;
    const connection = await Connection.open(settings, machine, (error) => store.#onLost?.(sessionEnded(error)));
    store.#connection = connection;
    store.#table = await findTable(connection).catch(async (error: unknown) => {
      await connection.close();
      throw error;
    });
    store.#lock = new AdvisoryLock(connection, store.#table.schema, name);
    return store;
  }

  private constructor(url: PostgresUrl, machine: FolderAndVariables) {
    this.#url = url;
    this.#machine = machine;
  }

  get namespace(): string | undefined {
    return this.#table.schema === 'public' ? undefined : this.#table.schema;
  }

  nameOf(part: Part | 'journal'): string {
    const { publicUrl, name } = this.#url;
    return part === 'snapshot' ? publicUrl : `part '${part}' of '${name}' in the table ${TABLE_NAME}`;
  }

  async tryLock(holder: Holder, onLost: (error: Error) => void): Promise<string | undefined> {
    if (!this.#isSessionReady) await this.#prepareSession();
    if (this.#url.settings.application_name === undefined) {
      await this.#connection.query(`SELECT set_config('application_name', $1, false)`, [sessionNameOf(holder)]);
    }
    return retryRaces('its lock', async () => {
      const outcome = await this.#lock.tryTake();
      if (outcome === 'shared') throw sharedSessionError(this.#url.publicUrl);
      if (outcome === 'busy') return (await this.#lock.holder())?.description ?? RACED;
      this.#onLost = onLost;
      // If it fails, the connection ends and says so itself.
      const beat = (): void => void this.#connection.query('SELECT 1').catch(() => undefined);
      this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
      return undefined;
    });
  }

  checkWritable(): Promise<void> {
    return checkTableWritable(this.#connection, this.#table);
  }

  forceUnlock(): Promise<string | undefined> {
    return this.#lock.break();
  }

  async read(withBackup = false): Promise<StoredBytes> {
    const { sql } = this.#table;
    // One statement sees one instant.
    const query = `
      SELECT part, substring(content FROM start FOR ${SLICE_BYTES}) AS slice
      FROM ${sql}, generate_series(1, greatest(length(content), 1), ${SLICE_BYTES}) AS start
      WHERE name = $1 AND (part IN ('snapshot', 'journal') OR part = 'backup' AND ($2 OR NOT EXISTS (
        SELECT FROM ${sql} WHERE name = $1 AND part = 'snapshot'
      )))
      ORDER BY line, start`;
    const rows = await this.#connection
      .query<{ part: string; slice: Buffer }>(query, [this.#url.name, withBackup])
      .catch((error) => {
        if (errorCode(error) !== UNDEFINED_TABLE) throw error;
        this.#hasTable = false;
        return [];
      });
    if (rows.length === 0 && this.#hasTable) await checkNothingHidden(this.#connection, this.#table, this.#url.name);
    const contentOf = (wanted: string): Buffer | undefined => {
      const slices = rows.filter(({ part }) => part === wanted).map(({ slice }) => slice);
      return slices.length > 1 ? Buffer.concat(slices) : slices[0];
    };
    return {
      snapshot: contentOf('snapshot'),
      journal: contentOf('journal') ?? Buffer.alloc(0),
      backup: contentOf('backup'),
    };
  }

  async readHistory(part: HistoryPart): Promise<Buffer | undefined> {
    if (!this.#hasTable) return undefined;
    const query = `SELECT content FROM ${this.#table.sql} WHERE name = $1 AND part = $2`;
    return (await this.#connection.query<{ content: Buffer }>(query, [this.#url.name, part]))[0]?.content;
  }

  write(part: Part, content: Buffer): Promise<void> {
    return this.#put(part, 0, content);
  }

  remove(part: Part | 'journal'): Promise<void> {
    const statement = `DELETE FROM ${this.#table.sql} WHERE name = $1 AND part = $2 AND EXISTS (SELECT FROM held)`;
    return this.#change(statement, [part]);
  }

  append(line: string): Promise<void> {
    return this.#put('journal', ++this.#journalLines, Buffer.from(line));
  }

  clearJournal(): Promise<void> {
    return this.remove('journal');
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    const wasLocked = this.#onLost !== undefined;
    this.#onLost = undefined;
    // Ending the connection releases the lock too, but perhaps only after the next run has asked for it.
    if (wasLocked) {
      await this.#connection.query('SELECT pg_advisory_unlock_all()', [], UNLOCK_TIMEOUT_MS).catch(() => undefined);
    }
    await this.#connection.close();
  }

  /** Nothing is set in a session before we know that it is ours alone. */
  async #prepareSession(): Promise<void> {
    const connectAgain = (): Promise<Connection> => Connection.open(this.#url.settings, this.#machine, () => undefined);
    if (await sharesSessions(this.#connection, connectAgain)) throw sharedSessionError(this.#url.publicUrl);
    await this.#connection.query(SESSION_SETTINGS);
    this.#isSessionReady = true;
  }

  #put(part: Part | 'journal', line: number, content: Buffer): Promise<void> {
    const statement = `
      INSERT INTO ${this.#table.sql} (name, part, line, content) SELECT $1, $2, $3, $4 FROM held
      ON CONFLICT (name, part, line) DO UPDATE SET content = excluded.content`;
    return this.#change(statement, [part, line, content]);
  }

  /** A pooler that went unnoticed may send a statement to a session other than the lock's, so each one checks. */
  async #change(statement: string, values: readonly unknown[]): Promise<void> {
    if (!this.#hasTable) await createTable(this.#connection, this.#table);
    this.#hasTable = true;
    const query = `WITH held AS (${this.#lock.heldHere}), done AS (${statement}) SELECT pid FROM held`;
    const rows = await this.#connection.query(query, [this.#url.name, ...values]).catch((error) => {
      throw errorCode(error) === ADMIN_SHUTDOWN ? sessionEnded(error) : error;
    });
    if (rows.length === 0)
      throw new LockLostError('its lock is in another session, as with a pooler in transaction mode');
  }
}

function sessionEnded(error: Error): LockLostError {
  return new LockLostError(
    errorCode(error) === ADMIN_SHUTDOWN
      ? 'its lock was lost when the server ended the session, as at a force-unlock or a shutdown'
      : `its lock was lost with the connection to the server (${reasonOf(error)})`,
  );
}
