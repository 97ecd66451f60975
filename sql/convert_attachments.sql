\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE ROLE regress_snowflake_owner;
CREATE ROLE regress_snowflake_reader;
CREATE SCHEMA attached AUTHORIZATION regress_snowflake_owner;
GRANT USAGE ON SCHEMA attached TO PUBLIC;
SET search_path = attached, public;
SET ROLE regress_snowflake_owner;

CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE WARNING ''% fired'', TG_NAME; RETURN NEW; END';
CREATE TABLE teams (id serial PRIMARY KEY, name text);
CREATE TABLE members (team_id integer REFERENCES teams, who name) PARTITION BY LIST (who);
CREATE TABLE members_all PARTITION OF members DEFAULT;
CREATE TABLE papers (team name, body text);
CREATE VIEW team_ids AS SELECT id, name FROM teams;
INSERT INTO teams (name) VALUES ('red'), ('blue');
INSERT INTO members VALUES (1, 'regress_snowflake_reader'), (2, 'regress_snowflake_owner');
INSERT INTO papers VALUES ('red', 'for the reader'), ('blue', 'for the owner');
GRANT SELECT ON ALL TABLES IN SCHEMA attached TO PUBLIC;

CREATE TRIGGER "On key" BEFORE UPDATE OF id, name ON teams FOR EACH ROW EXECUTE FUNCTION noted('it''s', '\');
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON teams DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.id > 2) EXECUTE FUNCTION noted();
CREATE TRIGGER moved AFTER UPDATE ON members FOR EACH ROW WHEN (OLD.team_id <> NEW.team_id) EXECUTE FUNCTION noted();
CREATE TRIGGER untouched AFTER DELETE ON teams EXECUTE FUNCTION noted();
CREATE TRIGGER instead INSTEAD OF DELETE ON team_ids FOR EACH ROW EXECUTE FUNCTION noted();
ALTER TABLE teams DISABLE TRIGGER "On key";
ALTER TABLE members_all ENABLE REPLICA TRIGGER moved;
COMMENT ON TRIGGER "On key" ON teams IS 'a trigger''s comment';
COMMENT ON TRIGGER moved ON members_all IS 'on a partition';
COMMENT ON CONSTRAINT late ON teams IS 'a constraint';

-- The second policy is on a table that is not widened, and reads a view that is made again.
CREATE POLICY "Not first" ON teams AS RESTRICTIVE FOR UPDATE TO regress_snowflake_reader, regress_snowflake_owner
    USING (id > 1) WITH CHECK (id < 9000000000000000000);
CREATE POLICY own ON papers FOR SELECT
    USING (EXISTS (SELECT FROM members JOIN team_ids t ON t.id = team_id WHERE who = current_user AND t.name = team));
COMMENT ON POLICY own ON papers IS 'a policy';
ALTER TABLE papers ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE MATERIALIZED VIEW digest AS SELECT id, body FROM papers JOIN teams ON name = team;

CREATE FUNCTION attachments() RETURNS text[] LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT concat_ws(' ', pg_get_triggerdef(oid), tgenabled, obj_description(oid, 'pg_trigger'),
                         obj_description(tgconstraint, 'pg_constraint'))
        FROM pg_trigger WHERE tgfoid = 'noted'::regproc
        UNION ALL
        SELECT concat_ws(' ', p, obj_description(o.oid, 'pg_policy'))
        FROM pg_policies p JOIN pg_policy o ON polname = policyname WHERE schemaname = 'attached' ORDER BY 1)
$$;
SELECT attachments() AS before, oid AS untouched FROM pg_trigger WHERE tgname = 'untouched' \gset
SELECT undo FROM snowflake_convert_schema('attached', 5, widen => true) \gset
SELECT cardinality(attachments()), attachments() = :'before', oid = :untouched FROM pg_trigger WHERE tgname = 'untouched';
SELECT pg_typeof(id), body FROM digest;
SET ROLE regress_snowflake_reader;
SELECT body FROM papers;
SET ROLE regress_snowflake_owner;
BEGIN;
INSERT INTO teams (name) VALUES ('green');
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK;

SELECT run(:'undo');
SELECT pg_typeof(id), attachments() = :'before' FROM digest;

-- A policy on someone else's table cannot be carried over.
RESET ROLE;
ALTER TABLE papers OWNER TO regress_snowflake_reader;
SET ROLE regress_snowflake_owner;
SELECT failure($$SELECT snowflake_convert_schema('attached', 5, widen => true, dry_run => true)$$);

RESET ROLE;
DROP SCHEMA attached CASCADE;
DROP ROLE regress_snowflake_owner, regress_snowflake_reader;
