--
-- What a conversion cannot fix.
--
-- The catalog records nothing of what a function's body uses, nor of a link
-- without a foreign key.  So these go by names, and can err either way.
--

CREATE FUNCTION snowflake_catalog.user_routines()
    RETURNS TABLE (routine regprocedure, body text, word text)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT p.oid, source, w
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang,
         lower(concat_ws(' ', coalesce(pg_get_function_sqlbody(p.oid), prosrc), array_to_string(proargnames, ' '))) source,
         LATERAL (SELECT DISTINCT regexp_split_to_table(source, '\W+')) words (w)
    WHERE lanname NOT IN ('c', 'internal') AND proname !~ '^(next_)?snowflake_'
      AND pronamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'snowflake_catalog')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'));
END;
COMMENT ON FUNCTION snowflake_catalog.user_routines IS 'the words in the bodies and argument names of users'' routines';

-- So that user_id, userId and owner_user_id all match "userid".
CREATE FUNCTION snowflake_catalog.name_endings(name text) RETURNS SETOF text
    IMMUTABLE ROWS 2 LANGUAGE sql
BEGIN ATOMIC
    SELECT array_to_string(parts[first:], '')
    FROM string_to_array(lower(regexp_replace(name, '([a-z])([A-Z])', '\1_\2', 'g')), '_') parts, generate_subscripts(parts, 1) first;
END;
COMMENT ON FUNCTION snowflake_catalog.name_endings IS 'a name without its separators, from each of its words on';

CREATE FUNCTION snowflake_catalog.narrow_receivers(keys regclass[], key_names name[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off
BEGIN ATOMIC
    WITH linked AS MATERIALIZED (
        SELECT DISTINCT relid, attname, relname FROM snowflake_catalog.linked_columns(keys, key_names) JOIN pg_class c ON c.oid = relid
    ), likely_names AS MATERIALIZED (
        SELECT DISTINCT ON (name) name, format('%s.%I', key, key_name) AS source
        FROM unnest(keys, key_names) k (key, key_name) JOIN pg_class c ON c.oid = key,
             unnest(ARRAY['', relname::text, regexp_replace(relname, 's$', ''), regexp_replace(relname, 'es$', ''),
                          regexp_replace(relname, 'ies$', 'y')]) stem,
             lower(replace(stem || key_name, '_', '')) name
        WHERE name <> 'id' ORDER BY 1, 2
    ), words AS MATERIALIZED (
        SELECT routine, word, body ~ '\m(smallint|int[24]?|integer)\M' AS narrow_body FROM snowflake_catalog.user_routines()
    ), suspects AS (
        SELECT t.routine FROM linked JOIN words t ON t.word = lower(relname) JOIN words c ON (c.routine, c.word) = (t.routine, lower(attname))
        JOIN pg_proc p ON p.oid = t.routine
        WHERE t.narrow_body OR (coalesce(proallargtypes, proargtypes::oid[]) || prorettype)::regtype[] && '{int2,int4,int2[],int4[]}'
        UNION
        SELECT p.oid FROM pg_proc p, unnest(proargnames, coalesce(proallargtypes, proargtypes::oid[])) a (argument, type),
                          snowflake_catalog.name_endings(argument) ending
        WHERE p.oid IN (SELECT routine FROM words) AND type IN ('int2'::regtype, 'int4'::regtype) AND ending IN (SELECT name FROM likely_names)
    )
    SELECT format('routine %s may hold an ID in an argument, variable or result that is narrower than bigint', routine) FROM suspects
    UNION
    SELECT format('column %s.%I may receive IDs from %s, but has no foreign key to it and stays %s',
                  attrelid::regclass, attname, min(source), atttypid::regtype)
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid, snowflake_catalog.name_endings(attname) ending JOIN likely_names ON name = ending
    WHERE relkind IN ('r', 'p', 'f') AND attnum > 0 AND attinhcount = 0 AND atttypid::regtype = ANY ('{int2,int4,int2[],int4[]}'::regtype[])
      AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'snowflake_catalog')
      AND (attrelid, attname) NOT IN (SELECT relid, attname FROM linked)
    GROUP BY attrelid, attname, atttypid
    ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.narrow_receivers
    IS 'warnings of routines and unlinked columns that are too narrow for these keys';

CREATE FUNCTION snowflake_catalog.generator_users(keys regclass[], key_names name[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH columns AS MATERIALIZED (
        SELECT member, key_name FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.family(key) member
    ), sequences AS MATERIALIZED (
        SELECT DISTINCT s AS sequence FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.feeding_sequences(key, key_name) s
    ), uses AS MATERIALIZED (
        SELECT adrelid::regclass, attname, refclassid, refobjid, (adrelid, attname) IN (SELECT * FROM columns) AS converted
        FROM pg_attrdef f JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        JOIN pg_depend d ON (d.classid, d.objid) = (f.tableoid, f.oid)
        WHERE CASE refclassid WHEN 'pg_class'::regclass THEN refobjid IN (TABLE sequences)
                              WHEN 'pg_proc'::regclass THEN NOT (snowflake_catalog.minting_of(adbin)).mints END
    )
    SELECT format('column %s.%I still uses %s, the old generator, whose IDs could equal new ones',
                  adrelid, attname, pg_describe_object(refclassid, refobjid, 0))
    FROM uses WHERE NOT converted AND (refclassid, refobjid) IN (SELECT refclassid, refobjid FROM uses WHERE converted)
    UNION
    SELECT format('routine %s calls lastval or names an old sequence, and will not see new IDs', routine)
    FROM snowflake_catalog.user_routines()
    WHERE word IN (SELECT lower(relname) FROM sequences JOIN pg_class c ON c.oid = sequence)
       OR word IN ('lastval', 'pg_get_serial_sequence') AND EXISTS (TABLE sequences)
    UNION
    SELECT format('trigger %I on %s may set column %I, in place of the new default', tgname, member, key_name)
    FROM columns JOIN pg_trigger ON tgrelid = member JOIN pg_proc p ON p.oid = tgfoid,
         regexp_replace(key_name, '\W', '\\\&', 'g') pattern
    -- These bits of tgtype mean BEFORE INSERT FOR EACH ROW.
    WHERE tgtype & 7 = 7 AND tgparentid = 0
      AND (prosrc ~* format('\mnew\s*\.\s*"?%1$s"?\s*:?=|\minto\s[^;]*\mnew\s*\.\s*"?%1$s\M', pattern)
           OR position(convert_to(key_name, getdatabaseencoding()) IN tgargs) > 0 AND prosrc !~ '^tsvector')
    ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.generator_users
    IS 'warnings of what goes on using, or standing in for, the old generators';

CREATE FUNCTION snowflake_catalog.old_id_warnings(
    relation regclass, column_name name, highest_id bigint, shard integer, layout @extschema@.snowflake_layout) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    likely CONSTANT @extschema@.snowflake_layout := snowflake_catalog.likeliest_layout(highest_id, layout);
    shard_is_used boolean;
BEGIN
    -- Another generator's IDs have an epoch of their own, or no time at all.
    IF highest_id IS NOT NULL AND snowflake_catalog.partition_key(relation, missing_ok => true) = column_name THEN
        RETURN QUERY
        SELECT format('the bounds of partitions such as %s may not be times in layout "%s", but retention would '
                      'drop that one as having ended at %s', partition, layout, end_at)
        FROM snowflake_catalog.partition_ranges(relation), snowflake_catalog.end_of(ids, layout) end_at
        WHERE end_at <= clock_timestamp() AND NOT ids && snowflake_catalog.serial_numbers() AND named_start IS NULL
        ORDER BY ids DESC LIMIT 1;
    END IF;

    IF likely OPERATOR(@extschema@.<>) layout THEN
        RETURN NEXT format('the IDs in column %s.%I read as recent in layout "%s"; in layout "%s" they will decode to wrong times',
                           relation, column_name, likely, layout);
    ELSIF likely IS NOT NULL THEN
        EXECUTE format('SELECT bool_or(%3$s.snowflake_shard(id, $2) = $3) FROM (SELECT %1$I::bigint FROM %2$s WHERE %1$I >= $1 '
                       'ORDER BY %1$I DESC LIMIT 1000 OFFSET 0) newest (id)', column_name, relation, '@extschema@')
            INTO shard_is_used USING @extschema@.snowflake_lower_bound(clock_timestamp() - interval '90 days', layout), layout, shard;
        IF shard_is_used OR @extschema@.snowflake_shard(highest_id, layout) = shard THEN
            RETURN NEXT format('another generator has minted shard %s for column %s.%I; if it is still in use, IDs will repeat',
                               shard, relation, column_name);
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.old_id_warnings IS 'warnings of what another generator has left in a column';

CREATE FUNCTION snowflake_catalog.application_warnings(keys regclass[], key_names name[], views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('materialized view %s is refreshed, so its rows may change', oid::regclass)
    FROM pg_class WHERE oid = ANY (views::oid[]) AND relkind = 'm' AND relispopulated
    UNION ALL
    SELECT 'currval and lastval will not return new IDs; clients must use RETURNING'
    WHERE EXISTS (SELECT FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.feeding_sequences(key, key_name))
    UNION ALL
    SELECT 'an ORM''s next migration may undo the new default, unless its model is changed to match'
    UNION ALL
    SELECT 'prepared statements that take or return the widened columns will fail; have clients reconnect'
    WHERE views IS NOT NULL;
END;
COMMENT ON FUNCTION snowflake_catalog.application_warnings
    IS 'warnings of what lies outside the catalog; views is null if nothing is widened';
