vars:
  host: localhost
  port: 5432
  protect:
    description: Set it to false to allow the database to be dropped.
    default: true

modules:
  password:
    source: shellform:password
    for_each: [shop, reports]

  db:
    source: shellform:postgres
    prevent_destroy: ${{ vars.protect }}
    defaults:
      secrets:
        PGPASSWORD: { env: ADMIN_PASSWORD }
    vars:
      host: ${{ vars.host }}
      port: ${{ vars.port }}
      user: postgres
      roles:
        shop:
          password: ${{ modules.password["shop"].outputs.value }}
          connection_limit: 50
        reports:
          password: ${{ modules.password["reports"].outputs.value }}
      databases:
        shop: { owner: shop, public_connect: false }
      grants:
        - { role: reports, database: shop, privileges: [connect] }
        - { role: reports, database: shop, on: tables, privileges: [select] }
      migrations: migrations

outputs:
  passwords: ${{ modules.password.transformMap(role, password, password.outputs.value) }}
