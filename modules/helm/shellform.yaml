# shellform:helm: a Helm release.
vars:
  name: { type: string }
  chart:
    type: string
    description: A folder or archive that starts with . or /, an oci:// reference, a URL, or a name in a repository.
  version: { type: string, default: null }
  repository: { type: string, default: null, description: The URL of the chart's repository. }
  namespace: { type: string, default: default }
  create_namespace: { type: boolean, default: false }
  values: { type: map, default: {} }
  context: { type: string, default: null, description: "The kubeconfig context. Default: the current one." }
  wait: { type: boolean, default: true, description: Wait until the release's objects are ready. }
  timeout: { type: string, default: 5m, description: How long Helm waits for objects and hooks. }
  import: { type: boolean, default: false, description: Take over a release that is installed already. }

locals:
  is_local: ${{ vars.chart.matches(r"^(/|\.\.?(/|$))") }}

assert:
  - that: ${{ locals.is_local || vars.version != null || vars.chart.matches(r"^https?://|^oci://.+[:@][^/]+$") }}
    message: >-
      Give the chart's "version", or a repair would install whichever is newest.
      For a chart in a folder, start its path with "./".
  - that: ${{ vars.name.matches("^[a-z0-9]([-.a-z0-9]{0,51}[a-z0-9])?$") }}
    message: Helm takes a "name" of up to 53 lower-case letters, digits, "-" and ".".
  - that: ${{ ![vars.chart, coalesce(vars.repository, "")].exists(url, url.matches("://[^/]*@")) }}
    message: A password in a URL would be on Helm's command line. Use "helm repo add" or "helm registry login".
  - that: ${{ vars.timeout.matches(r"^(\d+[hms])+$") }}
    message: '"timeout" must be a duration such as 90s or 10m.'

resources:
  release:
    triggers:
      name: ${{ vars.name }}
      namespace: ${{ vars.namespace }}
    environment:
      NAME: ${{ vars.name }}
      NAMESPACE: ${{ vars.namespace }}
      CONTEXT: ${{ vars.context }}
      CHART: "${{ locals.is_local ? null : vars.chart }}"
      VERSION: ${{ vars.version }}
      REPOSITORY: ${{ vars.repository }}
      CREATE_NAMESPACE: ${{ vars.create_namespace }}
      WAIT: ${{ vars.wait }}
      TIMEOUT: ${{ vars.timeout }}
    files:
      VALUES: ${{ vars.values }}
    assets:
      # A path that starts with .// starts from the caller's folder.
      LOCAL_CHART: '${{ !locals.is_local ? null : vars.chart.startsWith("/") ? vars.chart : ".//" + vars.chart }}'
    helpers: [lib.sh]
    interpreter: [bash, -euo, pipefail]
    create: { file: create.sh }
    update: { file: update.sh }
    read: { file: read.sh }
    delete: { file: delete.sh }
    verify_delete: true
    import: ${{ vars.import }}
    update_after_import: true
    # A new version of these scripts is no reason for a new revision.
    ignore_changes: [scripts]

outputs:
  name: ${{ resources.release.environment.NAME }}
  namespace: ${{ resources.release.environment.NAMESPACE }}
  revision: ${{ resources.release.outputs.revision }}
