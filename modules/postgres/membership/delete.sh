# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(find_membership)
[ -z "$found" ] || sql <<'SQL'
\getenv group GROUP
REVOKE :"group" FROM :"role";
SQL
