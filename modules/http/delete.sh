# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

# Only --delete-failed comes here without an id.
if [ -z "$id" ]; then find_by_match; fi
[ -n "$id" ] || exit 0

request_object DELETE
not_found || require_success
