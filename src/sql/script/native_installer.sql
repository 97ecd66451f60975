-- @since 1.4
-- Let the role that installs the extension insert into our tables.  A dump holds the rows of those tables, so without
-- INSERT that role could not restore its own dump.  The database's owner has the privilege already.
--
-- PostgreSQL records in pg_init_privs what an extension's script grants.  Before version 17, the record stays when the
-- role is dropped, and every later dump would then fail to restore.  So we take the role out of the record.
DO $$
DECLARE
    target record;
BEGIN
    FOR target IN
        SELECT unnest(extconfig)::regclass AS relation, extowner::regrole AS installer FROM pg_extension
        WHERE extname = 'snowflake_id' AND NOT pg_has_role(extowner, 'pg_database_owner', 'USAGE')
    LOOP
        EXECUTE format('GRANT INSERT ON %s TO %s', target.relation, target.installer);
        UPDATE pg_init_privs
        SET initprivs = array_remove(initprivs, makeaclitem(target.installer, 10, 'INSERT', false))
        WHERE (classoid, objoid) = ('pg_class'::regclass, target.relation)
          AND current_setting('server_version_num')::integer < 170000;
    END LOOP;
END
$$;
