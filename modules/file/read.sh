# shellcheck shell=sh source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_kind
[ "$kind" != nothing ] || exit "$SHELLFORM_GONE"
check_kind
if [ "$kind" = link ]; then
  echo 'content=a symbolic link' >&3
  exit
fi

# GNU and BusyBox differ from macOS and the BSDs.
if stat -c %a / >/dev/null 2>&1; then
  option=-c mode=%a name=%n
else
  option=-f mode=%Mp%Lp name=%N
fi
sha256=$(command -v sha256sum) || sha256='shasum -a 256'
owner=${OWNER:+%u:%g}

# shellcheck disable=SC2086 # The command may have arguments.
if [ -n "${CONTENT-}" ]; then
  # No digest here: a plan would show it, and the content may be a short secret.
  content='as written'
  cmp -s "$CONTENT" "$TARGET" || if [ $? = 1 ]; then content=edited; else fail "Cannot read $TARGET."; fi
elif [ "$kind" = file ]; then
  content=$($sha256 <"$TARGET")
  content=sha256:${content%% *}
else
  listing=$(
    cd "$TARGET" &&
      find . ! -name . -exec stat "$option" "$mode $owner $name" {} + &&
      find . -type f -exec $sha256 {} + &&
      find . -type l -exec sh -c 'for link; do printf "%s " "$link" && readlink "$link"; done' sh {} +
  )
  content=$(printf '%s\n' "$listing" | LC_ALL=C sort | $sha256)
  content=sha256:${content%% *}
fi

printf 'kind=%s\ncontent=%s\n' "$kind" "$content" >&3
stat "$option" "mode=$mode" "$TARGET" >&3
if [ -n "$owner" ]; then stat "$option" "owner=$owner" "$TARGET" >&3; fi
