import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { errorMessage } from '../../../model/diagnostic.ts';
import { withDeadline } from '../deadline.ts';
import { type FolderAndVariables, passwordOf, restrictAuthentication, tlsOptions } from './authentication.ts';
import { checkSettings, type PostgresSettings } from './settings.ts';

const DEFAULT_CONNECT_TIMEOUT_S = 30;
const QUERY_TIMEOUT_MS = 120_000;
const CLOSE_TIMEOUT_MS = 5000;

/** One connection, made as psql would make it with the same settings. Every wait on it has a deadline. */
export class Connection {
  readonly #client: pg.Client;
  #queue: Promise<unknown> = Promise.resolve();

  /** `onDrop` hears of a connection that ends later. */
  static async open(
    settings: PostgresSettings,
    machine: FolderAndVariables,
    onDrop: (error: Error) => void,
  ): Promise<Connection> {
    checkSettings(settings);
    const connect = (ssl: ConnectionOptions | false): Promise<Connection> =>
      new Connection(newClient(settings, machine, ssl)).#connect(settings, onDrop);
    const mode = settings.sslmode ?? (settings.sslrootcert === 'system' ? 'verify-full' : 'prefer');
    const tls = tlsOptions(mode, settings, machine);
    if (!tls || settings.host.startsWith('/')) return connect(false);
    return connect(tls).catch((error: unknown) => {
      const isOptional = mode === 'prefer' || mode === 'allow';
      if (!isOptional || !/does not support SSL|pg_hba\.conf/.test(errorMessage(error))) throw error;
      return connect(false).catch((second: unknown) => {
        throw /pg_hba\.conf/.test(errorMessage(error)) ? error : second;
      });
    });
  }

  private constructor(client: pg.Client) {
    this.#client = client;
  }

  /** The process id that the other end gave when we connected. A pooler makes one up. */
  get announcedPid(): number {
    return (this.#client as pg.Client & { processID: number }).processID;
  }

  /** Queries run in the order of the calls. One that gets no answer in time ends the connection. */
  query<Row extends pg.QueryResultRow>(text: string, values: unknown[] = [], ms = QUERY_TIMEOUT_MS): Promise<Row[]> {
    const done = this.#queue.then(() => this.#within(ms, this.#client.query<Row>(text, values)));
    this.#queue = done.catch(() => undefined);
    return done.then(({ rows }) => rows);
  }

  async close(): Promise<void> {
    await this.#within(CLOSE_TIMEOUT_MS, this.#client.end()).catch(() => undefined);
  }

  #within<T>(ms: number, answer: Promise<T>): Promise<T> {
    return withDeadline(answer, ms, 'the server', (error) => this.#client.connection.stream.destroy(error));
  }

  async #connect(settings: PostgresSettings, onDrop: (error: Error) => void): Promise<Connection> {
    this.#client.on('error', onDrop);
    const checkAuthentication = restrictAuthentication(this.#client, settings);
    try {
      await this.#client.connect();
      checkAuthentication();
      await this.#checkTarget(settings.target_session_attrs);
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async #checkTarget(wanted = 'any'): Promise<void> {
    if (wanted === 'any' || wanted === 'prefer-standby') return;
    const [found = {}] = await this.query(`
      SELECT CASE WHEN pg_is_in_recovery() THEN 'standby' ELSE 'primary' END AS role,
        CASE current_setting('transaction_read_only') WHEN 'on' THEN 'read-only' ELSE 'read-write' END AS mode`);
    if (wanted === found.role || wanted === found.mode) return;
    throw new Error(`target_session_attrs is ${wanted}, but this is a ${found.mode} session on a ${found.role}`);
  }
}

function newClient(settings: PostgresSettings, machine: FolderAndVariables, ssl: ConnectionOptions | false): pg.Client {
  const client = new pg.Client({
    host: settings.host,
    port: Number(settings.port),
    user: settings.user,
    database: settings.dbname,
    ssl,
    sslnegotiation: settings.sslnegotiation === 'direct' ? 'direct' : 'postgres',
    application_name: settings.application_name ?? 'shellform',
    password: async () => passwordOf(settings, machine),
    enableChannelBinding: settings.channel_binding !== 'disable',
    connectionTimeoutMillis: Number(settings.connect_timeout ?? DEFAULT_CONNECT_TIMEOUT_S) * 1000,
  });
  // Given no options, pg takes the process's PGOPTIONS, whose search_path could lead to another project's state.
  const { connectionParameters } = client as pg.Client & { connectionParameters: { options?: string } };
  connectionParameters.options = settings.options;
  return client;
}
