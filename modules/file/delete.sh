# shellcheck shell=sh source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_kind
check_kind
remove "$TARGET"
