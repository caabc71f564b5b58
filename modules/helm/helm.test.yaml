# Installs one ConfigMap in the namespace "default" of the current context.
source: .
vars:
  name: test-${{ test.id }}
  chart: ./test-chart
steps:
  - vars: { values: { greeting: "it's a,b=c\n{d}" } }
    expect: { release: update }
    check: test "$(kubectl -n default get configmap "$VAR_name" -o 'jsonpath={.data.greeting}')" = $'it\'s a,b=c\n{d}'
  - before: kubectl -n default patch configmap "$VAR_name" -p '{"data":{"greeting":"edited"}}'
    expect: { release: update }
    check: test "$(kubectl -n default get configmap "$VAR_name" -o 'jsonpath={.data.greeting}')" != edited
  - before: kubectl -n default delete configmap "$VAR_name"
    expect: { release: update }
    check: kubectl -n default get configmap "$VAR_name"
  - before: helm -n default rollback "$VAR_name" 1
    expect: { release: update }
