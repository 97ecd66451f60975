--
-- Listing the columns that mint, and what will stop them.
--

-- A string column is judged here only if its default casts the ID to decimal digits, which shows as COERCEVIAIO in the
-- expression.  length_problem judges a default that calls snowflake_to_text.
--
-- PostgreSQL stores a type's modifier plus 4.  For numeric, the modifier's upper half is the precision, and its low 10
-- bits are the scale.
CREATE FUNCTION snowflake_catalog.width_problem(a pg_attribute, layout @extschema@.snowflake_layout)
    RETURNS text STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('type %s is too narrow for the IDs', format_type((a).atttypid, (a).atttypmod))
    FROM @extschema@.snowflake_layout_info(coalesce(layout, 'default')),
         (SELECT greatest((a).atttypmod, max(typtypmod)) - 4, max(typdefaultbin::text)
          FROM snowflake_catalog.domain_chain((a).atttypid) type
          JOIN pg_type t ON t.oid = type) t (modifier, expression)
    WHERE time_bits + shard_bits + sequence_bits > CASE
        WHEN snowflake_catalog.is_one_of((a).atttypid, 'int2') THEN 15
        WHEN snowflake_catalog.is_one_of((a).atttypid, 'float4') THEN 24
        WHEN snowflake_catalog.is_one_of((a).atttypid, 'int4', 'oid') THEN 31
        WHEN snowflake_catalog.is_one_of((a).atttypid, 'float8') THEN 53
        WHEN modifier < 0 THEN NULL
        WHEN snowflake_catalog.is_one_of((a).atttypid, 'numeric') THEN ((modifier >> 16) - (modifier & 1023)) / log(2)
        WHEN snowflake_catalog.is_one_of((a).atttypid, 'varchar', 'bpchar') AND coalesce(
            (SELECT adbin::text FROM pg_attrdef WHERE (adrelid, adnum) = ((a).attrelid, (a).attnum)), expression)
            LIKE '%COERCEVIAIO%' THEN modifier / log(2)
        END;
END;
COMMENT ON FUNCTION snowflake_catalog.width_problem IS 'says so if a column cannot hold every ID of a layout';

-- snowflake_to_text returns 13 characters in base32, and 11 in base62.  The default may put a constant prefix before
-- them, as in 'usr_' || snowflake_to_text(...).
CREATE FUNCTION snowflake_catalog.length_problem(a pg_attribute) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
BEGIN ATOMIC
    SELECT format('type %s is too short for the %s characters of each key', format_type((a).atttypid, (a).atttypmod),
                  needed)
    FROM (SELECT greatest((a).atttypmod, max(typtypmod)) - 4, max(pg_get_expr(typdefaultbin, 0))
          FROM snowflake_catalog.domain_chain((a).atttypid) type JOIN pg_type t ON t.oid = type) t (most, inherited),
         coalesce(snowflake_catalog.column_default((a).attrelid, (a).attname), inherited) expression,
         LATERAL (SELECT coalesce(length(substring(expression FROM '^\(*''([^'']*)''::text \|\| ')), 0)
                         + CASE WHEN expression ~* '''\s*base62\s*''' THEN 11 ELSE 13 END) n (needed)
    WHERE snowflake_catalog.is_one_of((a).atttypid, 'varchar', 'bpchar') AND expression LIKE '%.snowflake\_to\_text(%'
      AND most BETWEEN 0 AND needed - 1;
END;
COMMENT ON FUNCTION snowflake_catalog.length_problem IS 'says so if a column cannot hold its IDs as text';

-- An ID may be up to a minute ahead, since a lead or another node's clock could explain that much.  The check is
-- skipped unless an index can give the column's highest value and the caller may read the table.
CREATE FUNCTION snowflake_catalog.height_problem(a pg_attribute, layout @extschema@.snowflake_layout) RETURNS text
    STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT format('it holds IDs above those that it now mints, up to %s',
                      snowflake_catalog.time_in(max(id::bigint), layout))
        FROM snowflake_catalog.read_table(a.attrelid, format('SELECT max(%I) FROM', a.attname)) id
        WHERE snowflake_catalog.is_one_of(a.atttypid, 'int8') AND NOT EXISTS (
            SELECT FROM snowflake_catalog.family(a.attrelid) member
            WHERE NOT snowflake_catalog.begins_an_index(member, a.attname))
        HAVING snowflake_catalog.time_in(max(id::bigint), layout) > clock_timestamp() + interval '1 minute');
EXCEPTION WHEN insufficient_privilege OR read_only_sql_transaction OR object_not_in_prerequisite_state THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.height_problem IS 'says so if a column holds IDs that the clock has not reached';

CREATE FUNCTION snowflake_catalog.layout_problem(shard integer, layout @extschema@.snowflake_layout) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT CASE WHEN NOT snowflake_catalog.can_mint(layout) THEN 'the layout is for reading only'
                WHEN shard NOT BETWEEN 0 AND shard_count - 1
                    THEN format('shard %s is out of range: the last is %s', shard, shard_count - 1)
                WHEN epoch > statement_timestamp() THEN 'the layout''s epoch has not come yet'
                WHEN horizon < statement_timestamp() THEN 'the layout has run out of time'
                WHEN horizon < statement_timestamp() + interval '365 days'
                    THEN 'the layout has less than a year left' END
    FROM @extschema@.snowflake_layout_info(layout);
END;
COMMENT ON FUNCTION snowflake_catalog.layout_problem IS 'why a shard and layout cannot be minted, now or soon';

CREATE FUNCTION snowflake_catalog.local_shard_problem(layout @extschema@.snowflake_layout) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shards CONSTANT int8multirange := snowflake_catalog.local_shards();
    shard_count CONSTANT bigint := (@extschema@.snowflake_layout_info(layout)).shard_count;
BEGIN
    RETURN CASE WHEN isempty(shards) THEN 'there is no local shard'
                WHEN upper(shards) > shard_count
                    THEN format('local shard %s is out of range: the last is %s', upper(shards) - 1, shard_count - 1)
           END;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.local_shard_problem IS 'why the local shard does not suit a layout, or null';

CREATE FUNCTION snowflake_catalog.partition_outlook(
    parent regclass, column_name name, layout @extschema@.snowflake_layout, OUT end_at timestamptz, OUT problem text)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    covered int8multirange;
    numbered regclass;
    run int8range;
    margin interval;
BEGIN
    IF snowflake_catalog.partition_key(parent, missing_ok => true) IS DISTINCT FROM column_name THEN
        RETURN;
    END IF;
    SELECT range_agg(ids) INTO covered FROM snowflake_catalog.partition_ranges(parent);
    end_at := snowflake_catalog.end_of(range_merge(covered), layout);

    SELECT partition INTO numbered FROM snowflake_catalog.partition_ranges(parent)
    WHERE ids <@ snowflake_catalog.serial_numbers() AND upper(ids) > 0 AND named_start IS NULL ORDER BY ids LIMIT 1;

    -- Find the unbroken run of partitions that covers the present.  Partitions beyond a gap do not count.  The run is
    -- reported if it ends within three times the length of its last partition, or within 7 days if that is less.
    SELECT ids INTO run FROM unnest(covered) ids
    WHERE ids @> @extschema@.snowflake_lower_bound(statement_timestamp(), layout);
    SELECT 3 * (snowflake_catalog.end_of(ids, layout) - @extschema@.snowflake_timestamp(lower(ids), layout)) INTO margin
    FROM snowflake_catalog.partition_ranges(parent)
    WHERE upper(ids) = upper(run) AND lower(ids) >= 0 AND isfinite(snowflake_catalog.end_of(ids, layout));

    problem := nullif(concat_ws('; ',
        'partitions such as ' || numbered::text || ' are ranges of small numbers, not of time',
        CASE WHEN snowflake_catalog.misnamed_partition(parent, layout, leniently => true) IS NOT NULL
                 THEN 'the partitions were made with another layout'
             WHEN run IS NULL THEN 'no partition covers the present'
             WHEN snowflake_catalog.end_of(run, layout) < statement_timestamp() + least(margin, '7 days')
                 THEN format('the partitions run out at %s', snowflake_catalog.end_of(run, layout)) END), '');
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_outlook
    IS 'when the partitions on a column end, and what is wrong with their ranges';

-- A table that is partitioned by a foreign key needs partitions for the new IDs of the column that the key refers to.
CREATE FUNCTION snowflake_catalog.referrers_outlook(
    relation regclass, column_name name, layout @extschema@.snowflake_layout) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT string_agg(DISTINCT format('in table %s, which refers to it, %s', conrelid::regclass, problem), '; ')
    FROM pg_depend d JOIN pg_attribute key ON (key.attrelid, key.attnum) = (refobjid, refobjsubid)
    JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid) JOIN pg_partitioned_table ON partrelid = conrelid
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, conkey[array_position(confkey, key.attnum)]),
         snowflake_catalog.partition_outlook(conrelid, a.attname, layout)
    WHERE (refclassid, refobjid, confrelid) = ('pg_class'::regclass, relation, relation) AND key.attname = column_name
      AND conparentid = 0 AND problem IS NOT NULL;
END;
COMMENT ON FUNCTION snowflake_catalog.referrers_outlook
    IS 'what is wrong with the partitions of the tables that refer to a column';

-- Retention keeps a partition that holds undated numbers.  Only partitions that have ended are read here, and only if
-- an index can give the lowest value and the caller may read the table.
CREATE FUNCTION snowflake_catalog.retention_problem(
    parent regclass, column_name name, layout @extschema@.snowflake_layout) RETURNS text
    STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidate regclass;
BEGIN
    FOR candidate IN
        SELECT partition FROM snowflake_catalog.partition_ranges(parent)
        WHERE ids && snowflake_catalog.serial_numbers() AND NOT ids <@ snowflake_catalog.serial_numbers()
          AND snowflake_catalog.end_of(ids, layout) < statement_timestamp()
          AND snowflake_catalog.begins_an_index(partition, column_name) ORDER BY ids
    LOOP
        IF (SELECT snowflake_catalog.is_undated(min(id::bigint), layout)
            FROM snowflake_catalog.read_table(candidate, format('SELECT min(%I) FROM', column_name)) id) THEN
            RETURN format('retention keeps partition %s for good, since it holds numbers that have no time', candidate);
        END IF;
    END LOOP;
    RETURN NULL;
EXCEPTION WHEN insufficient_privilege OR read_only_sql_transaction THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.retention_problem IS 'says so if retention will never drop a past partition';

-- This searches the text that PostgreSQL prints for each expression, because the plain edition cannot walk an
-- expression's tree.  A call is recognized only if it is passed the bare column, and either a literal layout or none,
-- as in snowflake_timestamp(id, 'js').
CREATE FUNCTION snowflake_catalog.misreaders(relation regclass, column_name name, layout @extschema@.snowflake_layout)
    RETURNS text STABLE STRICT LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
    call CONSTANT text := format(
        '\.snowflake_(timestamp|decode|between|shard|sequence)\((?:id => )?\(?%s(?:\)::bigint)?'
        '(?:, ''[^'']*''::timestamp with time zone)*(?:, (?:layout => )?\(?''([^'']*)''::[^,]*?snowflake_layout)?\)',
        regexp_replace(quote_ident(column_name), '\W', '\\\&', 'g'));
    minted CONSTANT record := @extschema@.snowflake_layout_info(layout);
BEGIN
    RETURN (
        SELECT string_agg(DISTINCT format('%s reads it with layout "%s"', reader, given), '; ')
        FROM (SELECT format('generated column %I', attname), pg_get_expr(adbin, adrelid)
              FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
              WHERE adrelid = relation AND attgenerated <> ''
              UNION ALL
              SELECT 'the partition key', pg_get_partkeydef(relation)
              UNION ALL
              SELECT format('index %s', indexrelid::regclass), pg_get_indexdef(indexrelid) FROM pg_index
              WHERE indrelid = relation AND (indexprs IS NOT NULL OR indpred IS NOT NULL)) r (reader, definition),
             regexp_matches(definition, call, 'g') parts,
             CAST(coalesce(parts[2], 'default') AS @extschema@.snowflake_layout) given,
             @extschema@.snowflake_layout_info(given) read
        -- The epoch does not affect an ID's shard or sequence number, so for those only the widths must agree.
        WHERE CASE WHEN parts[1] IN ('shard', 'sequence')
                   THEN (read.shard_bits, read.sequence_bits) <> (minted.shard_bits, minted.sequence_bits)
                   ELSE given OPERATOR(@extschema@.<>) layout END);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.misreaders
    IS 'the generated columns and indexes that read a column with another layout than this';

CREATE FUNCTION @extschema@.snowflake_columns()
    RETURNS TABLE (relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout,
                   partitions_end_at timestamptz, problem text)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH minting AS MATERIALIZED (
        SELECT relid, attname, a AS attribute, relkind, relrowsecurity,
               m.shard = snowflake_catalog.whichever_is_local() AS is_local,
               nullif(m.shard, snowflake_catalog.whichever_is_local()) AS shard, m.layout,
               CASE WHEN relispartition THEN pg_partition_root(attrelid) END AS root
        FROM snowflake_catalog.columns_that_mint() m JOIN pg_class c ON c.oid = relid
        JOIN pg_attribute a ON (attrelid, attname) = (relid, m.column_name)
    ), too_narrow AS MATERIALIZED (
        SELECT confrelid, a.attname, min(conname) AS conname
        FROM pg_constraint, unnest(confkey, conkey) k (referenced, referencing), pg_attribute a, pg_attribute b
        WHERE (a.attrelid, a.attnum) = (confrelid, referenced) AND (b.attrelid, b.attnum) = (conrelid, referencing)
          AND contype = 'f' AND b.attlen IN (2, 4)
        GROUP BY 1, 2
    )
    SELECT m.relid, m.attname, m.shard, m.layout, outlook.end_at, nullif(concat_ws('; ',
        snowflake_catalog.width_problem(m.attribute, m.layout),
        CASE WHEN (m.attribute).attlen < 0 THEN snowflake_catalog.length_problem(m.attribute) END,
        'the column of foreign key ' || quote_ident(n.conname) || ' is too narrow for the IDs',
        snowflake_catalog.layout_problem(m.shard, m.layout),
        CASE WHEN m.is_local THEN snowflake_catalog.local_shard_problem(m.layout) END,
        coalesce(snowflake_catalog.generator_problem(m.shard), snowflake_catalog.height_problem(m.attribute, m.layout)),
        CASE WHEN m.layout IS NULL THEN 'the layout is not a constant, and IDs of different layouts can collide'
             WHEN m.layout OPERATOR(@extschema@.<>) above.layout
                 THEN 'the layout differs from that of the partitioned table' END,
        CASE WHEN m.shard IS NOT NULL AND snowflake_catalog.is_distributed(m.relid)
             THEN 'Citus workers refuse a constant shard' END,
        snowflake_catalog.misreaders(m.relid, m.attname, m.layout),
        outlook.problem,
        CASE WHEN outlook.end_at IS NOT NULL THEN snowflake_catalog.retention_problem(m.relid, m.attname, m.layout) END,
        CASE WHEN m.relid IN (SELECT confrelid FROM pg_constraint JOIN pg_partitioned_table ON partrelid = conrelid)
             THEN snowflake_catalog.referrers_outlook(m.relid, m.attname, m.layout) END,
        CASE WHEN m.relkind = 'p' AND m.relrowsecurity THEN snowflake_catalog.unguarded_partitions(m.relid) END), '')
    FROM minting m
    LEFT JOIN minting above ON (above.relid, above.attname) = (m.root, m.attname)
    LEFT JOIN too_narrow n ON (n.confrelid, n.attname) = (m.relid, m.attname),
    snowflake_catalog.partition_outlook(m.relid, m.attname, m.layout) outlook
    -- A partition is listed only if it mints differently from its partitioned table.
    WHERE above.relid IS NULL OR (m.shard, m.layout::text) IS DISTINCT FROM (above.shard, above.layout::text)
    ORDER BY m.relid::text, m.attname;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_columns() IS 'the columns whose defaults mint, and their problems';
