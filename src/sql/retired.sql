--
-- Internal routines of earlier releases that are gone, or have changed shape.
-- A fresh installation has none of them.
--

DROP FUNCTION IF EXISTS
    snowflake_catalog.check_partitioned, snowflake_catalog.linked_columns, snowflake_catalog.plan_widening,
    snowflake_catalog.time_of_bound;
