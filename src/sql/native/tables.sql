--
-- The tables that the generator reads, and the triggers that guard them.
-- mark.c and grants.c know their columns.
--

-- @since 1.0
-- The table is unlogged only until it has its first row.  The end of this file explains why.
CREATE UNLOGGED TABLE snowflake_catalog.mark (
    incarnation bigint NOT NULL,
    floor timestamptz NOT NULL,
    mark timestamptz NOT NULL,
    reserved_ms bigint NOT NULL
) USING heap;
COMMENT ON TABLE snowflake_catalog.mark IS 'a time above every ID minted so far; updated in place';
SELECT pg_extension_config_dump('snowflake_catalog.mark', '');
GRANT SELECT ON snowflake_catalog.mark TO PUBLIC;
GRANT INSERT ON snowflake_catalog.mark TO pg_database_owner;

-- @since 1.0
-- The primary key is a surrogate.  Shards and start time would not be unique, since an unused grant can be ended and
-- then made again.
CREATE TABLE snowflake_catalog.grants (
    owner text NOT NULL CHECK (owner <> ''),
    first_shard integer NOT NULL CHECK (first_shard >= 0),
    last_shard integer NOT NULL,
    valid_from timestamptz NOT NULL,
    valid_until timestamptz NOT NULL,
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    CONSTRAINT grants_never_overlap EXCLUDE USING gist (
        int8range(first_shard, last_shard, '[]') WITH &&,
        tstzrange(valid_from, valid_until) WITH &&)
) USING heap;
COMMENT ON TABLE snowflake_catalog.grants IS 'who may put which times into which shards'' IDs';
SELECT pg_extension_config_dump('snowflake_catalog.grants', '');
GRANT SELECT ON snowflake_catalog.grants TO PUBLIC;
GRANT INSERT, UPDATE, DELETE ON snowflake_catalog.grants TO pg_database_owner;

-- @since 1.1
-- grants.c finds this index by name, and uses it to skip the grants that have ended.
CREATE INDEX grants_valid_until ON snowflake_catalog.grants (valid_until);

CREATE FUNCTION snowflake_catalog.end_permits() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_end_permits';
COMMENT ON FUNCTION snowflake_catalog.end_permits IS 'makes every connection reread the mark and the grants';
-- @since 1.0
-- Other roles must not use this function in triggers of their own, since it freezes the mark whatever the table.
REVOKE EXECUTE ON FUNCTION snowflake_catalog.end_permits FROM PUBLIC;

CREATE FUNCTION snowflake_catalog.refuse_change() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE wrong_object_type USING
        MESSAGE = format('cannot %s snowflake_catalog.mark', TG_OP),
        DETAIL = 'The change could undo reservations, and IDs would repeat.',
        HINT = 'Use snowflake_advance or snowflake_reset_mark.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_change IS 'guards the mark against ordinary changes';

-- The triggers are row triggers where possible, because logical replication fires no statement triggers for a row's
-- change.  table_locks.c knows their names.
CREATE FUNCTION @extschema@.snowflake_repair_triggers() RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Wait for any VACUUM or ANALYZE here, with a lock that does not hold up minting.  If the statements below did the
    -- waiting, minting would queue behind their stronger locks.
    LOCK TABLE snowflake_catalog.mark, snowflake_catalog.grants IN SHARE UPDATE EXCLUSIVE MODE;
    CREATE OR REPLACE TRIGGER end_permits BEFORE INSERT ON snowflake_catalog.mark
        FOR EACH ROW EXECUTE FUNCTION snowflake_catalog.end_permits();
    CREATE OR REPLACE TRIGGER refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON snowflake_catalog.mark
        FOR EACH STATEMENT EXECUTE FUNCTION snowflake_catalog.refuse_change();
    CREATE OR REPLACE TRIGGER end_permits BEFORE INSERT OR UPDATE OR DELETE ON snowflake_catalog.grants
        FOR EACH ROW EXECUTE FUNCTION snowflake_catalog.end_permits();
    CREATE OR REPLACE TRIGGER end_permits_on_truncate BEFORE TRUNCATE ON snowflake_catalog.grants
        FOR EACH STATEMENT EXECUTE FUNCTION snowflake_catalog.end_permits();
    ALTER TABLE snowflake_catalog.mark ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER refuse_change;
    ALTER TABLE snowflake_catalog.grants
        ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER end_permits_on_truncate;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_repair_triggers()
    IS 'makes the triggers that guard the mark and the grants fire always';
-- @since 1.1
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_repair_triggers() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_repair_triggers() TO pg_database_owner;

-- @since 1.0
-- Insert the first row while the table is unlogged, so that no publication sends it.  A publication FOR ALL TABLES
-- would otherwise halt any subscriber that lacks the extension.
SELECT @extschema@.snowflake_repair_triggers();
INSERT INTO snowflake_catalog.mark VALUES (0, 'epoch', 'epoch', 0);
ALTER TABLE snowflake_catalog.mark SET LOGGED;
