# Runs one script on another host, in any POSIX shell. It arrives on standard input, followed by
# the job's own functions and a call of shellform_main. After that, standard input carries orders,
# standard error the log with marks in it, and standard output the result.

# A value must not reach a command line, and in a few shells printf is a program.
case $(command -v printf) in
  /*) shellform_put() { print -rn -- "$1"; } ;;
  *) shellform_put() { printf %s "$1"; } ;;
esac

shellform_mark() {
  shellform_put "$shellform_mark$1${2+ $2}
"
}

shellform_refuse() {
  shellform_mark refused "$1" >&9
  [ ! -d "$shellform_dir" ] || : >"$shellform_dir/no-exit-code"
  exit
}

shellform_exec() {
  shellform_mark started >&9
  [ -z "$shellform_option" ] || echo '(This host has no bash, so the script runs in sh.)' >&2
  exec "$@" 8>&- 9>&-
}

# Also chooses the option for `sh -euo`, since not every sh has pipefail.
shellform_lacks_bash() {
  ! command -v bash >/dev/null || return
  if sh -o pipefail -c : 2>/dev/null; then shellform_option=pipefail; else shellform_option=errexit; fi
}

# Sends the result, 17 MiB of each part at most, and cleans up. Only the first caller can remove the FIFO.
shellform_deliver() {
  rm "$shellform_dir/log" || return
  for shellform_part in descriptor stdout; do
    shellform_mark $shellform_part
    dd if="$shellform_dir/$shellform_part" bs=1048576 count=17
  done
  shellform_mark end
  [ -z "${1-}" ] || [ "$1" = unknown ] || [ -e "$shellform_dir/no-exit-code" ] || shellform_mark exit "$1"
  rm -rf "$shellform_dir"
} 2>/dev/null </dev/null

# Forwards the log and obeys orders until shellform hangs up. A script or daemon may then go on writing.
shellform_watch() {
  trap '' HUP TERM PIPE USR1 USR2
  exec 7<"$shellform_dir/log"
  cat <&7 >&2 &
  shellform_forwarder=$!
  while read -r shellform_order; do
    if [ "$shellform_order" = TERM ]; then
      true >"$shellform_dir/no-exit-code"
      kill -TERM -$$ && kill -CONT -$$
    elif kill -0 -$$; then
      shellform_deliver || [ ! -d "$shellform_dir" ] || sleep 1
      shellform_mark killed >&2
      kill -KILL -$$
    fi
  done
  exec >/dev/null 2>&1
  kill -KILL $shellform_forwarder
  cat <&7 8<&- &
}

shellform_prepare() (
  umask 077
  command -v dd >/dev/null && mkdir "$shellform_dir" || exit
  cd "$shellform_dir" && mkfifo log && : >descriptor && : >stdout && : >remarks && shellform_write_files
)

shellform_main() {
  shellform_mark=$1 shellform_dir=${TMPDIR:-/tmp}/$2 shellform_option=
  # Handled rather than ignored, so that the script gets them as usual.
  trap : HUP INT QUIT TERM PIPE USR1 USR2
  if ! shellform_prepare; then
    rm -rf "$shellform_dir"
    shellform_refuse files 9>&2
  fi
  exec 8<&0
  shellform_watch <&8 &
  exec 9>"$shellform_dir/log" 2>"$shellform_dir/remarks"

  (shellform_start "$shellform_dir/input-" "$shellform_dir/descriptor" "$shellform_dir/stdout" >&9 2>&9)
  shellform_status=$?
  trap '' HUP INT QUIT TERM PIPE
  if [ -s "$shellform_dir/remarks" ]; then shellform_status="$shellform_status remarked"; fi
  [ -e "$shellform_dir/descriptor" ] || shellform_status=unknown
  shellform_deliver "$shellform_status"
  # It goes through the FIFO so that it follows the last of the log.
  shellform_mark ended "$shellform_status" >&9
  wait
  exit 0
}
