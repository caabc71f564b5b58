# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_status
[ -z "$status" ] || fail "The release $NAME exists already in $NAMESPACE. To take it over, set \"import: true\"."

# Before the install: one that fails leaves a release behind, and a result tells shellform to delete it.
describe_cluster >&3
# --replace reuses the name of a release that was uninstalled with its history kept.
deploy install --replace --create-namespace="$CREATE_NAMESPACE"
