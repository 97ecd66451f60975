--
-- Reaching a coordinator through dblink, within a time limit.
--

CREATE FUNCTION snowflake_catalog.connect_within(statement text, seconds integer) RETURNS void
    STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_connect_within';
COMMENT ON FUNCTION snowflake_catalog.connect_within IS 'runs dblink_connect with a time limit';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION snowflake_catalog.connect_within FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.connect_within TO pg_database_owner;

-- Returns a connection string for each host.  dblink cannot move on from a host that hangs, so we try the hosts one at
-- a time.  The strings include the user mapping's options, so only a role that may read those options gets them.  Any
-- other role gets one target, the foreign server's name, and dblink looks up the rest.
CREATE FUNCTION snowflake_catalog.connection_targets(coordinator name, seconds integer) RETURNS text[]
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    per_host CONSTANT text[] := '{host, hostaddr, port}';
    options text[];
    hosts integer;
BEGIN
    -- If an option is given twice, the later value wins, so the most specific options go last.
    SELECT ('connect_timeout=' || seconds) || fdwoptions || srvoptions || umoptions INTO options
    FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw JOIN pg_user_mappings m ON srvid = s.oid
    WHERE s.srvname = coordinator AND (usename = current_user OR umuser = 0) AND has_server_privilege(s.oid, 'USAGE')
      AND (umuser <> 0 OR pg_has_role(srvowner, 'USAGE'))
    ORDER BY umuser = 0 LIMIT 1;

    -- use_scram_passthrough is dblink's own option, and works only if dblink is given the server's name.
    IF options IS NULL OR array_to_string(options, ' ') LIKE '%use\_scram\_passthrough=%' THEN
        RETURN ARRAY[coordinator];
    END IF;

    SELECT coalesce(max(cardinality(string_to_array(option_value, ','))), 1) INTO hosts
    FROM pg_options_to_table(options) WHERE option_name = ANY (per_host);
    RETURN ARRAY(
        SELECT string_agg(format('%s=''%s''', option_name, regexp_replace(value, '[''\\]', '\\\&', 'g')), ' '
                          ORDER BY place)
        FROM generate_series(1, greatest(hosts, 1)) host,
             pg_options_to_table(options) WITH ORDINALITY o (option_name, option_value, place),
             LATERAL (SELECT CASE WHEN option_name = ANY (per_host) AND option_value LIKE '%,%'
                                  THEN btrim(split_part(option_value, ',', host)) ELSE option_value END) v (value)
        GROUP BY host ORDER BY host);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.connection_targets
    IS 'what to pass to dblink_connect for each host of a coordinator';

CREATE FUNCTION snowflake_catalog.connect(dblink regnamespace, link text, coordinator name, seconds integer)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hosts CONSTANT integer := cardinality(snowflake_catalog.connection_targets(coordinator, seconds));
BEGIN
    FOR host IN 1 .. hosts LOOP
        BEGIN
            -- The statement looks up the connection string itself.  If it contained the string, an error's context
            -- would put the password in the log.
            PERFORM snowflake_catalog.connect_within(
                format('SELECT %s.dblink_connect(%L::text, (snowflake_catalog.connection_targets(%L, %s))[%s])',
                       dblink, link, coordinator, seconds, host), seconds);
            RETURN;
        EXCEPTION WHEN sqlclient_unable_to_establish_sqlconnection THEN
            IF host = hosts THEN
                RAISE;
            END IF;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.connect IS 'connects to the first host of a coordinator that answers in time';

CREATE FUNCTION snowflake_catalog.ask(coordinator name, query text) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link CONSTANT text := 'snowflake_id';
    dblink regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'dblink');
    seconds integer;
    polls integer := 0;
    busy boolean;
    reply text;
    links text[];
BEGIN
    IF dblink IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'reaching a coordinator needs the dblink extension', HINT = 'Run: CREATE EXTENSION dblink;';
    END IF;
    SELECT least(coalesce(min(nullif(greatest(option_value::integer, 0), 0)), 10), 86400) INTO seconds
    FROM pg_foreign_server, pg_options_to_table(srvoptions)
    WHERE srvname = coordinator AND option_name = 'connect_timeout';

    BEGIN
        PERFORM snowflake_catalog.connect(dblink, link, coordinator, seconds);

        -- The query needs read committed, to see what was committed while it waited for its lock.  It needs
        -- lock_timeout, or it would go on waiting after we have given up.  We send it and then poll for the reply,
        -- since dblink would wait without limit.
        EXECUTE format('SELECT %s.dblink_send_query($1, $2)', dblink)
        USING link, format('SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = ''%ss''; %s',
                           seconds, query);

        -- Each of the three statements has a result.  The third is the query's, and is complete only once the
        -- transaction has committed.
        FOR result IN 1 .. 3 LOOP
            LOOP
                EXECUTE format('SELECT %s.dblink_is_busy($1) = 1', dblink) INTO busy USING link;
                EXIT WHEN NOT busy;
                IF polls >= seconds * 100 THEN
                    RAISE connection_failure USING MESSAGE = format('no reply within %s s', seconds);
                END IF;
                polls := polls + 1;
                PERFORM pg_sleep(0.01);
            END LOOP;
            EXECUTE format('SELECT reply FROM %s.dblink_get_result($1) AS r (reply text)', dblink)
            INTO STRICT reply USING link;

            -- Once it has lost the connection, libpq passes off a partial result as an empty one.
            IF reply = '' THEN
                RAISE connection_failure USING MESSAGE = 'the connection was closed';
            END IF;
        END LOOP;
        EXECUTE format('SELECT %s.dblink_disconnect($1)', dblink) USING link;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        EXECUTE format('SELECT %s.dblink_get_connections()', dblink) INTO links;
        IF link = ANY (links) THEN
            EXECUTE format('SELECT %s.dblink_disconnect($1)', dblink) USING link;
        END IF;

        -- The error 55P03 comes from the lock_timeout above.  Report it like any other failure to get a reply in time.
        IF SQLSTATE NOT LIKE '08%' AND SQLSTATE <> '55P03' THEN
            RAISE;
        END IF;
        GET STACKED DIAGNOSTICS reply = PG_EXCEPTION_DETAIL;
        RAISE USING ERRCODE = replace(SQLSTATE, '55P03', '08006'),
            MESSAGE = format('could not reach coordinator "%s": %s', coordinator, SQLERRM),
            DETAIL = coalesce(nullif(reply, ''), 'The request may or may not have arrived.'),
            HINT = 'Repeating the call is safe. Shards already held last until their lease ends.';
    END;
    RETURN reply;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.ask
    IS 'runs one query on a coordinator, within a time limit; it must return some text';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION snowflake_catalog.ask FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.ask TO pg_database_owner;
