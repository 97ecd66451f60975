\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA listed;
SET search_path = listed, public;

CREATE DOMAIN small_id AS bigint DEFAULT next_snowflake_id(4, 'js');
CREATE TABLE faults (
    narrow integer DEFAULT next_snowflake_id(1), inexact float8 DEFAULT next_snowflake_id(1), exact float8 DEFAULT next_snowflake_id(1, 'js'),
    digits18 numeric(18) DEFAULT next_snowflake_id(1), digits19 numeric(19) DEFAULT next_snowflake_id(1),
    shard bigint DEFAULT next_snowflake_id(16, 'js'), referenced bigint UNIQUE DEFAULT next_snowflake_id(1),
    early bigint DEFAULT next_snowflake_id(1, 'epoch=2200-01-01'), late bigint DEFAULT next_snowflake_id(1, 'time_bits=30'),
    either bigint DEFAULT CASE WHEN random() < 0.5 THEN next_snowflake_id(1) ELSE next_snowflake_id(1, 'js') END,
    reference integer REFERENCES faults (referenced));
SELECT format('ALTER TABLE faults ADD ending bigint DEFAULT next_snowflake_id(1, ''epoch=%s, time_bits=35'')', current_date - 100) AS add \gset
:add;
SELECT column_name, problem FROM snowflake_columns() WHERE relation = 'faults'::regclass;

CREATE DOMAIN digits AS numeric(10);
CREATE DOMAIN short AS varchar(18) DEFAULT next_snowflake_id(1);
CREATE TABLE spelt (
    in10 varchar(10) DEFAULT next_snowflake_id(1), in18 varchar(18) DEFAULT next_snowflake_id(1),
    in19 char(19) DEFAULT next_snowflake_id(1), base32 varchar(13) DEFAULT snowflake_to_text(next_snowflake_id(1)),
    counted digits DEFAULT next_snowflake_id(1), by_domain short,
    passed bigint UNIQUE DEFAULT next_snowflake_id(1), level bigint UNIQUE DEFAULT next_snowflake_id(1));
INSERT INTO spelt VALUES ('', '', '', '', 0, '', snowflake_encode('2050-01-01', 1, 0), DEFAULT);
SELECT column_name, problem FROM snowflake_columns() WHERE relation = 'spelt'::regclass;

-- Generated columns and indexes that read with another layout than the column mints, as a dump may bring them.
SET check_function_bodies = off;
SET client_min_messages = error;
CREATE TABLE misread (
    "I d" small_id, id bigint DEFAULT next_snowflake_id(1, 'instagram'), sound bigint DEFAULT next_snowflake_id(1, 'classic'),
    made timestamptz GENERATED ALWAYS AS (snowflake_timestamp("I d")) STORED,
    shard integer GENERATED ALWAYS AS (snowflake_shard(id) + snowflake_shard(sound, ' Classic ')) STORED);
CREATE INDEX by_time ON misread (((snowflake_decode(id, layout => 'twitter')).generated_at));
CREATE INDEX recent ON misread (id) WHERE snowflake_between("I d", '2026-01-01', 'infinity');
CREATE INDEX fitting ON misread (snowflake_timestamp(sound, 'classic'), snowflake_timestamp(id + 1), snowflake_timestamp("I d", 'js'));
SELECT column_name, problem FROM snowflake_columns() WHERE relation = 'misread'::regclass;
RESET check_function_bodies;

CREATE TABLE events (id bigint DEFAULT next_snowflake_id(1, 'js')) PARTITION BY RANGE (id);
CREATE VIEW outlook AS SELECT relation, partitions_end_at::date - current_date AS days, masked(problem)
FROM snowflake_columns() WHERE relation::text LIKE 'events%';
TABLE outlook;
SELECT count(*) FROM snowflake_create_partitions('events', now(), now() + interval '1 day', '1 day', 'js');
TABLE outlook;
SELECT count(*) FROM snowflake_create_partitions('events', now() + interval '9 days', now() + interval '10 days', '1 day', 'js');
TABLE outlook;
SELECT count(*) FROM snowflake_create_partitions('events', now(), now() + interval '10 days', '1 day', 'js');
TABLE outlook;
ALTER TABLE ONLY events ALTER id SET DEFAULT next_snowflake_id(1);
SELECT DISTINCT problem FROM snowflake_columns() WHERE relation::text LIKE 'events%' ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA listed CASCADE;
