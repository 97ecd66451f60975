--
-- Making sure that a column's new IDs lie above its old ones.
--

CREATE FUNCTION snowflake_catalog.highest_id(relation regclass, column_name name) RETURNS bigint
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
    RETURN greatest(
        (SELECT max(id::bigint)
         FROM snowflake_catalog.read_table(relation, format('SELECT max(%I) FROM', column_name)) id),
        (SELECT max(snowflake_catalog.sequence_position(s))
         FROM snowflake_catalog.feeding_sequences(relation, column_name) s));
COMMENT ON FUNCTION snowflake_catalog.highest_id
    IS 'the highest value that a column holds, or that its sequence has handed out';

-- This is called when a conversion names no layout.  A column that mints already passes here, because is_converted
-- checks its layout later.
CREATE FUNCTION snowflake_catalog.check_default_layout_fits(relation regclass, column_name name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest_id CONSTANT bigint := snowflake_catalog.highest_id(relation, column_name);
BEGIN
    IF NOT snowflake_catalog.is_undated(highest_id, 'default')
       AND NOT snowflake_catalog.is_recent(highest_id, 'default')
       AND NOT (snowflake_catalog.column_minting(relation, column_name)).mints THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the IDs in column "%s" of table %s may have a layout, and none was given', column_name,
                             relation),
            DETAIL = format('The highest is %s, which the default layout reads as %s.', highest_id,
                            snowflake_catalog.time_in(highest_id, 'default')),
            HINT = 'Pass the layout of the generator that made them. If they have none, pass layout => ''default''.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_default_layout_fits
    IS 'refuses a column whose IDs are neither a sequence''s nor recent in the default layout';

-- Just after its epoch, a layout's IDs are as small as a sequence's numbers, and no guard could tell the two apart.
-- grown_at is the time when the IDs outgrow those numbers.
CREATE FUNCTION snowflake_catalog.check_layout_age(highest_id bigint, layout @extschema@.snowflake_layout) RETURNS void
    STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grown_at CONSTANT timestamptz := snowflake_catalog.time_in(upper(snowflake_catalog.serial_numbers()), layout);
BEGIN
    IF grown_at > now() AND grown_at <= (@extschema@.snowflake_layout_info(layout)).horizon THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" is too young to tell its IDs from a sequence''s numbers', layout),
            DETAIL = 'Old rows could be deleted by a time that they do not have.',
            HINT = format('Choose an epoch that is earlier by %s or more.',
                          date_trunc('second', grown_at - now()) + '1 second');
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_layout_age IS 'refuses a young layout for a column that has numbers';

CREATE FUNCTION snowflake_catalog.first_id_above(
    relation regclass, column_name name, highest_id bigint, shard integer, layout @extschema@.snowflake_layout)
    RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest_at CONSTANT timestamptz := snowflake_catalog.time_in(highest_id, layout);
    next_id bigint := @extschema@.next_snowflake_id(shard, layout);
BEGIN
    -- The highest ID may come from a node whose clock is a little ahead of ours.  A retry would meet the same lead, so
    -- wait for our clock to pass that ID.
    IF next_id <= highest_id AND highest_at < clock_timestamp() + interval '2 seconds' THEN
        PERFORM pg_sleep_until(highest_at + interval '2 milliseconds');
        next_id := @extschema@.next_snowflake_id(shard, layout);
    END IF;
    IF highest_id IS NULL OR next_id > highest_id THEN
        RETURN next_id;
    END IF;

    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('new IDs would not sort above those in column "%s" of table %s', column_name, relation),
        DETAIL = format('The highest so far is %s, which layout "%s" reads as %s. The next is %s.', highest_id, layout,
                        highest_at, next_id),
        HINT = CASE WHEN snowflake_catalog.is_recent(highest_id, layout)
            THEN format('If that is their layout, their generator is ahead of this clock. Stop it, and wait until %s.',
                        highest_at)
            ELSE 'Pass the layout of the generator that made them. '
                 'If they have none, give a layout with an earlier epoch or fewer time bits.' END;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.first_id_above IS 'a new ID above a column''s highest, or a refusal';

-- Above read committed, our snapshot is older than our lock on the table, and hides any rows that were committed in
-- between.  But PostgreSQL checks a new constraint against every committed row.  So we add a constraint, and then roll
-- it back by raising our own error, SF000.
CREATE FUNCTION snowflake_catalog.check_unseen_rows(relation regclass, column_name name, cutover_id bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        EXECUTE format('ALTER TABLE %s ADD CONSTRAINT snowflake_cutover CHECK (%I < %s)', relation, column_name,
                       cutover_id);
        RAISE SQLSTATE 'SF000';
    END IF;
EXCEPTION
    WHEN check_violation THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new IDs would not sort above those in column "%s" of table %s', column_name, relation),
            DETAIL = format('A row with an ID of %s or more was committed after this transaction''s snapshot.',
                            cutover_id),
            HINT = 'Try again in a new transaction.';
    WHEN SQLSTATE 'SF000' THEN
        NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_unseen_rows IS 'refuses a column with a high ID that the snapshot hides';
