--
-- Checking that this connection's libraries are recent enough for the script.
--
-- A connection keeps the libraries that it first loaded, and a server those that
-- it preloaded.  The script names only symbols that the previous release has, but
-- a connection may hold an older release still.  It would then fail further on,
-- with an error that names no remedy.
--

-- @always
DO $$
DECLARE
    library text;
    symbol text;
BEGIN
    FOR library, symbol IN VALUES
        @symbols@
    LOOP
        EXECUTE format('CREATE FUNCTION snowflake_catalog.probe() RETURNS void LANGUAGE c AS %L, %L', library, symbol);
        DROP FUNCTION snowflake_catalog.probe();
    END LOOP;
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this connection holds a library of snowflake_id that is too old for the new version',
        DETAIL = format('The library that it loaded lacks "%s".', symbol),
        HINT = 'Have every client reconnect, or restart the server if it preloads snowflake_id. Then try again.';
END
$$;
