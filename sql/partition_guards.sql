\pset format unaligned
\pset tuples_only on
SET TimeZone = UTC;
CREATE ROLE regress_snowflake_owner;
CREATE ROLE regress_snowflake_visitor;
CREATE SCHEMA guards AUTHORIZATION regress_snowflake_owner;
GRANT USAGE ON SCHEMA guards TO PUBLIC;
SET search_path = guards, public;
SET ROLE regress_snowflake_owner;

-- Default privileges, as some managed services set them, do not open a new partition.
CREATE TABLE letters (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), reader text) PARTITION BY RANGE (id);
CREATE TABLE secrets (LIKE letters INCLUDING ALL) PARTITION BY RANGE (id);
GRANT SELECT ON letters TO regress_snowflake_visitor;
GRANT SELECT (id) ON secrets TO regress_snowflake_visitor;
ALTER TABLE letters ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON letters USING (reader = current_user);
ALTER DEFAULT PRIVILEGES IN SCHEMA guards GRANT SELECT, TRUNCATE ON TABLES TO regress_snowflake_visitor;
ALTER DEFAULT PRIVILEGES IN SCHEMA guards GRANT UPDATE ON TABLES TO PUBLIC;
SELECT snowflake_create_partitions(t, '2025-06-01', '2025-06-02', '1 day') FROM unnest('{letters, secrets}'::regclass[]) t;
INSERT INTO letters VALUES (snowflake_encode('2025-06-01 12:00Z', 1, 0), 'another'),
                           (snowflake_encode('2025-06-01 12:00Z', 1, 1), 'regress_snowflake_visitor');
SELECT relname, grantee::regrole, privilege_type FROM pg_class, aclexplode(relacl)
WHERE relname LIKE '%\_p20250601' AND relnamespace = 'guards'::regnamespace AND grantee <> relowner;
SET ROLE regress_snowflake_visitor;
SELECT (SELECT count(*) FROM letters), (SELECT count(*) FROM letters_p20250601);
SELECT failure('TABLE secrets_p20250601'), failure('TRUNCATE letters_p20250601');
SET ROLE regress_snowflake_owner;

-- Partitions that were made otherwise are reported, until they are closed.
CREATE VIEW problems AS SELECT problem FROM snowflake_columns() WHERE relation = 'letters'::regclass;
CREATE TABLE letters_later PARTITION OF letters FOR VALUES FROM (snowflake_lower_bound('2025-07-01Z')) TO (MAXVALUE);
TABLE problems;
REVOKE ALL ON letters_later FROM PUBLIC, regress_snowflake_visitor;
TABLE problems;
GRANT SELECT (reader) ON letters_later TO regress_snowflake_visitor;
TABLE problems;
ALTER TABLE letters_later ENABLE ROW LEVEL SECURITY;
TABLE problems;

-- Forced security binds the owner, and still hides no row from retention's checks.
ALTER TABLE letters FORCE ROW LEVEL SECURITY;
CREATE TABLE replies (letter bigint REFERENCES letters);
SELECT snowflake_create_partitions('letters', day, day + interval '1 hour', '1 day')
FROM unnest('{2025-01-01Z, 2025-05-01Z}'::timestamptz[]) day;
INSERT INTO letters VALUES (1, current_user), (snowflake_encode('2025-05-01 12:00Z', 1, 0), current_user);
INSERT INTO replies VALUES (snowflake_encode('2025-05-01 12:00Z', 1, 0));
SELECT count(*) FROM letters_p20250501;
SELECT failure($$SELECT snowflake_drop_partitions('letters', '2025-05-03')$$);

-- Nor does security on the referring table, which is forced again afterwards.
ALTER TABLE replies ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SET client_min_messages = error;
SELECT failure($$SELECT snowflake_drop_partitions('letters', '2025-05-03')$$);
RESET ROLE;
ALTER TABLE replies OWNER TO regress_snowflake_visitor;
GRANT SELECT ON replies TO regress_snowflake_owner;
SET ROLE regress_snowflake_owner;
SELECT left(failure($$SELECT snowflake_drop_partitions('letters', '2025-05-03')$$), 5);
RESET client_min_messages;
RESET ROLE;
ALTER TABLE replies OWNER TO regress_snowflake_owner;
SET ROLE regress_snowflake_owner;
TRUNCATE replies;
SELECT snowflake_drop_partitions('letters', '2025-05-03');
SELECT id FROM letters;
SELECT relforcerowsecurity FROM pg_class WHERE oid = 'replies'::regclass;

-- Each kind of replica identity is passed on, so a published table takes updates.
CREATE TABLE sent (id bigint NOT NULL, n integer NOT NULL) PARTITION BY RANGE (id);
CREATE INDEX ON sent (n);
CREATE UNIQUE INDEX "Sent key" ON sent (n, id);
RESET ROLE;
SET client_min_messages = error;
CREATE PUBLICATION regress_snowflake_changes FOR TABLE sent;
CREATE FUNCTION update_with(identity text, day timestamptz) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    partition regclass;
BEGIN
    EXECUTE 'ALTER TABLE sent REPLICA IDENTITY ' || identity;
    partition := snowflake_create_partitions('sent', day, day + interval '1 hour', '1 day');
    RETURN (SELECT concat_ws(' ', relreplident, indexrelid::regclass, left(failure(format('UPDATE %s SET n = 1', partition)), 8))
            FROM pg_class c LEFT JOIN pg_index ON indrelid = c.oid AND indisreplident WHERE c.oid = partition);
END
$$;
SELECT identity, update_with(identity, timestamptz '2025-06-01Z' + place * interval '24 hours')
FROM unnest(ARRAY['FULL', 'USING INDEX "Sent key"', 'NOTHING', 'DEFAULT']) WITH ORDINALITY i (identity, place);

DROP PUBLICATION regress_snowflake_changes;
DROP SCHEMA guards CASCADE;
DROP ROLE regress_snowflake_owner, regress_snowflake_visitor;
