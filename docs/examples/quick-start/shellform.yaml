# A folder, and a page in it. Try: plan, apply, apply --var name=you, destroy.
vars:
  name: world

defaults:
  # A delete counts only once read says that the object is gone.
  verify_delete: true

resources:
  site:
    # What a script writes to descriptor 3 becomes its outputs.
    create: |
      mkdir site
      echo "path=site" >&3
    read: test -d site || exit "$SHELLFORM_GONE"
    delete: test ! -d site || rmdir site

  page:
    # Values reach scripts as variables. A reference also sets the order.
    environment:
      FILE: ${{ resources.site.outputs.path }}/index.html
      TEXT: Hello, ${{ vars.name }}!
    # create is safe to repeat, so it serves as update too.
    idempotent: true
    create: echo "$TEXT" > "$FILE"
    # A change in what read writes is drift.
    read: |
      test -f "$FILE" || exit "$SHELLFORM_GONE"
      cat "$FILE" >&3
    delete: rm -f "$FILE"

outputs:
  page: ${{ resources.page.text }}
