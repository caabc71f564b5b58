# shellform:kubernetes. It turns manifests into instances, and src/kubernetes/ runs their scripts.
# Users' states hold the names of these resources, their keys and their outputs.
vars:
  manifests:
    description: Multi-document YAML, or a list of such texts.
  values:
    description: What the expressions in the manifests may name. Without it nothing is expanded.
    type: map
    default: null
  namespace:
    description: The namespace of objects that name none.
    type: string
    default: default
  context:
    description: The kubeconfig context. Without it, the current one.
    type: string
    default: null
  wait:
    description: Whether to wait for rollouts, Jobs, Pods and custom resources that have a Ready condition.
    type: boolean
    default: false
  ignore_fields:
    description: For a kind, or Kind/name, the paths of fields that are set at creation and then left to others.
    type: map
    default: {}

locals:
  # A type is `Kind.group`, as kubectl takes it, so it stays the same from one apiVersion to the next.
  documents: >-
    ${{ manifests(vars.manifests, vars.values).transformList(i, m, cel.bind(api, m.object.apiVersion.split("/"),
      cel.bind(group, size(api) > 1 ? api[0] : "", merge(m, {"group": group, "position": i,
        "type": group == "" ? m.kind : m.kind + "." + group})))) }}

  scopes: >-
    ${{ merge(locals.documents.map(m, m.type == "CustomResourceDefinition.apiextensions.k8s.io",
      try({m.object.spec.names.kind + "." + m.object.spec.group: m.object.spec.scope}, {})) + [{}]) }}

  # These lists give keys, which must be known with no cluster. Requests take a kind's scope from the server.
  cluster_scoped:
    - Namespace
    - Node
    - PersistentVolume
    - APIService.apiregistration.k8s.io
    - CSIDriver.storage.k8s.io
    - ClusterRole.rbac.authorization.k8s.io
    - ClusterRoleBinding.rbac.authorization.k8s.io
    - CustomResourceDefinition.apiextensions.k8s.io
    - DeviceClass.resource.k8s.io
    - FlowSchema.flowcontrol.apiserver.k8s.io
    - IngressClass.networking.k8s.io
    - MutatingAdmissionPolicy.admissionregistration.k8s.io
    - MutatingAdmissionPolicyBinding.admissionregistration.k8s.io
    - MutatingWebhookConfiguration.admissionregistration.k8s.io
    - PriorityClass.scheduling.k8s.io
    - PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io
    - RuntimeClass.node.k8s.io
    - ServiceCIDR.networking.k8s.io
    - StorageClass.storage.k8s.io
    - ValidatingAdmissionPolicy.admissionregistration.k8s.io
    - ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
    - ValidatingWebhookConfiguration.admissionregistration.k8s.io
    - VolumeAttributesClass.storage.k8s.io

  stages:
    Namespace: foundation
    CustomResourceDefinition.apiextensions.k8s.io: foundation
    Pod: workload
    ReplicationController: workload
    DaemonSet.apps: workload
    Deployment.apps: workload
    ReplicaSet.apps: workload
    StatefulSet.apps: workload
    CronJob.batch: workload
    Job.batch: workload
    APIService.apiregistration.k8s.io: extension
    MutatingWebhookConfiguration.admissionregistration.k8s.io: extension
    ValidatingWebhookConfiguration.admissionregistration.k8s.io: extension

  services: ${{ locals.documents.map(m, m.type == "Service", m.name) }}

  unmatched: >-
    ${{ keys(vars.ignore_fields).filter(key,
      !locals.documents.exists(m, key == m.kind || key == m.kind + "/" + m.name)) }}

  placed: >-
    ${{ locals.documents.map(m, merge(m, {
      "stage": m.type in locals.stages ? locals.stages[m.type] : m.type in locals.scopes ? "extension" : "object",
      "namespace": m.type in locals.cluster_scoped || (m.type in locals.scopes && locals.scopes[m.type] == "Cluster")
        ? null : coalesce(m.namespace, vars.namespace, "default"),
      "built_in": !(m.type in locals.scopes) && (!m.group.contains(".") || m.group.endsWith(".k8s.io")),
      "served_here": m.kind.endsWith("WebhookConfiguration")
        && try(m.object.webhooks.exists(hook, try(hook.clientConfig.service.name in locals.services, false)), false),
      "ignored": flatten([m.kind, m.kind + "/" + m.name].map(key, key in vars.ignore_fields, vars.ignore_fields[key])),
      "unmatched": m.position == 0 ? locals.unmatched : []})) }}

  # The key says where the object lives, so a move creates the new one and prunes the old one last.
  objects: >-
    ${{ locals.placed.transformMapEntry(i, m, {
      [m.group, m.kind, m.namespace, m.name].filter(part, part != null && part != "").join("/")
        + (coalesce(vars.context, "") == "" ? "" : "@" + vars.context): m}) }}

x-object: &object
  environment:
    OBJECT: ${{ each.value.type }}/${{ each.value.name }}
    NAMESPACE: ${{ each.value.namespace }}
    CONTEXT: ${{ coalesce(vars.context, null) }}
    # A rollout that is paused or left to the user would never end.
    WAIT: >-
      ${{ vars.wait && (!each.value.built_in || each.value.stage == "workload"
        && try(each.value.object.spec.paused, false) != true
        && try(each.value.object.spec.updateStrategy.type, "") != "OnDelete") ? true : null }}
    IGNORE_FIELDS: "${{ size(each.value.ignored) > 0 ? each.value.ignored : null }}"
  # A Secret's data travels apart, so that a plan can show the rest. stringData goes as data, since the
  # server would neither track its keys nor remove them.
  files: >-
    ${{ each.value.type != "Secret" ? {"MANIFEST": each.value.text} : cel.bind(secret, each.value.object,
      cel.bind(entries, merge(try(secret.data, null), coalesce(try(secret.stringData, null), {}).transformMap(
        name, text, base64(coalesce(sensitive(text), "")))), {  // Quote each value of stringData.
      "MANIFEST": toYaml(secret.transformMap(field, value, !(field in ["data", "stringData"]), value))
        + "# data: " + toJson(keys(entries)) + "\n",
      "SECRET_DATA": sensitive(entries)})) }}
  interpreter: ["shellform:kubernetes"]
  idempotent: true
  delete_last: true
  create: apply_object
  read: read_object
  delete: delete_object

# Deletes follow depends_on. An apply follows src/kubernetes/order.ts.
resources:
  foundation:
    <<: *object
    for_each: ${{ locals.objects.transformMap(key, m, m.stage == "foundation", m) }}

  object:
    <<: *object
    for_each: ${{ locals.objects.transformMap(key, m, m.stage == "object", m) }}
    depends_on: [foundation]

  workload:
    <<: *object
    for_each: ${{ locals.objects.transformMap(key, m, m.stage == "workload", m) }}
    depends_on: [foundation, object]

  extension:
    <<: *object
    for_each: ${{ locals.objects.transformMap(key, m, m.stage == "extension", m) }}
    depends_on: [foundation, object, workload]
