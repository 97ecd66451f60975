--
-- The schema for internal objects, and the generator's state.
--
-- Each object is made only if it is missing.  A migration tool's reset may have
-- dropped either schema, or the domain, and left the rest.
--

DO $$
BEGIN
    -- An ORM may have created the schema already.  We drop it and create our own, so that its owner cannot swap our
    -- sequence for another.  The drop fails unless the schema is empty.
    IF to_regclass('snowflake_catalog.last_position') IS NULL AND to_regtype('snowflake_catalog.fields') IS NULL THEN
        IF to_regnamespace('snowflake_catalog') IS NOT NULL THEN
            DROP SCHEMA snowflake_catalog RESTRICT;
        END IF;
        CREATE SCHEMA snowflake_catalog;
    END IF;

    IF to_regtype('snowflake_catalog.fields') IS NULL THEN
        CREATE TYPE snowflake_catalog.fields AS (
            epoch_ms bigint, time_bits integer, shard_bits integer, sequence_bits integer);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_type WHERE oid = to_regtype('@extschema@.snowflake_layout')
                   AND typbasetype = 'text'::regtype) THEN
        CREATE DOMAIN @extschema@.snowflake_layout AS text;
    END IF;

    -- This sequence is not in use, but a dump of version 1.1's data sets it, and that dump must restore.
    IF to_regclass('snowflake_catalog.local_shard') IS NULL THEN
        CREATE SEQUENCE snowflake_catalog.local_shard AS integer MINVALUE 0;
    END IF;
    IF to_regclass('snowflake_catalog.unread_tables') IS NULL THEN
        CREATE SEQUENCE snowflake_catalog.unread_tables MINVALUE -1;
    END IF;
    IF to_regclass('snowflake_catalog.last_position') IS NULL THEN
        CREATE SEQUENCE snowflake_catalog.last_position;

        -- Under pg_tle the sequence belongs to an extension, so pg_dump omits its value unless we register it.
        IF EXISTS (SELECT FROM pg_depend WHERE (classid, deptype) = ('pg_class'::regclass, 'e')
                   AND objid = to_regclass('snowflake_catalog.last_position')) THEN
            PERFORM pg_extension_config_dump('snowflake_catalog.last_position', '');
        END IF;
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    RAISE duplicate_schema USING
        MESSAGE = 'schema "snowflake_catalog" already exists and is not empty',
        HINT = 'Rename it, or move its contents elsewhere.';
END
$$;
COMMENT ON SCHEMA snowflake_catalog IS 'state and internal routines of snowflake_id';
COMMENT ON TYPE snowflake_catalog.fields IS 'a layout, parsed';
COMMENT ON DOMAIN @extschema@.snowflake_layout IS 'an epoch, and the widths of an ID''s time, shard and sequence';
COMMENT ON SEQUENCE snowflake_catalog.last_position
    IS 'the last ID''s Unix milliseconds times 2^20, plus its sequence number';
COMMENT ON SEQUENCE snowflake_catalog.unread_tables IS 'a filter of the tables that were locked at the first call';
COMMENT ON SEQUENCE snowflake_catalog.local_shard IS 'not in use; it is here because dumps of version 1.1 set it';
