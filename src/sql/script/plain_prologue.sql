-- snowflake_id @version@, the plain SQL edition (@plain@).
--
-- Run this file as the database's owner.  It installs into the first schema of
-- search_path.  It also updates an earlier version, and repairs an installation
-- of which a part was dropped.  It is one statement, so it is all or nothing
-- under any tool.
--
-- In the script below, <q> stands for a question mark and <colon> for a colon.
-- Migration tools would take those for parameters.

DO $install$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_level CONSTANT pg_catalog.text := pg_catalog.current_setting('client_min_messages');
    callers_strings CONSTANT pg_catalog.text := pg_catalog.current_setting('standard_conforming_strings');
    target CONSTANT pg_catalog.name := pg_catalog.current_schema();

    -- The script is a string, so that the schema's name can be substituted into it, as CREATE EXTENSION does.
    script pg_catalog.text := $script$
