-- Applies one migration as the database's owner, and enters it in the ledger.
-- The migration sees these variables too, hence their prefix.
\getenv shellform_name NAME
\getenv shellform_digest DIGEST
\getenv shellform_file FILE
\getenv shellform_in_transaction IN_TRANSACTION
\unset role
\unset database
-- Another run may be applying the same files.
SELECT pg_advisory_lock(hashtext('shellform.migrations')) \g /dev/null
SELECT pg_get_userbyid(datdba) AS shellform_owner,
  NOT EXISTS (SELECT FROM shellform.migrations WHERE name = :'shellform_name') AS shellform_is_due
FROM pg_database WHERE datname = current_database() \gset
\if :shellform_is_due
  \if :shellform_in_transaction
    BEGIN;
  \endif
  SET ROLE :"shellform_owner";
  \include :shellform_file
  RESET ROLE;
  INSERT INTO shellform.migrations (name, sha256, applied_at) VALUES (:'shellform_name', :'shellform_digest', now());
  \if :shellform_in_transaction
    COMMIT;
  \endif
\endif
