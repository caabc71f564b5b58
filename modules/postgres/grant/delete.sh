# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(find_database)
[ -z "$found" ] || query_grants "SELECT string_agg(take, ';') FROM grants WHERE held \\gexec"
