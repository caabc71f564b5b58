# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(find_database)
refuse_if_found "The database $DATABASE" "$found"

if [ "$SHELLFORM_ACTION" = create ]; then
  sql <<'SQL'
\set owner ''
\getenv owner OWNER
SELECT format('CREATE DATABASE %I OWNER %I', :'database', coalesce(nullif(:'owner', ''), current_user)) \gexec
SQL
fi
describe_server

sql <<'SQL'
\getenv owner OWNER
\getenv limit CONNECTION_LIMIT
\getenv public_connect PUBLIC_CONNECT
BEGIN;
\if :{?owner}
  ALTER DATABASE :"database" OWNER TO :"owner";
\endif
SELECT format('ALTER DATABASE %I CONNECTION LIMIT %s', :'database', :'limit'::int) \gexec
\if :public_connect
  GRANT CONNECT ON DATABASE :"database" TO PUBLIC;
\else
  REVOKE CONNECT ON DATABASE :"database" FROM PUBLIC;
\endif
COMMIT;
SQL
