# Needs a superuser in PGHOST, PGUSER and PGPASSWORD, and a server with no role or database of these names.
source: .
vars:
  roles:
    shellform_test_owner: { password: "it's \\ :secret" }
    shellform_test_reader: { member_of: [pg_monitor] }
  databases:
    shellform_test: { owner: shellform_test_owner, public_connect: false }
  grants:
    - { role: shellform_test_reader, database: shellform_test, privileges: [connect] }
    - { role: shellform_test_reader, database: shellform_test, on: tables, privileges: [select] }
  migrations: test-migrations
steps:
  - check: PGPASSWORD="it's \\ :secret" psql -X -U shellform_test_owner -d shellform_test -c 'TABLE orders'
  - before: psql -X -d postgres -c "ALTER ROLE shellform_test_owner PASSWORD 'other'"
    expect: { "role[shellform_test_owner]": update }
    check: PGPASSWORD="it's \\ :secret" psql -X -U shellform_test_owner -d shellform_test -c ''
  - before: psql -X -d shellform_test -c 'GRANT DELETE ON orders TO shellform_test_reader'
    expect: { "grant[shellform_test_reader/shellform_test/public/tables]": update }
    check: test "$(psql -XAt -d shellform_test -c "SELECT has_table_privilege('shellform_test_reader', 'orders', 'DELETE')")" = f
