vars:
  host:
    description: An address, or a name from ~/.ssh/config.
  host_id:
    description: Something that differs for each new machine, such as its cloud instance id.
    default: first
  release: "1.0"
  workers: 2

defaults: &on_host
  connection:
    host: ${{ vars.host }}
  timeout: 10m

modules:
  config:
    source: shellform:file
    defaults: *on_host
    vars:
      path: apps/shop.conf
      content: |
        listen = 127.0.0.1:8080
        workers = ${{ vars.workers }}

resources:
  setup:
    environment:
      DIR: apps/shop
      RELEASE: ${{ vars.release }}
    update_triggers:
      host_id: ${{ vars.host_id }}
    update_triggered_by: module.config

    # Runs again, in place, whenever the script or anything above changes.
    idempotent: true
    create: { file: setup.sh }

    # `read` gets the inputs that were last applied, so it can tell whether the host still matches them.
    read: |
      [ -d "$DIR" ] || exit "$SHELLFORM_GONE"
      [ "$(readlink "$DIR/current")" = "releases/$RELEASE" ] || exit "$SHELLFORM_STALE"
    delete: rm -rf -- "$DIR"

outputs:
  path: ${{ resources.setup.outputs.path }}
