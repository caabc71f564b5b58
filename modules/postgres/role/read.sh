# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

row=$(
  sql <<'SQL'
\getenv password ROLE_PASSWORD
-- Only a superuser can see that a password was changed. An MD5 password has no random salt, so it gets no digest.
SELECT :{?password} AND has_table_privilege('pg_authid', 'SELECT') AS may_see, '' AS digest \gset
\if :may_see
  SELECT coalesce(min(CASE WHEN rolpassword LIKE 'md5%' THEN 'md5'
    ELSE left(encode(sha256(convert_to(rolpassword, 'UTF8')), 'hex'), 12) END), 'none') AS digest
  FROM pg_authid WHERE rolname = :'role' \gset
\endif
SELECT json_build_object('login', rolcanlogin, 'createdb', rolcreatedb, 'createrole', rolcreaterole,
  'replication', rolreplication, 'superuser', rolsuper, 'connection_limit', rolconnlimit, 'password_mark', :'digest')
FROM pg_roles WHERE rolname = :'role';
SQL
)
result_or_gone "$row"
