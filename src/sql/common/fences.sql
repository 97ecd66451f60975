--
-- Keeping other roles' code from running with the caller's rights.
--
-- To plan a query on a table, to alter it, or just to parse a constant of a domain's
-- array type can run code that its owner chose.  That does no harm if the owner could
-- act as the caller anyway.  Any other role is "lesser", and its code runs as itself,
-- as it does in ANALYZE.  SET ROLE would be no fence, since the code could reset it.
--

-- The rollback takes back whatever the code left in our session, such as a setting or a
-- deferred trigger, and lets go of its locks on tables.  A prepared statement would outlive it.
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
-- as the table's owner, and keeps the code that it runs from leaving settings, tables and
-- the like in the session.  So we run the statement by indexing a table of one row.  The
-- function must be temporary, or anyone could use it to pass a statement off as immutable.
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
EXCEPTION WHEN insufficient_privilege THEN
    RAISE insufficient_privilege USING
        MESSAGE = SQLERRM,
        DETAIL = format('This had to run as role %s, so that its code could not use your rights: %s', role, statement),
        HINT = 'That role needs the rights to run it, and to create temporary tables unless you are a superuser.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_as IS 'runs a statement as a role, which cannot reach the caller''s session';

-- The planner calls the immutable functions in a table's indexes, statistics and partition key, and in its constraints
-- if it tries to exclude the table.  Above read committed, our snapshot may not show them all.  A view, or a cast of
-- a column's type, can call anything.
CREATE FUNCTION snowflake_catalog.is_safe_to_read(relation regclass, reader oid) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT NOT EXISTS (
        SELECT FROM snowflake_catalog.family(relation) member JOIN pg_class c ON c.oid = member
        WHERE NOT snowflake_catalog.can_act_as(relowner, reader)
          AND (current_setting('transaction_isolation') <> 'read committed' OR relkind = 'v' OR EXISTS (
              SELECT FROM pg_attribute, snowflake_catalog.domain_chain(atttypid) type
              JOIN pg_cast ON type IN (castsource, casttarget) JOIN pg_proc p ON p.oid = castfunc
              WHERE attrelid = member AND atttypid >= 16384 AND NOT snowflake_catalog.can_act_as(proowner, reader)
          ) OR EXISTS (
              SELECT FROM (SELECT classid, objid FROM pg_depend
                           WHERE (refclassid, refobjid) = ('pg_class'::regclass, member)
                             AND (classid IN ('pg_class'::regclass, 'pg_statistic_ext'::regclass)
                                  OR classid = 'pg_constraint'::regclass AND (member <> relation OR relhassubclass
                                      OR current_setting('constraint_exclusion') = 'on'))
                           UNION SELECT 'pg_class'::regclass, member) part
              JOIN pg_depend used USING (classid, objid)
              LEFT JOIN pg_proc p ON (used.refclassid, used.refobjid) = ('pg_proc'::regclass, p.oid)
              LEFT JOIN pg_operator o ON (used.refclassid, used.refobjid) = ('pg_operator'::regclass, o.oid)
              WHERE NOT snowflake_catalog.can_act_as(coalesce(proowner, oprowner), reader))));
END;
COMMENT ON FUNCTION snowflake_catalog.is_safe_to_read
    IS 'whether a role can query a table and run no lesser one''s code';

-- The query is made of "before", the table's name and "after", as in 'SELECT max(id) FROM', orders, 'WHERE id > 0'.
-- If the caller cannot safely run it, we jump to the handler, where each partition's owner runs it and gives an answer.
-- A policy that hid rows would falsify the answer, so that is an error.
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

-- This leaves out what a partition only inherits.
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

-- Under our search_path, only a type that a user made is printed with its schema.
CREATE FUNCTION snowflake_catalog.uses_own_types(statement text) RETURNS boolean
    IMMUTABLE STRICT LANGUAGE sql RETURN statement ~ '(''::| TYPE )("|[a-z0-9_]+[.])';
COMMENT ON FUNCTION snowflake_catalog.uses_own_types IS 'whether a statement may check a value against a domain';

-- Only the relation's owner can run the statement in the caller's place.  So we refuse if it could run a third role's
-- code, which would then have that owner's rights.  Such code can be in a partition, or in a "partner", which is a
-- table that the statement reads to check a foreign key.
--
-- The fence needs rights that an owner may lack, so it is left out where there is no code to run.  But a function can
-- be reached in too many ways to list, so for a table we assume the worst if a lesser role has any function at all.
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
        AND CASE WHEN oid = ANY (with_code::oid[]) THEN NOT snowflake_catalog.can_act_as(relowner, owner)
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
        OR (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = relation) AND EXISTS (
            SELECT FROM (SELECT DISTINCT proowner FROM pg_proc WHERE oid >= 16384 OFFSET 0) p
            WHERE snowflake_catalog.is_lesser(proowner))
        OR EXISTS (SELECT FROM unnest(partners) partner
                   WHERE NOT snowflake_catalog.is_safe_to_read(partner, to_regrole(quote_ident(current_user))))) THEN
        RETURN format('SELECT snowflake_catalog.run_as(%L, %L)', owner, statement);
    END IF;
    RETURN statement;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.as_owner IS 'a statement on a table or view, fenced if it may run code';

CREATE FUNCTION snowflake_catalog.parsed_as_owner(relation regclass, statement text) RETURNS text
    STABLE LANGUAGE sql RETURN CASE WHEN snowflake_catalog.uses_own_types(statement)
                                    THEN snowflake_catalog.as_owner(relation, statement) ELSE statement END;
COMMENT ON FUNCTION snowflake_catalog.parsed_as_owner IS 'as_owner, for a statement that runs code only when parsed';
