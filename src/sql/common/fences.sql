--
-- Keeping other roles' code from running with the caller's rights.
--
-- Planning a query on a table, or altering the table, can run code that its owner chose.  So can merely parsing a
-- constant of a domain's array type.  That does no harm if the owner could act as the caller anyway.  We call any other
-- role "lesser".  A lesser role's code must run as that role, as it does in ANALYZE.  A "fence" is a way to switch to a
-- role that the code cannot undo.  SET ROLE is not a fence, since the code could run RESET ROLE.
--
-- Beyond that, we keep to PostgreSQL's own standard.  Acting as a table's owner, a routine may do whatever the same DDL
-- would do if that owner typed it.  That includes checking a foreign key to or from another role's table, which can run
-- that other role's code.
--

-- A fence is made of a short-lived function or table, whose ownership we hand to the role.  Unless we are a superuser,
-- PostgreSQL allows that only in a schema where the role could have created the object itself.  Any such schema will
-- do, since no other transaction ever sees the fence.
CREATE FUNCTION snowflake_catalog.fence_name(role oid) RETURNS text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    creator CONSTANT oid := CASE WHEN (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
                                 THEN to_regrole(quote_ident(current_user)) ELSE role END;
    schema text := 'pg_temp';
BEGIN
    IF NOT (has_database_privilege(current_database(), 'TEMP')
            AND has_database_privilege(creator, current_database(), 'TEMP')) THEN
        SELECT oid::regnamespace INTO schema FROM pg_namespace
        WHERE NOT starts_with(nspname, 'pg_')
          AND has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE')
          AND has_schema_privilege(creator, oid, 'CREATE') AND has_schema_privilege(creator, oid, 'USAGE')
        ORDER BY oid LIMIT 1;
    END IF;
    IF schema IS NULL THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('cannot act as role %s, whose code must not run with your rights', role::regrole),
            HINT = 'Run this as that role, or give it the right to create objects in some schema.';
    END IF;
    RETURN format('%s.snowflake_fence_%s', schema, pg_backend_pid());
END
$$;
COMMENT ON FUNCTION snowflake_catalog.fence_name IS 'a name under which a fence can be made for a role';

-- For a lesser role, the query runs in a SECURITY DEFINER function that the role owns.  For any other role, or a null,
-- it runs as the caller.
--
-- The rollback undoes whatever the role's code left in our session, such as a setting or a deferred trigger, and
-- releases its locks on tables.  A prepared statement would survive the rollback, so we deallocate any that are new.
CREATE FUNCTION snowflake_catalog.ask_as(role oid, query text, path text DEFAULT 'pg_catalog, pg_temp') RETURNS text
    LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET client_min_messages = error SET check_function_bodies = off AS $$
DECLARE
    prepared CONSTANT text[] := ARRAY(SELECT (name, statement)::text FROM pg_prepared_statements);
    fence text;
    planted text;
    answer text;
BEGIN
    IF snowflake_catalog.is_lesser(role) THEN
        fence := snowflake_catalog.fence_name(role);
        EXECUTE format('CREATE FUNCTION %s() RETURNS text SECURITY DEFINER LANGUAGE sql AS %L', fence, query);
        EXECUTE format('ALTER FUNCTION %s() OWNER TO %s', fence, role::regrole);
        query := format('SELECT %s()', fence);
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

-- This is for a statement whose effect must stay, so it cannot rely on a rollback as ask_as does.  Instead we run the
-- statement from an index expression, on a table of one row that the role owns.  PostgreSQL builds an index as the
-- table's owner, and keeps the code that it runs from leaving settings, temporary tables and the like in the session.
--
-- The index's function must be dropped afterwards, or anyone could use it to pass a statement off as immutable.
CREATE FUNCTION snowflake_catalog.run_as(role regrole, statement text, path text DEFAULT current_setting('search_path'))
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fence CONSTANT text := snowflake_catalog.fence_name(role);
BEGIN
    EXECUTE format('CREATE %s TABLE %s AS SELECT %L::text AS command, %L::text AS schemas',
                   CASE WHEN starts_with(fence, 'pg_temp.') THEN 'TEMPORARY' ELSE 'UNLOGGED' END,
                   fence, statement, path);
    EXECUTE format('CREATE FUNCTION %s(text, text) RETURNS boolean IMMUTABLE LANGUAGE sql AS %L', fence,
                   'SELECT snowflake_catalog.run_under($1, $2) IS NULL');
    EXECUTE format('GRANT EXECUTE ON FUNCTION %s(text, text) TO PUBLIC', fence);
    EXECUTE format('ALTER TABLE %s OWNER TO %s', fence, role);
    EXECUTE format('CREATE INDEX ON %1$s (%1$s(command, schemas))', fence);
    EXECUTE format('DROP TABLE %1$s; DROP FUNCTION %1$s(text, text)', fence);
EXCEPTION WHEN insufficient_privilege THEN
    RAISE insufficient_privilege USING
        MESSAGE = SQLERRM,
        DETAIL = format('This had to run as role %s, so that its code could not use your rights: %s', role, statement);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_as IS 'runs a statement as a role, which cannot reach the caller''s session';

-- The planner calls the immutable functions in a table's indexes, statistics and partition key.  It calls those in the
-- table's constraints too, if it tries constraint exclusion.  So a lesser role's table is unsafe if any of these uses a
-- lesser role's function or operator.  Above read committed it is always unsafe, since our snapshot may not show them
-- all.  A lesser role's view is unsafe too, and so is such a role's cast for a column's type, since either can call
-- anything.
CREATE FUNCTION snowflake_catalog.is_safe_to_query(relation regclass) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT NOT EXISTS (
        SELECT FROM snowflake_catalog.family(relation) member JOIN pg_class c ON c.oid = member
        WHERE snowflake_catalog.is_lesser(relowner)
          AND (current_setting('transaction_isolation') <> 'read committed' OR relkind = 'v' OR EXISTS (
              SELECT FROM pg_attribute, snowflake_catalog.domain_chain(atttypid) type
              JOIN pg_cast ON type IN (castsource, casttarget) JOIN pg_proc p ON p.oid = castfunc
              WHERE attrelid = member AND atttypid >= 16384 AND snowflake_catalog.is_lesser(proowner)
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
              WHERE snowflake_catalog.is_lesser(coalesce(proowner, oprowner)))));
END;
COMMENT ON FUNCTION snowflake_catalog.is_safe_to_query IS 'whether a query on a table runs no lesser role''s code';

-- The query is "before", the table's name and "after", as in 'SELECT max(id) FROM', orders, 'WHERE id > 0'.  If the
-- caller can safely run the query, there is one result.  If not, we raise an error to reach the handler.  That queries
-- the table and each of its descendants separately, as their owners, and the caller must combine the results.
--
-- row_security is off, so that a policy which would hide rows causes an error rather than a false answer.
CREATE FUNCTION snowflake_catalog.read_table(relation regclass, before text, after text DEFAULT '') RETURNS SETOF text
    ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off AS $$
DECLARE
    answer text;
BEGIN
    -- To plan a query on a partition that is itself partitioned, the planner evaluates the expressions in its
    -- ancestors' partition keys.  Those may be a lesser role's code.
    IF EXISTS (SELECT FROM pg_partition_ancestors(relation) JOIN pg_partitioned_table ON partrelid = relid
               JOIN pg_class c ON c.oid = relid
               WHERE relid <> relation AND partexprs IS NOT NULL AND snowflake_catalog.is_lesser(relowner)) THEN
        RAISE wrong_object_type;
    END IF;
    IF EXISTS (SELECT FROM snowflake_catalog.family(relation) member
               WHERE snowflake_catalog.is_lesser((SELECT relowner FROM pg_class WHERE oid = member))) THEN
        -- This lock keeps anyone from adding an index between our check and our query.  It blocks no reader or writer.
        EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE NOWAIT', relation);
        IF NOT snowflake_catalog.is_safe_to_query(relation) THEN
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

-- Constraints and indexes that a partition only inherits do not count.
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

-- This looks for a constant's or column's type that is quoted or has a schema.  Under our search_path, only a
-- user-defined type is printed with its schema.
CREATE FUNCTION snowflake_catalog.uses_own_types(statement text) RETURNS boolean
    IMMUTABLE STRICT LANGUAGE sql RETURN statement ~ '(''::| TYPE )("|[a-z0-9_]+[.])';
COMMENT ON FUNCTION snowflake_catalog.uses_own_types IS 'whether a statement may check a value against a domain';

-- Returns the statement wrapped in run_as if it could run a lesser role's code, and otherwise unchanged.  A fence takes
-- time and makes a plan hard to read, so we leave it out where we can.  But a table can lead to a function in too many
-- ways to list.  So a lesser role's table is always fenced if any lesser role owns any function.
CREATE FUNCTION snowflake_catalog.fenced(relation regclass, statement text) RETURNS text
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    subject CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = relation);
BEGIN
    IF snowflake_catalog.is_lesser(subject.relowner) AND (
        snowflake_catalog.uses_own_types(statement)
        OR subject.relkind IN ('r', 'p') AND (
            current_setting('transaction_isolation') <> 'read committed'
            OR EXISTS (SELECT FROM snowflake_catalog.family(relation) member
                       WHERE snowflake_catalog.has_expressions(member))
            OR EXISTS (SELECT FROM (SELECT DISTINCT proowner FROM pg_proc WHERE oid >= 16384 OFFSET 0) p
                       WHERE snowflake_catalog.is_lesser(proowner)))) THEN
        RETURN format('SELECT snowflake_catalog.run_as(%L, %L)', subject.relowner::regrole, statement);
    END IF;
    RETURN statement;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.fenced IS 'a statement on a table or view, as its owner if it may run code';

CREATE FUNCTION snowflake_catalog.parsed_as_owner(relation regclass, statement text) RETURNS text
    STABLE LANGUAGE sql RETURN CASE WHEN snowflake_catalog.uses_own_types(statement)
                                    THEN snowflake_catalog.fenced(relation, statement) ELSE statement END;
COMMENT ON FUNCTION snowflake_catalog.parsed_as_owner IS 'fenced, for a statement that runs code only when parsed';
