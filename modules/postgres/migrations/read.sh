# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(find_database)
[ -n "$found" ] || exit "$SHELLFORM_GONE"

row=$(
  sql_in "$DATABASE" <<'SQL'
SELECT to_regclass('shellform.migrations') IS NOT NULL AS has_ledger \gset
\if :has_ledger
  SELECT json_build_object('applied', count(*), 'latest', (array_agg(name ORDER BY position DESC))[1])
  FROM shellform.migrations;
\endif
SQL
)
result_or_gone "$row"
