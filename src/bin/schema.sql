--
-- Noticing a change to the old database's schema, which replication would not carry.
--

-- Strips the start and end of a dump, which hold commands for psql with a random key.
CREATE FUNCTION pg_temp.statements_of(dump text) RETURNS text LANGUAGE sql AS $$
    SELECT substring(dump FROM '(\nSET .*\n)--\n-- PostgreSQL database dump complete')
$$;

-- Returns a hash of each object in a dump, followed by the object's name.  We keep only that much, since a dump may
-- hold passwords.
CREATE FUNCTION pg_temp.objects_of(dump text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT encode(sha256(convert_to(regexp_replace(entry, '\s*(\nSET default_\w+ = [^\n]*\s*)*(\n--)?$', ''), 'UTF8')),
                  'hex') || split_part(split_part(entry, E'\n', 1), '; Owner: ', 1)
    FROM string_to_table(pg_temp.statements_of(dump), E'\n-- Name: ') WITH ORDINALITY e (entry, place) WHERE place > 1
$$;

-- In the old database, this shows changes that a dump would not.  A column that was rewritten, or dropped and added
-- again, has other values but the same definition.  So we note each column's number, and the transaction that last
-- changed its row in pg_attribute.
CREATE TEMPORARY VIEW column_stamps AS
SELECT relation, array_agg(attnum ORDER BY attnum)::text AS numbers, array_agg(a.xmin ORDER BY attnum)::text AS versions
FROM carried_tables JOIN pg_attribute a ON attrelid = relation WHERE attnum > 0 GROUP BY relation;

CREATE FUNCTION pg_temp.stamps() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('horizon', pg_snapshot_xmin(pg_current_snapshot())::xid,
                              'tables', (SELECT jsonb_object_agg(relation::oid, s) FROM column_stamps s))
$$;

-- Returns true if the table has rows, and none is older than the transaction "since".  That tells a rewrite by ALTER
-- TABLE from VACUUM FULL.  Both can touch a column's row in pg_attribute, but only ALTER TABLE gives each of the
-- table's rows a new transaction ID.
CREATE FUNCTION pg_temp.may_be_rewritten(relation regclass, since xid) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    answer boolean;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %1$s) '
                   'AND NOT EXISTS (SELECT FROM ONLY %1$s WHERE age(xmin) > age($1))', relation)
    INTO answer USING since;
    RETURN answer;
END
$$;

CREATE FUNCTION pg_temp.changed_columns(former jsonb) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT format('the columns of table %s', relation)
        FROM column_stamps LEFT JOIN jsonb_each(nullif(former -> 'tables', 'null')) f ON key = relation::oid::text
        WHERE CASE WHEN value ->> 'numbers' IS DISTINCT FROM numbers THEN true
                   WHEN value ->> 'versions' <> versions
                       THEN pg_temp.may_be_rewritten(relation, (former ->> 'horizon')::xid) END)
$$;

-- In the new database, refuses to go on if the old database's schema has changed since the copy was made.
CREATE FUNCTION pg_temp.check_schema(dump text, changed_columns text[]) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.refuse('the old database''s schema has changed since prepare:', ARRAY(
        SELECT substr(object, 65) FROM pg_temp.objects_of(dump) present (object)
        FULL JOIN (SELECT unnest(objects) FROM snowflake_convert_online.state) former (object) USING (object)
        WHERE present.object IS NULL OR former.object IS NULL
        UNION SELECT unnest(changed_columns) ORDER BY 1 LIMIT 10),
        'Run abort, and prepare again with an empty database.')
$$;

-- In the new database, warns of each table that is partitioned by range or list.  A job that makes partitions is the
-- likeliest cause of a change to the schema, and it may not run until hours from now.
CREATE FUNCTION pg_temp.partition_warnings() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    t record;
    reach text;
BEGIN
    FOR t IN
        SELECT partrelid::regclass AS relation, m.layout, (
            SELECT bound FROM pg_inherits JOIN pg_class p ON p.oid = inhrelid,
                 translate(substring(pg_get_expr(p.relpartbound, p.oid) FROM '\) TO \((.*)\)$'), '''', '') bound
            WHERE inhparent = partrelid AND bound IS NOT NULL
            ORDER BY bound ~ '^MAXVALUE' DESC, substring(bound FROM '^-?\d+$')::numeric DESC, bound COLLATE "C" DESC
            LIMIT 1)
        FROM pg_partitioned_table JOIN pg_class c ON c.oid = partrelid
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0]),
             snowflake_catalog.column_minting(partrelid, attname) m
        WHERE NOT relispartition AND partstrat <> 'h' ORDER BY 1
    LOOP
        reach := t.bound;
        IF t.layout IS NOT NULL AND substring(reach FROM '^\d{1,19}$')::numeric >= 2 ^ 40 THEN
            EXECUTE format('SELECT %s.snowflake_timestamp($1, $2)', (TABLE extension)) INTO reach
            USING t.bound::bigint, t.layout;
        END IF;
        RETURN NEXT format('table %s is partitioned%s; if a job makes or drops a partition before the cut-over, you '
                           'must begin again, so pause any such job',
                           t.relation, ', and its partitions reach ' || reach);
    END LOOP;
END
$$;
