# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

# There is no id yet for an import, or after a create that failed.
if [ -z "$id" ]; then find_by_match; fi
[ -n "$id" ] || exit "$SHELLFORM_GONE"

request_object GET
if not_found; then exit "$SHELLFORM_GONE"; fi
require_success
[ -s "$reply" ] || fail "$last_request: $status, but the reply is empty."
# shellcheck disable=SC2016 # The variables are jq's.
ID=$id from_reply 'reply_object | {
  id: env.ID,
  fields: set_by($body | field(env.OBJECT_FIELD) // $body),
  output_fields: output_fields($recorded)
}' >&3
