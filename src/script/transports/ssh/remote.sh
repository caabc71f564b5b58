# Runs one script on another host, in any POSIX shell. This file arrives on standard input, followed by
# the job's own functions and a call of shellform_main (see program.ts). After that:
#
#   standard input    carries the assets (see upload.ts), and then the orders TERM and KILL
#   standard error    carries the log, with marks in it (see marks.ts)
#   standard output   carries the result (see result-stream.ts)
#
# The script's log goes through a FIFO, open as descriptor 9, so that it can go on writing without a connection.

unset UID EUID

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

# Sends the start of the result whenever it has changed, so that an id survives a connection that drops later.
# The two limits keep all drafts together under 8 MiB.
shellform_send_drafts() {
  trap '' HUP TERM PIPE USR1 USR2
  exec 2>/dev/null
  shellform_sent=. shellform_drafts=0
  while sleep 1 >/dev/null && kill -0 $$; do
    [ $shellform_drafts -lt 500 ] && [ -f "$shellform_dir/descriptor" ] && [ -s "$shellform_dir/descriptor" ] || continue
    # The dot keeps the shell from dropping final newlines.
    shellform_draft=$(dd if="$shellform_dir/descriptor" bs=16384 count=1 && echo .) || continue
    [ "$shellform_draft" != "$shellform_sent" ] || continue
    shellform_sent=$shellform_draft shellform_drafts=$((shellform_drafts + 1))
    shellform_mark draft
    shellform_put "${shellform_draft%.}"
    shellform_mark end-draft
  done
}

# Sends the result, 17 MiB of each part at most, and the exit status if one is given. Then removes the private folder.
# It may be called twice at once, but only the first caller can remove the FIFO.
shellform_send_result() {
  kill -KILL "$shellform_draft_sender"
  rm "$shellform_dir/log" || return
  for shellform_part in descriptor stdout; do
    shellform_mark $shellform_part
    dd if="$shellform_dir/$shellform_part" bs=1048576 count=17
  done
  shellform_mark end
  [ "${1-unknown}" = unknown ] || [ -e "$shellform_dir/no-exit-code" ] || shellform_mark exit "$1"
  rm -rf "$shellform_dir"
} 2>/dev/null </dev/null

# Prints the pid and the parent's pid of every process. BusyBox's ps cannot, and BSD has no /proc.
shellform_list_processes() {
  [ -r /proc/self/stat ] || exec ps -A -o pid= -o ppid=
  for shellform_file in /proc/[0-9]*/stat; do
    read -r shellform_line <"$shellform_file" || continue
    set -- ${shellform_line##*) }
    echo "${shellform_line%% *} $2"
  done
} 2>/dev/null

# Adds to $shellform_pids the descendants of those in it, except the calling subshell and its own.
shellform_find_descendants() {
  shellform_self=$(exec sh -c 'echo $PPID') shellform_processes=$(shellform_list_processes) shellform_before=
  until [ "$shellform_pids" = "$shellform_before" ]; do
    shellform_before=$shellform_pids
    set -- $shellform_processes
    while [ $# -ge 2 ]; do
      case " $shellform_pids " in
        *" $1 "*) ;;
        *" $2 "*) [ "$1" = "$shellform_self" ] || shellform_pids="$shellform_pids $1" ;;
      esac
      shift 2
    done
  done
}

# Signals the script and all that it started. On a host where this shell could not get a process group of
# its own, that takes a search. Those found stay on the list, since a parent may die before its children.
shellform_signal() {
  if kill -0 -$$; then
    kill "-$1" -$$
  else
    shellform_find_descendants
    kill "-$1" $shellform_pids
  fi
} 2>/dev/null

# Forwards the log and obeys orders until shellform hangs up. A script or daemon may then go on writing.
shellform_serve() {
  trap '' HUP TERM PIPE USR1 USR2
  exec 7<"$shellform_dir/log"
  cat <&7 >&2 &
  shellform_forwarder=$! shellform_pids=$$
  while read -r shellform_order; do
    if [ "$shellform_order" = TERM ]; then
      # A script that handles the signal and exits with 0 has still timed out.
      true 2>/dev/null >"$shellform_dir/no-exit-code"
      shellform_signal TERM
      shellform_signal CONT
    else
      # If the main shell is sending the result, it gets a moment to finish.
      shellform_send_result || [ ! -d "$shellform_dir" ] || sleep 1
      shellform_mark killed >&2
      shellform_signal KILL
      break
    fi
  done
  exec >/dev/null 2>&1
  kill -KILL $shellform_forwarder
  cat <&7 8<&- &
}

# Asks for the next part of the assets, and prints it.
shellform_receive() {
  shellform_mark send >&2
  head -c "$1"
}

# `head` also succeeds if the connection cuts a part short, but then this word never comes.
shellform_await_go() {
  shellform_mark send >&2
  read -r shellform_order && [ "$shellform_order" = go ]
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
  shellform_send_drafts &
  shellform_draft_sender=$!
  exec 8<&0
  shellform_serve <&8 &
  # What this shell prints, such as "Killed", tells a signal from an exit code above 128.
  exec 9>"$shellform_dir/log" 2>"$shellform_dir/remarks"

  (shellform_start "$shellform_dir/input-" "$shellform_dir/descriptor" "$shellform_dir/stdout" >&9 2>&9)
  shellform_status=$?
  trap '' HUP INT QUIT TERM PIPE
  if [ -s "$shellform_dir/remarks" ]; then shellform_status="$shellform_status remarked"; fi
  [ -e "$shellform_dir/descriptor" ] || shellform_status=unknown
  shellform_send_result "$shellform_status" || shellform_status=unknown
  # It goes through the FIFO so that it follows the last of the log.
  shellform_mark ended "$shellform_status" >&9
  wait
  exit 0
}
