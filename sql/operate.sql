\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;

SELECT snowflake_timestamp(next_snowflake_id(4000)) AS minted_at \gset
SELECT mark > :'minted_at' AS above, floor <= :'minted_at' AS below, horizon, can_mint, can_mint_after_restart, problem, owner, lease_ends_at
FROM snowflake_status();
SELECT can_mint, problem FROM snowflake_status('epoch=9000-01-01, shard_bits=13, sequence_bits=10');
SELECT can_mint, problem FROM snowflake_status('epoch=2000-01-01, time_bits=20, shard_bits=13, sequence_bits=10');
SELECT name, setting, unit, context FROM pg_settings WHERE name LIKE 'snowflake_id.%' ORDER BY 1;

SELECT ids_issued AS issued, full_waits AS waits FROM snowflake_shard_stats() WHERE shard = 4000 \gset
SELECT snowflake_timestamp(max(id)) AS minted_at FROM next_snowflake_ids(4000, 50000) id \gset
SELECT ids_issued - :issued AS issued, last_generated_at = :'minted_at' AS last, full_waits > :waits AS waited, refusals
FROM snowflake_shard_stats() WHERE shard = 4000;

-- A batch streams, and minting takes no XID.
SELECT count(*) AS streamed FROM (SELECT next_snowflake_ids(6, 2147483647) LIMIT 3) s;
BEGIN;
SELECT next_snowflake_id(1) > 0, pg_current_xact_id_if_assigned() IS NULL AS no_xid;
COMMIT;

-- lastval() is left alone
CREATE SEQUENCE counter START 42;
SELECT nextval('counter');
SELECT next_snowflake_id(1) > 0, lastval();
DROP SEQUENCE counter;

-- An advance outlives its transaction, and ends a cursor's run.
BEGIN;
DECLARE batch CURSOR FOR SELECT next_snowflake_ids(4001, 100);
MOVE 1 IN batch;
SELECT clock_timestamp() + '200.5 ms' AS not_before \gset
SELECT snowflake_advance(:'not_before');
FETCH 1 FROM batch \gset
SELECT snowflake_timestamp(:next_snowflake_ids) >= :'not_before' AS advanced;
ROLLBACK;
SELECT snowflake_advance('1900-01-01');
SELECT floor - :'not_before' BETWEEN '0' AND '1 ms' AS kept FROM snowflake_status();

SELECT failure(statement) FROM unnest(ARRAY[
    'SELECT snowflake_advance(NULL)', 'SELECT snowflake_advance(now(), NULL)',
    'SELECT snowflake_advance(''infinity'', true)', 'SELECT snowflake_advance(now() + ''1 hour'')',
    'SELECT snowflake_repair_mark(now())', 'SELECT snowflake_repair_mark(NULL)',
    'UPDATE snowflake_catalog.mark SET mark = mark', 'DELETE FROM snowflake_catalog.mark', 'TRUNCATE snowflake_catalog.mark']) statement;
SET session_replication_role = replica;
SELECT failure('DELETE FROM snowflake_catalog.mark');
RESET session_replication_role;
BEGIN READ ONLY;
SELECT failure('SELECT snowflake_advance(now())'), failure('SELECT snowflake_reset_mark()'), can_mint FROM snowflake_status();
COMMIT;
