# shellform:file: a file or a folder, on this machine or over SSH.
vars:
  path:
    # Not `type: path`, since it may be a path on another machine.
    type: string
    description: Where the file or folder goes.
  content: { type: string, default: null, description: The file's text. }
  copy_from: { type: path, default: null, description: A file or folder on this machine to copy. }
  mode: { type: string, default: null, description: "Octal permissions. Default: 644, or those of copy_from." }
  owner: { type: string, default: null, description: "user, user:group or :group." }
  sudo: { type: boolean, default: false, description: Work as root through sudo -n. }
  import: { type: boolean, default: false, description: Take over what is already at the path. }

locals:
  path: ${{ cleanPath(vars.path) }}

assert:
  - that: ${{ (vars.content == null) != (vars.copy_from == null) }}
    message: Give either "content" or "copy_from".
  - that: ${{ vars.mode == null || vars.mode.matches("^[0-7]{3,4}$") }}
    message: '"mode" must be three or four octal digits, such as 644.'
  - that: ${{ !locals.path.matches(r"^(/|~|\.|(\.\./)*\.\.)$") }}
    message: '"path" must end in the name of a file or folder.'

resources:
  file:
    triggers:
      path: ${{ locals.path }}
    environment:
      TARGET: ${{ locals.path }}
      MODE: ${{ vars.mode }}
      OWNER: ${{ vars.owner }}
      SUDO: ${{ vars.sudo }}
    files:
      CONTENT: ${{ vars.content }}
    assets:
      SOURCE: ${{ vars.copy_from }}
    helpers: [lib.sh]
    interpreter: [sh, -eu]
    create: { file: write.sh }
    update: { file: write.sh }
    read: { file: read.sh }
    delete: { file: delete.sh }
    verify_delete: true
    import: ${{ vars.import }}
    update_after_import: true
    # A new version of these scripts is no reason to touch the file.
    ignore_changes: [scripts]

outputs:
  path: ${{ resources.file.environment.TARGET }}
