# shellform:password: a random password, which is kept in the state.
vars:
  length: { type: number, default: 32 }
  characters:
    type: string
    default: ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789
    description: The characters to choose from, each written out.
  expires_after: { type: string, default: null, description: "The age at which it is rotated, such as 90d." }

locals:
  # In order and once each, so that a repeated character is no likelier and a new order rotates nothing.
  characters: ${{ sort(distinct(vars.characters.split(""))).join("") }}

assert:
  - that: ${{ type(vars.length) == int && vars.length >= 1 && vars.length <= 4096 }}
    message: '"length" must be a whole number from 1 to 4096.'
  - that: ${{ locals.characters.matches("^[ -~]{2,}$") }}
    message: '"characters" must hold two or more printable ASCII characters, and no others.'
  - that: ${{ !vars.characters.matches("a-[fz]|A-[FZ]|0-9") }}
    message: '"characters" takes no ranges such as a-z. Write each character out, with any "-" last.'

resources:
  password:
    connection: null
    interpreter: [bash, -euo, pipefail]
    working_directory: null
    environment:
      LENGTH: ${{ vars.length }}
      CHARACTERS: ${{ locals.characters }}
    create: { file: create.sh }
    sensitive: [value]
    expires_after: ${{ vars.expires_after }}
    # A new version of the script must not rotate the password.
    ignore_changes: [scripts]

outputs:
  value:
    value: ${{ resources.password.outputs.value }}
    sensitive: true
  version:
    value: ${{ resources.password.id }}
    description: Changes whenever the password does, and tells nothing about it.
