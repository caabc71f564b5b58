-- Makes the ledger if there is none, and compares it with :files.
\set baseline ''
\getenv baseline BASELINE
BEGIN;
SELECT pg_advisory_xact_lock(hashtext('shellform.migrations')) \g /dev/null
CREATE TEMPORARY TABLE files ON COMMIT DROP AS
  SELECT position, left(line, 64) AS sha256, substr(line, 66) AS name
  FROM unnest(string_to_array(:'files', E'\n')) WITH ORDINALITY AS lines (line, position);

SELECT to_regclass('shellform.migrations') IS NULL AS is_new, :'baseline' = '' AS lacks_baseline, EXISTS (
  SELECT FROM pg_tables WHERE schemaname !~ '^(pg_|information_schema$)' AND NOT EXISTS (
    SELECT FROM pg_depend WHERE deptype = 'e' AND objid = format('%I.%I', schemaname, tablename)::regclass)
) AS has_tables \gset
\if :is_new
  CREATE SCHEMA IF NOT EXISTS shellform;
  CREATE TABLE shellform.migrations (
    position bigint GENERATED ALWAYS AS IDENTITY,
    name text PRIMARY KEY,
    sha256 text NOT NULL,
    -- Null for those that the baseline covers.
    applied_at timestamptz);
  \if :has_tables
    \if :lacks_baseline
      \echo '!The database has tables, but no ledger of migrations. Set "baseline" to the last file that it has had.'
      \quit
    \endif
    INSERT INTO shellform.migrations (name, sha256)
    SELECT name, sha256 FROM files WHERE position <= (SELECT position FROM files WHERE name = :'baseline') ORDER BY position;
  \endif
\endif

SELECT coalesce(
  (SELECT format('!%s was edited after it was applied. Put it back, and add a new migration.', min(name))
    FROM files JOIN shellform.migrations AS ledger USING (name) WHERE files.sha256 <> ledger.sha256 HAVING count(*) > 0),
  (SELECT format('!%s comes before a migration that was applied already. Rename it, so that it comes last.', min(name))
    FROM files WHERE name NOT IN (SELECT name FROM shellform.migrations)
      AND position < (SELECT max(files.position) FROM files JOIN shellform.migrations USING (name)) HAVING count(*) > 0),
  (SELECT string_agg(sha256 || ' ' || name, E'\n' ORDER BY position)
    FROM files WHERE name NOT IN (SELECT name FROM shellform.migrations)));
COMMIT;
