--
-- What keeps a column's type from changing.
--

CREATE FUNCTION snowflake_catalog.column_obstacles(relation regclass, column_name name, views regclass[])
    RETURNS SETOF text STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    a record;
BEGIN
    FOR a IN
        SELECT attrelid::regclass, attnum, atttypid, attinhcount, attidentity, relkind, reltype, reloftype
        FROM snowflake_catalog.family(relation) member JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_class c ON c.oid = member
    LOOP
        -- Objects that depend on the column, and that nobody would rebuild.  ALTER TABLE rebuilds indexes, constraints,
        -- statistics and the column's own default.  We rebuild triggers, policies and the given views.
        RETURN QUERY
        SELECT CASE WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
                    ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END
        FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
          AND CASE d.classid
            WHEN 'pg_class'::regclass THEN d.objsubid <> 0
            WHEN 'pg_attrdef'::regclass
                THEN (SELECT (adrelid, adnum) <> (a.attrelid, a.attnum) FROM pg_attrdef WHERE oid = d.objid)
            WHEN 'pg_rewrite'::regclass THEN NOT (r.rulename = '_RETURN' AND r.ev_class = ANY (views::oid[]))
            ELSE d.classid <> ALL ('{pg_constraint, pg_statistic_ext, pg_trigger, pg_policy}'::regclass[]::oid[]) END;

        -- A column of a partition key has an internal dependency on its own table.
        RETURN QUERY
        SELECT format('the partition key of %s', a.attrelid) FROM pg_depend
        WHERE (classid, objid, objsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
          AND refobjid = a.attrelid AND deptype = 'i';

        -- Columns elsewhere that store whole rows of this table.
        RETURN QUERY
        SELECT pg_describe_object(classid, objid, objsubid)
        FROM pg_depend JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
        WHERE refclassid = 'pg_type'::regclass AND objsubid <> 0 AND c.relkind IN ('r', 'p', 'm')
          AND refobjid IN (a.reltype, (SELECT typarray FROM pg_type WHERE oid = a.reltype));

        -- Foreign keys that refer directly to a partition.  They depend on its index, which is about to be replaced.
        RETURN QUERY
        SELECT pg_describe_object(k.tableoid, k.oid, 0) FROM pg_constraint k JOIN pg_class i ON i.oid = conindid
        WHERE confrelid = a.attrelid AND a.attnum = ANY (confkey) AND conparentid = 0 AND i.relispartition;

        RETURN QUERY
        SELECT format('domain %s (its constraints would be lost)', domain)
        FROM snowflake_catalog.domain_chain(a.atttypid) domain JOIN pg_type t ON t.oid = domain
        WHERE typnotnull OR typdefaultbin IS NOT NULL OR EXISTS (SELECT FROM pg_constraint WHERE contypid = domain);

        RETURN QUERY
        SELECT format('table %s (%s)', a.attrelid, reason) FROM (VALUES
            (a.attinhcount > 1, 'it inherits the column from two tables'),
            (a.reloftype <> 0, 'it is a typed table'),
            (a.relkind = 'f', 'it is a foreign table'),
            (a.attidentity = '' AND snowflake_catalog.is_distributed(a.attrelid)
             AND EXISTS (SELECT FROM snowflake_catalog.feeding_sequences(a.attrelid, column_name)),
             'Citus cannot widen a serial, so first drop its default and its sequence'),
            (a.relkind = 'p' AND EXISTS (SELECT FROM pg_index WHERE indrelid = a.attrelid AND NOT indisvalid
                                         AND a.attnum = ANY (indkey)), 'some of its partitions lack its index'),
            (NOT current_setting('is_superuser')::boolean AND EXISTS (
                 SELECT FROM pg_depend JOIN pg_trigger ON tgconstraint = objid AND classid = 'pg_constraint'::regclass
                 WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
                   AND tgisinternal AND tgenabled <> 'O'),
             'only a superuser could disable the triggers of its key again')) r (applies, reason)
        WHERE applies;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_obstacles
    IS 'what keeps a column''s type from changing, these views aside';

CREATE FUNCTION snowflake_catalog.view_obstacles(view regclass, views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = view);
    description CONSTANT text := pg_describe_object('pg_class'::regclass, view, 0);
BEGIN
    -- Everything that depends on the view or on its row type, except the objects that we make again.
    RETURN QUERY
    SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend d
    WHERE (refclassid, refobjid) IN (('pg_class'::regclass, view), ('pg_type'::regclass, original.reltype),
                                     ('pg_type'::regclass, (SELECT typarray FROM pg_type WHERE oid = original.reltype)))
      AND deptype <> 'i' AND NOT CASE classid
          WHEN 'pg_rewrite'::regclass THEN (SELECT rulename = '_RETURN' AND ev_class = ANY (views::oid[])
                                                   AND refclassid = 'pg_class'::regclass FROM pg_rewrite
                                                   WHERE oid = objid)
          WHEN 'pg_attrdef'::regclass THEN (SELECT adrelid = view FROM pg_attrdef WHERE oid = objid)
          WHEN 'pg_trigger'::regclass THEN refclassid = 'pg_class'::regclass
          WHEN 'pg_policy'::regclass THEN refclassid = 'pg_class'::regclass
          WHEN 'pg_class'::regclass THEN EXISTS (SELECT FROM pg_index WHERE (indexrelid, indrelid) = (objid, view))
          ELSE false END;

    RETURN QUERY
    SELECT format('%s (%s)', description, reason) FROM (VALUES
        (NOT pg_has_role(original.relowner, 'USAGE'), 'it is not yours'),
        (NOT has_schema_privilege(original.relnamespace, 'CREATE')
         OR NOT has_schema_privilege(original.relowner, original.relnamespace, 'CREATE')
            AND (NOT current_setting('is_superuser')::boolean
                 OR snowflake_catalog.uses_own_types(pg_get_viewdef(view))),
         'you and its owner need CREATE on its schema'),
        (original.relpersistence = 't', 'it is temporary'),
        (EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = ('pg_class'::regclass, view) AND deptype IN ('e', 'x')),
         'it belongs to an extension'),
        (EXISTS (SELECT FROM pg_seclabel WHERE (classoid, objoid) = ('pg_class'::regclass, view)),
         'it has a security label'),
        (EXISTS (SELECT
                 FROM (SELECT original.relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = view) a (acl),
                      aclexplode(acl) WHERE grantor <> original.relowner),
         'someone other than its owner has granted privileges on it')
    ) r (applies, reason) WHERE applies;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.view_obstacles
    IS 'what would be lost, or refused, if a view were dropped and made again';

CREATE FUNCTION snowflake_catalog.all_obstacles(relations regclass[], column_names name[], views regclass[])
    RETURNS text[] STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
    RETURN ARRAY(SELECT snowflake_catalog.column_obstacles(r, c, views) FROM unnest(relations, column_names) k (r, c))
        || ARRAY(SELECT snowflake_catalog.view_obstacles(view, views) FROM unnest(views) view);
COMMENT ON FUNCTION snowflake_catalog.all_obstacles
    IS 'the obstacles of these columns, and of the views that read them';
