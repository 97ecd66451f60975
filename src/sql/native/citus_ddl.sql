--
-- Refusing DDL that would give the replicas of a Citus reference table different IDs.
--

-- Citus has each replica of a reference table compute a new column's default separately, so each would mint different
-- IDs for the existing rows.
CREATE FUNCTION snowflake_catalog.check_replicas(relation regclass, former_columns smallint[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    added name;
    has_rows boolean;
BEGIN
    IF NOT snowflake_catalog.is_distributed(relation) THEN
        RETURN;
    END IF;
    SELECT attname INTO added FROM pg_attribute JOIN pg_dist_partition ON logicalrelid = attrelid
    WHERE attrelid = relation AND attnum <> ALL (former_columns) AND (partmethod, repmodel) = ('n', 't')
      AND (snowflake_catalog.column_minting(relation, attname)).mints;
    IF added IS NULL THEN
        RETURN;
    END IF;

    -- Citus cannot query a table that is being altered, so judge by the table's size.  Citus refuses to tell that too
    -- if this transaction has written, and then we assume that there are rows.
    BEGIN
        has_rows := citus_relation_size(relation) > 0;
    EXCEPTION WHEN active_sql_transaction THEN
        has_rows := true;
    END;
    IF has_rows THEN
        RAISE feature_not_supported USING
            MESSAGE = format('each replica of reference table %s would mint other IDs for column "%s"', relation,
                             added),
            HINT = 'Add the column with no default, update each row with an ID as a value, and then set the default.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_replicas IS 'refuses a new minting column in a filled reference table';
