-- What logical replication would refuse, lose or do twice, for convert_online.pl.
CREATE DOMAIN grade AS integer;
CREATE TABLE accounts (id serial PRIMARY KEY, balance integer, grade grade);
CREATE TABLE old_accounts () INHERITS (accounts);
ALTER TABLE old_accounts REPLICA IDENTITY FULL;
INSERT INTO accounts (balance, grade) VALUES (-1, 99), (1, 1);
INSERT INTO old_accounts (balance) VALUES (-2);
ALTER TABLE accounts ADD CONSTRAINT solvent CHECK (balance >= 0) NOT VALID;
COMMENT ON CONSTRAINT solvent ON accounts IS 'from now on';
ALTER DOMAIN grade ADD CONSTRAINT low CHECK (VALUE < 10) NOT VALID;
ALTER TABLE old_accounts OWNER TO owner;
ALTER TABLE accounts OWNER TO owner, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

CREATE SCHEMA archive;
CREATE TABLE archive.events (event text);
ALTER TABLE archive.events REPLICA IDENTITY FULL;
CREATE FUNCTION note_row() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO archive.events VALUES (''row''); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON accounts FOR EACH ROW EXECUTE FUNCTION note_row();
ALTER TABLE accounts ENABLE ALWAYS TRIGGER note;

CREATE TABLE documents (id bigint PRIMARY KEY, body json);
CREATE TABLE sizes (id bigint PRIMARY KEY, doubled bigint GENERATED ALWAYS AS (2 * id) STORED);
INSERT INTO sizes VALUES (1);
ALTER TABLE documents REPLICA IDENTITY FULL;
CREATE MATERIALIZED VIEW unfilled AS SELECT 1 / 0 AS n WITH NO DATA;

CREATE TABLE secrets (id bigint PRIMARY KEY);
INSERT INTO secrets VALUES (1), (2);
CREATE POLICY first ON secrets USING (id = 1);
ALTER TABLE secrets OWNER TO owner, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
REVOKE INSERT, UPDATE, DELETE ON secrets FROM owner;
CREATE MATERIALIZED VIEW visible AS TABLE secrets WITH NO DATA;
ALTER MATERIALIZED VIEW visible OWNER TO owner;
REFRESH MATERIALIZED VIEW visible;
CREATE FUNCTION count_visible() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.visible';
CREATE MATERIALIZED VIEW counted AS SELECT count_visible();

CREATE TABLE shops (id bigint PRIMARY KEY);
CREATE TABLE sales (shop bigint PRIMARY KEY REFERENCES shops) PARTITION BY LIST (shop);
CREATE TABLE sales_all PARTITION OF sales DEFAULT;
COMMENT ON CONSTRAINT sales_shop_fkey ON sales IS 'where it was sold';
INSERT INTO shops VALUES (1);
INSERT INTO sales VALUES (1);
ALTER TABLE sizes ADD unit text DEFAULT 'cm';

CREATE SEQUENCE invoices;
CREATE SEQUENCE tickets;
SELECT setval('invoices', 101, false), setval('tickets', 7, true);

CREATE PUBLICATION everything FOR ALL TABLES;
CREATE PUBLICATION documents FOR TABLE documents WITH (publish = 'insert, truncate');
COMMENT ON PUBLICATION documents IS 'for the search index';
ALTER PUBLICATION documents OWNER TO owner;

CREATE FUNCTION note_ddl() RETURNS event_trigger SECURITY DEFINER LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO archive.events VALUES (TG_TAG); END';
CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION note_ddl();
