# shellcheck shell=sh source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_kind
if [ "$SHELLFORM_ACTION" = create ] && [ "$kind" != nothing ]; then
  fail "$TARGET exists already. To take it over, set \"import: true\"."
fi
check_kind
if [ -d "${SOURCE-}" ]; then
  new_kind=folder
else
  new_kind='file'
  [ "$kind" != folder ] || fail "$TARGET is a folder. To put a file in its place, pass --replace."
fi

# The copy is finished in a private folder on the same file system, so nobody sees it half written or too open.
parent=${TARGET%/*}/
mkdir -p "$parent"
stage=$(mktemp -d "$parent.shellform.XXXXXX")
clean_up() {
  if [ -e "$stage/old" ] && [ -e "$stage/new" ]; then mv "$stage/old" "$TARGET"; fi
  remove "$stage"
}
trap clean_up EXIT
trap 'exit 1' HUP INT TERM

if [ -n "${SOURCE-}" ]; then
  # Not cp -p: under sudo that would keep the login as the owner.
  (umask 0 && cp -RP "$SOURCE" "$stage/new")
else
  cat "$CONTENT" >"$stage/new"
  : "${MODE:=644}"
fi
# chown clears the set-user-id bit, so it goes first.
if [ -n "${OWNER-}" ]; then chown -Rh -- "$OWNER" "$stage/new"; fi
if [ -n "${MODE-}" ]; then chmod "$MODE" "$stage/new"; fi

# A rename puts only a file in the place of a file. Anything else has to step aside first.
case $kind:$new_kind in
  nothing:* | file:file) ;;
  *) mv "$TARGET" "$stage/old" ;;
esac
mv -f "$stage/new" "$TARGET"
echo "kind=$new_kind" >&3
