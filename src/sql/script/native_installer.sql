-- @since 1.4
-- A dump of this database will hold the rows of our tables.  The database's owner may insert them, and so must any
-- other role that could install the extension, or it could not restore its own dump.
--
-- PostgreSQL records what an extension's script grants, and before version 17 keeps that record when the role is
-- dropped.  Every later dump would then fail to restore.  So we take the role out of the record.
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
