# shellcheck shell=bash
# Requests, paging and the search by `match`.

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
reply=$scratch/reply
cat >"$scratch/recorded"
id=${SHELLFORM_OUT_id-}

# Runs a jq filter on the last reply, with lib.jq, $body and $recorded.
from_reply() {
  jq --raw-output -L "$SHELLFORM_HELPERS" --slurpfile bodies "$BODY" --slurpfile records "$scratch/recorded" \
    "include \"lib\"; \$bodies[0] as \$body | \$records[0] as \$recorded | $1" "$reply"
}

# These reach curl through a pipe, since any user of the machine can read a command line.
request_headers() {
  local given=$HEADERS$'\n'${HTTP_HEADERS-} default
  printf '%s\n' "$given"
  for default in 'Accept: application/json' 'Content-Type: application/json' "$@"; do
    grep -qi "^${default%%:*}:" <<<"$HEADERS" || printf '%s\n' "$default"
  done
  if [ -n "${HTTP_BEARER_TOKEN-}" ]; then printf 'Authorization: Bearer %s\n' "$HTTP_BEARER_TOKEN"; fi
  if [ -n "${HTTP_BASIC_AUTH-}" ]; then jq --null-input --raw-output '"Authorization: Basic \(env.HTTP_BASIC_AUTH | @base64)"'; fi
}

reply_header() {
  tr -d '\r' <"$scratch/headers" | awk -v name="$1:" 'tolower($1) == name { sub(/^[^:]*:[ \t]*/, ""); print }'
}

# request METHOD URL [HEADER…] sets `status`, which is 000 if no whole reply came, and fills the file $reply.
request() {
  local method=$1 url=$2 attempt pause data=()
  shift 2
  last_request="$method $url"
  case $method in POST | PUT | PATCH) data=(--data-binary "@$BODY") ;; esac
  for attempt in 1 2 3 4 5; do
    : >"$reply"
    # Redirects are not followed: they could take the credentials to another server.
    status=$(request_headers "$@" | curl --disable --silent --show-error --globoff --path-as-is \
      --connect-timeout 15 --max-time 120 --header @- --dump-header "$scratch/headers" --output "$reply" \
      --write-out '%{http_code}' --request "$method" --url "$url" ${data[@]+"${data[@]}"}) || status=000
    # 429 says that nothing was done. After any other failure, a second POST could make a second object.
    case $method:$status in
      *:429) ;;
      POST:*) return ;;
      *:502 | *:503 | *:504) ;;
      *) return ;;
    esac
    pause=$(reply_header retry-after)
    [[ $pause =~ ^[0-9]{1,6}$ ]] || pause=$((2 ** (attempt - 1)))
    if ((attempt == 5 || 10#$pause > 120)); then return; fi
    echo "$last_request: $status. Trying again in ${pause}s." >&2
    sleep "$pause"
  done
}

succeeded() { [[ $status == 2?? ]]; }
not_found() { [[ $status == 404 || $status == 410 ]]; }

describe_failure() {
  if [ "$status" = 000 ]; then echo "$last_request: no reply."; else echo "$last_request: $status $(head -c 2000 "$reply")"; fi
}

require_success() {
  succeeded || fail "$(describe_failure)"
}

# request_object METHOD. The id is one segment of the path, whatever it holds.
request_object() {
  local base=${COLLECTION_URL%%\?*} segment
  case $id in '' | . | ..) fail "The id \"$id\" names no object." ;; esac
  segment=$(ID=$id jq --null-input --raw-output 'env.ID | @uri')
  # An API whose collections end in a slash wants one after the id too.
  if [[ $base == */ ]]; then segment+=/; else segment=/$segment; fi
  request "$1" "$base$segment${COLLECTION_URL#"$base"}"
}

# Sets `page` to the URL of the page after the last reply, or to nothing.
turn_page() {
  local next origin path=${page%%\?*} link='<([^>]*)>[^<]*rel="?([^",;]* )?next([" ,;]|$)'
  [[ $COLLECTION_URL =~ ^https?://[^/?]+ ]] && origin=${BASH_REMATCH[0]}
  if [[ $(reply_header link | tr '\n' ,) =~ $link ]]; then
    next=${BASH_REMATCH[1]}
  else
    next=$(from_reply 'field(env.NEXT_FIELD) // empty')
  fi
  case $next in
    '' | "$origin"[/?]*) page=$next ;;
    \?*) page=$path$next ;;
    /[!/]*) page=$origin$next ;;
    *) fail "The next page, $next, is no URL under $origin, so it is not fetched. Check \"next_field\"." ;;
  esac
}

# Sets `id` to that of the object whose `match` fields equal the body's, or to nothing.
find_by_match() {
  local page=$COLLECTION_URL seen=$'\n'
  id=
  [ "$MATCH" != '[]' ] || return 0
  : >"$scratch/found"
  while [ -n "$page" ]; do
    [[ $seen != *$'\n'"$page"$'\n'* ]] || fail "The pages of $COLLECTION_URL go round in a circle."
    seen+=$page$'\n'
    request GET "$page"
    if not_found && [ "$page" = "$COLLECTION_URL" ]; then return 0; fi
    require_success
    # shellcheck disable=SC2016 # The variable is jq's.
    from_reply 'page_items | select(matches($body)) | object_id | tojson' >>"$scratch/found"
    turn_page
  done
  id=$(jq --slurp --raw-output 'unique
    | if length > 1 then error("Several objects fit \"match\": \(join(", ")). Add a field to it.") else .[] end' \
    "$scratch/found")
}
