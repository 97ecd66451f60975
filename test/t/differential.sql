-- The tables that differential.pl queries.  It runs this in each database, with
-- the extension in the schema "ids".
--
-- Every table has the columns id, small, n and at, but in an order of its own, so
-- that a column looked up in the wrong table has another layout, or is missing.
-- Times, IDs and numbers repeat, and any of them can be null.
SELECT setseed(0.25);

CREATE FUNCTION moment(step integer) RETURNS timestamptz IMMUTABLE LANGUAGE sql
    RETURN timestamp '2026-03-01' AT TIME ZONE 'UTC' + make_interval(hours => step / 2 * 12, secs => step % 2 * 0.001);
CREATE FUNCTION below(count integer) RETURNS integer LANGUAGE sql RETURN floor(random() * count);
CREATE FUNCTION sample(count integer) RETURNS TABLE (id bigint, small bigint, n integer, at timestamptz)
    LANGUAGE sql AS $$
    SELECT CASE WHEN random() > 0.08 THEN ids.snowflake_encode(moment(below(10)), below(2) * 3, below(2)) END,
           CASE WHEN random() > 0.08 THEN ids.snowflake_encode(moment(below(10)), below(4), 0, 'js') END,
           CASE WHEN random() > 0.08 THEN below(8) END,
           CASE WHEN random() > 0.08 THEN moment(below(10)) END
    FROM generate_series(1, count)
$$;

CREATE DOMAIN usual_id AS bigint DEFAULT ids.next_snowflake_id(1);
CREATE TABLE heap (small bigint DEFAULT ids.next_snowflake_id(1, 'js'), n integer, at timestamptz, id bigint);
CREATE TABLE keyed (id bigint PRIMARY KEY DEFAULT ids.next_snowflake_id(1), small bigint, n integer, at timestamptz);
CREATE TABLE indexed (n integer, at timestamptz, gone text, a text, b text, c text, small bigint, id usual_id);
ALTER TABLE indexed DROP gone;
CREATE INDEX ON indexed (id DESC NULLS LAST, n);
CREATE INDEX ON indexed (n, id) INCLUDE (at);
CREATE INDEX ON indexed (small NULLS FIRST);

CREATE TABLE timed (LIKE heap INCLUDING DEFAULTS);
CREATE INDEX ON timed (snowflake_timestamp(id));
CREATE INDEX ON timed (id);
CREATE INDEX ON timed (n) WHERE snowflake_timestamp(small, 'js') >= '2026-03-02';
CREATE INDEX ON timed USING brin (small);

CREATE TABLE lookup AS SELECT n AS id, n AS small, n, moment(n) AS at FROM generate_series(0, 7) n;
ALTER TABLE lookup ADD PRIMARY KEY (n), ALTER id TYPE bigint, ALTER small TYPE bigint;

CREATE TABLE ranged (LIKE indexed INCLUDING DEFAULTS) PARTITION BY RANGE (id);
CREATE TABLE ranged_1 PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO (ids.snowflake_encode(moment(2), 3, 0));
CREATE TABLE ranged_2 PARTITION OF ranged
    FOR VALUES FROM (ids.snowflake_encode(moment(2), 3, 0)) TO (ids.snowflake_lower_bound(moment(6)))
    PARTITION BY HASH (n);
CREATE TABLE ranged_2a PARTITION OF ranged_2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE ranged_2b PARTITION OF ranged_2 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE ranged_3 (id usual_id, c text, b text, a text, small bigint, at timestamptz, n integer);
ALTER TABLE ranged ATTACH PARTITION ranged_3 DEFAULT;
CREATE INDEX ON ranged (id);
CREATE INDEX ON ranged (n, small);

CREATE TABLE inherited (LIKE heap INCLUDING DEFAULTS);
CREATE TABLE heir (extra text) INHERITS (inherited);
CREATE INDEX ON heir (id);

CREATE TABLE guarded (LIKE indexed INCLUDING ALL);
CREATE TABLE fenced (LIKE heap INCLUDING DEFAULTS) PARTITION BY RANGE (id);
CREATE TABLE fenced_1 PARTITION OF fenced FOR VALUES FROM (0) TO (ids.snowflake_lower_bound(moment(4)));
CREATE TABLE fenced_2 PARTITION OF fenced FOR VALUES FROM (ids.snowflake_lower_bound(moment(4))) TO (MAXVALUE);
CREATE INDEX ON fenced (id);

CREATE TABLE dealt (LIKE heap INCLUDING DEFAULTS) PARTITION BY RANGE (id);
SELECT ids.snowflake_create_partitions('dealt', moment(0), moment(9), '12 hours');
CREATE INDEX ON dealt (id);

INSERT INTO keyed SELECT DISTINCT ON (id) * FROM sample(60) WHERE id IS NOT NULL;
SELECT format('INSERT INTO %s (id, small, n, at) SELECT * FROM sample(%s)', name, count)
FROM (VALUES ('heap', 60), ('indexed', 30), ('timed', 30), ('ranged', 30), ('inherited', 10), ('heir', 20),
             ('guarded', 40)) t (name, count) \gexec
INSERT INTO fenced (id, small, n, at) SELECT * FROM sample(40) WHERE id IS NOT NULL;
INSERT INTO dealt (id, small, n, at) SELECT * FROM sample(40) WHERE id IS NOT NULL;

ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY recent ON guarded USING (snowflake_timestamp(id) >= moment(3));
CREATE POLICY matched ON guarded AS RESTRICTIVE USING (
    EXISTS (SELECT FROM heap h WHERE h.n = guarded.n AND snowflake_timestamp(h.id) < moment(4)));
ALTER TABLE fenced ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON fenced USING (snowflake_timestamp(id) BETWEEN date '2026-03-01' AND moment(7) AND n <> 3);

-- The remote database has the same heap, and of the extension only its interface.
CREATE EXTENSION postgres_fdw;
CREATE SERVER there FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host :'host', port :'port', dbname 'remote', extensions 'snowflake_id');
CREATE USER MAPPING FOR PUBLIC SERVER there OPTIONS (user 'reader', password_required 'false');
CREATE FOREIGN TABLE far (id bigint, small bigint, n integer, at timestamptz) SERVER there OPTIONS (table_name 'heap');
CREATE TABLE mixed (id bigint, small bigint, n integer, at timestamptz) PARTITION BY RANGE (id);
CREATE TABLE mixed_near PARTITION OF mixed FOR VALUES FROM (ids.snowflake_lower_bound(moment(5))) TO (MAXVALUE);
CREATE FOREIGN TABLE mixed_far PARTITION OF mixed FOR VALUES FROM (0) TO (ids.snowflake_lower_bound(moment(5)))
    SERVER there OPTIONS (table_name 'early');
CREATE TABLE early AS SELECT * FROM heap WHERE id < ids.snowflake_lower_bound(moment(5));
INSERT INTO mixed SELECT * FROM sample(30) WHERE id >= ids.snowflake_lower_bound(moment(5));

-- In these views the column "at" is the time in the ID.
CREATE VIEW feed AS SELECT id, small, n, snowflake_timestamp(id) AS at FROM keyed;
CREATE VIEW decoded AS SELECT id, small, n, generated_at AS at FROM ranged, snowflake_decode(id);
CREATE VIEW joined AS SELECT id, small, n, generated_at AS at FROM indexed LEFT JOIN snowflake_decode(id) ON true;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM feed WHERE n > 1;
CREATE VIEW united AS
    SELECT id::bigint, small, n, snowflake_timestamp(id) AS at FROM ranged
    UNION ALL SELECT id, small, n, snowflake_timestamp(id) FROM keyed;

-- With one worker and no leader, a parallel scan would gain nothing.
ALTER TABLE keyed SET (parallel_workers = 2);
ALTER TABLE indexed SET (parallel_workers = 2);

GRANT ALL ON ALL TABLES IN SCHEMA public TO reader;
VACUUM ANALYZE;
