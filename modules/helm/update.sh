# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

# Helm 4 applies on the server, where putting back a field that someone else changed is a conflict.
case $(helm version --short) in
  v3.*) deploy upgrade --reset-values ;;
  *) deploy upgrade --reset-values --force-conflicts ;;
esac
describe_cluster >&3
