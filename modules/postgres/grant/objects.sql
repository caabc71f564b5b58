-- The start of a query. `grants` has a row for each privilege that each object of this grant can have, with the
-- statements that give and take it, whether the role holds it, and whether it should.
\set schema ''
\getenv schema SCHEMA
\getenv kind KIND
\getenv privileges PRIVILEGES
WITH grantee AS (
  SELECT oid, quote_ident(rolname) AS name FROM pg_roles WHERE rolname = :'role'
  UNION ALL SELECT 0, 'PUBLIC' WHERE :'role' = 'public'
), here AS (
  SELECT * FROM pg_database WHERE datname = current_database()
), schema AS (
  SELECT *, CASE :'kind' WHEN 'tables' THEN 'r' WHEN 'sequences' THEN 'S' END::"char" AS holds
  FROM pg_namespace WHERE nspname = :'schema'
), objects (prefix, target, type, owner, acl) AS (
  SELECT '', format('DATABASE %I', datname), 'd', datdba, coalesce(datacl, acldefault('d', datdba))
  FROM here WHERE :'kind' = 'database'
  UNION ALL
  SELECT '', format('SCHEMA %I', nspname), 'n', nspowner, nspacl FROM schema WHERE :'kind' = 'schema'
  UNION ALL
  SELECT '', format('%s %I.%I', rtrim(:'kind', 's'), nspname, relname), lower(holds::text), relowner, relacl
  FROM schema JOIN pg_class ON relnamespace = schema.oid
  WHERE holds = 'r' AND relkind IN ('r', 'p', 'v', 'm', 'f') OR holds = 'S' AND relkind = 'S'
  UNION ALL
  -- Those that the database's owner will make, and any other maker's that the role has a claim on already.
  SELECT format('ALTER DEFAULT PRIVILEGES FOR ROLE %I IN SCHEMA %I ', rolname, nspname), :'kind', lower(holds::text),
    maker.oid, defaclacl
  FROM schema CROSS JOIN pg_roles AS maker
  LEFT JOIN pg_default_acl ON (defaclrole, defaclnamespace, defaclobjtype) = (maker.oid, schema.oid, holds)
  WHERE holds IS NOT NULL AND (maker.oid = (SELECT datdba FROM here)
    OR (SELECT oid FROM grantee) IN (SELECT entry.grantee FROM aclexplode(defaclacl) AS entry))
), grants AS (
  SELECT privilege_type AS privilege,
    format('%sGRANT %s ON %s TO %s', prefix, privilege_type, target, grantee.name) AS give,
    format('%sREVOKE %s ON %s FROM %s', prefix, privilege_type, target, grantee.name) AS take,
    (grantee.oid, privilege_type) IN (SELECT entry.grantee, entry.privilege_type FROM aclexplode(acl) AS entry) AS held,
    string_to_array(:'privileges', ',') && ARRAY['ALL', privilege_type] AS wanted
  FROM objects, grantee, aclexplode(acldefault(type::"char", owner)) AS possible
  -- What an owner may do with its own object is no grant, and is never revoked.
  WHERE possible.grantee = owner AND grantee.oid <> owner
)
