# Writes the result of "output -json" to descriptor 3. It runs in the folder of the configuration.
set -eu
program=$shellform_program
workspace=$shellform_workspace

[ -n "$program" ] || program=$(command -v terraform || command -v tofu) || {
  echo 'Neither terraform nor tofu is on PATH.' >&2
  exit 127
}

if [ -n "$workspace" ]; then
  # Some backends create a workspace that is asked for and missing. Not all of them can list workspaces.
  if [ "$workspace" != default ]; then
    listed=$(TF_WORKSPACE=default "$program" workspace list -no-color)
    printf '%s\n' "$listed" | cut -c 3- | grep -Fqx -e "$workspace" || {
      printf 'There is no workspace named "%s".\n' "$workspace" >&2
      exit 1
    }
  fi
  export TF_WORKSPACE="$workspace"
fi

outputs=$("$program" output -json -no-color)
# A missing state gives "{}" too. Only "state list" fails without one.
[ "$outputs" != '{}' ] || "$program" state list -no-color >/dev/null
printf '%s\n' "$outputs" >&3
