--
-- Keeping other roles' code from running with the caller's rights.
--
-- To plan a query on a table, to alter it, or just to parse a constant of a domain's
-- array type can run code that its owner chose.  That does no harm if the owner could
-- act as the caller anyway.  Any other role is "lesser", and its code runs as itself,
-- as it does in ANALYZE.  SET ROLE would be no fence, since the code could reset it.
--

CREATE FUNCTION snowflake_catalog.is_lesser(role oid) RETURNS boolean
    STABLE LANGUAGE sql RETURN NOT pg_has_role(role, current_user, 'MEMBER');
COMMENT ON FUNCTION snowflake_catalog.is_lesser IS 'whether a role is unable to act as the current one';

-- The rollback takes back whatever the code left in our session, such as a setting or a
-- deferred trigger, and lets go of its locks.  Only a prepared statement would outlive it.
-- A null role stands for the caller.
CREATE FUNCTION snowflake_catalog.ask_as(role oid, query text, path text DEFAULT 'pg_catalog, pg_temp') RETURNS text
    LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET client_min_messages = error SET check_function_bodies = off AS $$
DECLARE
    prepared CONSTANT text[] := ARRAY(SELECT (name, statement)::text FROM pg_prepared_statements);
    planted text;
    answer text;
BEGIN
    IF snowflake_catalog.is_lesser(role) THEN
        EXECUTE format('CREATE FUNCTION pg_temp.snowflake_fence() RETURNS text SECURITY DEFINER LANGUAGE sql AS %L',
                       query);
        EXECUTE format('ALTER FUNCTION pg_temp.snowflake_fence() OWNER TO %s', role::regrole);
        query := 'SELECT pg_temp.snowflake_fence()';
    END IF;
    PERFORM set_config('check_function_bodies', 'on', true), set_config('search_path', path, true);
    EXECUTE query INTO answer;

    -- PL/pgSQL rolls a block back only for an error, so we raise one that nothing else uses.
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN OTHERS OR query_canceled OR assert_failure THEN
    FOR planted IN SELECT name FROM pg_prepared_statements WHERE (name, statement)::text <> ALL (prepared) LOOP
        EXECUTE format('DEALLOCATE %I', planted);
    END LOOP;
    IF SQLSTATE <> 'SF000' THEN
        RAISE;
    END IF;
    RETURN answer;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.ask_as IS 'the one value of a query, run as a role and then rolled back';

CREATE FUNCTION snowflake_catalog.run_under(statement text, path text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE statement;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_under IS 'runs a statement with a search_path';

-- A change cannot be rolled back, so it needs a better fence.  PostgreSQL builds an index
-- as the table's owner, and keeps the code that it runs from leaving anything in the
-- session.  So we run the statement by indexing a table of one row.  The function must be
-- temporary, or anyone could use it to pass a statement off as immutable.
CREATE FUNCTION snowflake_catalog.run_as(role regrole, statement text, path text DEFAULT current_setting('search_path'))
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CREATE TEMPORARY TABLE snowflake_fence AS SELECT statement AS command, path AS schemas;
    CREATE FUNCTION pg_temp.snowflake_fence(text, text) RETURNS boolean IMMUTABLE LANGUAGE sql
        AS 'SELECT snowflake_catalog.run_under($1, $2) IS NULL';
    GRANT EXECUTE ON FUNCTION pg_temp.snowflake_fence(text, text) TO PUBLIC;
    EXECUTE format('ALTER TABLE pg_temp.snowflake_fence OWNER TO %s', role);
    CREATE INDEX ON pg_temp.snowflake_fence (pg_temp.snowflake_fence(command, schemas));
    DROP TABLE pg_temp.snowflake_fence;
    DROP FUNCTION pg_temp.snowflake_fence(text, text);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_as IS 'runs a statement as a role, which cannot reach the caller''s session';

-- The planner calls the immutable functions in a table's indexes, statistics and partition key, and in its constraints
-- if it tries to exclude the table.  Above read committed, our snapshot may not show them all.
CREATE FUNCTION snowflake_catalog.is_safe_to_read(relation regclass, reader oid) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT NOT EXISTS (
        SELECT FROM snowflake_catalog.family(relation) member JOIN pg_class c ON c.oid = member
        WHERE NOT pg_has_role(relowner, reader, 'MEMBER')
          AND (current_setting('transaction_isolation') <> 'read committed' OR EXISTS (
              SELECT FROM (SELECT classid, objid FROM pg_depend
                           WHERE (refclassid, refobjid) = ('pg_class'::regclass, member)
                             AND (classid IN ('pg_class'::regclass, 'pg_statistic_ext'::regclass)
                                  OR classid = 'pg_constraint'::regclass AND (member <> relation OR relhassubclass
                                      OR current_setting('constraint_exclusion') = 'on'))
                           UNION SELECT 'pg_class'::regclass, member) part
              JOIN pg_depend used USING (classid, objid)
              LEFT JOIN pg_proc p ON (used.refclassid, used.refobjid) = ('pg_proc'::regclass, p.oid)
              LEFT JOIN pg_operator o ON (used.refclassid, used.refobjid) = ('pg_operator'::regclass, o.oid)
              WHERE NOT pg_has_role(coalesce(proowner, oprowner), reader, 'MEMBER'))));
END;
COMMENT ON FUNCTION snowflake_catalog.is_safe_to_read
    IS 'whether a role can query a table and run no lesser one''s code';

-- The query is the table's name between two texts.  If it must be run as the owners, there is an answer for each
-- partition.  A policy that hid rows would falsify it, so that is an error.
CREATE FUNCTION snowflake_catalog.read_table(relation regclass, before text, after text DEFAULT '') RETURNS SETOF text
    ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off AS $$
DECLARE
    answer text;
BEGIN
    IF EXISTS (SELECT FROM snowflake_catalog.family(relation) member
               WHERE snowflake_catalog.is_lesser((SELECT relowner FROM pg_class WHERE oid = member))) THEN
        -- This keeps new indexes out while we look, but no reader or writer.
        EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE NOWAIT', relation);
        IF NOT snowflake_catalog.is_safe_to_read(relation, to_regrole(quote_ident(current_user))) THEN
            RAISE wrong_object_type;
        END IF;
    END IF;
    EXECUTE concat_ws(' ', before, relation, after) INTO answer;
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        RETURN NEXT answer;
    WHEN lock_not_available OR wrong_object_type THEN
        RETURN QUERY SELECT snowflake_catalog.ask_as(relowner, concat_ws(' ', before, 'ONLY', member, after))
        FROM snowflake_catalog.family(relation) member JOIN pg_class c ON c.oid = member WHERE relkind <> 'p';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.read_table
    IS 'the one value of a query on a table, which runs no code as the caller';

-- What a partition only inherits is its parent's.
CREATE FUNCTION snowflake_catalog.has_expressions(relation regclass) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = relation AND contype IN ('c', 'x') AND conislocal)
        OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = relation)
        OR EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = relation AND partexprs IS NOT NULL)
        OR EXISTS (SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid
                   JOIN pg_opclass o ON o.oid = ANY (indclass)
                   WHERE indrelid = relation AND NOT relispartition
                     AND (indexprs IS NOT NULL OR indpred IS NOT NULL OR NOT opcdefault));
END;
COMMENT ON FUNCTION snowflake_catalog.has_expressions
    IS 'whether a table has parts that are more than its bare columns';

-- Under our search_path, PostgreSQL prints every type with its schema, except its own.
CREATE FUNCTION snowflake_catalog.uses_own_types(statement text) RETURNS boolean
    IMMUTABLE STRICT LANGUAGE sql RETURN statement ~ '(''::| TYPE )("|[a-z0-9_]+[.])';
COMMENT ON FUNCTION snowflake_catalog.uses_own_types IS 'whether a statement may check a value against a domain';

-- "Partners" are the tables that the statement reads to check a foreign key.  Only the owner of the one table can run
-- it, so the code of any other owner leaves no safe way.
CREATE FUNCTION snowflake_catalog.as_owner(relation regclass, statement text, partners regclass[] DEFAULT '{}')
    RETURNS text STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner CONSTANT regrole := (SELECT relowner FROM pg_class WHERE oid = relation);
    with_code CONSTANT regclass[] := ARRAY(
        SELECT member FROM snowflake_catalog.family(relation) member JOIN pg_class c ON c.oid = member
        WHERE relkind NOT IN ('v', 'm') AND snowflake_catalog.is_lesser(relowner)
          AND (current_setting('transaction_isolation') <> 'read committed'
               OR snowflake_catalog.has_expressions(member)));
    other record;
BEGIN
    FOR other IN
        SELECT oid::regclass AS relid, relowner::regrole FROM pg_class WHERE oid = ANY ((with_code || partners)::oid[])
        AND CASE WHEN oid = ANY (with_code::oid[]) THEN NOT pg_has_role(relowner, owner, 'MEMBER')
                 ELSE NOT snowflake_catalog.is_safe_to_read(oid, owner) END
    LOOP
        RAISE insufficient_privilege USING
            MESSAGE = format('changing %s could run the code of role %s with the rights of %s', relation,
                             other.relowner, owner),
            DETAIL = format('It reads %s, whose indexes, constraints or statistics can call functions.', other.relid),
            HINT = CASE current_setting('transaction_isolation') WHEN 'read committed'
                THEN 'Drop those, or the foreign key between the tables, and restore them afterwards.'
                ELSE 'Try again at read committed, where they can be seen.' END;
    END LOOP;

    IF snowflake_catalog.is_lesser(owner) AND (with_code <> '{}' OR snowflake_catalog.uses_own_types(statement)
        OR EXISTS (SELECT FROM unnest(partners) partner
                   WHERE NOT snowflake_catalog.is_safe_to_read(partner, to_regrole(quote_ident(current_user))))) THEN
        RETURN format('SELECT snowflake_catalog.run_as(%L, %L)', owner, statement);
    END IF;
    RETURN statement;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.as_owner IS 'a statement on a table or view, fenced if it may run code';
