--
-- Checking that this connection's library is recent enough for the script.
--

-- @always
-- A connection keeps the library that it first loaded, and a server keeps the library that it preloaded.  With an old
-- library, the script would fail further on, with an error that names no remedy.
DO $$
BEGIN
    CREATE FUNCTION snowflake_catalog.library_version() RETURNS text
        LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_library_version';
    IF string_to_array(snowflake_catalog.library_version(), '.')::integer[]
       < string_to_array('@version@', '.')::integer[] THEN
        RAISE undefined_function;
    END IF;

    -- This undoes the block, so that the function is not left behind.
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        NULL;
    WHEN undefined_function THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'this connection holds a library of snowflake_id that is older than version @version@',
            HINT = 'Have every client reconnect, or restart the server if it preloads snowflake_id. Then try again.';
END
$$;
