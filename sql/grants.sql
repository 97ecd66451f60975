\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;
SET snowflake_id.max_wait = '10s';

CREATE TEMP VIEW held AS
SELECT owner, first_shard, last_shard, valid_until = 'infinity' AS open FROM snowflake_catalog.grants ORDER BY 2, valid_from;

-- With no grants every shard is free, and none is local.
SELECT failure('SELECT next_snowflake_id(99)'), failure('SELECT snowflake_local_shard()');

SELECT snowflake_grant_shards('east', 0, 7, now()), snowflake_grant_shards('west', 8, 15, now());
SELECT failure('SELECT next_snowflake_id(0)') AS blank_owner, can_mint, problem FROM snowflake_status();
SET snowflake_id.owner = east;
SELECT shard, failure(format('SELECT next_snowflake_id(%s)', shard)) FROM unnest('{0, 7, 8, 16}'::int[]) shard;
SELECT count(DISTINCT snowflake_local_shard()), max(snowflake_local_shard()) < 8 FROM generate_series(1, 100);

-- Only committed changes open a shard.
BEGIN;
SELECT snowflake_grant_shards('east', 16, 16, now());
SELECT failure('SELECT next_snowflake_id(16)');
ROLLBACK;
SELECT failure('SELECT next_snowflake_id(16)');
BEGIN;
SELECT snowflake_forget_grants();
SELECT failure('SELECT next_snowflake_id(8)');
ROLLBACK;

-- A grant that begins soon is waited for; a lease shows in the status.
SELECT clock_timestamp() + '300 ms' AS soon \gset
SELECT snowflake_grant_shards('east', 20, 20, :'soon', '2999-01-01'), snowflake_grant_shards('east', 21, 21, now() + '1 hour');
SELECT snowflake_timestamp(next_snowflake_id(20)) >= :'soon' AS waited, failure('SELECT next_snowflake_id(21)');
SELECT can_mint, owner, lease_ends_at FROM snowflake_status();

-- A release splits the grant, ends at the mark, and can be repeated.
CALL snowflake_release_shards(2, 3) \gset
SELECT :'next_valid_from' = mark AS at_the_mark FROM snowflake_status();
\set released :next_valid_from
SELECT snowflake_grant_shards('west', 2, 3, :'released');
SELECT * FROM held;
SELECT snowflake_advance(:'released', true);
SELECT shard, failure(format('SELECT next_snowflake_id(%s)', shard)) FROM generate_series(1, 4) shard;
SELECT snowflake_local_shard() NOT IN (2, 3) AS moved;
CALL snowflake_release_shards(2, 3) \gset
SELECT :'next_valid_from' = :'released' AS same;

-- A grant released before it begins covers nothing.
CALL snowflake_release_shards(21, 21) \gset
SELECT valid_from = valid_until AND valid_from = :'next_valid_from' AS empty FROM snowflake_catalog.grants WHERE first_shard = 21;

SELECT failure(statement) FROM unnest(ARRAY[
    'SELECT snowflake_grant_shards(''north'', 7, 9, now())', 'SELECT snowflake_grant_shards(''north'', -1, 9, now())',
    'SELECT snowflake_grant_shards(''north'', 31, 30, now())', 'SELECT snowflake_grant_shards('''', 30, 31, now())',
    'SELECT snowflake_grant_shards(''north'', 30, 31, NULL)', 'SELECT snowflake_grant_shards(''north'', 30, 31, now(), now())',
    'INSERT INTO snowflake_catalog.grants VALUES (''north'', 0, 0, now(), ''infinity'')',
    'CALL snowflake_release_shards(7, 8)', 'CALL snowflake_release_shards(NULL, 8)',
    'CALL snowflake_release_shards(0, 0)',
    'CALL snowflake_join(NULL, 1)', 'CALL snowflake_join(''hub'', 0)', 'CALL snowflake_join(''hub'', 1, ''0'')',
    'CALL snowflake_join(''hub'', 1)', 'CALL snowflake_leave(''hub'')', 'CALL snowflake_leave(NULL)',
    'SELECT snowflake_admit(NULL)', 'SELECT snowflake_admit(''pg_monitor'', ''js'', 16)',
    'SELECT snowflake_evict(''nobody'', now())']) statement;
SELECT * FROM held WHERE first_shard < 8;

RESET snowflake_id.owner;
SELECT failure('CALL snowflake_release_shards(0, 0)');
SELECT snowflake_forget_grants();
SELECT failure('SELECT next_snowflake_id(8)');
SELECT snowflake_grant_shards('west', 8, 15, now());
SELECT failure('SELECT next_snowflake_id(8)');
TRUNCATE snowflake_catalog.grants;
SELECT failure('SELECT next_snowflake_id(8)');

-- A savepoint after a grant was prolonged cannot split that change.
BEGIN;
SELECT snowflake_grant_shards('west', 20, 20, now(), now() + '1 hour');
COMMIT;
BEGIN;
SET LOCAL snowflake_id.owner = west;
UPDATE snowflake_catalog.grants SET valid_until = valid_until + '1 hour' WHERE first_shard = 20;
SAVEPOINT later;
SELECT snowflake_shard(next_snowflake_id(20));

-- But this one could be rolled back to, and the deletion committed alone.
RELEASE later;
DELETE FROM snowflake_catalog.grants WHERE first_shard = 20;
SAVEPOINT between_them;
SELECT snowflake_grant_shards('west', 20, 20, now());
SELECT failure('SELECT next_snowflake_id(20)');
ROLLBACK;
SELECT snowflake_forget_grants();

-- A transaction may mint what would be allowed whether it commits or not.
BEGIN;
SELECT snowflake_grant_shards('west', 8, 15, now()), snowflake_forget_grants();
SELECT failure('SELECT next_snowflake_id(8)') AS granted_and_forgotten;
COMMIT;
SET snowflake_id.owner = east;
SELECT snowflake_grant_shards('east', 0, 7, now());
BEGIN;
UPDATE snowflake_catalog.grants SET first_shard = 4, last_shard = 11;
SELECT snowflake_shard(next_snowflake_id(4)), snowflake_shard(next_snowflake_id(7));
SELECT shard, failure(format('SELECT next_snowflake_id(%s)', shard)) FROM unnest('{3, 8}'::int[]) shard;

-- Within a savepoint, it could go on to commit only some of its changes.
SAVEPOINT partly;
UPDATE snowflake_catalog.grants SET first_shard = 0;
SELECT failure('SELECT next_snowflake_id(3)');
RELEASE partly;
SELECT snowflake_forget_grants();
SELECT snowflake_shard(next_snowflake_id(3));
SELECT failure('SELECT next_snowflake_id(8)');
COMMIT;
