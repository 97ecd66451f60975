--
-- Monitoring.
--

CREATE FUNCTION @extschema@.snowflake_status(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT clock timestamptz, OUT mark timestamptz, OUT floor timestamptz, OUT horizon timestamptz,
    OUT can_mint boolean, OUT can_mint_after_restart boolean, OUT problem text,
    OUT owner text, OUT lease_ends_at timestamptz)
    VOLATILE STRICT PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_status(@extschema@.snowflake_layout)
    IS 'whether this database can mint, now and after a restart';

CREATE FUNCTION @extschema@.snowflake_shard_stats(
    OUT shard integer, OUT ids_issued bigint, OUT last_generated_at timestamptz,
    OUT full_waits bigint, OUT clock_waits bigint, OUT refusals bigint) RETURNS SETOF record
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard_stats()
    IS 'counters for each shard used on this server since it started';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_shard_stats() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_shard_stats() TO pg_database_owner, pg_monitor;
