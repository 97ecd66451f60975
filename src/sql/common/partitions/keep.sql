--
-- Deciding which expired partitions retention must keep.
--
-- A bound is only a number, and another generator's fresh IDs can read as years old.  So a partition that has rows is
-- dropped only if a partition's name confirms that the bounds are times.
--

CREATE FUNCTION snowflake_catalog.why_keep(
    partition regclass, key_column name, layout @extschema@.snowflake_layout, is_named boolean, abuts_named boolean)
    RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    js CONSTANT @extschema@.snowflake_layout := 'js';
    lowest bigint;
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RETURN 'It may hold IDs that were not minted, and only read committed would show them all.';
    END IF;

    -- Unlike a search for small IDs, min() is sure to use an index if there is one.
    SELECT min(id::bigint) INTO lowest
    FROM snowflake_catalog.read_table(partition, format('SELECT min(%I) FROM', key_column)) id;
    RETURN CASE WHEN snowflake_catalog.is_undated(lowest, layout)
                    THEN format('It holds ID %s, which is too small to have been minted.', lowest)
                WHEN lowest IS NULL OR is_named THEN NULL
                WHEN NOT abuts_named
                    THEN 'Its name does not end with the date that its bounds read as, so they may not be times.'
                WHEN lowest < @extschema@.snowflake_lower_bound(now() + interval '1 day', js)
                     AND @extschema@.snowflake_lower_bound(timestamptz 'infinity', layout) > 1::bigint << 53
                    THEN format('It holds ID %s, which layout "js" may have minted.', lowest) END;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN 'It may hold IDs that were not minted, and you cannot read all its rows.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.why_keep IS 'why the age of a partition''s rows is unknown, or null';

-- A row can be newer than its partition key, as when comments are partitioned by the ID of their post.  The row's own
-- ID then gives its age.  This returns the columns that hold such IDs, but none in these two cases:
--
-- - The key mints and has no foreign key, so it is the row's own ID.
-- - The key refers to a table that is partitioned by that ID too, so the rows of both are meant to expire together.
CREATE FUNCTION snowflake_catalog.own_id_columns(parent regclass) RETURNS name[]
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column CONSTANT name := snowflake_catalog.partition_key(parent);
    expire_together boolean;  -- null if the key has no foreign key
BEGIN
    SELECT bool_or(partrelid IS NOT NULL) INTO expire_together
    FROM pg_constraint CROSS JOIN unnest(conkey, confkey) k (referring, referred)
    JOIN pg_attribute ON (attrelid, attnum, attname) = (conrelid, referring, key_column)
    LEFT JOIN pg_partitioned_table ON partrelid = confrelid AND partstrat = 'r' AND partattrs[0] = referred
    WHERE conrelid = parent AND contype = 'f';
    IF coalesce(expire_together, (snowflake_catalog.column_minting(parent, key_column)).mints) THEN
        RETURN '{}';
    END IF;
    RETURN ARRAY(SELECT attname FROM pg_attribute
                 WHERE attrelid = parent AND attnum > 0 AND attname <> key_column
                   AND snowflake_catalog.is_one_of(atttypid, 'int8')
                   AND (snowflake_catalog.column_minting(parent, attname)).layout IS NOT NULL);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.own_id_columns
    IS 'the minting columns that tell a row''s age better than its key';

-- FORCE ROW LEVEL SECURITY would hide rows even from the owner, so we lift it meanwhile.  That needs an exclusive lock.
-- So until the caller has locked the partition, such a partition passes.
CREATE FUNCTION snowflake_catalog.newer_rows(
    parent regclass, partition regclass, own_ids name[], older_than timestamptz, is_locked boolean)
    RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    forced CONSTANT regclass[] := ARRAY(
        SELECT member FROM snowflake_catalog.family(partition) member WHERE row_security_active(member)
        AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = member), 'USAGE'));
    reason text;
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RETURN 'It may hold rows that are newer than their key, and only read committed would show them all.';
    ELSIF forced <> '{}' AND NOT is_locked THEN
        RETURN NULL;
    END IF;
    PERFORM snowflake_catalog.force_row_security(forced, false);
    SELECT format('A row is newer than its key: its "%s" is %s, which has not expired.', own_id, newest) INTO reason
    FROM unnest(own_ids) own_id, snowflake_catalog.column_minting(parent, own_id),
         snowflake_catalog.read_table(partition, format('SELECT max(%I) FROM', own_id)) newest
    WHERE newest::bigint >= @extschema@.snowflake_lower_bound(older_than, layout) LIMIT 1;
    PERFORM snowflake_catalog.force_row_security(forced, true);
    RETURN reason;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN 'It may hold rows that are newer than their key, and you cannot read all its rows.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.newer_rows
    IS 'why a partition''s rows may not have expired with their key, or null';

-- Returns the partitions in "expired" that may be dropped.
--
-- We look at the partition key's values only in those that are in "doubtful".  Those are the partitions whose names do
-- not confirm their bounds, or whose ranges could hold a sequence's numbers.  "named" has those whose names do confirm
-- their bounds.  "adjoining" is the partition from MINVALUE, if the name of the next partition confirms their common
-- bound.
CREATE FUNCTION snowflake_catalog.not_kept(
    parent regclass, layout @extschema@.snowflake_layout, older_than timestamptz, expired regclass[],
    doubtful regclass[], named regclass[], adjoining regclass, is_locked boolean)
    RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column CONSTANT name := snowflake_catalog.partition_key(parent);
    own_ids CONSTANT name[] := snowflake_catalog.own_id_columns(parent);
    partition regclass;
    reason text;
BEGIN
    FOR partition IN SELECT p FROM unnest(expired) WITH ORDINALITY e (p, place) ORDER BY place DESC LOOP
        reason := coalesce(
            CASE WHEN partition = ANY (doubtful) THEN snowflake_catalog.why_keep(
                partition, key_column, layout, partition = ANY (named), partition IS NOT DISTINCT FROM adjoining) END,
            CASE WHEN own_ids <> '{}' THEN snowflake_catalog.newer_rows(
                parent, partition, own_ids, older_than, is_locked) END);
        CONTINUE WHEN reason IS NULL;
        RAISE WARNING 'partition % is kept, because the age of its rows is unknown', partition
            USING DETAIL = reason, HINT = 'Once you know that they are old enough, detach and drop it yourself.';
        expired := array_remove(expired, partition);
    END LOOP;
    RETURN expired;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.not_kept IS 'leaves out, with a warning, the partitions that must be kept';
