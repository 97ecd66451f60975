--
-- The schema for internal objects, and the generator's state.
--

DO $$
BEGIN
    IF NOT current_setting('snowflake_id_script.is_new')::boolean THEN
        RETURN;
    END IF;

    -- An ORM may have made the schema.  Replacing it, which fails unless it is
    -- empty, also sheds an owner who could swap our sequence for another.
    IF to_regnamespace('snowflake_catalog') IS NOT NULL THEN
        DROP SCHEMA snowflake_catalog RESTRICT;
    END IF;
    CREATE SCHEMA snowflake_catalog;
    CREATE TYPE snowflake_catalog.fields AS (epoch_ms bigint, time_bits integer, shard_bits integer, sequence_bits integer);
    CREATE DOMAIN @extschema@.snowflake_layout AS text;
    CREATE SEQUENCE snowflake_catalog.last_position;

    -- Not a table, which a publication of all tables would copy to its subscribers.
    CREATE SEQUENCE snowflake_catalog.local_shard AS integer MINVALUE 0;

    -- Under pg_tle these belong to an extension, whose data is dumped only on request.
    IF EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, to_regclass('snowflake_catalog.local_shard'), 'e')) THEN
        PERFORM pg_extension_config_dump('snowflake_catalog.last_position', '');
        PERFORM pg_extension_config_dump('snowflake_catalog.local_shard', '');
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
COMMENT ON SEQUENCE snowflake_catalog.local_shard IS 'the shard that next_snowflake_id() uses';
