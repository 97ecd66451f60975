-- Statements that would take a sequence's numbers for times.
\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA undated;
SET search_path = undated, public;

-- A thousand numbers, and then IDs from 20 days ago on.
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), n integer);
INSERT INTO orders SELECT generate_series(1, 1000);
INSERT INTO orders SELECT snowflake_encode(now() - days * interval '24 hours', 5, 0) FROM generate_series(1, 20) days;
CREATE TABLE items (order_id bigint REFERENCES orders ON DELETE CASCADE);
INSERT INTO items SELECT id FROM orders;
CREATE TABLE archive (id bigint, n integer);
CREATE TABLE settings AS SELECT now() - interval '2160 hours' AS cutoff, interval '90 days' AS age;
CREATE VIEW dated AS SELECT *, snowflake_timestamp(id) AS at FROM orders;
CREATE VIEW fenced WITH (security_barrier) AS TABLE dated;
CREATE VIEW united AS SELECT id, at, at::date AS day FROM dated UNION ALL SELECT id, now(), current_date FROM archive;
CREATE FUNCTION is_old(id bigint) RETURNS boolean LANGUAGE sql RETURN snowflake_timestamp(id) < now() - interval '90 days';
CREATE FUNCTION purge(start_at timestamptz) RETURNS void LANGUAGE sql
    AS 'DELETE FROM orders WHERE snowflake_timestamp(id) BETWEEN start_at AND now()';

-- The SQLSTATE or the number of rows, with the rewrites on and off.  It changes nothing.
CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rewrites text;
    rows bigint;
    outcomes text[];
BEGIN
    statement := replace(replace(statement, ':early', $e$now() - interval '90 days'$e$), ':late', $e$now() - interval '252 hours'$e$);
    FOREACH rewrites IN ARRAY '{on, off}'::text[] LOOP
        BEGIN
            PERFORM set_config('snowflake_id.enable_rewrites', rewrites, true);
            EXECUTE statement;
            GET DIAGNOSTICS rows = ROW_COUNT;
            RAISE SQLSTATE 'SF000';
        EXCEPTION WHEN OTHERS THEN
            outcomes := outcomes || CASE SQLSTATE WHEN 'SF000' THEN rows || ' rows' ELSE SQLSTATE END;
        END;
    END LOOP;
    RETURN (SELECT string_agg(DISTINCT o, ' or ') FROM unnest(outcomes) o);
END
$$;

DELETE FROM orders WHERE snowflake_timestamp(id) < now() - interval '90 days';
SELECT count(*) FROM orders WHERE snowflake_between(id, now() - interval '30 days', 'infinity');

-- Each of these is refused, so none is listed.
SELECT statement, outcome FROM unnest(ARRAY[
    $$DELETE FROM orders WHERE snowflake_timestamp(id) < :late$$,
    $$DELETE FROM orders WHERE id < snowflake_lower_bound(:early)$$,
    $$DELETE FROM orders WHERE id < snowflake_lower_bound('2026-01-01', 'default')$$,
    $$DELETE FROM orders WHERE snowflake_between(id, '-infinity', :early)$$,
    $$DELETE FROM orders WHERE snowflake_between(id, '2020-01-01', (SELECT cutoff FROM settings))$$,
    $$DELETE FROM orders WHERE now() - snowflake_timestamp(id) > interval '90 days'$$,
    $$DELETE FROM orders WHERE age(snowflake_timestamp(id)) > (SELECT age FROM settings)$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id)::date < current_date - 90$$,
    $$DELETE FROM orders WHERE extract(year FROM snowflake_timestamp(id)) = 2025$$,
    $$DELETE FROM orders WHERE NOT snowflake_timestamp(id) >= :early$$,
    $$DELETE FROM orders WHERE n = 1 OR (snowflake_decode(id)).generated_at <= :early$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id) >= :late OR snowflake_timestamp(id) < :early$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id) < (SELECT max(at) - interval '1 day' FROM dated)$$,
    $$DELETE FROM orders WHERE is_old(id)$$,
    $$DELETE FROM orders USING settings WHERE snowflake_timestamp(id) < cutoff$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM orders, snowflake_decode(id) WHERE generated_at < :early LIMIT 10)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT id FROM dated WHERE at > :early)$$,
    $$DELETE FROM orders o WHERE EXISTS (SELECT FROM settings WHERE snowflake_timestamp(o.id) < cutoff OFFSET 0)$$,
    $$DELETE FROM archive a WHERE (SELECT at FROM dated WHERE id = a.id) < :late$$,
    $$DELETE FROM dated WHERE at < :early$$,
    $$DELETE FROM fenced WHERE at < :early$$,
    $$DELETE FROM items WHERE snowflake_timestamp(order_id) < :early$$,
    $$UPDATE orders SET n = CASE WHEN snowflake_timestamp(id) < :late THEN 1 END$$,
    $$INSERT INTO archive SELECT id FROM united WHERE at < :late$$,
    $$INSERT INTO archive SELECT id FROM united WHERE day < current_date$$,
    $$WITH old AS MATERIALIZED (SELECT id, at::date AS day FROM dated) DELETE FROM archive USING old WHERE day < current_date$$,
    $$WITH gone AS (DELETE FROM orders WHERE snowflake_timestamp(id) < :late RETURNING id) TABLE gone$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id) <@ tstzrange('2020-01-01', :early)$$,
    $$DELETE FROM orders WHERE to_char(snowflake_timestamp(id), 'YYYY-MM') LIKE '2025-%'$$,
    $$DELETE FROM orders WHERE extract(year FROM snowflake_timestamp(id)) < (SELECT extract(year FROM cutoff) FROM settings)$$,
    $$DELETE FROM orders WHERE NOT snowflake_between(id, (SELECT cutoff FROM settings), 'infinity')$$,
    $$DELETE FROM orders WHERE (snowflake_timestamp(id) >= (SELECT cutoff FROM settings)) IS NOT TRUE$$,
    $$DELETE FROM dated WHERE CASE WHEN at >= (SELECT cutoff FROM settings) THEN false ELSE true END$$,
    $$DELETE FROM orders o WHERE NOT EXISTS (SELECT FROM settings WHERE snowflake_timestamp(o.id) >= cutoff)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT id FROM dated, settings WHERE at >= cutoff)$$,
    $$DELETE FROM orders WHERE id <= snowflake_lower_bound(:early) - 1$$,
    $$DELETE FROM orders WHERE id <= snowflake_lower_bound('2026-01-01') - 1$$,
    $$DELETE FROM orders WHERE id <@ int8range(NULL, snowflake_lower_bound(:early))$$,
    $$DELETE FROM orders WHERE id < least(snowflake_lower_bound(:early), snowflake_lower_bound(:late))$$,
    $$DELETE FROM orders WHERE id < snowflake_encode(:early, 0, 0)$$,
    $$DELETE FROM orders WHERE id < snowflake_encode('2026-01-01', 0, 0)$$,
    $$DELETE FROM orders WHERE (id, n) < (snowflake_lower_bound(:early), 0)$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id, (SELECT min(layout::text)::snowflake_layout FROM snowflake_columns())) < :early$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(nullif(id, 0)) < :early$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(CASE WHEN n > 0 THEN greatest(id, n) END) < :early$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated GROUP BY id HAVING max(at::date) < current_date - 90)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, max(at) OVER (PARTITION BY id) FROM dated) w WHERE max < :early)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated, LATERAL (VALUES (at), (now())) v (t) WHERE t < :early)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, at::date FROM dated UNION SELECT 0, current_date) u WHERE at < current_date - 90)$$,
    $$DELETE FROM dated WHERE at < :early AND id <> coalesce((SELECT max(id) FROM archive), 0)$$,
    $$SELECT purge(:early)$$,
    $$SELECT * FROM dated WHERE at >= :early$$,
    $$SELECT * FROM dated WHERE at < :early$$,
    $$SELECT * FROM dated WHERE at::date = current_date - 90$$,
    $$SELECT * FROM dated WHERE at IN (:early, :late)$$,
    $$SELECT * FROM dated WHERE now() - at < interval '90 days'$$,
    $$SELECT * FROM dated WHERE at BETWEEN '2020-01-01' AND '2021-01-01'$$,
    $$SELECT count(*) FILTER (WHERE at > :early) FROM fenced$$,
    $$SELECT * FROM items WHERE order_id >= snowflake_lower_bound('2020-01-01')$$]) statement, outcome(statement)
WHERE outcome <> '55000';

-- These give the right answer, or say what becomes of the numbers.
SELECT statement, outcome(statement) FROM unnest(ARRAY[
    $$DELETE FROM orders WHERE snowflake_timestamp(id) < :late AND id >= 1099511627776$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id) < :late OR id < 1099511627776$$,
    $$DELETE FROM orders WHERE id > 1000 AND id IN (SELECT id FROM dated WHERE at < :late LIMIT 3)$$,
    $$DELETE FROM orders WHERE id = 5 AND is_old(id)$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id) > :late$$,
    $$DELETE FROM orders WHERE snowflake_between(id, :late, now())$$,
    $$DELETE FROM orders WHERE snowflake_between(id, :late, 'infinity')$$,
    $$DELETE FROM dated WHERE at > :late AND (at < now() OR n = 1)$$,
    $$DELETE FROM orders WHERE id <= 10 RETURNING snowflake_timestamp(id)$$,
    $$UPDATE orders SET n = snowflake_shard(id) WHERE snowflake_shard(id) < 5$$,
    $$UPDATE dated SET n = 1 WHERE at > (SELECT max(at) - interval '1 hour' FROM dated)$$,
    $$UPDATE dated SET n = 1 WHERE at::date = current_date + 1$$,
    $$INSERT INTO archive SELECT id FROM dated ORDER BY at DESC LIMIT 3$$,
    $$SELECT * FROM dated WHERE at >= :late$$,
    $$SELECT * FROM dated WHERE at < :late$$,
    $$SELECT * FROM dated WHERE at > :early AND id > 1000$$,
    $$SELECT * FROM dated WHERE at > :early AND at > :late$$,
    $$SELECT * FROM dated WHERE now() - at < interval '252 hours'$$,
    $$SELECT * FROM orders WHERE snowflake_between(id, '-infinity', 'infinity')$$,
    $$SELECT * FROM items WHERE snowflake_timestamp(order_id) > :late$$,
    $$SELECT * FROM dated WHERE (at, id) < (:early, 0) ORDER BY at DESC, id DESC LIMIT 5$$,
    $$SELECT * FROM dated WHERE extract(year FROM at) NOT IN (3000, 3001, 3002, 3003, 3004, 3005, 3006, 3007, 3008)$$,
    $$SELECT snowflake_timestamp(id), id < b FROM (SELECT id, snowflake_lower_bound(now()) b FROM orders LIMIT 5) s WHERE false$$,
    $$SELECT * FROM dated WHERE extract(epoch FROM at)::integer < extract(epoch FROM :late)::integer$$,
    $$SELECT * FROM dated WHERE at > :late AND tstzrange(at, now()) @> now() AND snowflake_encode(at, 5, 0) = id$$,
    $$UPDATE dated SET n = 1 WHERE extract(epoch FROM at) > (SELECT extract(epoch FROM cutoff + interval '1908 hours') FROM settings)$$,
    $$DELETE FROM orders WHERE id = snowflake_encode(:early, 5, 0)$$,
    $$DELETE FROM orders WHERE id BETWEEN snowflake_lower_bound(:late) AND snowflake_lower_bound(now()) - 1$$,
    $$DELETE FROM orders WHERE id <@ int8range(snowflake_lower_bound(:late), snowflake_lower_bound(now()))$$,
    $$DELETE FROM orders o WHERE NOT EXISTS (SELECT FROM dated WHERE id = o.id AND at > :late)$$,
    $$SELECT min(at), max(at) FROM dated WHERE at IS NOT NULL$$]) statement;

-- A prepared statement is judged by its values, however often it has run.
PREPARE since (timestamptz) AS SELECT count(*) FROM dated WHERE at >= $1;
PREPARE touch (timestamptz, timestamptz) AS UPDATE dated SET n = 0 WHERE at BETWEEN $1 AND $2;
PREPARE above (bigint) AS DELETE FROM dated WHERE at < now() AND id > $1;
PREPARE behind (timestamptz) AS SELECT * FROM fenced WHERE at >= $1;
PREPARE optional (timestamptz, timestamptz) AS UPDATE dated SET n = 0 WHERE ($1 IS NULL OR at >= $1) AND ($2 IS NULL OR at < $2);
SELECT DISTINCT failure('EXECUTE since(now())'), failure('EXECUTE touch(now(), now())'), failure('EXECUTE above(1e18)'),
                failure('EXECUTE behind(now())'), failure('EXECUTE optional(now(), now())')
FROM generate_series(1, 10);
SELECT left(failure($$EXECUTE behind('2020-01-01')$$), 5), left(failure('EXECUTE optional(NULL, now())'), 5);
SELECT left(failure($$EXECUTE since('2020-01-01')$$), 5), left(failure($$EXECUTE touch('2020-01-01', now())$$), 5);

-- No policy hides the numbers from the check, and it needs no privilege of its own.
CREATE ROLE regress_snowflake_user;
GRANT USAGE ON SCHEMA undated TO regress_snowflake_user;
GRANT ALL ON dated TO regress_snowflake_user;
BEGIN;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SET ROLE regress_snowflake_user;
SELECT outcome('DELETE FROM dated WHERE at < :early'), outcome('SELECT FROM dated WHERE at > :late');

-- But it tells nothing to a role that may not read the table.
SELECT outcome('SELECT FROM orders WHERE snowflake_timestamp(id) > :early');
ROLLBACK;

-- The same holds for each kind of column and of storage, and no longer once the numbers are gone.
CREATE TABLE serial (id bigserial);
CREATE TABLE narrow (id integer GENERATED BY DEFAULT AS IDENTITY);
CREATE TABLE descending (id bigint DEFAULT next_snowflake_id(5));
CREATE INDEX ON descending (id DESC);
CREATE TABLE analyzed (LIKE descending INCLUDING DEFAULTS);
CREATE TABLE ranged (LIKE descending INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE ranged_new PARTITION OF ranged FOR VALUES FROM (1e13) TO (MAXVALUE);
CREATE TABLE ranged_rest PARTITION OF ranged DEFAULT;
CREATE TABLE hashed (LIKE descending INCLUDING ALL) PARTITION BY HASH (id);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE inherited (LIKE descending INCLUDING ALL);
CREATE TABLE heir () INHERITS (inherited);
CREATE TABLE unfed (id bigint);
CREATE TABLE tiny (id bigint DEFAULT next_snowflake_id(0, 'epoch=2025-01-01, time_bits=40, shard_bits=0, sequence_bits=0'));
CREATE VIEW outcomes AS
SELECT name, outcome(format('DELETE FROM %s WHERE snowflake_timestamp(id%s) < :early', name, layout)),
       outcome(format('SELECT FROM %s WHERE snowflake_timestamp(id%s) > :early', name, layout)) AS read
FROM unnest('{serial, narrow, descending, analyzed, ranged, hashed, inherited, unfed, tiny}'::text[]) name,
     concat((SELECT format(', %L', layout) FROM snowflake_columns() WHERE relation = name::regclass)) layout;
SELECT run(ARRAY(SELECT format('INSERT INTO %s VALUES (1), (DEFAULT)', name)
                 FROM unnest('{serial, narrow, descending, analyzed, ranged, hashed, heir, unfed, tiny}'::text[]) name));
ANALYZE analyzed;
TABLE outcomes;
SELECT run(ARRAY(SELECT format('DELETE FROM %s WHERE id < 1000', name) FROM outcomes));
TABLE outcomes;

-- A change looks again, even if it was prepared while the column had only IDs.
PREPARE expire AS DELETE FROM descending WHERE snowflake_timestamp(id) < now() - interval '90 days';
BEGIN;
EXECUTE expire;
INSERT INTO descending VALUES (7);
SELECT left(failure('EXECUTE expire'), 5);
COMMIT;

-- Nor does it go by statistics, as a read may.
ANALYZE analyzed;
INSERT INTO analyzed VALUES (7);
SELECT outcome('SELECT FROM analyzed WHERE snowflake_timestamp(id) < :early'),
       outcome('DELETE FROM analyzed WHERE snowflake_timestamp(id) < :early'),
       outcome('INSERT INTO narrow VALUES (1); DELETE FROM narrow WHERE snowflake_timestamp(id::bigint) < :early');

SET check_function_bodies = off;
SELECT outcome('SELECT FROM dated WHERE at > :early');

SET client_min_messages = warning;
DROP SCHEMA undated CASCADE;
DROP ROLE regress_snowflake_user;
