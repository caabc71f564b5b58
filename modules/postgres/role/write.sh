# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(sql <<<"SELECT true FROM pg_roles WHERE rolname = :'role';")
refuse_if_found "The role $ROLE" "$found"

# One transaction, so that a role is never left half made.
sql <<'SQL'
\getenv action SHELLFORM_ACTION
\getenv attributes ATTRIBUTES
\getenv password ROLE_PASSWORD
BEGIN;
-- From version 16, an administrator who is no superuser needs this to give the role a database.
SELECT set_config(name, 'set, inherit', true) FROM pg_settings
WHERE name = 'createrole_self_grant' AND NOT current_setting('is_superuser')::boolean \g /dev/null
SELECT format('CREATE ROLE %I', :'role') WHERE :'action' = 'create' \gexec

-- Only what differs: even to say NOSUPERUSER takes a superuser.
SELECT format('ALTER ROLE %I %s%s', rolname, CASE WHEN present THEN 'NO' END, attribute)
FROM pg_roles, LATERAL (VALUES
  ('login', rolcanlogin), ('createdb', rolcreatedb), ('createrole', rolcreaterole),
  ('replication', rolreplication), ('superuser', rolsuper)) AS attributes (attribute, present)
WHERE rolname = :'role' AND present <> (:'attributes'::json ->> attribute)::boolean \gexec
SELECT format('ALTER ROLE %I CONNECTION LIMIT %s', :'role', coalesce((:'attributes'::json ->> 'connection_limit')::int, -1)) \gexec
\if :{?password}
  ALTER ROLE :"role" PASSWORD :'password';
\endif
COMMIT;
SQL
describe_server
