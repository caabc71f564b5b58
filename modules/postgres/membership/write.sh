# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(find_membership)
refuse_if_found "The membership of $ROLE in $GROUP" "$found"

[ -n "$found" ] || sql <<'SQL'
\getenv group GROUP
GRANT :"group" TO :"role";
SQL
describe_server
