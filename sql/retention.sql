\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA kept;
SET search_path = kept, public;

-- Under every preset: the partitions that are reported as old, or the refusal.
CREATE FUNCTION verdicts(parent regclass) RETURNS TABLE (verdict text, presets text) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT CASE WHEN failure(format('SELECT snowflake_partitions(%L, %L)', parent, preset)) LIKE '22023%' THEN 'refused'
                ELSE (SELECT count(*) || ' old' FROM snowflake_partitions(parent, preset) WHERE end_at <= now()) END,
           string_agg(preset::text, ' ' ORDER BY preset::text)
    FROM snowflake_layout_presets() preset WHERE preset::text <> 'sonyflake' GROUP BY 1 ORDER BY 1;
END
$$;

-- With no default, the names tell the layout.
CREATE TABLE events (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('events', now() - interval '2 days', now() + interval '2 days', '1 day', 'js');
SELECT * FROM verdicts('events');
SELECT refusal($$SELECT snowflake_drop_partitions('events', now() - interval '90 days')$$);
SELECT failure($$SELECT snowflake_create_partitions('events', now(), now() + interval '2 days', '1 day')$$) LIKE '22023%';

-- Nor does a default that was changed to another layout outweigh them.
ALTER TABLE events ALTER id SET DEFAULT next_snowflake_id(1);
SELECT * FROM verdicts('events');
ALTER TABLE events ALTER id SET DEFAULT next_snowflake_id(1, layout => 'js');
SELECT * FROM verdicts('events');
SELECT refusal($$SELECT snowflake_drop_partitions('events', now() + interval '2 days', 'js')$$);
SELECT masked(snowflake_drop_partitions('events', now(), 'js'));
SELECT count(*), min(start_at) = current_date FROM snowflake_partitions('events', 'js');

-- With no layout, all three take the key's own.
SELECT count(*) FROM snowflake_create_partitions('events', now() - interval '1 day', now(), '1 day');
SELECT count(*), min(start_at) = current_date - 1 FROM snowflake_partitions('events');
SELECT count(*) FROM snowflake_drop_partitions('events', now());
SELECT count(*) FROM snowflake_partitions(NULL);

-- Made by hand, with neither.
CREATE TABLE by_hand (id bigint) PARTITION BY RANGE (id);
CREATE TABLE by_hand_then PARTITION OF by_hand FOR VALUES FROM (MINVALUE) TO (snowflake_lower_bound(now() - interval '1 hour', 'classic'));
CREATE TABLE by_hand_now PARTITION OF by_hand
    FOR VALUES FROM (snowflake_lower_bound(now() - interval '1 hour', 'classic')) TO (snowflake_lower_bound(now() + interval '1 hour', 'classic'));
CREATE TABLE by_hand_later PARTITION OF by_hand FOR VALUES FROM (snowflake_lower_bound(now() + interval '1 hour', 'classic')) TO (MAXVALUE);
SELECT * FROM verdicts('by_hand') WHERE verdict NOT IN ('refused', '0 old');
SELECT refusal($$SELECT snowflake_drop_partitions('by_hand', now(), 'twitter')$$);
CREATE TABLE custom (id bigint) PARTITION BY RANGE (id);
CREATE TABLE custom_now PARTITION OF custom FOR VALUES FROM (snowflake_lower_bound(now(), 'epoch=2026-01-01'))
    TO (snowflake_lower_bound(now() + interval '1 hour', 'epoch=2026-01-01'));
SELECT refusal($$SELECT snowflake_drop_partitions('custom', now())$$);
SELECT count(*) FROM snowflake_partitions('custom', 'epoch=2026-01-01');

CREATE TABLE open_ended (id bigint) PARTITION BY RANGE (id);
CREATE TABLE open_first PARTITION OF open_ended FOR VALUES FROM (MINVALUE) TO (snowflake_lower_bound(now() + interval '1 day', 'js'));
CREATE TABLE open_rest PARTITION OF open_ended FOR VALUES FROM (snowflake_lower_bound(now() + interval '1 day', 'js')) TO (MAXVALUE);
SELECT * FROM verdicts('open_ended');

-- Until the conversion, the oldest partition is the live one.
CREATE TABLE counted (id bigserial) PARTITION BY RANGE (id);
CREATE TABLE counted_old PARTITION OF counted FOR VALUES FROM (1) TO (1000000);
SELECT count(*) FROM snowflake_create_partitions('counted', now(), now() + interval '1 day', '1 day');
SELECT refusal($$SELECT snowflake_drop_partitions('counted', now() - interval '90 days')$$);

-- After it, a partition that holds a sequence's numbers is kept, and the others go.
CREATE TABLE counted_empty PARTITION OF counted FOR VALUES FROM (1000000) TO (2000000);
CREATE TABLE counted_high PARTITION OF counted FOR VALUES FROM (2000000) TO (snowflake_lower_bound('2025-02-01'));
CREATE TABLE counted_minus PARTITION OF counted FOR VALUES FROM (MINVALUE) TO (0);
ALTER TABLE counted ADD PRIMARY KEY (id);
INSERT INTO counted SELECT FROM generate_series(1, 5000);
INSERT INTO counted VALUES (-1), (1::bigint << 40);
CREATE FUNCTION partition_warnings(tables regclass[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT masked(w) FROM snowflake_convert_schema('kept', 5, 'default', tables => tables), unnest(warnings) w WHERE w LIKE '%partition%'
$$;
SELECT partition_warnings('{counted}');
SELECT masked(problem) FROM snowflake_columns() WHERE relation = 'counted'::regclass;
ANALYZE counted;
\set SHOW_CONTEXT never
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('counted_old'::regclass) AS read_before \gset
SELECT snowflake_drop_partitions('counted', now() - interval '90 days');
SELECT pg_stat_get_xact_tuples_returned('counted_old'::regclass) - :read_before AS rows_scanned;
COMMIT;
SELECT count(*) FROM counted;

-- Fresh rows of another generator, or of a high sequence, read as old.  No name confirms that, so they are kept.
CREATE TABLE imported (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
CREATE TABLE imported_first PARTITION OF imported FOR VALUES FROM (MINVALUE) TO (3000000000000);
CREATE TABLE imported_2025 PARTITION OF imported FOR VALUES FROM (5000000000000) TO (5000001000000);
CREATE TABLE imported_2026_12 PARTITION OF imported FOR VALUES FROM (200000000000000) TO (300000000000000);
CREATE TABLE imported_unused PARTITION OF imported FOR VALUES FROM (300000000000000) TO (400000000000000);
INSERT INTO imported VALUES (2000000000000), (5000000000001), (200000000000001);
SELECT snowflake_drop_partitions('imported', now() - interval '90 days');
SELECT count(*) FROM imported;

-- These names confirm their bounds, also from a local midnight.  So does that of the first one's neighbour.
CREATE TABLE named (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE named_old PARTITION OF named FOR VALUES FROM (MINVALUE) TO (snowflake_lower_bound('2025-02-01'));
INSERT INTO named VALUES (snowflake_lower_bound('2025-01-20'));
SELECT run(array_agg(format('CREATE TABLE %I PARTITION OF named FOR VALUES FROM (%s) TO (%s); INSERT INTO named VALUES (%2$s)', name,
              snowflake_lower_bound(start_at), snowflake_lower_bound(start_at + length))))
FROM (VALUES ('named_2025_02', timestamptz '2025-02-01', interval '1 month'), ('named_y2025m03', '2025-03-01', '1 month'),
             ('named_202504', '2025-04-01 05:00', '1 month'), ('named_2025_05_02', '2025-05-02', '1 day'),
             ('named_20250503', '2025-05-03', '1 day'), ('named_y2025m05d04', '2025-05-04', '1 day'),
             ('named_p2025_05_05_0600', '2025-05-05 06:00', '1 hour'), ('Named 2025-05-06', '2025-05-06', '1 day'),
             ('named_2025w21', '2025-05-19', '1 week'), ('named_2025_6', '2025-06-01', '1 month'),
             ('named_2025_Q3', '2025-07-01', '3 months'), ('named_2025_13', '2025-10-01', '1 day'),
             ('named_2025_12', '2025-10-02', '1 day')) p (name, start_at, length);

-- But not while that one holds what a narrower layout may have just minted.
BEGIN;
INSERT INTO named VALUES (snowflake_encode('2026-01-01', 1, 0, 'js'));
SELECT count(*) FROM snowflake_drop_partitions('named', '2025-02-01');
ROLLBACK;
SELECT snowflake_drop_partitions('named', '2026-01-01');

-- A comment can be newer than the post by which it is partitioned.  It is kept until its own ID has expired too.
CREATE TABLE comments (id bigint DEFAULT next_snowflake_id(5, 'classic'), post_id bigint) PARTITION BY RANGE (post_id);
SELECT count(*) FROM snowflake_create_partitions('comments', '2025-06-01', '2025-06-04', '1 day');
INSERT INTO comments VALUES (snowflake_encode('2025-06-30', 1, 0, 'classic'), snowflake_encode('2025-06-01', 1, 0)),
                            (snowflake_encode('2025-07-01', 0, 0, 'classic'), snowflake_encode('2025-06-02', 1, 0));
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM snowflake_drop_partitions('comments', '2025-06-02');
COMMIT;
SELECT snowflake_drop_partitions('comments', '2025-07-01');

-- But comments expire with their posts if those are partitioned in the same way.
-- And if the partition key is the row's own ID, it alone gives the row's age, even if another column mints later IDs.
CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), version bigint DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('posts', '2025-06-02', '2025-06-03', '1 day');
INSERT INTO posts SELECT post_id FROM comments;
ALTER TABLE comments ADD FOREIGN KEY (post_id) REFERENCES posts;
SELECT snowflake_drop_partitions('comments', '2025-07-01');
SELECT snowflake_drop_partitions('posts', '2025-07-01');

-- A key with a foreign key is not the row's own ID, even if its domain mints.  Forced row-level security hides no row.
CREATE ROLE regress_snowflake_owner;
GRANT ALL ON SCHEMA kept TO regress_snowflake_owner;
SET ROLE regress_snowflake_owner;
CREATE DOMAIN any_id AS bigint DEFAULT next_snowflake_id(5);
CREATE TABLE topics (id any_id PRIMARY KEY);
CREATE TABLE replies (id any_id, topic_id any_id REFERENCES topics) PARTITION BY RANGE (topic_id);
INSERT INTO topics VALUES (snowflake_encode('2025-06-01', 1, 0)), (snowflake_encode('2025-06-02', 1, 0));
ALTER TABLE replies ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY anyone ON replies USING (true);
SELECT count(*) FROM snowflake_create_partitions('replies', '2025-06-01', '2025-06-03', '1 day');
INSERT INTO replies SELECT id + snowflake_lower_bound('2025-01-30 12:00'), id FROM topics;
SELECT snowflake_drop_partitions('replies', '2025-07-01');
SELECT relforcerowsecurity FROM pg_class WHERE relname = 'replies_p20250602';
DROP TABLE replies, topics;
DROP DOMAIN any_id;
RESET ROLE;
REVOKE ALL ON SCHEMA kept FROM regress_snowflake_owner;
DROP ROLE regress_snowflake_owner;

-- A narrow layout's real IDs are small.  A layout that is computed must be named.
CREATE TABLE narrow (id bigint DEFAULT next_snowflake_id(0, 'epoch=2025-01-01, time_bits=40, shard_bits=0, sequence_bits=0'))
    PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('narrow', '2025-06-01', '2025-06-02', '1 day');
INSERT INTO narrow SELECT lower(ids) FROM snowflake_partitions('narrow');
SELECT snowflake_drop_partitions('narrow', '2026-01-01');
ALTER TABLE narrow ALTER id SET DEFAULT next_snowflake_id(0, current_setting('application_name')::snowflake_layout);
SELECT failure($$SELECT snowflake_create_partitions('narrow', now(), now(), '1 day')$$);

-- With a default, a name may be any day of its partition.
CREATE TABLE monthly (id bigint DEFAULT next_snowflake_id(1)) PARTITION BY RANGE (id);
CREATE TABLE monthly_p20251130 PARTITION OF monthly FOR VALUES FROM (snowflake_lower_bound('2025-11-01')) TO (snowflake_lower_bound('2025-12-01'));
SELECT partition, end_at FROM snowflake_partitions('monthly');

-- A new partition is as PARTITION OF would have made it.
CREATE TABLE owners (id bigint PRIMARY KEY);
CREATE TABLE rich (gone integer, id bigint PRIMARY KEY DEFAULT next_snowflake_id(1), owner bigint REFERENCES owners,
                   body text COMPRESSION pglz COLLATE "C" NOT NULL DEFAULT '' CHECK (body <> 'x'), line serial,
                   size integer GENERATED ALWAYS AS (length(body)) STORED) PARTITION BY RANGE (id);
ALTER TABLE rich DROP gone, ALTER body SET STORAGE MAIN;
CREATE INDEX ON rich (lower(body));
CREATE TRIGGER unchanged BEFORE UPDATE ON rich FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE FUNCTION shape(partition regclass) RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT concat_ws(' ', attnum, attname, atttypid, attcollation, attnotnull, attgenerated, attstorage, attcompression,
                         attislocal, attinhcount, pg_get_expr(adbin, adrelid))
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attrelid = partition
        UNION ALL SELECT concat_ws(' ', conname, conislocal, coninhcount, pg_get_constraintdef(oid)) FROM pg_constraint WHERE conrelid = partition
        UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = partition
        UNION ALL SELECT tgfoid::regproc::text FROM pg_trigger WHERE tgrelid = partition ORDER BY 1)
$$;
CREATE TABLE rich_p20250601 PARTITION OF rich FOR VALUES FROM (0) TO (1);
SELECT shape('rich_p20250601') AS declared \gset
DROP TABLE rich_p20250601;
SELECT cardinality(shape(p)) > 15, ARRAY(SELECT unnest(shape(p)) EXCEPT SELECT unnest(:'declared'::text[])), cardinality(shape(p)) = cardinality(:'declared'::text[])
FROM snowflake_create_partitions('rich', '2025-06-01', '2025-06-02', '1 day') p;

-- Rows in the default partition stay, and later ones go to partitions.
CREATE TABLE spill (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), reply_to bigint REFERENCES spill) PARTITION BY RANGE (id);
CREATE TABLE spill_rest PARTITION OF spill DEFAULT;
INSERT INTO spill VALUES (snowflake_encode('2025-06-02 10:00:00.5', 1, 0)), (snowflake_encode('2025-06-03 23:59:59.5', 1, 0));
SELECT snowflake_create_partitions('spill', '2025-06-01', '2025-06-05', '1 day');
SELECT snowflake_create_partitions('spill', '2025-06-01', '2025-06-05', '1 day');
SELECT count(*) FROM spill_rest;

-- A foreign key or a view stops the drop, and nothing is lost.
INSERT INTO spill VALUES (snowflake_encode('2025-06-01', 1, 0), NULL), (snowflake_encode('2025-06-04', 1, 0), snowflake_encode('2025-06-01', 1, 0));
CREATE TABLE likes (spill_id bigint REFERENCES spill ON DELETE CASCADE);
INSERT INTO likes VALUES (snowflake_encode('2025-06-01', 1, 0));
SELECT regexp_replace(refusal($$SELECT snowflake_drop_partitions('spill', '2025-06-05')$$), '\n.*\n', E'\n');
SELECT (SELECT count(*) FROM spill), (SELECT count(*) FROM likes);
DELETE FROM likes;
CREATE VIEW peek AS TABLE spill_p20250601;
SELECT refusal($$SELECT snowflake_drop_partitions('spill', '2025-06-05')$$);
DROP VIEW peek;
BEGIN;
SET LOCAL lock_timeout = '7s';
SELECT snowflake_drop_partitions('spill', '2025-06-05');
SHOW lock_timeout;
COMMIT;
SELECT (SELECT count(*) FROM spill), failure('INSERT INTO likes VALUES (1)') LIKE '23503%';
SELECT failure($$SELECT snowflake_drop_partitions('spill', NULL)$$), failure($$SELECT snowflake_drop_partitions('likes', now())$$);

SET client_min_messages = warning;
DROP SCHEMA kept CASCADE;
