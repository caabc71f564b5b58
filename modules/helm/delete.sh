# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_status
[ -n "$status" ] || exit 0

flags=(--timeout "$TIMEOUT")
if [ "$WAIT" = true ]; then flags+=(--wait); fi
helm uninstall "${flags[@]}" "$NAME"
