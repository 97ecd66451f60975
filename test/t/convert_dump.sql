-- A schema with every property that rebuilding an index, a constraint or a view could lose.
CREATE SCHEMA shop AUTHORIZATION owner;
SET ROLE owner;
SET search_path = shop;

CREATE TABLE customers (id serial, name text, CONSTRAINT "Customer key" PRIMARY KEY (id) WITH (fillfactor = 70)
    USING INDEX TABLESPACE elsewhere) WITH (fillfactor = 80);
CREATE TABLE orders (id serial PRIMARY KEY, note text,
    customer_id integer NOT NULL REFERENCES customers ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    CONSTRAINT once UNIQUE (customer_id, note), CONSTRAINT apart EXCLUDE (id WITH =) WHERE (id % 2 = 0));
ALTER TABLE orders ADD CONSTRAINT positive CHECK (id % 1000 >= 0) NOT VALID;
CREATE INDEX bucket ON orders ((id % 1000)) WITH (fillfactor = 60) TABLESPACE elsewhere;
CREATE INDEX partial ON orders (note) INCLUDE (customer_id) WHERE id > 100;
CREATE STATISTICS pairs ON id, customer_id FROM orders;
CREATE STATISTICS buckets ON (id % 10) FROM orders;
ALTER INDEX bucket ALTER COLUMN 1 SET STATISTICS 300;
ALTER STATISTICS pairs SET STATISTICS 200;
ALTER TABLE orders ALTER id SET STATISTICS 400, ALTER customer_id SET (n_distinct = 5), CLUSTER ON orders_pkey;
ALTER TABLE customers REPLICA IDENTITY USING INDEX "Customer key";

CREATE TABLE lines (order_id integer NOT NULL, kind integer NOT NULL, CONSTRAINT sane CHECK (order_id % 7 < 7))
    PARTITION BY LIST (kind);
CREATE TABLE lines_1 PARTITION OF lines (CONSTRAINT own CHECK (order_id > 0)) FOR VALUES IN (1);
CREATE TABLE lines_2 PARTITION OF lines FOR VALUES IN (2, 3) PARTITION BY LIST (kind);
CREATE TABLE lines_3 PARTITION OF lines_2 FOR VALUES IN (3) TABLESPACE elsewhere;
ALTER TABLE lines_1 ADD CONSTRAINT "Own name" FOREIGN KEY (order_id) REFERENCES orders,
    ADD CONSTRAINT "Own key" PRIMARY KEY (order_id, kind) WITH (fillfactor = 50);
CREATE INDEX "Own index" ON lines_1 ((order_id % 100)) WITH (deduplicate_items = off) TABLESPACE elsewhere;
ALTER TABLE lines ADD PRIMARY KEY (order_id, kind), ADD FOREIGN KEY (order_id) REFERENCES orders;
CREATE INDEX spread ON lines ((order_id % 100)) WITH (fillfactor = 90);
ALTER TABLE lines_1 REPLICA IDENTITY USING INDEX "Own key", CLUSTER ON "Own key";
ALTER INDEX "Own index" ALTER COLUMN 1 SET STATISTICS 50;
CREATE TABLE returns (order_id integer, kind integer, FOREIGN KEY (order_id, kind) REFERENCES lines);

CREATE TABLE notes (order_id integer REFERENCES orders CONSTRAINT noted CHECK (order_id > 0));
CREATE TABLE old_notes (CONSTRAINT old CHECK (order_id <> 5) NO INHERIT) INHERITS (notes);

CREATE POLICY own ON orders TO reader USING (id % 2 = 0);
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE TRIGGER same BEFORE UPDATE ON orders FOR EACH ROW WHEN (NEW.id % 3 = 0)
    EXECUTE FUNCTION suppress_redundant_updates_trigger();
ALTER TABLE orders ENABLE ALWAYS TRIGGER same;
CREATE VIEW recent WITH (security_barrier) AS SELECT id, note FROM orders WHERE id % 10 > 0;
CREATE MATERIALIZED VIEW totals WITH (fillfactor = 40) TABLESPACE elsewhere AS SELECT id, id % 5 AS part FROM recent;
CREATE UNIQUE INDEX totals_id ON totals (id) WITH (fillfactor = 30);
ALTER MATERIALIZED VIEW totals CLUSTER ON totals_id;
GRANT SELECT ON recent TO reader;
GRANT SELECT (id) ON totals, orders TO reader;

COMMENT ON COLUMN orders.id IS 'a column';
COMMENT ON CONSTRAINT "Customer key" ON customers IS 'a key';
COMMENT ON CONSTRAINT orders_customer_id_fkey ON orders IS 'a foreign key';
COMMENT ON CONSTRAINT positive ON orders IS 'a check';
COMMENT ON CONSTRAINT apart ON orders IS 'an exclusion';
COMMENT ON CONSTRAINT "Own key" ON lines_1 IS 'a share of a key';
COMMENT ON CONSTRAINT "Own name" ON lines_1 IS 'a share of a foreign key';
COMMENT ON CONSTRAINT own ON lines_1 IS 'a partition''s own check';
COMMENT ON CONSTRAINT sane ON lines_3 IS 'an inherited check';
COMMENT ON INDEX "Customer key" IS 'the index of a key';
COMMENT ON INDEX bucket IS 'an index';
COMMENT ON INDEX "Own index" IS 'a share of an index';
COMMENT ON STATISTICS buckets IS 'statistics';
COMMENT ON VIEW recent IS 'a view';

INSERT INTO customers (name) VALUES ('one');
INSERT INTO orders (customer_id) VALUES (1);
INSERT INTO lines VALUES (1, 1), (1, 3);
SET CONSTRAINTS ALL IMMEDIATE;

RESET ROLE;
ALTER TABLE notes DISABLE TRIGGER ALL;
ALTER TABLE lines_3 DISABLE TRIGGER ALL;
ALTER TABLE customers DISABLE TRIGGER ALL;
RESET search_path;
CREATE POLICY rounded ON shop.customers USING (id > 0 AND random()::numeric::bigint >= 5);
