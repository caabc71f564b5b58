# shellcheck shell=bash source-path=SCRIPTDIR source=lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

find_status
[ -n "$status" ] || exit "$SHELLFORM_GONE"
[ "$status" = deployed ] || exit "$SHELLFORM_STALE"

# A new revision shows an upgrade or rollback by hand. To see an edited or deleted object, the server tries the
# release's manifest without keeping it. Only names are reported, as the objects may hold secrets.
jq --raw-output '.manifest // ""' "$scratch/release" >"$scratch/manifest"
: >"$scratch/diff"
if grep -q '^["{ ]*kind' "$scratch/manifest"; then
  KUBECTL_EXTERNAL_DIFF='diff -qN' LC_ALL=C kubectl diff --server-side --force-conflicts --field-manager shellform-diff \
    --request-timeout 30s --filename - <"$scratch/manifest" >"$scratch/diff" || [ $? = 1 ]
fi
jq --rawfile diff "$scratch/diff" \
  '{revision: .version, changed_objects: [$diff | scan("([^/\n]+) differ\n")[0]]}' "$scratch/release" >&3
