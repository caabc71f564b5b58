# A symbolic link.
vars:
  # A path starts from the file that gives it, wherever this module is.
  path: { type: path }
  target: { type: string, description: What the link points to. }

resources:
  link:
    # Another path is another object, so it replaces. Another target only updates.
    triggers:
      path: ${{ vars.path }}
    environment:
      LINK: ${{ vars.path }}
      TARGET: ${{ vars.target }}
    # It must not take over what is there already.
    create: |
      if [ -e "$LINK" ] || [ -L "$LINK" ]; then echo "$LINK exists already." >&2; exit 1; fi
      ln -s -- "$TARGET" "$LINK"
    # What it writes is compared with last time, which is how drift shows.
    read: |
      [ -L "$LINK" ] || exit "$SHELLFORM_GONE"
      readlink "$LINK" >&3
    capture: text
    update: ln -sfn -- "$TARGET" "$LINK"
    # It must succeed if the link is gone already.
    delete: if [ -L "$LINK" ]; then rm "$LINK"; fi
    verify_delete: true

outputs:
  # By way of the resource, so that whoever uses it waits for the link.
  target: ${{ resources.link.environment.TARGET }}
