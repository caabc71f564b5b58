# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

row=$(
  sql <<'SQL'
\getenv owner OWNER
SELECT json_build_object('owner', CASE WHEN :{?owner} THEN pg_get_userbyid(datdba) END,
  'connection_limit', datconnlimit, 'public_connect', has_database_privilege('public', oid, 'CONNECT'))
FROM pg_database WHERE datname = :'database';
SQL
)
result_or_gone "$row"
