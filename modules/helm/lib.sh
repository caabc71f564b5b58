# shellcheck shell=bash
# Points helm and kubectl at one cluster, and checks that it is the release's.

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -n "${KUBECONFIG_CONTENT-}" ]; then
  (umask 077 && printf '%s\n' "$KUBECONFIG_CONTENT" >"$scratch/kubeconfig")
  export KUBECONFIG=$scratch/kubeconfig
fi
# kubectl does not know these, so they could send the two programs to different clusters.
unset HELM_KUBEAPISERVER HELM_KUBECONTEXT

context=${CONTEXT:-$(kubectl config view --output 'jsonpath={.current-context}')}
if [ -n "$context" ]; then
  # kubectl refuses objects of other namespaces if it gets --namespace. So a file with no credentials goes in
  # front of the user's, to give the context the release's namespace.
  view=$(kubectl config view --minify --context "$context" --output json)
  server=$(jq --raw-output '.clusters[0].cluster.server' <<<"$view")
  jq '{apiVersion, kind, "current-context": .contexts[0].name, contexts} | .contexts[0].context.namespace = env.NAMESPACE' \
    <<<"$view" >"$scratch/context"
  export KUBECONFIG=$scratch/context:${KUBECONFIG:-$HOME/.kube/config}
elif [ -n "${KUBERNETES_SERVICE_HOST-}" ]; then
  server=https://$KUBERNETES_SERVICE_HOST
  export POD_NAMESPACE=$NAMESPACE
else
  fail 'The kubeconfig has no current context. Set "context", or KUBECONFIG.'
fi
export HELM_NAMESPACE=$NAMESPACE

# Empty for a user who may not read it.
cluster_id() {
  kubectl get namespace kube-system --request-timeout 30s --output 'jsonpath={.metadata.uid}' 2>/dev/null || true
}

describe_cluster() {
  printf 'server=%s\ncluster_id=%s\n' "$server" "$(cluster_id)"
}

if [ "${SHELLFORM_OUT_server:-$server}" != "$server" ] && [ "$(cluster_id)" != "${SHELLFORM_OUT_cluster_id:-unknown}" ]; then
  fail "The release was installed on $SHELLFORM_OUT_server, but the context \"$context\" leads to $server." \
    "Set \"context\". If that cluster is gone for good, run: shellform state rm '$SHELLFORM_ADDRESS'"
fi

# Sets `status` to Helm's word for the release, or to nothing if there is none. Its JSON is in $scratch/release.
find_status() {
  if helm status --output json "$NAME" >"$scratch/release" 2>"$scratch/error"; then
    status=$(jq --raw-output '.info.status | select(. != "uninstalled")' "$scratch/release")
  elif grep -q 'release: not found$' "$scratch/error"; then
    # shellcheck disable=SC2034 # The scripts use it.
    status=
  else
    fail "$(cat "$scratch/error")"
  fi
}

# deploy install|upgrade [FLAG…]
deploy() {
  local flags=(--values "$VALUES" --timeout "$TIMEOUT")
  if [ -n "${VERSION-}" ]; then flags+=(--version "$VERSION"); fi
  if [ -n "${REPOSITORY-}" ]; then flags+=(--repo "$REPOSITORY"); fi
  if [ "$WAIT" = true ]; then flags+=(--wait); fi
  if [ -n "${CHART-}" ] && [ -e "$CHART" ]; then
    fail "Helm would install the folder $CHART, and not the chart of that name. For the folder, write ./$CHART."
  fi
  # The notes that Helm prints may hold passwords that the chart made.
  helm "$@" "${flags[@]}" -- "$NAME" "${LOCAL_CHART:-$CHART}" >/dev/null
}
