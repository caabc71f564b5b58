# A launcher reads commands from shellform and starts one script at a time, far more cheaply than
# Node can. $1 is the path of its log FIFO. Descriptor 6 is the run's ledger, 8 keeps the log open
# for reading, and 9, like standard output, takes reports to shellform.
exec 2>&1 9>&1
shellform_log=$1
shellform_folder=${1%/*}
shellform_path=$PATH:/usr/bin:/bin
# Not exported. In the C locale bash parses faster, and never reads a quote as part of a multibyte character.
[ -n "${LC_ALL+set}" ] || LC_ALL=C

PATH=$shellform_path mkfifo -m 600 "$shellform_log" || exit
exec 7<>"$shellform_log" 8<"$shellform_log" 7>&- 6>>"$shellform_folder/ledger"

# Once shellform has hung up or died, this drains the log for as long as a script or daemon writes to it.
PATH=$shellform_path /bin/sh -c 'read -r _ <&9; exec cat <&8 8<&- 9>&-' >/dev/null 2>&1 6>&- &

# Reporting to a dead shellform raises SIGPIPE. The script is over by then, and its inputs must go.
trap '[ -z "$shellform_inputs" ] || PATH=$shellform_path rm -rf "$shellform_inputs"*; exit' PIPE

# Each script gets a process group of its own. Only bash can make one without a terminal.
if [ -n "$BASH_VERSION" ]; then
  shellform_monitor='set -m' shellform_detach=
else
  shellform_monitor=: shellform_detach=$(PATH=$shellform_path command -v setsid) || {
    echo 'neither bash nor setsid was found'
    exit
  }
fi

# A later run takes a status above 128 as "not known".
shellform_refuse() {
  echo "refused $1" >&9
  exit 255
}

# The report fails if shellform is dead, so no script starts after the log has lost its reader.
shellform_exec() {
  echo "started ${BASHPID:-$(exec /bin/sh -c 'echo $PPID')}" >&9 &&
    exec ${shellform_detach:+"$shellform_detach"} "$@" 6>&- 8>&- 9>&-
}

# A shell reads its commands a byte at a time, which is a large part of the cost of a short script. So each
# script's commands follow a line that gives their length in bytes, and bash 5 takes them in one read. An older
# shell, or one whose locale counts characters, passes over that line. What was cut short is never run.
case $LC_ALL:$BASH_VERSION in
  C:[5-9].*) shellform_read() {
    TMOUT=0 read -rN "$1" shellform_commands || exit
    eval "$shellform_commands"
  } ;;
  *) shellform_read() { :; } ;;
esac

# Takes names in the folder of the log.
shellform_run() {
  shellform_inputs=$shellform_folder/$1
  $shellform_monitor
  shellform_start "$shellform_inputs" "$shellform_folder/$2" "$shellform_folder/$3" >"$shellform_log" 2>&1 &
  # With job control left on, `wait` would also return for a script that is merely stopped.
  set +m
  wait $!
  shellform_status=$?
  # The ledger comes first, because the report ends this shell if shellform is dead.
  echo "{\"pid\":$$,\"status\":$shellform_status}" >&6
  echo "ended $shellform_status"
}
