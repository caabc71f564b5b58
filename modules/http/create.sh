# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_by_match
[ -z "$id" ] || fail "An object that fits \"match\" exists already, with the id $id. To take it over, set \"import: true\"."

# The key is the same for each attempt with this body, so a server that knows the header makes one object at most.
checksum=$(cksum <"$BODY")
request POST "$COLLECTION_URL" "Idempotency-Key: $SHELLFORM_ID-${checksum%% *}"
failure=$(describe_failure)
case $status in
  2??)
    # shellcheck disable=SC2016 # The variable is jq's.
    if [ -s "$reply" ] && from_reply 'reply_object | {id: object_id, output_fields: output_fields($recorded)}' >&3; then
      exit
    fi
    failure="$last_request: $status, but the reply gives no id."
    ;;
  000 | 5??) ;;
  *) fail "$failure" ;;
esac

# The server may have made the object. None fitted a moment ago, so one that fits now is this one.
echo "$failure" >&2
[ "$MATCH" != '[]' ] || fail 'The object may have been made all the same. Set "match", so that it can be found.'
find_by_match
[ -n "$id" ] || fail 'No object fits "match", so none was made.'
echo "The object was made all the same, with the id $id." >&2
ID=$id jq --null-input '{id: env.ID}' >&3
