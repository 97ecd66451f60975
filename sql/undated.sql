-- Statements that would take a sequence's numbers for times.
\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA undated;
SET search_path = undated, public;

-- A thousand numbers, and then IDs from 20 days ago on.
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), n integer, made timestamptz);
INSERT INTO orders SELECT generate_series(1, 1000);
INSERT INTO orders SELECT snowflake_encode(now() - days * interval '24 hours', 5, 0), 2 FROM generate_series(1, 20) days;
CREATE TABLE items (order_id bigint REFERENCES orders ON DELETE CASCADE);
INSERT INTO items SELECT id FROM orders;
CREATE TABLE archive (id bigint UNIQUE, n integer, made timestamptz);
INSERT INTO archive VALUES (7);
CREATE TABLE documents (body jsonb, times timestamptz[]);
CREATE TABLE owners AS SELECT n FROM generate_series(1, 2) n;
CREATE TABLE settings AS SELECT now() - interval '2160 hours' AS cutoff, interval '90 days' AS age;
CREATE VIEW dated AS SELECT *, snowflake_timestamp(id) AS at FROM orders;
CREATE VIEW fenced WITH (security_barrier) AS TABLE dated;
CREATE VIEW united AS SELECT id, at, at::date AS day FROM dated UNION ALL SELECT id, now(), current_date FROM archive;
CREATE FUNCTION is_old(id bigint) RETURNS boolean LANGUAGE sql RETURN snowflake_timestamp(id) < now() - interval '90 days';
CREATE FUNCTION time_by_path(id bigint) RETURNS timestamptz IMMUTABLE LANGUAGE sql AS 'SELECT snowflake_timestamp(id)';
CREATE FUNCTION purge(start_at timestamptz) RETURNS void LANGUAGE sql
    AS 'DELETE FROM orders WHERE snowflake_timestamp(id) NOT BETWEEN start_at AND now()';

-- A number that reads as 2025, stored after a real ID of that year.
CREATE TABLE yearly (id bigint DEFAULT next_snowflake_id(5), made timestamptz);
INSERT INTO yearly SELECT snowflake_encode(day, 5, 0) FROM unnest('{2025-06-01, 2026-06-01, 2026-07-01, 2026-08-01}'::date[]) day;
INSERT INTO yearly VALUES (1, '2025-05-05');
CREATE VIEW mixed AS SELECT *, snowflake_timestamp(id) AS at FROM yearly;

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
SELECT count(*) FROM dated WHERE at < now() - interval '30 days';
UPDATE orders SET made = snowflake_timestamp(id);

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
    $$DELETE FROM orders WHERE snowflake_timestamp(CASE WHEN n IS NULL THEN greatest(id, n) END) < :early$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated GROUP BY id HAVING max(at::date) < current_date - 90)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, max(at) OVER (PARTITION BY id) FROM dated) w WHERE max < :early)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated, LATERAL (VALUES (at), (now())) v (t) WHERE t < :early)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, at::date FROM dated UNION SELECT 0, current_date) u WHERE at < current_date - 90)$$,
    $$DELETE FROM dated WHERE at < :early AND id <> coalesce((SELECT max(id) FROM archive), 0)$$,
    $$DELETE FROM dated WHERE at < :early AND id > 1$$,
    $$DELETE FROM dated WHERE at < :early AND id >= 0$$,
    $$DELETE FROM orders WHERE id = 5 AND is_old(id)$$,
    $$DELETE FROM dated WHERE (at, id) < (:early, 0)$$,
    $$DELETE FROM dated WHERE at < clock_timestamp() - interval '90 days'$$,
    $$DELETE FROM dated WHERE at <= (SELECT at FROM dated ORDER BY id DESC OFFSET 100 LIMIT 1)$$,
    $$DELETE FROM dated WHERE at::date < current_date - 100 OR at::date > current_date - 100$$,
    $$DELETE FROM dated WHERE NOT at <@ tstzrange(:early, :late)$$,
    $$DELETE FROM dated WHERE at < ALL (SELECT cutoff FROM settings)$$,
    $$DELETE FROM dated WHERE at::date NOT IN (SELECT current_date - n FROM generate_series(0, 90) n)$$,
    $$DELETE FROM orders WHERE id <@ int8range(NULL, snowflake_lower_bound('2026-01-01'))$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated WHERE (at, id) < (:early, 0) ORDER BY at DESC, id DESC LIMIT 9)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM united WHERE day < current_date - 90)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM orders, snowflake_decode(id) WITH ORDINALITY WHERE generated_at < :early)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM orders EXCEPT SELECT id FROM dated WHERE at > :early)$$,
    $$DELETE FROM orders WHERE id < (SELECT min(id) FROM dated WHERE at >= :early)$$,
    $$DELETE FROM orders o WHERE NOT EXISTS (SELECT FROM dated WHERE id = o.id AND at > :late)$$,
    $$DELETE FROM orders o USING orders p LEFT JOIN dated d ON d.id + 0 = p.id AND at > :early WHERE o.id = p.id AND d.n IS NULL$$,
    $$DELETE FROM orders o USING owners LEFT JOIN (SELECT id, coalesce(at::date, current_date) AS day FROM dated) d ON true
      WHERE (o.id = d.id AND day < current_date - 90) IS NOT FALSE$$,
    $$DELETE FROM items WHERE order_id NOT IN (SELECT id FROM dated WHERE at > :early)$$,
    $$DELETE FROM owners o WHERE NOT EXISTS (SELECT FROM dated WHERE n = o.n AND at > :early)$$,
    $$DELETE FROM archive a WHERE (SELECT max(at) FROM dated WHERE id <= a.id) < :early$$,
    $$WITH kept AS MATERIALIZED (SELECT id FROM dated WHERE at > :early) DELETE FROM orders WHERE id NOT IN (TABLE kept)$$,
    $$WITH batch AS MATERIALIZED (SELECT id FROM orders) DELETE FROM orders WHERE id IN (SELECT id FROM batch WHERE is_old(id))$$,
    $$WITH old AS MATERIALIZED (SELECT id FROM dated WHERE at < :late), gone AS (DELETE FROM items WHERE order_id IN (TABLE old)) SELECT$$,
    $$SET LOCAL check_function_bodies = off; DELETE FROM dated WHERE at < :early$$,
    $$UPDATE dated SET made = at$$,
    $$UPDATE dated SET made = coalesce(made, at) + random() * interval '1 s'$$,
    $$UPDATE dated SET n = CASE WHEN at >= :early THEN 0 ELSE 1 END$$,
    $$UPDATE archive a SET (n, made) = (SELECT n, at FROM dated WHERE id = a.id)$$,
    $$UPDATE archive SET made = (SELECT min(at) FROM dated)$$,
    $$UPDATE archive a SET made = snowflake_timestamp(o.id) FROM orders o WHERE o.id = a.id$$,
    $$INSERT INTO archive (made) SELECT at FROM fenced$$,
    $$INSERT INTO archive (made, n) SELECT date_trunc('day', at), count(*) FROM dated GROUP BY 1$$,
    $$INSERT INTO archive (made) SELECT lag(at) OVER (ORDER BY id) FROM dated$$,
    $$WITH moved AS (DELETE FROM orders WHERE id = 3 RETURNING id) INSERT INTO archive (made) SELECT snowflake_timestamp(id) FROM moved$$,
    $$INSERT INTO orders VALUES (1) ON CONFLICT (id) DO UPDATE SET made = snowflake_timestamp(orders.id)$$,
    $$INSERT INTO orders VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 0 WHERE is_old(orders.id)$$,
    $$ALTER TABLE orders ADD born timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED$$,
    $$DELETE FROM orders WHERE (SELECT snowflake_timestamp(id) < :early)$$,
    $$DELETE FROM orders WHERE EXISTS (SELECT WHERE snowflake_timestamp(id) < :early OFFSET 0)$$,
    $$UPDATE orders SET made = (SELECT snowflake_timestamp(id) + interval '1 day')$$,
    $$UPDATE archive a SET made = coalesce(made, (SELECT at FROM dated WHERE id = a.id))$$,
    $$UPDATE archive a SET made = CASE id WHEN 1 THEN now() WHEN 7 THEN (SELECT at FROM dated WHERE id = a.id) END$$,
    $$UPDATE dated SET made = CASE WHEN n = 2 THEN clock_timestamp() ELSE at END$$,
    $$INSERT INTO archive (made) VALUES ((SELECT at FROM dated WHERE id = 5))$$,
    $$INSERT INTO archive (made) SELECT day FROM dated, generate_series(at, at + '1 day', '1 day') day$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated, unnest(ARRAY[at]) t WHERE t < :early)$$,
    $$WITH moved AS (DELETE FROM dated WHERE id = 3 RETURNING at::date) INSERT INTO archive (made) TABLE moved$$,
    $$DELETE FROM orders WHERE id IN (SELECT d.id FROM owners LEFT JOIN (SELECT id, coalesce(at::date, current_date) AS day FROM dated) d
      ON true WHERE coalesce(day, current_date) < :early)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated GROUP BY id HAVING NOT bool_or(at > :early))$$,
    $$INSERT INTO documents SELECT to_jsonb(d) FROM fenced d$$,
    $$INSERT INTO documents SELECT jsonb_agg(d) FROM (SELECT at FROM dated ORDER BY id LIMIT 5) d$$,
    $$INSERT INTO documents SELECT to_jsonb(d) FROM orders, snowflake_decode(id) d$$,
    $$WITH gone AS (DELETE FROM dated WHERE id = 3 RETURNING *) INSERT INTO documents SELECT to_jsonb(gone) FROM gone$$,
    $$INSERT INTO documents (times) SELECT ARRAY(SELECT at FROM dated)$$,
    $$DELETE FROM archive a WHERE :early > ALL (ARRAY(SELECT at FROM dated WHERE id = a.id))$$,
    $$INSERT INTO archive (made) VALUES (now()), ((SELECT at FROM dated WHERE id = 5))$$,
    $$INSERT INTO archive (made) VALUES (now()), ((SELECT at FROM dated WHERE id = 5) + '1 day')$$,
    $$INSERT INTO archive (made) SELECT day FROM dated, LATERAL (VALUES (at::date), (current_date)) v (day)$$,
    $$WITH RECURSIVE t AS (SELECT id, at FROM dated WHERE id = 1 UNION ALL SELECT id + 1, at FROM t WHERE at < :early AND id < 5)
      DELETE FROM orders WHERE id IN (SELECT id FROM t)$$,
    $$WITH RECURSIVE t AS (SELECT 0::bigint AS id UNION ALL SELECT o.id FROM t, orders o WHERE o.id = t.id + 1 AND (t.id = 0 OR is_old(t.id)))
      DELETE FROM orders WHERE id IN (TABLE t)$$,
    $$CREATE TABLE copied AS TABLE dated$$,
    $$CREATE TABLE copied AS SELECT at::date, count(*) FROM fenced GROUP BY 1$$,
    $$CREATE TABLE copied AS SELECT at FROM dated UNION SELECT now()$$,
    $$DELETE FROM orders WHERE (SELECT max(t) FROM (VALUES (snowflake_timestamp(id)), (made)) v (t)) < :early$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced d WHERE (to_jsonb(d) ->> 'at')::timestamptz < :early)$$,
    $$DELETE FROM items WHERE order_id <> ALL (ARRAY(SELECT id FROM dated WHERE at > :early))$$,
    $$INSERT INTO documents SELECT to_jsonb(u) FROM (SELECT id, at FROM dated UNION ALL SELECT id, made FROM archive) u$$,
    $$CREATE TABLE copied AS WITH gone AS (DELETE FROM dated WHERE id = 3 RETURNING at::date) TABLE gone$$,
    $$CREATE TABLE copied AS TABLE united$$,
    $$CREATE TABLE copied AS SELECT * FROM dated ORDER BY n LIMIT 21$$,
    $$CREATE TABLE copied AS SELECT count(DISTINCT at) FROM dated$$,
    $$CREATE TABLE copied AS SELECT (SELECT min(at) FROM dated)$$,
    $$ALTER TABLE orders ALTER made TYPE timestamptz USING snowflake_timestamp(id)$$,
    $$ALTER TABLE orders ADD born text; ALTER TABLE orders ALTER born TYPE timestamptz USING time_by_path(id)$$,
    $$ALTER TABLE orders ADD born timestamptz GENERATED ALWAYS AS (time_by_path(id)) STORED$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', at), count(*) FROM mixed GROUP BY 1$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', at) FROM mixed GROUP BY 1$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', at), count(*) FROM mixed GROUP BY ROLLUP (1)$$,
    $$INSERT INTO archive (n) SELECT count(*) FROM mixed GROUP BY date_trunc('year', at)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM dated GROUP BY n, at::date)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM fenced GROUP BY n, at)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT DISTINCT ON (at::date) id FROM dated ORDER BY at::date, id DESC)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY at::date ORDER BY id) r FROM dated) s WHERE r > 1)$$,
    $$DELETE FROM archive a WHERE :early > ALL (SELECT at FROM dated WHERE id = a.id)$$,
    $$DELETE FROM archive a WHERE NOT :early < ANY (SELECT at FROM dated WHERE id = a.id)$$,
    $$UPDATE archive a SET n = (:early > ALL (SELECT at FROM dated WHERE id = a.id))::int$$,
    $$SELECT FROM dated WHERE at < ALL (SELECT cutoff FROM settings)$$,
    $$SELECT FROM archive WHERE n = 1 OR :early > ANY (SELECT at FROM dated)$$,
    $$INSERT INTO documents SELECT (SELECT to_jsonb(d)) FROM fenced d$$,
    $$INSERT INTO documents SELECT (SELECT to_jsonb(d) FROM settings) FROM fenced d$$,
    $$INSERT INTO documents SELECT j FROM fenced d, LATERAL (SELECT to_jsonb(d) j OFFSET 0) s$$,
    $$INSERT INTO archive (made) SELECT (SELECT at + '1 day') FROM fenced d$$,
    $$INSERT INTO archive (id) SELECT id FROM fenced WHERE EXISTS (SELECT FROM settings WHERE at < cutoff OFFSET 0)$$,
    $$WITH d AS MATERIALIZED (TABLE dated) INSERT INTO documents SELECT (SELECT to_jsonb(d)) FROM d$$,
    $$INSERT INTO archive (made) SELECT generated_at FROM orders, ROWS FROM (generate_series(1,1), snowflake_decode(id)) d$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced WHERE NOT EXISTS (SELECT FROM settings WHERE at >= cutoff OFFSET 0))$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced WHERE n = 1 OR EXISTS (SELECT FROM settings WHERE at < cutoff))$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced WHERE n = 1 OR EXISTS (SELECT FROM generate_series('2025-01-01'::timestamptz, '2025-01-03', '1 day') t WHERE t::date = at::date))$$,
    $$SELECT * FROM archive WHERE :early > ANY (ARRAY(SELECT at FROM dated))$$,
    $$DELETE FROM yearly WHERE id NOT IN (SELECT DISTINCT ON (date_trunc('year', at)) id FROM mixed ORDER BY date_trunc('year', at), id DESC)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM dated GROUP BY at::date HAVING count(*) = 1)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(d.id) FROM dated d JOIN orders x ON x.id = 1 GROUP BY x.id, d.at::date)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced WHERE n = 7 OR EXISTS (SELECT FROM settings WHERE at < clock_timestamp() - age))$$,
    $$DELETE FROM archive a WHERE :early > ALL (SELECT at FROM dated WHERE id = a.id AND random() < 2)$$,
    $$UPDATE archive a SET (made, n) = (SELECT d.at + '1 day', 1) FROM fenced d WHERE d.id = a.id$$,
    $$UPDATE archive a SET made = (SELECT max(at) FROM dated WHERE id = a.id)$$,
    $$UPDATE archive a SET made = coalesce((SELECT max(at) FROM dated WHERE id = a.id), made)$$,
    $$INSERT INTO documents (times) SELECT ARRAY(SELECT at FROM dated WHERE id = a.id) FROM archive a$$,
    $$INSERT INTO archive (made) SELECT t FROM fenced, LATERAL (VALUES ((SELECT at + '1 day')), (now())) v (t)$$,
    $$WITH touched AS (UPDATE dated SET n = 1 WHERE id = 3 RETURNING at::date) INSERT INTO archive (made) TABLE touched$$,
    $$DELETE FROM items WHERE order_id NOT IN (SELECT min(id) FROM dated GROUP BY at::date) AND order_id <> 1099511627776$$,
    $$DELETE FROM dated WHERE at < :late AND id >= 1099511627776 OR id NOT IN (SELECT min(id) FROM dated GROUP BY at::date)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM dated JOIN owners o ON true GROUP BY coalesce(o.n, id), at::date)$$,
    $$WITH d AS (SELECT id, CASE WHEN id >= 1099511627776 THEN at END, row_number() OVER (PARTITION BY at::date) r FROM dated)
      DELETE FROM orders USING d WHERE d.id = orders.id AND r > 1 RETURNING d.*$$,
    $$WITH gone AS (DELETE FROM dated RETURNING at::date), kept AS (INSERT INTO archive (made) TABLE gone) SELECT$$,
    $$INSERT INTO archive (id) VALUES (7) ON CONFLICT (id) DO UPDATE SET (made, n) = (SELECT at, n FROM dated WHERE id = excluded.id)$$,
    $$DELETE FROM archive a WHERE (SELECT at FROM dated WHERE id = a.id AND random() < 2) < :early$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, CASE WHEN n = 2 THEN row_number() OVER w END a, row_number() OVER w b
      FROM dated WINDOW w AS (PARTITION BY at::date)) s WHERE a > 1 OR b > 1)$$,
    $$SELECT purge(:early)$$,
    $$SELECT * FROM dated WHERE at < :early$$,
    $$SELECT * FROM dated WHERE (at, id) < (:early, 0)$$,
    $$SELECT * FROM dated WHERE at < clock_timestamp() - interval '90 days'$$,
    $$SELECT * FROM dated, settings WHERE at < cutoff$$,
    $$SELECT count(*) FROM dated, settings WHERE at < cutoff$$,
    $$SELECT * FROM dated WHERE now() - at > (SELECT age FROM settings)$$,
    $$SELECT * FROM united WHERE at < :early$$,
    $$SELECT n FROM dated GROUP BY n HAVING max(at) < :early$$,
    $$SELECT count(*) FILTER (WHERE at < :early) FROM fenced ORDER BY 1$$,
    $$SELECT * FROM items WHERE order_id < snowflake_lower_bound('2026-01-01')$$]) statement, outcome(statement)
WHERE outcome <> '55000';

-- These give the right answer, or say what becomes of the numbers.
SELECT statement, outcome(statement) FROM unnest(ARRAY[
    $$DELETE FROM orders WHERE snowflake_timestamp(id) < :late AND id >= 1099511627776$$,
    $$DELETE FROM orders WHERE snowflake_timestamp(id) < :late OR id < 1099511627776$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM dated WHERE id > 1000 AND at < :late LIMIT 3)$$,
    $$DELETE FROM dated WHERE n = 2 AND at < :late$$,
    $$DELETE FROM dated WHERE at < :late AND length(md5(n::text) || md5(id::text)) > 0$$,
    $$DELETE FROM dated d USING owners o WHERE o.n = d.n AND at < :late$$,
    $$DELETE FROM dated WHERE at < :late AND n IN (TABLE owners)$$,
    $$DELETE FROM dated d USING settings, owners o WHERE o.n = d.n AND at < cutoff$$,
    $$DELETE FROM dated WHERE at < now()$$,
    $$UPDATE owners SET n = coalesce(n, extract(day FROM (SELECT at FROM dated WHERE n >= owners.n)))$$,
    $$UPDATE archive a SET made = CASE WHEN id = 7 THEN now() ELSE (SELECT at FROM dated WHERE id >= a.id) END$$,
    $$SELECT * FROM owners o WHERE n > 0 OR (SELECT at FROM dated WHERE n >= o.n) < now()$$,
    $$UPDATE dated SET made = CASE WHEN n IS NULL THEN clock_timestamp() ELSE at END$$,
    $$DELETE FROM orders WHERE (SELECT snowflake_timestamp(id) < :late WHERE n = 2)$$,
    $$INSERT INTO archive (made) VALUES ((SELECT max(at) FROM dated))$$,
    $$WITH gone AS (DELETE FROM dated WHERE id = 3 RETURNING at::date) TABLE gone$$,
    $$DELETE FROM dated WHERE CASE WHEN id < 1099511627776 THEN made ELSE at END < :late$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT id FROM dated WHERE at > :late) AND id >= 1099511627776$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT id FROM dated WHERE at > :late OR id < 1099511627776)$$,
    $$DELETE FROM orders WHERE n = 2 AND id NOT IN (SELECT id FROM dated WHERE at > :late)$$,
    $$DELETE FROM owners o WHERE NOT EXISTS (SELECT FROM dated WHERE n = o.n AND at > :early AND id >= 1099511627776)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, row_number() OVER (ORDER BY at DESC) r FROM dated) s WHERE r > 5)$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id, at FROM dated ORDER BY at LIMIT 4) s)$$,
    $$UPDATE dated SET made = CASE WHEN id >= 1099511627776 THEN at END$$,
    $$UPDATE dated SET made = CASE WHEN id >= 1099511627776 THEN least(at, clock_timestamp()) END$$,
    $$UPDATE dated SET made = at WHERE n = 2$$,
    $$UPDATE dated SET n = (snowflake_decode(id)).shard$$,
    $$UPDATE archive SET made = (SELECT max(at) FROM dated)$$,
    $$UPDATE owners o SET n = (SELECT count(*) FROM dated WHERE n = o.n AND at > :early)$$,
    $$UPDATE owners SET n = (SELECT sum(CASE WHEN at > :early THEN 1 ELSE 0 END) FROM dated)$$,
    $$UPDATE owners o SET n = 0 WHERE (SELECT count(*) FROM dated WHERE n = o.n AND at > :early) > 5$$,
    $$INSERT INTO archive (made, n) SELECT date_trunc('day', at), count(*) FROM dated WHERE at > :early GROUP BY 1$$,
    $$INSERT INTO archive (n) SELECT count(*) FILTER (WHERE at > :early) FROM dated$$,
    $$INSERT INTO archive (n) SELECT 1 WHERE NOT EXISTS (SELECT FROM dated WHERE n IS NULL AND at > :early)$$,
    $$WITH d AS MATERIALIZED (TABLE dated) INSERT INTO archive (made) SELECT at FROM d WHERE at > :early$$,
    $$WITH gone AS (DELETE FROM archive) SELECT at::date FROM dated WHERE at < :late$$,
    $$ALTER TABLE orders ADD born timestamptz GENERATED ALWAYS AS (CASE WHEN id >= 1099511627776 THEN snowflake_timestamp(id) END) STORED$$,
    $$ALTER TABLE orders ADD shard integer GENERATED ALWAYS AS (snowflake_shard(id)) STORED$$,
    $$INSERT INTO documents SELECT to_jsonb(d) FROM fenced d WHERE at > :late$$,
    $$INSERT INTO documents SELECT to_jsonb(d) - 'at' FROM fenced d$$,
    $$INSERT INTO documents SELECT CASE WHEN id >= 1099511627776 THEN to_jsonb(d) END FROM fenced d$$,
    $$UPDATE archive a SET n = d.n FROM (TABLE dated LIMIT 10) d WHERE d.id = a.id$$,
    $$INSERT INTO documents (times) SELECT ARRAY(SELECT at FROM dated WHERE at > :late)$$,
    $$INSERT INTO documents (times) SELECT ARRAY(SELECT CASE WHEN id >= 1099511627776 THEN at ELSE '2020-01-01' END FROM dated)$$,
    $$INSERT INTO archive (made) VALUES ('2020-01-01'), ((SELECT max(at) FROM dated) + '1 day'), ((SELECT max(at) FROM dated))$$,
    $$WITH RECURSIVE t AS (SELECT id, at FROM dated WHERE id = 1 UNION ALL SELECT id + 1, at FROM t WHERE id < 5)
      DELETE FROM orders WHERE id IN (SELECT id FROM t)$$,
    $$CREATE TABLE copied AS SELECT * FROM dated WHERE at > :late$$,
    $$CREATE TABLE copied AS SELECT id FROM dated WHERE at < :late ORDER BY at$$,
    $$CREATE TABLE copied AS SELECT DISTINCT CASE WHEN id >= 1099511627776 THEN at END FROM dated$$,
    $$CREATE TABLE copied AS WITH d AS MATERIALIZED (TABLE dated) SELECT at FROM d WHERE at > :late UNION SELECT now()$$,
    $$CREATE TABLE copied AS SELECT * FROM dated ORDER BY n LIMIT 3$$,
    $$INSERT INTO archive (made) SELECT at::date FROM dated ORDER BY n LIMIT 3$$,
    $$CREATE TABLE copied AS SELECT count(at) AS times, count(d.*) AS rows FROM fenced d$$,
    $$UPDATE archive a SET n = 1 FROM (SELECT id, at FROM dated UNION ALL SELECT id, made FROM archive) u WHERE u.id = a.id$$,
    $$DELETE FROM items WHERE order_id = ANY (ARRAY(SELECT id FROM dated WHERE at > :early))$$,
    $$CREATE DOMAIN owner AS owners; CREATE FUNCTION nobody() RETURNS owner LANGUAGE plpgsql AS 'BEGIN RETURN ROW(0); END';
      INSERT INTO documents SELECT to_jsonb(o) || to_jsonb(at) FROM dated, nobody() o WHERE at > :late$$,
    $$INSERT INTO archive (n) SELECT EXISTS (SELECT FROM archive WHERE made = at)::int FROM fenced$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced WHERE EXISTS (SELECT FROM settings WHERE at >= cutoff OFFSET 0))$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced WHERE EXISTS (SELECT WHERE at < now() OFFSET 0))$$,
    $$INSERT INTO archive (made) SELECT (SELECT at + '1 day') FROM fenced d WHERE n = 2$$,
    $$INSERT INTO archive (made) SELECT CASE WHEN id >= 1099511627776 THEN (SELECT at + '1 day') END FROM fenced d$$,
    $$INSERT INTO archive (n) SELECT (SELECT count(*) FROM settings WHERE at > cutoff) FROM fenced d$$,
    $$INSERT INTO archive (n) SELECT (SELECT count(*) FROM settings WHERE at > cutoff) FROM dated d$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', at), count(*) FROM mixed GROUP BY 1 ORDER BY 2 DESC LIMIT 1$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', at), count(*) FROM mixed GROUP BY 1 HAVING count(*) > 2$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', coalesce(made, at)), count(*) FROM mixed GROUP BY 1$$,
    $$CREATE TABLE copied AS SELECT date_trunc('year', at), count(*) FROM mixed WHERE id < 0 GROUP BY ROLLUP (1)$$,
    $$CREATE TABLE copied AS SELECT at > :early, count(*) FROM dated GROUP BY 1$$,
    $$DELETE FROM orders WHERE id IN (SELECT id FROM fenced GROUP BY id, at HAVING count(*) > 0)$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM dated GROUP BY n, at::date) AND id >= 1099511627776$$,
    $$DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM dated GROUP BY n, at::date, CASE WHEN id < 1099511627776 THEN id END)$$,
    $$DELETE FROM yearly WHERE id NOT IN (SELECT min(id) FROM mixed GROUP BY at::date)$$,
    $$DELETE FROM yearly WHERE id IN (SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY at::date) r FROM mixed) s WHERE r > 1)$$,
    $$CREATE TABLE copied AS SELECT CASE WHEN id >= 1099511627776 THEN row_number() OVER (PARTITION BY at::date) END FROM dated$$,
    $$CREATE TABLE copied AS SELECT DISTINCT at::date FROM dated ORDER BY 1 DESC LIMIT 7$$,
    $$DELETE FROM dated WHERE at::date NOT IN (SELECT cutoff::date FROM settings) OR id < 1099511627776$$,
    $$DELETE FROM dated WHERE at < ALL (SELECT cutoff FROM settings) OR id < 1099511627776$$,
    $$SELECT FROM dated WHERE at < ALL (SELECT cutoff FROM settings) OR id < 1099511627776$$,
    $$DELETE FROM mixed WHERE coalesce(made, at)::date NOT IN (SELECT cutoff::date FROM settings)$$,
    $$UPDATE dated SET n = CASE WHEN id >= 1099511627776 THEN (at::date IN (SELECT cutoff::date FROM settings))::int END$$,
    $$UPDATE archive a SET n = (:early < ANY (SELECT at FROM dated WHERE id = a.id))::int$$,
    $$INSERT INTO archive (n) SELECT (SELECT o.n FROM owners o WHERE now() - o.n * interval '1 day' < at) FROM fenced WHERE id < 10$$,
    $$WITH gone AS (DELETE FROM dated USING owners o WHERE o.n = dated.n RETURNING at::date) INSERT INTO archive (made) TABLE gone$$,
    $$DELETE FROM archive a WHERE n = 1 OR :early < ANY (SELECT at FROM dated WHERE id >= a.id)$$,
    $$DELETE FROM dated WHERE at > ALL (SELECT cutoff FROM settings)$$,
    $$SELECT FROM dated WHERE at < ALL (SELECT cutoff + interval '1908 hours' FROM settings)$$,
    $$SELECT FROM dated WHERE NOT at < ALL (SELECT cutoff FROM settings)$$,
    $$SELECT * FROM archive WHERE :late > ANY (ARRAY(SELECT at FROM dated))$$,
    $$SELECT * FROM dated WHERE at = ANY (ARRAY(SELECT at FROM dated))$$,
    $$INSERT INTO documents SELECT (SELECT to_jsonb(d) - 'at') FROM fenced d$$,
    $$INSERT INTO archive (n) SELECT cardinality(ARRAY(SELECT at FROM dated))$$,
    $$DELETE FROM dated WHERE id IN (SELECT max(id) FROM dated GROUP BY at::date HAVING count(*) > 1) AND n = 2 AND id > 1099511627775$$,
    $$DELETE FROM archive a WHERE (SELECT at FROM dated WHERE id = a.id AND id >= 1099511627776 AND random() < 2) < :early$$,
    $$INSERT INTO archive (id) VALUES (7) ON CONFLICT (id) DO UPDATE SET (made, n) = (SELECT max(at), 1 FROM dated WHERE id > excluded.id)$$,
    $$CREATE TABLE copied AS TABLE dated WITH NO DATA$$,
    $$CREATE MATERIALIZED VIEW shown AS TABLE dated$$,
    $$ALTER TABLE orders ADD born text;
      ALTER TABLE orders ALTER born TYPE timestamptz USING CASE WHEN id >= 1099511627776 THEN snowflake_timestamp(id) END$$,
    $$CREATE MATERIALIZED VIEW recent AS SELECT at::date FROM dated WHERE at > :early$$,
    $$SELECT * FROM dated WHERE at >= :early$$,
    $$SELECT * FROM dated WHERE at::date = current_date - 90$$,
    $$SELECT * FROM dated WHERE now() - at < interval '90 days'$$,
    $$SELECT * FROM dated WHERE at BETWEEN '2020-01-01' AND '2021-01-01'$$,
    $$SELECT * FROM dated WHERE at < :early AND n = 2$$,
    $$SELECT * FROM dated, settings WHERE at < cutoff + interval '1908 hours'$$,
    $$SELECT * FROM dated WHERE at < '2025-01-01' OR (at = '2025-01-01' AND id < 500) ORDER BY at DESC, id DESC LIMIT 5$$,
    $$SELECT * FROM dated a FULL JOIN dated b ON a.at = b.at AND a.id = b.id$$,
    $$SELECT count(*) FILTER (WHERE at < :late) FROM fenced$$,
    $$SET LOCAL check_function_bodies = off; SELECT * FROM dated WHERE at < :early$$,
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
    $$SELECT min(at), max(at) FROM dated WHERE at IS NOT NULL$$]) statement;

DELETE FROM orders WHERE id NOT IN (SELECT min(id) FROM dated GROUP BY at::date);
INSERT INTO archive (made, n) SELECT at::date, count(*) FROM dated GROUP BY 1;
SELECT at INTO copied FROM dated;
EXPLAIN ANALYZE CREATE TABLE copied AS TABLE dated;

-- A prepared query is checked when it fills a table, and only then.
PREPARE all_rows AS TABLE dated;
PREPARE some_rows (bigint) AS SELECT * FROM dated WHERE id > $1;
SELECT outcome(statement) FROM unnest(ARRAY[
    'EXECUTE all_rows', 'CREATE TABLE copied AS EXECUTE all_rows', 'EXECUTE all_rows',
    'CREATE TABLE copied AS EXECUTE some_rows(999)', 'CREATE TABLE copied AS EXECUTE some_rows(1000)', 'EXECUTE some_rows(999)',
    'CREATE TABLE copied AS EXECUTE missing']) statement;
CREATE TABLE copied AS EXECUTE all_rows;
SELECT outcome('EXECUTE all_rows');

-- Under EXPLAIN, a query that a function runs is not taken for the table's own.
CREATE FUNCTION first_time() RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT at FROM dated WHERE id = 1); END';
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF) CREATE TABLE explained AS SELECT first_time() < now() AS is_past \g /dev/null
TABLE explained;

-- No check runs a volatile subquery again.  Each of these statements calls nextval once.
CREATE SEQUENCE calls;
SELECT setval('calls', 1, false) * 0, outcome(statement), currval('calls') / 2 AS calls_in_each_run FROM unnest(ARRAY[
    $$SELECT FROM settings WHERE now() > ALL (SELECT max(at) FROM dated WHERE at > cutoff HAVING nextval('calls') > 0)$$,
    $$SELECT FROM settings WHERE now() > ALL (SELECT max(at) FROM dated HAVING (SELECT nextval('calls') + count(at)) > 0)$$,
    $$SELECT FROM settings WHERE now() > (SELECT max(at) FROM dated WHERE at > cutoff HAVING nextval('calls') > 0)$$,
    $$UPDATE archive a SET made = coalesce(made, (SELECT max(at) FROM dated WHERE id > a.id HAVING nextval('calls') > 0))$$,
    $$UPDATE archive a SET made = CASE WHEN (SELECT nextval('calls') < a.id) THEN (SELECT max(at) FROM dated WHERE id > a.id) END$$,
    $$UPDATE archive a SET made = (SELECT max(at) FROM dated WHERE id > a.id HAVING nextval('calls') > 0)$$]) statement;
UPDATE archive a SET made = (SELECT max(at) FROM dated WHERE id > a.id) RETURNING made = (SELECT max(at) FROM dated);
UPDATE archive a SET made = (SELECT max(at) FROM dated WHERE id = -a.id) RETURNING made IS NULL;

-- Nor does the check of USING repeat a side effect.  Inside a routine, a mistake in USING gets its usual error.
ALTER SEQUENCE calls RESTART;
SELECT outcome($$ALTER TABLE items ADD n integer; ALTER TABLE items ALTER n TYPE bigint
                 USING nextval('calls') + extract(day FROM CASE WHEN order_id >= 1099511627776 THEN snowflake_timestamp(order_id) END)$$),
       currval('calls') / 2 AS calls_in_each_run;
DO $$BEGIN /*  ééééééééééééééééééééééééééééééééé */ ALTER TABLE items ALTER order_id TYPE text USING nothing; END$$;

-- The check is one short call after the other filters.  A lower limit needs none, nor does a range of minted IDs.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT regexp_replace(plan(query), '\n +Index Cond[^\n]*', '') FROM unnest(ARRAY[
    $$SELECT id FROM dated WHERE at < '2026-01-01' AND n = 1$$,
    $$SELECT id FROM orders WHERE snowflake_between(id, now() - interval '1 day', now())$$,
    $$SELECT id FROM orders WHERE snowflake_between(id, '2026-01-01', '2026-02-01')$$,
    $$SELECT id FROM orders WHERE id > snowflake_lower_bound(now())$$]) query;

-- A partial index does not hide a row from the check.
CREATE INDEX early ON orders (n) WHERE snowflake_timestamp(id) < '2026-01-01';
SELECT outcome($$SELECT n FROM dated WHERE at < '2026-01-01' ORDER BY n$$);
DROP INDEX early;
RESET enable_seqscan;
RESET enable_bitmapscan;

-- Each kind of join is checked, and gives the same answer.
SELECT kind, outcome(settings || $$SELECT count(*) FROM dated, settings WHERE at::date = least(cutoff::date, '2025-01-01')$$),
       outcome(settings || 'DELETE FROM dated d USING owners o WHERE o.n = d.n AND at < :late')
FROM unnest('{hashjoin, mergejoin, nestloop}'::text[]) kind,
     format('SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_nestloop = off;
             SET LOCAL enable_%s = on;', kind) settings;

-- A prepared statement is judged by its values and by the rows, whichever plan it has.
PREPARE until (timestamptz) AS SELECT count(*) FROM fenced WHERE at < $1;
PREPARE touch (timestamptz, timestamptz) AS UPDATE dated SET n = n WHERE ($1 IS NULL OR at >= $1) AND at < $2 RETURNING 1;
PREPARE batch (bigint) AS UPDATE orders SET n = n WHERE id < snowflake_lower_bound(now() - interval '36 hours') AND id > $1 RETURNING 1;
SELECT call, string_agg(DISTINCT outcome(format('SET LOCAL plan_cache_mode = force_%s_plan; EXECUTE %s', mode, call)), ' or ')
FROM unnest(ARRAY['until(:late)', 'until(:early)', 'touch(:early, :late)', 'touch(NULL, :late)', 'batch(1000)', 'batch(999)']) call,
     unnest('{custom, generic}'::text[]) mode
GROUP BY call ORDER BY call;

-- The check needs no privilege of its own, and judges no row that a policy hides.
CREATE ROLE regress_snowflake_user;
GRANT USAGE ON SCHEMA undated TO regress_snowflake_user;
GRANT ALL ON dated TO regress_snowflake_user;
CREATE FUNCTION show(at timestamptz) RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
    IF at > '2026-01-01' THEN
        RAISE WARNING 'saw %', at;
    END IF;
    RETURN at;
END
$$;
BEGIN;
SET ROLE regress_snowflake_user;
SELECT outcome('DELETE FROM dated WHERE at < :early'), outcome('SELECT FROM dated WHERE at < :early'),
       outcome('SELECT FROM dated WHERE at < :late');
RESET ROLE;
GRANT ALL ON orders TO regress_snowflake_user;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON orders USING (snowflake_timestamp(id) > now() - interval '90 days');
SET ROLE regress_snowflake_user;
SELECT outcome('DELETE FROM orders WHERE snowflake_timestamp(id) < :late');
RESET ROLE;
ALTER POLICY some_rows ON orders USING (is_old(id));
SET ROLE regress_snowflake_user;
SELECT outcome('DELETE FROM orders');

-- ALTER TABLE changes every row, even under a policy that binds the owner.
RESET ROLE;
SAVEPOINT owned;
ALTER TABLE orders OWNER TO regress_snowflake_user, FORCE ROW LEVEL SECURITY, ADD born text;
ALTER POLICY some_rows ON orders USING (false);
SELECT outcome('ALTER TABLE orders ALTER born TYPE timestamptz USING snowflake_timestamp(id)');
REVOKE EXECUTE ON FUNCTION time_by_path FROM PUBLIC;
SELECT outcome('ALTER TABLE orders ALTER born TYPE timestamptz USING time_by_path(id)');
ROLLBACK TO owned;

-- The check does not give a role's function the time of a row that the role may not see.
RESET ROLE;
ALTER POLICY some_rows ON orders USING (id = 1);
SET ROLE regress_snowflake_user;
SELECT outcome('SELECT FROM orders WHERE show(snowflake_timestamp(id)) < :late');
SELECT id FROM orders WHERE snowflake_timestamp(id, CASE WHEN n IS NULL THEN
    'epoch=2025-01-01, time_bits=40, shard_bits=2, sequence_bits=2'::snowflake_layout END) < '2100-01-01';
ROLLBACK;

-- The rule holds for each kind of column and of storage, and refuses nothing once the numbers are gone.
CREATE TABLE serial (id bigserial);
CREATE TABLE narrow (id integer GENERATED BY DEFAULT AS IDENTITY);
CREATE TABLE descending (id bigint DEFAULT next_snowflake_id(5));
CREATE INDEX ON descending (id DESC);
CREATE TABLE unindexed (LIKE descending INCLUDING DEFAULTS);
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
       outcome(format('SELECT FROM %s WHERE snowflake_timestamp(id%s) < :early', name, layout)) AS read,
       outcome(format('SELECT FROM %s WHERE snowflake_timestamp(id%s) < (SELECT now())', name, layout)) AS later
FROM unnest('{serial, narrow, descending, unindexed, ranged, hashed, inherited, unfed, tiny}'::text[]) name,
     concat((SELECT format(', %L', layout) FROM snowflake_columns() WHERE relation = name::regclass)) layout;
SELECT run(ARRAY(SELECT format('INSERT INTO %s VALUES (1), (DEFAULT)', name)
                 FROM unnest('{serial, narrow, descending, unindexed, ranged, hashed, heir, unfed, tiny}'::text[]) name));
TABLE outcomes;
SELECT name, outcome(format('ALTER TABLE %1$s ADD born text; ALTER TABLE %1$s ALTER born TYPE date USING snowflake_timestamp(id)', name))
FROM unnest('{ranged, inherited, unfed}'::text[]) name;
SELECT run(ARRAY(SELECT format('DELETE FROM %s WHERE id < 1000', name) FROM outcomes WHERE name <> 'narrow'));
TABLE outcomes;

-- A read goes by the first minted ID that the table holds now, whatever the connection has seen before.
INSERT INTO unindexed VALUES (7), (snowflake_encode(now() - interval '20 days', 5, 0));
INSERT INTO ranged TABLE unindexed;
SELECT outcome('SELECT FROM unindexed WHERE snowflake_timestamp(id) < :late'), outcome('SELECT FROM ranged WHERE snowflake_timestamp(id) < :late');
DELETE FROM unindexed WHERE snowflake_between(id, now() - interval '30 days', now() - interval '1 day');
SELECT outcome('SELECT FROM unindexed WHERE snowflake_timestamp(id) < :late');

-- A narrow column can be compared with a bound too.
SELECT outcome('DELETE FROM narrow WHERE id < snowflake_lower_bound(:early)'),
       outcome('DELETE FROM narrow WHERE id > snowflake_lower_bound(:early)');

SET client_min_messages = warning;
DROP SCHEMA undated CASCADE;
DROP ROLE regress_snowflake_user;
