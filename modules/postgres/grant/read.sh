# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(find_database)
[ -n "$found" ] || exit "$SHELLFORM_GONE"

row=$(query_grants "SELECT json_build_object(
  'privileges', string_agg(DISTINCT privilege, ', ') FILTER (WHERE held),
  'missing', count(*) FILTER (WHERE wanted AND NOT held))
FROM grants HAVING bool_or(held);")
result_or_gone "$row"
