--
-- The schema for tables and internal routines.
--
-- An internal routine that any role may execute must do only what its caller could do anyway.  Anyone who can dump the
-- database must be able to read the tables.
--

-- @since 1.0
-- An ORM may have created the schema already.  We drop it and create our own, so that its owner cannot swap our tables
-- for others.  The drop fails unless the schema is empty.
DO $$
BEGIN
    IF '@extschema@' = 'snowflake_catalog' THEN
        RAISE invalid_schema_name USING
            MESSAGE = 'schema "snowflake_catalog" is reserved for the extension''s tables',
            HINT = 'Install the extension into any other schema.';
    END IF;
    IF to_regnamespace('snowflake_catalog') IS NOT NULL THEN
        DROP SCHEMA snowflake_catalog RESTRICT;
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    RAISE duplicate_schema USING
        MESSAGE = 'schema "snowflake_catalog" already exists and is not empty',
        HINT = 'Rename it, or move its contents elsewhere.';
END
$$;

-- @since 1.0
CREATE SCHEMA snowflake_catalog;
COMMENT ON SCHEMA snowflake_catalog IS 'tables and internal routines of snowflake_id';
GRANT USAGE ON SCHEMA snowflake_catalog TO PUBLIC;

-- @from 1.0
-- These functions are either gone, or have other arguments or results, which CREATE OR REPLACE cannot change.
DROP FUNCTION snowflake_catalog.check_partitioned, snowflake_catalog.linked_columns, snowflake_catalog.plan_widening,
    snowflake_catalog.time_of_bound;
