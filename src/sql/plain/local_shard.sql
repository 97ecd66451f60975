--
-- The local shard, and the installed version.
--
-- Each value is stored as the body of a function.  So it changes only by DDL, which a rollback undoes.  And it cannot
-- be carried to another database by a restore of data, by a publication, or by a script that copies sequences.
--

CREATE FUNCTION @extschema@.snowflake_local_shard() RETURNS integer
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regproc('snowflake_catalog.stored_shard') IS NULL THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = 'this database has no local shard',
            HINT = 'As the role that installed snowflake_id, run SELECT @extschema@.snowflake_set_local_shard(1), '
                   'with a number that no other database uses.';
    END IF;
    RETURN snowflake_catalog.stored_shard();
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_local_shard() IS 'this database''s shard';

CREATE FUNCTION snowflake_catalog.local_shards() RETURNS int8multirange
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
    RETURN CASE WHEN to_regproc('snowflake_catalog.stored_shard') IS NULL THEN '{}' ELSE
        (SELECT multirange(int8range(shard, shard, '[]')) FROM @extschema@.snowflake_local_shard() shard) END;
COMMENT ON FUNCTION snowflake_catalog.local_shards IS 'the shard that next_snowflake_id() uses, if there is one';

-- Only a role that may create functions in snowflake_catalog can run this.
CREATE FUNCTION @extschema@.snowflake_set_local_shard(shard integer) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    extension CONSTANT name := (
        SELECT extname FROM pg_extension e JOIN pg_depend ON (refclassid, refobjid) = (e.tableoid, e.oid)
        WHERE (classid, objid, deptype) = ('pg_namespace'::regclass, 'snowflake_catalog'::regnamespace, 'e'));
BEGIN
    IF (shard >= 0) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_range('shard', shard, 2147483647, NULL);
    END IF;
    EXECUTE format('CREATE OR REPLACE FUNCTION snowflake_catalog.stored_shard() RETURNS integer '
                   'STABLE LANGUAGE sql RETURN %s', shard);
    GRANT EXECUTE ON FUNCTION snowflake_catalog.stored_shard TO PUBLIC;

    -- Under pg_tle, stored_shard must be dropped with the extension.  But it must not be a member of the extension,
    -- because dumps omit members.
    IF EXISTS (SELECT FROM pg_depend WHERE (classid, deptype) = ('pg_proc'::regclass, 'e')
               AND objid = to_regproc('snowflake_catalog.stored_shard')) THEN
        EXECUTE format('ALTER EXTENSION %I DROP FUNCTION snowflake_catalog.stored_shard', extension);
    END IF;
    IF extension IS NOT NULL THEN
        EXECUTE format('ALTER FUNCTION snowflake_catalog.stored_shard DEPENDS ON EXTENSION %I', extension);
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_set_local_shard(integer) IS 'sets the shard that next_snowflake_id() uses';

-- Carry the local shard over from version 1.1, which kept it in a sequence.  That version has no plain_version.
DO $$
BEGIN
    PERFORM @extschema@.snowflake_set_local_shard(last_value::integer) FROM snowflake_catalog.local_shard
    WHERE is_called AND to_regproc('snowflake_catalog.plain_version') IS NULL;
END
$$;

CREATE FUNCTION snowflake_catalog.plain_version() RETURNS text
    IMMUTABLE LANGUAGE sql RETURN '@version@';
COMMENT ON FUNCTION snowflake_catalog.plain_version IS 'the version of the last file that was run';
