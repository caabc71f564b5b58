// Finds the table that holds the states. PostgreSQL hides what a role may not use, so "no such table" and
// "no rows" need a second look before they count as "no state".
import pg from 'pg';
import { errorCode } from '../../../model/diagnostic.ts';
import { reasonOf } from '../../errors.ts';
import type { Connection } from './connection.ts';

export const TABLE_NAME = 'shellform_state';

/** What `CREATE TABLE IF NOT EXISTS` gives when another session creates it at the same moment. */
const CREATED_MEANWHILE = ['23505', '42P07', '42710'];

export interface Table {
  readonly schema: string;
  /** Quoted and with its schema, for use in a statement. */
  readonly sql: string;
}

interface Schemas {
  readonly role: string;
  readonly path: string;
  /** Whether anyone has set search_path: the role, the database, the server or the connection. */
  readonly chosen: boolean;
  readonly current: string | null;
  /** Every schema of the database that has the table. */
  readonly holders: { readonly schema: string; readonly usable: boolean }[];
}

const SCHEMAS = `
  SELECT current_user AS role, setting AS path, source <> 'default' AS chosen, current_schema() AS current, (
    SELECT coalesce(json_agg(json_build_object('schema', nspname, 'usable', has_schema_privilege(n.oid, 'USAGE'))), '[]')
    FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relname = '${TABLE_NAME}'
  ) AS holders
  FROM pg_settings WHERE name = 'search_path'`;

/** The first such table on the role's search_path, or else where the first write will create it. */
export async function findTable(connection: Connection): Promise<Table> {
  const [{ role, path, chosen, current, holders }] = (await connection.query(SCHEMAS)) as [Schemas];
  const onPath = schemasOn(path, role).flatMap((schema) => holders.filter((each) => each.schema === schema));
  // A role that nobody gave a schema or a search_path has probably been left out of the one that holds the state.
  const isStray = !chosen && current !== role;
  const found = onPath[0] ?? (isStray ? holders.find(({ usable }) => !usable) : undefined);
  if (found && !found.usable) {
    const otherwise = onPath[0] ? 'take that schema off its search_path' : 'set its search_path';
    throw new Error(
      `the role ${role} lacks USAGE on the schema ${found.schema}, which holds the table ${TABLE_NAME}; ` +
        `grant it or, to keep separate states, ${otherwise}`,
    );
  }
  const schema = found?.schema ?? current;
  if (schema === null) throw new Error(`the role ${role} has USAGE on no schema of its search_path, ${path}`);
  return { schema, sql: `${pg.escapeIdentifier(schema)}.${TABLE_NAME}` };
}

function schemasOn(searchPath: string, role: string): string[] {
  return Array.from(searchPath.matchAll(/"((?:[^"]|"")*)"|[^\s,]+/g), ([bare, quoted]) => {
    const name = quoted?.replaceAll('""', '"') ?? bare.toLowerCase();
    return name === '$user' ? role : name;
  });
}

export async function createTable(connection: Connection, { sql }: Table): Promise<void> {
  const columns = 'name text, part text, line integer, content bytea NOT NULL, PRIMARY KEY (name, part, line)';
  await connection.query(`CREATE TABLE IF NOT EXISTS ${sql} (${columns})`).catch((error) => {
    if (!CREATED_MEANWHILE.includes(errorCode(error) ?? '')) throw error;
  });
}

export async function checkTableWritable(connection: Connection, { schema, sql }: Table): Promise<void> {
  const query = `
    SELECT current_user AS role, current_setting('transaction_read_only') = 'on' AS read_only,
      to_regclass($1) IS NULL AND NOT has_schema_privilege($2::text, 'CREATE') AS cannot_create,
      ARRAY(SELECT p FROM unnest('{INSERT,UPDATE,DELETE}'::text[]) p WHERE NOT has_table_privilege(to_regclass($1), p)) AS lacks`;
  const [{ role, read_only, cannot_create, lacks } = {}] = await connection.query(query, [sql, schema]);
  if (read_only) throw new Error('the session is read-only, as on a standby');
  if (cannot_create) throw new Error(`the role ${role} lacks CREATE on the schema ${schema}, where the table belongs`);
  if (lacks.length > 0) throw new Error(`the role ${role} lacks ${lacks.join(' and ')} on the table ${sql}`);
}

/** For a state that shows no rows. A row that a policy hides still blocks an insert, which we then undo. */
export async function checkNothingHidden(connection: Connection, { sql }: Table, name: string): Promise<void> {
  const [{ active } = {}] = await connection.query('SELECT row_security_active($1::text) AS active', [sql]);
  if (!active) return;
  await connection.query('BEGIN');
  try {
    await connection.query(`INSERT INTO ${sql} VALUES ($1, 'snapshot', 0, '') RETURNING name`, [name]);
  } catch (error) {
    throw new Error(`row-level security on ${sql} may be hiding it from this role (${reasonOf(error)})`);
  } finally {
    await connection.query('ROLLBACK');
  }
}
