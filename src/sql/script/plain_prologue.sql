-- snowflake_id, the plain SQL edition.
--
-- Run this file as the database's owner.  It installs into the first schema of
-- search_path, and running it again keeps the state.  It is one statement, so
-- it is all or nothing under any tool.

DO $install$
DECLARE
    callers_path CONSTANT text := pg_catalog.current_setting('search_path');
    callers_strings CONSTANT text := pg_catalog.current_setting('standard_conforming_strings');
    target CONSTANT name := pg_catalog.current_schema();

    -- As CREATE EXTENSION does, we put the schema's name into a script.
    script text := $script$
