# shellcheck shell=sh
# Every script starts here. It is POSIX sh, since a host may have no bash.

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

# Absolute, so that no command takes it for an option, and ~ stays the login's home under sudo.
case $TARGET in
  /*) ;;
  \~/*) TARGET=$HOME/${TARGET#??} ;;
  *) TARGET=$PWD/$TARGET ;;
esac

# The whole script runs again as root. If each command had its own sudo, a refusal would look like a missing file.
# sudo drops the environment and descriptor 3, so paths go as arguments and the result through standard output.
if [ "$SUDO" = true ]; then
  # shellcheck disable=SC2016 # The inner shell expands $0.
  exec sudo -n env SUDO=false TARGET="$TARGET" MODE="${MODE-}" OWNER="${OWNER-}" \
    CONTENT="${CONTENT-}" SOURCE="${SOURCE-}" SHELLFORM_OUT_kind="${SHELLFORM_OUT_kind-}" \
    SHELLFORM_ACTION="$SHELLFORM_ACTION" SHELLFORM_GONE="$SHELLFORM_GONE" SHELLFORM_HELPERS="$SHELLFORM_HELPERS" \
    sh -c 'exec sh -eu "$0" 3>&1' "$0" >&3
fi

# Sets `kind` to file, folder, link, other or nothing.
# shellcheck disable=SC2034 # The scripts use it.
find_kind() {
  if [ -L "$TARGET" ]; then
    kind='link'
  elif [ -f "$TARGET" ]; then
    kind='file'
  elif [ -d "$TARGET" ]; then
    kind=folder
  elif [ -e "$TARGET" ]; then
    kind=other
  else
    # A folder that may not be searched hides what it holds.
    above=${TARGET%/*}
    while [ ! -e "${above:-/}" ]; do above=${above%/*}; done
    [ ! -d "$above" ] || [ -x "$above" ] || fail "Cannot look into $above: permission denied. Set \"sudo: true\"?"
    kind=nothing
  fi
}

# Stops short of a device, or of a folder that stands where a file was written.
check_kind() {
  case $kind in
    other) fail "$TARGET is neither a file nor a folder, so it is left alone." ;;
    folder)
      if [ -n "${CONTENT-}" ] || [ "${SHELLFORM_OUT_kind:-folder}" != folder ]; then
        fail "$TARGET is a folder, where a file should be. Move it away first."
      fi
      ;;
  esac
}

# Unlike rm -rf, this also empties read-only folders.
remove() {
  if [ -d "$1" ] && [ ! -L "$1" ]; then find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \;; fi
  rm -rf "$1"
}
