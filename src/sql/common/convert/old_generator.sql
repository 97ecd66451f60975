--
-- Warnings about a column's old generator: what still uses it, and which IDs it has left in the column.
--

CREATE FUNCTION snowflake_catalog.generator_users(keys regclass[], key_names name[]) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    sequences CONSTANT oid[] := ARRAY(
        SELECT snowflake_catalog.feeding_sequences(key, key_name) FROM unnest(keys, key_names) k (key, key_name));
BEGIN
    -- Other columns whose defaults use the same sequence or function as a key's old default.
    RETURN QUERY
    WITH uses AS MATERIALIZED (
        SELECT adrelid::regclass, attname, refclassid, refobjid, (adrelid, attname) IN (
                   SELECT snowflake_catalog.family(key), key_name FROM unnest(keys, key_names) k (key, key_name)
               ) AS converted
        FROM pg_attrdef f JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        JOIN pg_depend d ON (d.classid, d.objid) = (f.tableoid, f.oid)
        WHERE CASE WHEN attgenerated <> '' THEN false
                   WHEN refclassid = 'pg_class'::regclass THEN refobjid = ANY (sequences)
                   WHEN refclassid = 'pg_proc'::regclass THEN NOT (snowflake_catalog.minting_of(adbin)).mints END)
    SELECT format('column %s.%I still uses %s, the old generator, whose IDs could equal new ones',
                  adrelid, attname, pg_describe_object(refclassid, refobjid, 0))
    FROM uses WHERE NOT converted AND (refclassid, refobjid) IN (SELECT refclassid, refobjid FROM uses WHERE converted)
    ORDER BY 1;

    -- Routines that call lastval or name an old sequence.  They still run without error, so the checks in routines.sql
    -- would not find them.  A routine in another schema counts only if it also names the sequence's schema.  Otherwise,
    -- with a schema for each tenant, every tenant's copy would be reported.
    RETURN QUERY
    WITH bodies AS MATERIALIZED (
        SELECT oid AS routine, pronamespace, snowflake_catalog.words_in(source) AS words
        FROM pg_proc, coalesce(pg_get_function_sqlbody(oid), prosrc) source
        WHERE source ~* 'val|serial' AND snowflake_catalog.is_users_routine(oid))
    SELECT DISTINCT format('routine %s calls lastval or names an old sequence, and will not see new IDs',
                           routine::regprocedure)
    FROM bodies, pg_class s JOIN pg_namespace n ON n.oid = relnamespace
    WHERE s.oid = ANY (sequences) AND (pronamespace = relnamespace OR lower(nspname) = ANY (words))
      AND words && ARRAY[lower(relname) COLLATE "default", 'lastval', 'pg_get_serial_sequence']
    ORDER BY 1;

    -- Triggers that may set the key.  The three low bits of tgtype mean BEFORE INSERT FOR EACH ROW.
    RETURN QUERY
    SELECT format('trigger %I on %s may set column %I, in place of the new default', tgname, member, key_name)
    FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.family(key) member
    JOIN pg_trigger ON tgrelid = member JOIN pg_proc p ON p.oid = tgfoid,
         regexp_replace(key_name, '\W', '\\\&', 'g') pattern
    WHERE tgtype & 7 = 7 AND tgparentid = 0
      AND (prosrc ~* format('\mnew\s*\.\s*"?%1$s"?\s*:?=|\minto\s[^;]*\mnew\s*\.\s*"?%1$s\M', pattern)
           OR position(convert_to(key_name, getdatabaseencoding()) IN tgargs) > 0 AND prosrc !~ '^tsvector')
    ORDER BY 1;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.generator_users
    IS 'warnings of what goes on using, or standing in for, the old generators';

CREATE FUNCTION snowflake_catalog.old_id_warnings(
    relation regclass, column_name name, highest_id bigint, shard integer, layout @extschema@.snowflake_layout)
    RETURNS SETOF text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- greatest() is needed because snowflake_shard refuses a negative number, and the planner may evaluate that call
    -- before is_recent has ruled such a number out.
    IF snowflake_catalog.is_recent(highest_id, layout)
       AND (@extschema@.snowflake_shard(greatest(highest_id, 0), layout) = shard OR 'true' IN (
        SELECT snowflake_catalog.read_table(relation,
            format('SELECT bool_or(%s.snowflake_shard(id, %L::%s) = %s)::text FROM (SELECT %I::bigint FROM',
                   '@extschema@', layout, pg_typeof(layout), shard, column_name),
            format('WHERE %1$I >= %2$s ORDER BY %1$I DESC LIMIT 1000) newest (id)', column_name,
                   @extschema@.snowflake_lower_bound(clock_timestamp() - interval '90 days', layout))))) THEN
        RETURN NEXT format('another generator has minted shard %s for column %s.%I; '
                           'if it is still in use, IDs will repeat', shard, relation, column_name);
    END IF;
    IF NOT snowflake_catalog.is_undated(highest_id, layout) THEN
        RETURN NEXT format('the highest ID in column %s.%I reads as %s in layout "%s"; '
                           'if its row was not made then, the layout is wrong', relation, column_name,
                           snowflake_catalog.time_in(highest_id, layout), layout);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.old_id_warnings IS 'warnings of what another generator has left in a column';
