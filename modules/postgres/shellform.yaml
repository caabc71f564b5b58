# shellform:postgres: roles, databases, grants and migrations on one server.
vars:
  host: { type: string, default: null, description: "Default: PGHOST." }
  port: { type: number, default: null, description: "Default: PGPORT." }
  user: { type: string, default: null, description: "The administrator. Default: PGUSER." }
  admin_database: { type: string, default: postgres, description: A database that is always there to connect to. }
  roles: { type: map, default: {} }
  databases: { type: map, default: {} }
  grants: { type: list, default: [] }
  migrations: { type: path, default: null, description: A folder of .sql files. }
  migrations_database: { type: string, default: null, description: "Default: the only one of databases." }
  baseline: { type: string, default: null, description: The last migration that an existing database has had. }
  import: { type: boolean, default: false, description: "Take over roles, databases and grants that exist already." }

locals:
  role_defaults:
    login: true
    password: null
    connection_limit: -1
    createdb: false
    createrole: false
    replication: false
    superuser: false
    member_of: []
  database_defaults: { owner: null, connection_limit: -1, public_connect: true }
  grant_defaults: { role: null, database: null, schema: null, on: null, privileges: [] }
  privileges:
    database: [all, connect, create, temporary]
    schema: [all, create, usage]
    tables: [all, select, insert, update, delete, truncate, references, trigger, maintain]
    sequences: [all, select, update, usage]

  roles: ${{ vars.roles.transformMap(name, role, merge(locals.role_defaults, role)) }}
  databases: ${{ vars.databases.transformMap(name, database, merge(locals.database_defaults, database)) }}
  grants: >-
    ${{ vars.grants.map(grant, merge(locals.grant_defaults, grant)).map(grant, merge(grant, {
      "on": coalesce(grant.on, grant.schema == null ? "database" : "schema"),
      "schema": grant.on in ["tables", "sequences"] ? coalesce(grant.schema, "public") : grant.schema,
      "privileges": sort(flatten([grant.privileges]).map(name, name.lowerAscii()))})) }}
  migrations_database: "${{ coalesce(vars.migrations_database, size(vars.databases) == 1 ? keys(vars.databases)[0] : null) }}"

assert:
  - that: ${{ locals.roles.all(name, role, size(role) == size(locals.role_defaults)) }}
    message: A role takes only login, password, connection_limit, createdb, createrole, replication, superuser and member_of.
  - that: ${{ locals.databases.all(name, database, size(database) == size(locals.database_defaults)) }}
    message: A database takes only owner, connection_limit and public_connect.
  - that: ${{ locals.grants.all(grant, size(grant) == size(locals.grant_defaults) && grant.role != null && grant.database != null) }}
    message: A grant takes role, database and privileges, and optionally schema and on.
  - that: >-
      ${{ locals.grants.all(grant, grant.on in locals.privileges && (grant.on == "database") == (grant.schema == null)
        && size(grant.privileges) > 0 && grant.privileges.all(name, name in locals.privileges[grant.on])) }}
    message: >-
      A grant is on a database (connect, create, temporary), a schema (create, usage), or "on" a schema's tables
      (select, insert, update, delete, truncate, references, trigger, maintain) or sequences (select, update, usage).
      Give it some of those privileges, or "all".
  # 63 bytes are 84 characters of base64.
  - that: ${{ (keys(vars.roles) + keys(vars.databases)).all(name, name != "" && size(base64(name)) <= 84) }}
    message: The name of a role or database must have 1 to 63 bytes, since PostgreSQL would cut it short.
  - that: ${{ vars.migrations == null || locals.migrations_database != null }}
    message: Set "migrations_database" to the database that the migrations are for.

defaults:
  interpreter: [bash, -euo, pipefail]
  helpers: [lib.sh]
  environment:
    SERVER_HOST: ${{ vars.host }}
    SERVER_PORT: ${{ vars.port }}
    ADMIN_USER: ${{ vars.user }}
    ADMIN_DATABASE: ${{ vars.admin_database }}

x-object: &object
  verify_delete: true
  import: ${{ vars.import }}
  update_after_import: true
  # A new version of these scripts is no reason to touch the server.
  ignore_changes: [scripts]

resources:
  role:
    <<: *object
    for_each: ${{ locals.roles }}
    environment:
      ROLE: ${{ each.key }}
      ROLE_PASSWORD: "${{ each.value.password == null ? null : sensitive(each.value.password) }}"
      ATTRIBUTES: ${{ each.value.transformMap(name, value, !(name in ["password", "member_of"]), value) }}
    create: { file: role/write.sh }
    update: { file: role/write.sh }
    read: { file: role/read.sh }
    delete: { file: role/delete.sh }
    # Its databases must pass to their new owner before it can be dropped.
    delete_last: true

  membership:
    <<: *object
    for_each: >-
      ${{ flatten(locals.roles.transformList(name, role, flatten([coalesce(role.member_of, [])]).map(group,
        {"key": name + "/" + string(group), "role": name, "group": group}))) }}
    depends_on: role
    triggers: &membership
      ROLE: ${{ each.value.role }}
      GROUP: ${{ each.value.group }}
    environment: *membership
    create: { file: membership/write.sh }
    update: { file: membership/write.sh }
    read: { file: membership/read.sh }
    delete: { file: membership/delete.sh }

  database:
    <<: *object
    for_each: ${{ locals.databases }}
    depends_on: role
    environment:
      DATABASE: ${{ each.key }}
      OWNER: ${{ each.value.owner }}
      CONNECTION_LIMIT: ${{ coalesce(each.value.connection_limit, -1) }}
      PUBLIC_CONNECT: ${{ bool(each.value.public_connect) }}
    create: { file: database/write.sh }
    update: { file: database/write.sh }
    read: { file: database/read.sh }
    delete: { file: database/delete.sh }

  # It has no delete: a migration is never undone.
  migrations:
    enabled: ${{ vars.migrations != null }}
    depends_on: [database, membership]
    environment:
      DATABASE: ${{ locals.migrations_database }}
      BASELINE: ${{ vars.baseline }}
    assets:
      MIGRATIONS: ${{ vars.migrations }}
    idempotent: true
    helpers: [lib.sh, migrations/pending.sql, migrations/run.sql]
    create: { file: migrations/apply.sh }
    read: { file: migrations/read.sh }
    ignore_changes: [scripts]

  grant:
    <<: *object
    for_each: >-
      ${{ locals.grants.map(grant, merge(grant, {"key": [grant.role, grant.database, grant.schema,
        grant.on in ["tables", "sequences"] ? grant.on : null].filter(part, part != null).join("/")})) }}
    depends_on: [database, migrations]
    triggers: &grant
      ROLE: ${{ each.value.role }}
      DATABASE: ${{ each.value.database }}
      SCHEMA: ${{ each.value.schema }}
      KIND: ${{ each.value.on }}
    environment:
      <<: *grant
      PRIVILEGES: ${{ each.value.privileges.join(",").upperAscii() }}
    # Two grants at once on one object fail with "tuple concurrently updated".
    mutex: shellform:postgres ${{ each.value.database }}
    helpers: [lib.sh, grant/objects.sql]
    create: { file: grant/write.sh }
    update: { file: grant/write.sh }
    read: { file: grant/read.sh }
    delete: { file: grant/delete.sh }

outputs:
  # By way of the resources, so that whoever uses a name waits until it is there.
  roles: ${{ resources.role.transformMap(name, role, role.environment.ROLE) }}
  databases: ${{ resources.database.transformMap(name, database, database.environment.DATABASE) }}
  migration:
    value: ${{ resources.migrations.outputs.latest }}
    description: The last migration that was applied.
