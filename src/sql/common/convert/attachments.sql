--
-- Dropping triggers and policies, and making them again.
--
-- Like a view, a trigger or policy keeps ALTER TABLE from changing the type of a column that it reads.  We call
-- triggers and policies "attachments".
--

CREATE FUNCTION snowflake_catalog.trigger_definition(trigger oid) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    -- Each partition has a copy of its table's trigger, with a state and a comment of its own.
    WITH RECURSIVE copies AS (
        SELECT oid, tgrelid, tgname, tgenabled, tgconstraint FROM pg_trigger WHERE oid = trigger
        UNION ALL
        SELECT t.oid, t.tgrelid, t.tgname, t.tgenabled, t.tgconstraint
        FROM copies c JOIN pg_trigger t ON tgparentid = c.oid)
    SELECT pg_get_triggerdef(trigger) || ARRAY(
        SELECT statement FROM copies, format('%I ON %s', tgname, tgrelid::regclass) target, unnest(ARRAY[
            snowflake_catalog.trigger_switch(tgrelid, tgname, tgenabled),
            'COMMENT ON TRIGGER ' || target || ' IS ' || quote_literal(obj_description(oid, 'pg_trigger')),
            'COMMENT ON CONSTRAINT ' || target || ' IS '
                || quote_literal(obj_description(tgconstraint, 'pg_constraint'))
        ]) statement
        WHERE statement IS NOT NULL);
END;
COMMENT ON FUNCTION snowflake_catalog.trigger_definition IS 'the statements that make a trigger again';

CREATE FUNCTION snowflake_catalog.policy_definition(policy oid) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT array_remove(ARRAY[
        concat('CREATE POLICY ', target, CASE WHEN NOT polpermissive THEN ' AS RESTRICTIVE' END,
               ' FOR ', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                                    WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
               ' TO ', (SELECT string_agg(snowflake_catalog.role_name(role), ', ') FROM unnest(polroles) role),
               ' USING (' || pg_get_expr(polqual, polrelid) || ')',
               ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'),
        'COMMENT ON POLICY ' || target || ' IS ' || quote_literal(obj_description(oid, 'pg_policy'))], NULL)
    FROM pg_policy, format('%I ON %s', polname, polrelid::regclass) target WHERE oid = policy;
END;
COMMENT ON FUNCTION snowflake_catalog.policy_definition IS 'the statements that make a policy again';

-- The result can include other tables' policies, since a policy can read a column of any table.
CREATE FUNCTION snowflake_catalog.attachments(relations regclass[], column_names name[], views regclass[])
    RETURNS TABLE (catalog regclass, object oid, relation regclass, removal text, definition text[])
    STABLE ROWS 10 LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH pinned (classid, objid) AS MATERIALIZED (
        SELECT * FROM snowflake_catalog.dependents(relations, column_names)
        UNION
        SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (views::oid[]))
    SELECT classid, objid, tgrelid, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass),
           snowflake_catalog.trigger_definition(objid)
    FROM pinned JOIN pg_trigger t ON (t.tableoid, t.oid) = (classid, objid) WHERE tgparentid = 0
    UNION ALL
    SELECT classid, objid, polrelid, format('DROP POLICY %I ON %s', polname, polrelid::regclass),
           snowflake_catalog.policy_definition(objid)
    FROM pinned JOIN pg_policy p ON (p.tableoid, p.oid) = (classid, objid)
    ORDER BY 4;
END;
COMMENT ON FUNCTION snowflake_catalog.attachments IS 'the triggers and policies that depend on these columns or views';
