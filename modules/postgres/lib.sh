# shellcheck shell=bash
# Runs SQL, on the server that the object is on.
#
# A value reaches SQL only as a psql variable, which is taken from the environment and so is on no command line.
# :'name' quotes one as text and :"name" as an identifier.

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

export PGCLIENTENCODING=UTF8 PGCONNECT_TIMEOUT=${PGCONNECT_TIMEOUT:-15}

# One setting of a connection string. Given alone, a database's name with "=" in it would be read as settings.
setting() {
  [ -z "$2" ] || printf "%s='%s' " "$1" "$(printf '%s' "$2" | LC_ALL=C sed "s/[\\\\']/\\\\&/g")"
}

# sql_in DATABASE runs standard input, and prints bare rows.
sql_in() {
  local settings
  settings=$(setting dbname "$1" && setting host "${SERVER_HOST-}" && setting port "${SERVER_PORT-}" && setting user "${ADMIN_USER-}")
  psql --no-psqlrc --no-password --quiet --tuples-only --no-align --set ON_ERROR_STOP=1 \
    --dbname "$settings" --command '\getenv role ROLE' --command '\getenv database DATABASE' --file -
}

sql() {
  sql_in "$ADMIN_DATABASE"
}

# result_or_gone ROW ends a `read`. A query that gave no row means "gone".
result_or_gone() {
  [ -n "$1" ] || exit "$SHELLFORM_GONE"
  printf '%s\n' "$1" >&3
}

# refuse_if_found WHAT ROWS keeps a create from taking over someone else's object.
refuse_if_found() {
  if [ "$SHELLFORM_ACTION" = create ] && [ -n "$2" ]; then fail "$1 exists already. To take it over, set \"import: true\"."; fi
}

# Prints a row if $DATABASE exists.
find_database() {
  sql <<<"SELECT true FROM pg_database WHERE datname = :'database';"
}

# A server keeps its identifier through a failover, and its address through an upgrade. One of them must match.
identity=$(
  sql <<'SQL'
SELECT has_function_privilege('pg_control_system()', 'EXECUTE') AS may_ask, 'unknown' AS id \gset
\if :may_ask
  SELECT system_identifier AS id FROM pg_control_system() \gset
\endif
SELECT concat(:'id', ' ', :'HOST', ':', :'PORT');
SQL
)
server_id=${identity%% *} server=${identity#* }
if [ "${SHELLFORM_OUT_server:-$server}" != "$server" ] && [[ $server_id == unknown || $server_id != "$SHELLFORM_OUT_server_id" ]]; then
  fail "This object is on $SHELLFORM_OUT_server, and $server is another server." \
    "Correct the address, or forget the object with: shellform state rm '$SHELLFORM_ADDRESS'"
fi

# The result of a create or update. It also tells shellform that the object is this instance's to delete.
describe_server() {
  printf 'server=%s\nserver_id=%s\n' "$server" "$server_id" >&3
}

# Prints a row if $ROLE was made a member of $GROUP.
find_membership() {
  sql <<'SQL'
\getenv group GROUP
SELECT DISTINCT '{}' FROM pg_auth_members
WHERE pg_get_userbyid(roleid) = :'group' AND pg_get_userbyid(member) = :'role';
SQL
}

# query_grants QUERY runs it in $DATABASE, with the table `grants` of grant/objects.sql.
query_grants() {
  { cat "$SHELLFORM_HELPERS/objects.sql" && printf '%s\n' "$1"; } | sql_in "$DATABASE"
}
