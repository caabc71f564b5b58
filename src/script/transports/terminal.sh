# Starts the command of `shellform exec`, here or on a host. This file lies among the job's private files. The job's
# definition holds secrets, so it comes through a pipe: descriptor 4, or on a host a FIFO (see ssh/terminal.ts).
unset UID EUID
shellform_prefix=${0%terminal}

shellform_refuse() {
  echo 'shellform: the working directory does not exist, or cannot be entered' >&2
  exit 1
}

shellform_exec() {
  exec "$@" 4<&- 5>&-
}

[ ! -p "${shellform_prefix}definition" ] || exec 4<"${shellform_prefix}definition"
eval "$(cat <&4)"
[ -p "${shellform_prefix}lease" ] || shellform_start "$shellform_prefix" "${shellform_prefix}result"

# The host keeps the private files for as long as this shell holds that FIFO open, whatever becomes of shellform.
exec 5>"${shellform_prefix}lease"
trap : INT QUIT
(shellform_start "$shellform_prefix" "${shellform_prefix}result")
exit
