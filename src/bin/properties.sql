--
-- Carrying what a dump of the schema leaves out: the database's own properties, publications, sequences and the mark.
--
-- The routines come in pairs, such as settings and carry_settings.  The first reads the old database, and the second
-- changes the new database.  Properties and publications are carried when the copy is made.  The cut-over carries only
-- those that have changed since, so that what the user has set on the copy stays.
--

-- Returns the settings of this database and of roles.  is_local is true for those that were made for this database.
-- The others come first, so that the local settings override them: our own two settings, and roles' settings for the
-- whole server.  carry_settings carries a role's server-wide setting only if the new server's differs.
CREATE FUNCTION pg_temp.settings() RETURNS TABLE (role name, name text, value text, is_local boolean)
    LANGUAGE sql AS $$
    SELECT NULL, name, current_setting(name, true), false
    FROM unnest('{snowflake_id.shard, snowflake_id.owner}'::text[]) name
    WHERE pg_temp.edition() = 'C' AND current_setting(name, true) NOT IN ('', '-1')
    UNION ALL
    (SELECT rolname, option_name, option_value, setdatabase <> 0
     FROM pg_db_role_setting LEFT JOIN pg_roles r ON r.oid = setrole, pg_options_to_table(setconfig)
     WHERE setdatabase = (SELECT oid FROM this_database) OR setdatabase = 0 AND setrole <> 0 ORDER BY setdatabase)
$$;

-- Returns an array, since a role can have the same setting both for the whole server and for this database.
CREATE FUNCTION pg_temp.values_of(settings jsonb, role name, name text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT coalesce(jsonb_agg(s), '[]') FROM jsonb_array_elements(settings) s
    WHERE s @> jsonb_build_object('role', role, 'name', name)
$$;

CREATE FUNCTION pg_temp.carry_settings(present jsonb, former jsonb) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s record;
    target text;
BEGIN
    PERFORM pg_temp.run(format('ALTER ROLE %s IN DATABASE %I RESET %I', coalesce(quote_ident(role), 'ALL'),
                               current_database(), name))
    FROM pg_temp.settings()
    WHERE is_local AND pg_temp.values_of(former, role, name) NOT IN ('[]', pg_temp.values_of(present, role, name));

    FOR s IN
        SELECT * FROM jsonb_to_recordset(present) s (role name, name text, value text, is_local boolean)
        WHERE (role IS NULL OR role IN (SELECT rolname FROM pg_roles))
          AND pg_temp.values_of(former, role, name) <> pg_temp.values_of(present, role, name)
          AND (is_local OR role IS NULL OR (role, name, value, false) NOT IN (
              SELECT * FROM pg_temp.settings() WHERE role IS NOT NULL))
    LOOP
        target := format('ALTER ROLE %s IN DATABASE %I SET %I', coalesce(quote_ident(s.role), 'ALL'),
                         current_database(), s.name);

        -- These settings are lists, and SET would take a quoted list for a single name.  So use FROM CURRENT.
        IF s.name ~ '^(search_path|temp_tablespaces|\w+_preload_libraries)$' THEN
            target := target || ' FROM CURRENT';
            PERFORM set_config(s.name, s.value, true);
            EXECUTE target;
            SET LOCAL search_path TO DEFAULT;
        ELSE
            EXECUTE format('%s = %L', target, s.value);
        END IF;
        IF s.role IS NULL AND s.name IN ('snowflake_id.shard', 'snowflake_id.owner') THEN
            PERFORM set_config(s.name, s.value, false);
        END IF;
    END LOOP;
END
$$;

CREATE FUNCTION pg_temp.usual_path() RETURNS text LANGUAGE sql AS $$
    SELECT coalesce((SELECT value FROM pg_temp.settings() WHERE role IS NULL AND name = 'search_path'),
                    '"$user", public')
$$;

CREATE FUNCTION pg_temp.role_name(role oid) RETURNS text LANGUAGE sql AS $$
    SELECT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END
$$;

CREATE TEMPORARY VIEW privileges AS SELECT coalesce(datacl, acldefault('d', datdba)) AS acl FROM this_database;

CREATE FUNCTION pg_temp.carry_privileges(wanted aclitem[]) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.run(VARIADIC ARRAY(
        SELECT format('REVOKE ALL ON DATABASE %I FROM %s CASCADE', current_database(), pg_temp.role_name(grantee))
        FROM aclexplode(acl)
    ) || ARRAY(
        SELECT format('SET LOCAL ROLE %s; GRANT %s ON DATABASE %I TO %s%s; SET LOCAL ROLE NONE', grantor::regrole,
                      privilege_type, current_database(), pg_temp.role_name(grantee),
                      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(nullif(wanted, '{}'))))
    FROM privileges WHERE acl <> wanted
$$;

-- Returns the statements that make a publication again.  They run after the conversion, since a publication's column
-- list or row filter would keep a column from being widened.  Catalog columns that an older server lacks are read
-- through JSON, where a missing column is just null.
CREATE FUNCTION pg_temp.plan_publication(publication oid) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    p record;
    member record;
    filter text;
BEGIN
    SELECT *, to_jsonb(u) AS fields INTO p FROM pg_publication u WHERE oid = publication;
    RETURN NEXT format('CREATE PUBLICATION %I %s WITH (publish = %L, publish_via_partition_root = %L%s)',
        p.pubname, 'FOR ' || nullif(concat_ws(', ', CASE WHEN p.puballtables THEN 'ALL TABLES' END,
            CASE WHEN p.fields ->> 'puballsequences' = 'true' THEN 'ALL SEQUENCES' END), ''),
        concat_ws(', ', CASE WHEN p.pubinsert THEN 'insert' END, CASE WHEN p.pubupdate THEN 'update' END,
                  CASE WHEN p.pubdelete THEN 'delete' END, CASE WHEN p.pubtruncate THEN 'truncate' END),
        p.pubviaroot::text,
        CASE p.fields ->> 'pubgencols' WHEN 's' THEN ', publish_generated_columns = stored' END);
    RETURN NEXT format('COMMENT ON PUBLICATION %I IS %L', p.pubname, obj_description(p.oid, 'pg_publication'));

    FOR member IN SELECT *, to_jsonb(r) AS fields FROM pg_publication_rel r WHERE prpubid = p.oid LOOP
        filter := NULL;
        IF member.fields ->> 'prqual' IS NOT NULL THEN
            filter := format('WHERE (%s)', pg_get_expr(member.prqual, member.prrelid));
        END IF;
        RETURN NEXT format('ALTER PUBLICATION %I ADD TABLE ONLY %s %s %s', p.pubname, member.prrelid::regclass,
            (SELECT '(' || string_agg(quote_ident(attname), ', ') || ')' FROM pg_attribute
             WHERE attrelid = member.prrelid AND member.fields -> 'prattrs' @> to_jsonb(attnum)), filter);
    END LOOP;
    IF pg_temp.has_relation('pg_catalog', 'pg_publication_namespace') THEN
        RETURN QUERY SELECT format('ALTER PUBLICATION %I ADD TABLES IN SCHEMA %s', p.pubname, pnnspid::regnamespace)
                     FROM pg_publication_namespace WHERE pnpubid = p.oid;
    END IF;
    RETURN NEXT format('ALTER PUBLICATION %I OWNER TO %s', p.pubname, p.pubowner::regrole);
END
$$;

CREATE FUNCTION pg_temp.publications() RETURNS jsonb LANGUAGE sql AS $$
    SELECT coalesce(jsonb_object_agg(pubname, ARRAY(SELECT pg_temp.plan_publication(oid))), '{}')
    FROM pg_publication WHERE pubname <> 'snowflake_convert_online'
$$;

CREATE FUNCTION pg_temp.carry_publications(publications jsonb, former jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT count(pg_temp.run(VARIADIC format('DROP PUBLICATION IF EXISTS %I', key)
                                      || ARRAY(SELECT jsonb_array_elements_text(p.value))))
    FROM jsonb_each(publications) p FULL JOIN jsonb_each(former) f USING (key) WHERE p.value IS DISTINCT FROM f.value
$$;

CREATE FUNCTION pg_temp.sequences() RETURNS TABLE (sequence regclass, last_value bigint, is_called boolean)
    LANGUAGE plpgsql AS $$
BEGIN
    FOR sequence IN SELECT oid FROM pg_class WHERE relkind = 'S' AND relpersistence <> 't' LOOP
        EXECUTE format('SELECT last_value, is_called FROM %s', sequence) INTO last_value, is_called;
        RETURN NEXT;
    END LOOP;
END
$$;

-- The plain edition's position is one of these sequences.  A converted identity column has lost its sequence, so
-- to_regclass gives null for it, and setval does nothing.
CREATE FUNCTION pg_temp.carry_sequences(sequences jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT count(setval(to_regclass(sequence), last_value, is_called))
    FROM jsonb_to_recordset(sequences) s (sequence text, last_value bigint, is_called boolean)
$$;

CREATE TEMPORARY VIEW extension AS
SELECT extnamespace::regnamespace AS schema FROM pg_extension WHERE extname = 'snowflake_id';

CREATE FUNCTION pg_temp.mark() RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.edition() = 'C' THEN
        RETURN (SELECT greatest(max(mark), clock_timestamp()) FROM snowflake_catalog.mark);
    END IF;
    RETURN NULL;
END
$$;

-- The old database's mark is a little ahead of the clock, so the new database may have to wait before it can mint.
CREATE FUNCTION pg_temp.advance_to(mark timestamptz) RETURNS void STRICT LANGUAGE plpgsql AS $$
DECLARE
    schema CONSTANT regnamespace := (TABLE extension);
    problem text;
BEGIN
    EXECUTE format('SELECT %s.snowflake_advance($1, true)', schema) USING mark;
    IF mark < clock_timestamp() + interval '5 seconds' THEN
        PERFORM pg_sleep_until(mark - interval '0.5 seconds');
    END IF;
    EXECUTE format('SELECT problem FROM %1$s.snowflake_status(%2$L::%1$s.snowflake_layout) WHERE NOT can_mint', schema,
                   'default') INTO problem;
    PERFORM pg_temp.refuse('the new database could not mint', array_remove(ARRAY[problem], NULL),
                           'Compare the two servers'' clocks, and their snowflake_id.max_lead.');
END
$$;

-- Carries the database's owner, comment and privileges.  The connection limit is not carried here, since it keeps the
-- copy closed until the cut-over.
CREATE FUNCTION pg_temp.carry_owner(old jsonb, former jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.run(format('ALTER DATABASE %I OWNER TO %s', current_database(), old ->> 'owner'))
    WHERE old -> 'owner' IS DISTINCT FROM former -> 'owner';
    SELECT pg_temp.run(format('COMMENT ON DATABASE %I IS %L', current_database(), old ->> 'comment'))
    WHERE old -> 'comment' IS DISTINCT FROM former -> 'comment';
    SELECT pg_temp.carry_privileges((old ->> 'privileges')::aclitem[])
    WHERE old -> 'privileges' IS DISTINCT FROM former -> 'privileges'
$$;

CREATE FUNCTION pg_temp.carry_changes(old jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.carry_owner(old, carried), pg_temp.carry_settings(old -> 'settings', carried -> 'settings'),
           pg_temp.carry_publications(old -> 'publications', carried -> 'publications')
    FROM snowflake_convert_online.state;
    UPDATE snowflake_convert_online.state SET carried = old
$$;
