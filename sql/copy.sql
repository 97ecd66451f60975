\pset format unaligned

-- When COPY batches, it works out the defaults of many rows before it stores
-- the first.  The column stored_before shows whether that happened.
CREATE TABLE loaded (id bigint, stored_before bigint, body text);
CREATE FUNCTION loaded_bytes() RETURNS bigint STABLE LANGUAGE plpgsql AS $$BEGIN RETURN pg_relation_size('loaded'); END$$;
ALTER TABLE loaded ALTER stored_before SET DEFAULT loaded_bytes();
CREATE FUNCTION try_copy(expression text, OUT batched boolean, OUT distinct_ids bigint) LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE loaded;
    EXECUTE format('ALTER TABLE loaded ALTER id SET DEFAULT %s', expression);
    COPY loaded (body) FROM PROGRAM 'seq 2500';
    SELECT count(*) FILTER (WHERE stored_before = 0) > 1, count(DISTINCT id) INTO batched, distinct_ids FROM loaded;
END
$$;
CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5, 'js');
CREATE FUNCTION checked(id bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN CASE WHEN id = id THEN id END;
CREATE FUNCTION any_shard() RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN 3; END';

SET snowflake_id.owner = east;
SELECT snowflake_grant_shards('east', 0, 7, now());
SELECT expression, (try_copy(expression)).* FROM unnest(ARRAY[
    'next_snowflake_id(5)', 'next_snowflake_id(5, ''js'')', 'next_snowflake_id(layout => ''classic'', shard => 5)',
    'next_snowflake_id(snowflake_local_shard())', 'next_snowflake_id(snowflake_local_shard(), ''js'')',
    'next_snowflake_id()', 'wrapped()', 'checked(next_snowflake_id(5))', 'next_snowflake_id(any_shard())']) expression;
SELECT * FROM try_copy('next_snowflake_id(5, ''js'')');
SELECT DISTINCT snowflake_shard(id, 'js') FROM loaded;
SELECT pg_get_expr(adbin, adrelid) AS stored_default FROM pg_attrdef WHERE adrelid = 'loaded'::regclass AND adnum = 1;
SELECT failure($$SELECT try_copy('next_snowflake_id(NULL)')$$), failure($$SELECT try_copy('next_snowflake_id(8)')$$);
SELECT * FROM try_copy($$snowflake_backdated_id('loaded', 'id', timestamptz '2025-06-01' + random() * interval '1 day', 99)$$);
SET snowflake_id.enable_rewrites = off;
SELECT * FROM try_copy('next_snowflake_id(5)');
RESET snowflake_id.enable_rewrites;

-- Everywhere else the call stays volatile, also when a COPY is what runs it.
CREATE DOMAIN minted_id AS bigint DEFAULT next_snowflake_id(5);
CREATE FUNCTION distinct_after(change text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    CREATE TABLE altered (n bigint) PARTITION BY HASH (n);
    CREATE TABLE altered_0 PARTITION OF altered FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE altered_1 PARTITION OF altered FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO altered SELECT generate_series(1, 300);
    EXECUTE change;
    SELECT count(DISTINCT id) INTO result FROM altered;
    DROP TABLE altered;
    RETURN result;
END
$$;
CREATE TABLE changes AS SELECT 'ALTER TABLE altered ' || change AS change FROM unnest(ARRAY[
    'ADD id bigint DEFAULT next_snowflake_id(5)',
    'ADD id bigint NOT NULL DEFAULT next_snowflake_id(5, ''js'')',
    'ADD id bigint DEFAULT next_snowflake_id(snowflake_local_shard())',
    'ADD id bigint DEFAULT next_snowflake_id()',
    'ADD id bigint DEFAULT wrapped()',
    'ADD id minted_id',
    'ADD id integer; ALTER TABLE altered ALTER id TYPE bigint USING next_snowflake_id(5)']) change;
SELECT change, distinct_after(change) FROM changes;
COPY (SELECT distinct_after(change) FROM changes) TO STDOUT;

CREATE FUNCTION fewest_distinct() RETURNS bigint LANGUAGE sql RETURN (SELECT min(distinct_after(change)) FROM changes);
CREATE FUNCTION folded() RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN fewest_distinct(); END';
CREATE FUNCTION on_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.in_trigger := fewest_distinct(); RETURN NEW; END';
CREATE TABLE nested (n integer, in_default bigint DEFAULT fewest_distinct(), while_planning bigint DEFAULT folded(), in_trigger bigint);
CREATE TRIGGER on_row BEFORE INSERT ON nested FOR EACH ROW EXECUTE FUNCTION on_row();
COPY nested (n) FROM PROGRAM 'seq 1';
TABLE nested;

-- SQL cannot call the twins, because it has no value of type internal.  Older
-- minor releases refuse to read one, and newer ones to cast to the type.
SELECT oid::regprocedure AS twin FROM pg_proc WHERE proname LIKE '%\_for\_copy' ORDER BY proname;
SELECT call, failure(call) ~ '^(0A000 .* type internal|42846 .* to internal|42883 .*_for_copy\(.*unknown\))' AS refused
FROM unnest(ARRAY[
    'SELECT snowflake_catalog.next_id_for_copy(5, ''js'', NULL)',
    'SELECT snowflake_catalog.next_id_for_copy(5, ''js'', NULL::internal)',
    'SELECT snowflake_catalog.local_shard_for_copy('''')',
    'ALTER TABLE loaded ADD other bigint DEFAULT snowflake_catalog.next_id_for_copy(5, ''js'', NULL)']) call;

-- Nor do they get round a privilege.
CREATE ROLE regress_snowflake_loader IN ROLE pg_execute_server_program;
BEGIN;
GRANT INSERT ON loaded TO PUBLIC;
REVOKE EXECUTE ON FUNCTION next_snowflake_id(integer) FROM PUBLIC;
SET ROLE regress_snowflake_loader;
COPY loaded (body) FROM PROGRAM 'seq 1';
ROLLBACK;
DROP ROLE regress_snowflake_loader;

SELECT snowflake_forget_grants();
