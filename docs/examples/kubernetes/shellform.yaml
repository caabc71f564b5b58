vars:
  namespace: shop
  replicas: 2
  password_version:
    description: Raise it to rotate the password and restart the pods that use it.
    default: 1

data:
  tag:
    read: git rev-parse --short=12 HEAD >&3

resources:
  password:
    update_triggers: ${{ vars.password_version }}
    idempotent: true
    sensitive: true
    create: |
      value=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
      echo "value=$value" >&3

  # Plain kubectl, with no manifest: each new commit rolls out its image.
  worker:
    depends_on: [module.shop]
    triggers:
      namespace: ${{ vars.namespace }}
    environment:
      NAMESPACE: ${{ vars.namespace }}
      IMAGE: example.com/worker:${{ data.tag.text }}
    create: kubectl --namespace="$NAMESPACE" create deployment worker --image="$IMAGE"
    read: |
      image=$(kubectl --namespace="$NAMESPACE" get deployment worker --ignore-not-found \
        --output='jsonpath={.spec.template.spec.containers[0].image}')
      [ -n "$image" ] || exit "$SHELLFORM_GONE"
      echo "image=$image" >&3
    update: kubectl --namespace="$NAMESPACE" set image deployment/worker "worker=$IMAGE"
    delete: kubectl --namespace="$NAMESPACE" delete deployment worker --ignore-not-found

modules:
  shop:
    source: shellform:kubernetes
    vars:
      manifests: ${{ file("shop.yaml") }}
      namespace: ${{ vars.namespace }}
      # The manifest gives the first value. After that, whoever scales the Deployment decides.
      ignore_fields:
        Deployment/web: [spec.replicas]
      values:
        namespace: ${{ vars.namespace }}
        replicas: ${{ vars.replicas }}
        password: ${{ resources.password.outputs.value }}
        password_version: ${{ vars.password_version }}

outputs:
  password: ${{ resources.password.outputs.value }}
  worker_image: ${{ resources.worker.outputs.image }}
