-- Generated from the files in src.  Edit those instead.

-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION snowflake_id" to load this file. \quit

-- The extension is trusted: a superuser runs this script, and someone else may
-- own its target schema.  So that schema is never searched, here or in any
-- routine, and no SECURITY DEFINER routine uses it.  Procedures that COMMIT
-- cannot have a SET clause, and qualify every name instead.
SET LOCAL search_path = pg_catalog, pg_temp;

-- epilogue.sql must tell the objects that this script creates from older ones.
SELECT set_config('snowflake_id_script.older_objects', coalesce(array_agg(format('%s/%s', classid, objid)), '{}')::text, true)
FROM pg_depend JOIN pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
WHERE deptype = 'e' AND extname = 'snowflake_id';

--
-- Internal routines of earlier releases that are gone, or have changed shape.
-- A fresh installation has none of them.
--

DROP FUNCTION IF EXISTS
    snowflake_catalog.check_partitioned, snowflake_catalog.linked_columns, snowflake_catalog.plan_widening,
    snowflake_catalog.time_of_bound;

--
-- The schema for tables and internal routines.
--
-- An internal routine that any role may execute can do only what its caller
-- could.  Anyone who can dump the database must be able to read the tables.
--



--
-- The type snowflake_layout.  It is a bigint inside, and borrows that type's
-- functions.
--


CREATE OR REPLACE FUNCTION snowflake_catalog.layout_in(cstring) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_in';
COMMENT ON FUNCTION snowflake_catalog.layout_in IS 'I/O';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_out(@extschema@.snowflake_layout) RETURNS cstring
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_out';
COMMENT ON FUNCTION snowflake_catalog.layout_out IS 'I/O';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_recv(internal) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_recv';
COMMENT ON FUNCTION snowflake_catalog.layout_recv IS 'I/O';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_send(@extschema@.snowflake_layout) RETURNS bytea
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8send';
COMMENT ON FUNCTION snowflake_catalog.layout_send IS 'I/O';


CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_info(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT epoch timestamptz, OUT horizon timestamptz,
    OUT time_bits integer, OUT shard_bits integer, OUT sequence_bits integer,
    OUT shard_count bigint, OUT ids_per_millisecond bigint)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_layout_info(@extschema@.snowflake_layout) IS 'a layout''s life, widths and capacity';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_layout_presets() RETURNS SETOF @extschema@.snowflake_layout
    STABLE PARALLEL SAFE ROWS 10 LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_layout_presets() IS 'the layouts that have names';

--
-- Comparing, sorting and hashing layouts.  The order has no meaning of its own.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8eq';
COMMENT ON FUNCTION snowflake_catalog.layout_eq IS 'implementation of = operator';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8ne';
COMMENT ON FUNCTION snowflake_catalog.layout_ne IS 'implementation of <> operator';



CREATE OR REPLACE FUNCTION snowflake_catalog.layout_lt(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8lt';
COMMENT ON FUNCTION snowflake_catalog.layout_lt IS 'implementation of < operator';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_le(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8le';
COMMENT ON FUNCTION snowflake_catalog.layout_le IS 'implementation of <= operator';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_gt(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8gt';
COMMENT ON FUNCTION snowflake_catalog.layout_gt IS 'implementation of > operator';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_ge(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8ge';
COMMENT ON FUNCTION snowflake_catalog.layout_ge IS 'implementation of >= operator';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_cmp(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'btint8cmp';
COMMENT ON FUNCTION snowflake_catalog.layout_cmp IS 'less-equal-greater';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_hash(@extschema@.snowflake_layout) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'hashint8';
COMMENT ON FUNCTION snowflake_catalog.layout_hash IS 'hash';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_hash_extended(@extschema@.snowflake_layout, bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'hashint8extended';
COMMENT ON FUNCTION snowflake_catalog.layout_hash_extended IS 'hash';

CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=)
);
COMMENT ON OPERATOR @extschema@.< (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'less than';

CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>)
);
COMMENT ON OPERATOR @extschema@.<= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'less than or equal';

CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=)
);
COMMENT ON OPERATOR @extschema@.> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'greater than';

CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_ge, RESTRICT = scalargesel, JOIN = scalargejoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<)
);
COMMENT ON OPERATOR @extschema@.>= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'greater than or equal';

-- = and <> were released without these properties.  ALTER OPERATOR cannot set
-- them before PostgreSQL 17, and dropping the operators would drop users' views.
WITH pair AS (
    SELECT oid FROM pg_operator
    WHERE oprname IN ('=', '<>') AND oprcode IN ('snowflake_catalog.layout_eq'::regproc, 'snowflake_catalog.layout_ne'::regproc)
      AND oprnamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake_id'))
UPDATE pg_operator o
SET oprcom = o.oid, oprnegate = (SELECT oid FROM pair WHERE pair.oid <> o.oid),
    oprcanmerge = (oprname = '='), oprcanhash = (oprname = '=')
WHERE o.oid IN (TABLE pair);

CREATE OPERATOR CLASS snowflake_catalog.layout_ops DEFAULT FOR TYPE @extschema@.snowflake_layout USING btree AS
    OPERATOR 1 @extschema@.<, OPERATOR 2 @extschema@.<=, OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=, OPERATOR 5 @extschema@.>,
    FUNCTION 1 snowflake_catalog.layout_cmp;
COMMENT ON OPERATOR FAMILY snowflake_catalog.layout_ops USING btree IS 'sorts layouts by their stored form';
COMMENT ON OPERATOR CLASS snowflake_catalog.layout_ops USING btree IS 'sorts layouts by their stored form';

CREATE OPERATOR CLASS snowflake_catalog.layout_ops DEFAULT FOR TYPE @extschema@.snowflake_layout USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 snowflake_catalog.layout_hash, FUNCTION 2 snowflake_catalog.layout_hash_extended;
COMMENT ON OPERATOR FAMILY snowflake_catalog.layout_ops USING hash IS 'hashes layouts';
COMMENT ON OPERATOR CLASS snowflake_catalog.layout_ops USING hash IS 'hashes layouts';

--
-- Minting.
--

CREATE OR REPLACE FUNCTION @extschema@.next_snowflake_id(shard integer) RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer) IS 'a new ID in the default layout';

CREATE OR REPLACE FUNCTION @extschema@.next_snowflake_id(shard integer, layout @extschema@.snowflake_layout) RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout) IS 'a new ID';

CREATE OR REPLACE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout) IS 'new IDs, in increasing order';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_local_shard() RETURNS integer
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_local_shard() IS 'this server''s shard: from its grants, its Citus node or snowflake_id.shard';

--
-- Reading and building IDs.
--

CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(
    id bigint, OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'the fields of an ID in the default layout';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(
    id bigint, layout @extschema@.snowflake_layout, OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS 'the fields of an ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_timestamp(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'the time in an ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_shard(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) IS 'the shard in an ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_sequence(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout) IS 'the sequence number in an ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, shard integer, sequence integer, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, @extschema@.snowflake_layout) IS 'the ID with these fields; reserves nothing';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_lower_bound(generated_at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_lower_bound(timestamptz, @extschema@.snowflake_layout) IS 'the least ID whose time is at or after this one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_shard_for(key bigint, shard_count integer) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard_for(bigint, integer) IS 'an evenly spread shard for a key';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_text(id bigint) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint) IS 'an ID as 13 characters of Crockford base32';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_text(text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text) IS 'the inverse of snowflake_to_text';

--
-- Functions that are written in terms of others, and so serve both editions.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.refuse_nulls(routine text, null_count integer) RETURNS void
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF null_count > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = format('the arguments of %s must not be null', routine);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_nulls IS 'raises 22004 if any argument was null';

-- In SQL, so that the planner inlines it and sees the two calls.
CREATE OR REPLACE FUNCTION @extschema@.next_snowflake_id() RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE sql
    RETURN @extschema@.next_snowflake_id(@extschema@.snowflake_local_shard());
COMMENT ON FUNCTION @extschema@.next_snowflake_id() IS 'a new ID on this server''s shard, in the default layout';

-- STRICT would stop it being inlined, so each bound is null if either is.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_between(
    id bigint, start_at timestamptz, end_at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS boolean
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN id >= @extschema@.snowflake_lower_bound(CASE WHEN end_at IS NOT NULL THEN start_at END, layout)
       AND id < @extschema@.snowflake_lower_bound(CASE WHEN start_at IS NOT NULL THEN end_at END, layout);
COMMENT ON FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout) IS 'whether an ID''s time is in [start_at, end_at); planned as a range on the ID';

CREATE OR REPLACE FUNCTION snowflake_catalog.tick_of(layout @extschema@.snowflake_layout) RETURNS interval
    IMMUTABLE STRICT LANGUAGE sql
BEGIN ATOMIC
    SELECT @extschema@.snowflake_timestamp(1::bigint << (shard_bits + sequence_bits), layout) - epoch
    FROM @extschema@.snowflake_layout_info(layout);
END;
COMMENT ON FUNCTION snowflake_catalog.tick_of IS 'the unit of a layout''s time';

CREATE OR REPLACE FUNCTION snowflake_catalog.can_mint(layout @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT LANGUAGE sql
    RETURN snowflake_catalog.tick_of(layout) = interval '1 ms' AND layout::text NOT LIKE '%low_field=shard';
COMMENT ON FUNCTION snowflake_catalog.can_mint IS 'false for a layout that is for reading only';

CREATE OR REPLACE FUNCTION snowflake_catalog.time_in(id bigint, layout @extschema@.snowflake_layout) RETURNS timestamptz
    IMMUTABLE STRICT LANGUAGE sql
    RETURN CASE WHEN id < 0 THEN '-infinity'
                WHEN id > @extschema@.snowflake_lower_bound('infinity'::timestamptz, layout) - 1 THEN 'infinity'
                ELSE @extschema@.snowflake_timestamp(id, layout) END;
COMMENT ON FUNCTION snowflake_catalog.time_in IS 'the time in an ID, or infinite if the layout has no such ID';

--
-- An ID as text in a named format.
--
-- Base62 is in SQL because a connection that holds the library of 1.0 would
-- ignore the format, and because both editions can then share it.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.is_base62(format text) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF format COLLATE "C" !~* '^[[:space:]]*base *(32|62)[[:space:]]*$' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown format "%s"', left(format, 100)), HINT = 'The formats are base32 and base62.';
    END IF;
    RETURN strpos(format COLLATE "C", '62') > 0;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_base62 IS 'true for base62 and false for base32; refuses any other format';

-- The digits are in ASCII order, so that the texts sort bytewise as the IDs do.
CREATE OR REPLACE FUNCTION snowflake_catalog.base62_digits() RETURNS text
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
COMMENT ON FUNCTION snowflake_catalog.base62_digits IS 'the alphabet of base62';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_text(id bigint, format text) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result text := '';
BEGIN
    -- Both formats refuse a negative ID in the same words.
    IF NOT snowflake_catalog.is_base62(format) OR id < 0 THEN
        RETURN @extschema@.snowflake_to_text(id);
    END IF;
    FOR place IN 1 .. 11 LOOP
        result := substr(snowflake_catalog.base62_digits(), (id % 62)::integer + 1, 1) || result;
        id := id / 62;
    END LOOP;
    RETURN result;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint, text) IS 'an ID in base32 or base62';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_text(text, format text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits text COLLATE "C" := btrim($1, E' \t\r\n');
    problem text;
    id bigint := 0;
BEGIN
    IF NOT snowflake_catalog.is_base62(format) THEN
        RETURN @extschema@.snowflake_from_text($1);
    END IF;
    problem := CASE WHEN digits = '' THEN 'It is empty.'
                    WHEN digits !~ '^[0-9A-Za-z]+$' THEN 'Only digits and the letters A to Z and a to z are allowed.'
                    WHEN length(digits) > 11 THEN 'It is longer than 11 characters.'
                    WHEN lpad(digits, 11, '0') > 'AzL8n0Y58m7' THEN 'It is above the largest ID, AzL8n0Y58m7.' END;
    IF problem IS NOT NULL THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('invalid text for an ID: "%s"', left($1, 100)), DETAIL = problem,
            HINT = 'Pass what snowflake_to_text returns for base62, in the same case.';
    END IF;
    FOR place IN 1 .. length(digits) LOOP
        id := id * 62 + (strpos(snowflake_catalog.base62_digits(), substr(digits, place, 1)) - 1);
    END LOOP;
    RETURN id;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text, text) IS 'the inverse of snowflake_to_text';

--
-- What the planner library needs: its support functions, and the functions
-- that it puts into plans.  Any role's plan may call those, whatever ALTER
-- DEFAULT PRIVILEGES says.  src/planner finds them by name.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.mint_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_mint_support';
COMMENT ON FUNCTION snowflake_catalog.mint_support IS 'planner support for the minting functions';

CREATE OR REPLACE FUNCTION snowflake_catalog.decode_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_decode_support';
COMMENT ON FUNCTION snowflake_catalog.decode_support IS 'planner support for snowflake_decode';

CREATE OR REPLACE FUNCTION snowflake_catalog.timestamp_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_timestamp_support';
COMMENT ON FUNCTION snowflake_catalog.timestamp_support IS 'planner support for snowflake_timestamp';

CREATE OR REPLACE FUNCTION snowflake_catalog.read_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_read_support';
COMMENT ON FUNCTION snowflake_catalog.read_support IS 'planner support for the other functions that read an ID';

ALTER FUNCTION @extschema@.next_snowflake_id(integer) SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.snowflake_local_shard() SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.snowflake_decode(bigint) SUPPORT snowflake_catalog.decode_support;
ALTER FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.decode_support;
ALTER FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.timestamp_support;
ALTER FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.read_support;

CREATE OR REPLACE FUNCTION snowflake_catalog.minting_of(
    expression pg_node_tree, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_minting_of';
COMMENT ON FUNCTION snowflake_catalog.minting_of IS 'whether a default mints, and its shard and layout unless they are computed';

-- The twins for COPY are not really STABLE; see copy.c.  Their cost keeps the
-- planner from copying a call when it inlines a function that is passed one.
CREATE OR REPLACE FUNCTION snowflake_catalog.next_id_for_copy(shard integer, layout @extschema@.snowflake_layout, internal) RETURNS bigint
    STABLE COST 100 LANGUAGE c AS 'MODULE_PATHNAME', 'next_snowflake_id';
COMMENT ON FUNCTION snowflake_catalog.next_id_for_copy IS 'next_snowflake_id, as COPY calls it';

CREATE OR REPLACE FUNCTION snowflake_catalog.local_shard_for_copy(internal) RETURNS integer
    STABLE COST 100 LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_local_shard';
COMMENT ON FUNCTION snowflake_catalog.local_shard_for_copy IS 'snowflake_local_shard, as COPY calls it';

-- STRICT would stop it being inlined.  A null ID gives one row of nulls, just
-- as snowflake_decode does in FROM.
CREATE OR REPLACE FUNCTION snowflake_catalog.decoded_fields(id bigint, layout @extschema@.snowflake_layout)
    RETURNS TABLE (generated_at timestamptz, shard integer, sequence integer)
    IMMUTABLE PARALLEL SAFE ROWS 1 LANGUAGE sql
BEGIN ATOMIC
    SELECT @extschema@.snowflake_timestamp(id, layout), @extschema@.snowflake_shard(id, layout),
           @extschema@.snowflake_sequence(id, layout);
END;
COMMENT ON FUNCTION snowflake_catalog.decoded_fields IS 'snowflake_decode, in a form that can be inlined in FROM';

CREATE OR REPLACE FUNCTION snowflake_catalog.first_id_from(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_first_id_from';
COMMENT ON FUNCTION snowflake_catalog.first_id_from IS 'the least ID whose time is at or after this one, or null';

CREATE OR REPLACE FUNCTION snowflake_catalog.first_id_after(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_first_id_after';
COMMENT ON FUNCTION snowflake_catalog.first_id_after IS 'the least ID whose time is after this one, or null';

CREATE OR REPLACE FUNCTION snowflake_catalog.last_id_until(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_last_id_until';
COMMENT ON FUNCTION snowflake_catalog.last_id_until IS 'the greatest ID whose time is at or before this one, or null';

CREATE OR REPLACE FUNCTION snowflake_catalog.last_id_before(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_last_id_before';
COMMENT ON FUNCTION snowflake_catalog.last_id_before IS 'the greatest ID whose time is before this one, or null';

-- A plain cast raises an error for a value beyond the range of timestamptz,
-- where a comparison does not.  No layout begins before 1970.
CREATE OR REPLACE FUNCTION snowflake_catalog.comparable_time(moment timestamp) RETURNS timestamptz
    STABLE PARALLEL SAFE LANGUAGE sql
    RETURN CASE WHEN moment > timestamptz '294276-12-31 23:59:59.999999+00' THEN 'infinity'
                WHEN moment < timestamp '1900-01-01' THEN '-infinity' ELSE moment::timestamptz END;
COMMENT ON FUNCTION snowflake_catalog.comparable_time(timestamp) IS 'a cast that saturates';

CREATE OR REPLACE FUNCTION snowflake_catalog.comparable_time(moment date) RETURNS timestamptz
    STABLE PARALLEL SAFE LANGUAGE sql
    RETURN CASE WHEN moment > timestamptz '294276-12-31 23:59:59.999999+00' THEN 'infinity'
                WHEN moment < date '1900-01-01' THEN '-infinity' ELSE moment::timestamptz END;
COMMENT ON FUNCTION snowflake_catalog.comparable_time(date) IS 'a cast that saturates';

--
-- The tables that the generator reads, and the triggers that guard them.
-- mark.c and grants.c know their columns.
--



-- grants.c finds it by name, to pass over the grants that have ended.
CREATE INDEX grants_valid_until ON snowflake_catalog.grants (valid_until);

CREATE OR REPLACE FUNCTION snowflake_catalog.end_permits() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_end_permits';
COMMENT ON FUNCTION snowflake_catalog.end_permits IS 'makes every connection reread the mark and the grants';

CREATE OR REPLACE FUNCTION snowflake_catalog.refuse_change() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE wrong_object_type USING
        MESSAGE = format('cannot %s snowflake_catalog.mark', TG_OP),
        DETAIL = 'The change could undo reservations, and IDs would repeat.',
        HINT = 'Use snowflake_advance or snowflake_reset_mark.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_change IS 'guards the mark against ordinary changes';

-- These are row triggers where they can be, because logical replication fires
-- no others.  tables.c knows their names.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_repair_triggers() RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Left to the statements below, this lock would be awaited with minting queued behind it.
    LOCK TABLE snowflake_catalog.mark, snowflake_catalog.grants IN SHARE UPDATE EXCLUSIVE MODE;
    CREATE OR REPLACE TRIGGER end_permits BEFORE INSERT ON snowflake_catalog.mark
        FOR EACH ROW EXECUTE FUNCTION snowflake_catalog.end_permits();
    CREATE OR REPLACE TRIGGER refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON snowflake_catalog.mark
        FOR EACH STATEMENT EXECUTE FUNCTION snowflake_catalog.refuse_change();
    CREATE OR REPLACE TRIGGER end_permits BEFORE INSERT OR UPDATE OR DELETE ON snowflake_catalog.grants
        FOR EACH ROW EXECUTE FUNCTION snowflake_catalog.end_permits();
    CREATE OR REPLACE TRIGGER end_permits_on_truncate BEFORE TRUNCATE ON snowflake_catalog.grants
        FOR EACH STATEMENT EXECUTE FUNCTION snowflake_catalog.end_permits();
    ALTER TABLE snowflake_catalog.mark ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER refuse_change;
    ALTER TABLE snowflake_catalog.grants ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER end_permits_on_truncate;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_repair_triggers() IS 'makes the triggers that guard the mark and the grants fire always';


--
-- Monitoring.
--

CREATE OR REPLACE FUNCTION @extschema@.snowflake_status(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT clock timestamptz, OUT mark timestamptz, OUT floor timestamptz, OUT horizon timestamptz,
    OUT can_mint boolean, OUT can_mint_after_restart boolean, OUT problem text,
    OUT owner text, OUT lease_ends_at timestamptz)
    VOLATILE STRICT PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_status(@extschema@.snowflake_layout) IS 'whether this database can mint, now and after a restart';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_shard_stats(
    OUT shard integer, OUT ids_issued bigint, OUT last_generated_at timestamptz,
    OUT full_waits bigint, OUT clock_waits bigint, OUT refusals bigint) RETURNS SETOF record
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard_stats() IS 'counters for each shard used on this server since it started';

--
-- Raising, lowering and repairing the mark.
--

CREATE OR REPLACE FUNCTION @extschema@.snowflake_advance(not_before timestamptz, force boolean DEFAULT false) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) IS 'keeps every later ID at or after a time';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_reset_mark() RETURNS tstzrange
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_reset_mark() IS 'lowers the mark to the clock; returns the times at which IDs could now repeat';

CREATE OR REPLACE FUNCTION snowflake_catalog.mark_damage() RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_mark_damage';
COMMENT ON FUNCTION snowflake_catalog.mark_damage IS 'what is wrong with the mark, or null';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_repair_mark(not_before timestamptz) RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sound_columns CONSTANT text := 'incarnation bigint NOT NULL, ADD floor timestamp with time zone NOT NULL, '
        || 'ADD mark timestamp with time zone NOT NULL, ADD reserved_ms bigint NOT NULL';
    columns text;
    drop_columns text;
    readable timestamptz;
    statement text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_repair_mark', num_nulls(not_before));
    IF NOT isfinite(not_before) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'not_before must be finite';
    END IF;
    IF snowflake_catalog.mark_damage() IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the mark is not damaged',
            HINT = 'To raise it, use snowflake_advance.';
    END IF;

    -- A mark that can still be read may be later than the caller knows.
    LOCK TABLE snowflake_catalog.mark;
    BEGIN
        EXECUTE 'SELECT max(mark) FROM snowflake_catalog.mark WHERE isfinite(mark)' INTO readable;
    EXCEPTION WHEN undefined_column OR undefined_function THEN
        NULL;
    END;
    not_before := greatest(not_before, readable);

    -- The table is mended, not made anew, since only a script can register a table
    -- with pg_dump.  While it is unlogged, no publication sends what we do to it.
    -- A table that one names cannot be unlogged, and its subscribers expect it.
    ALTER TABLE snowflake_catalog.mark DISABLE TRIGGER refuse_change;
    IF NOT EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = 'snowflake_catalog.mark'::regclass) THEN
        ALTER TABLE snowflake_catalog.mark SET UNLOGGED;
    END IF;
    FOR statement IN
        SELECT coalesce('ALTER TABLE snowflake_catalog.mark DROP CONSTRAINT ' || quote_ident(conname), 'DROP INDEX ' || indexrelid::regclass)
        FROM pg_index LEFT JOIN pg_constraint ON (conrelid, conindid) = (indrelid, indexrelid)
        WHERE indrelid = 'snowflake_catalog.mark'::regclass
    LOOP
        EXECUTE statement;
    END LOOP;
    TRUNCATE snowflake_catalog.mark;
    SELECT string_agg(format('%I %s%s', attname, atttypid::regtype, CASE WHEN attnotnull THEN ' NOT NULL' END), ', ADD ' ORDER BY attnum),
           string_agg(format('DROP %I, ', attname), '')
    INTO columns, drop_columns
    FROM pg_attribute WHERE attrelid = 'snowflake_catalog.mark'::regclass AND attnum > 0 AND NOT attisdropped;
    IF columns IS DISTINCT FROM sound_columns THEN
        EXECUTE format('ALTER TABLE snowflake_catalog.mark %s ADD %s', drop_columns, sound_columns);
    END IF;
    IF (SELECT amname <> 'heap' FROM pg_class JOIN pg_am ON pg_am.oid = relam
        WHERE pg_class.oid = 'snowflake_catalog.mark'::regclass) THEN
        EXECUTE 'ALTER TABLE snowflake_catalog.mark SET ACCESS METHOD heap';
    END IF;
    ALTER TABLE snowflake_catalog.mark ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER refuse_change;
    INSERT INTO snowflake_catalog.mark VALUES (0, not_before, not_before, 0);
    ALTER TABLE snowflake_catalog.mark SET LOGGED;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_repair_mark(timestamptz) IS 'rebuilds a missing or damaged mark, at or after a time';

--
-- Granting and releasing shards.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.freeze_mark() RETURNS timestamptz
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_freeze_mark';
COMMENT ON FUNCTION snowflake_catalog.freeze_mark IS 'holds the mark still for this transaction, and returns it';

CREATE OR REPLACE FUNCTION snowflake_catalog.await_standbys() RETURNS void
    SET synchronous_commit = on LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_await_standbys';
COMMENT ON FUNCTION snowflake_catalog.await_standbys IS 'waits until the synchronous standbys have all flushed WAL';

CREATE OR REPLACE FUNCTION snowflake_catalog.required_owner() RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner text;
BEGIN
    -- Any role can set snowflake_id.owner until the library has loaded, and loading
    -- discards such a value.  So call something in the library first.
    PERFORM @extschema@.snowflake_to_text(0::bigint);
    owner := nullif(current_setting('snowflake_id.owner'), '');
    IF owner IS NULL THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = 'snowflake_id.owner is not set',
            HINT = 'Run: LOAD ''snowflake_id''; ALTER SYSTEM SET snowflake_id.owner = ''its name''; SELECT pg_reload_conf();';
    END IF;
    RETURN owner;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.required_owner IS 'snowflake_id.owner, or an error';

CREATE OR REPLACE FUNCTION snowflake_catalog.shard_range(first_shard integer, last_shard integer) RETURNS int8range
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF first_shard < 0 OR last_shard < first_shard THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('shards %s to %s are no valid range', first_shard, last_shard),
            DETAIL = 'The first must be at least 0, and the last at least the first.';
    END IF;
    RETURN int8range(first_shard, last_shard, '[]');
END
$$;
COMMENT ON FUNCTION snowflake_catalog.shard_range IS 'checks a range of shards';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_grant_shards(
    owner text, first_shard integer, last_shard integer,
    valid_from timestamptz, valid_until timestamptz DEFAULT 'infinity') RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    shards int8range := snowflake_catalog.shard_range(first_shard, last_shard);
    other snowflake_catalog.grants;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_grant_shards',
        num_nulls(owner, first_shard, last_shard, valid_from, valid_until));
    IF owner = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'owner must not be empty';
    ELSIF valid_from >= valid_until THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('valid_from (%s) must be before valid_until (%s)', valid_from, valid_until);
    END IF;

    PERFORM snowflake_catalog.freeze_mark();
    SELECT * INTO other FROM snowflake_catalog.grants g
    WHERE int8range(g.first_shard, g.last_shard, '[]') && shards
      AND tstzrange(g.valid_from, g.valid_until) && tstzrange(valid_from, valid_until);
    IF FOUND THEN
        RAISE exclusion_violation USING
            MESSAGE = format('shards %s to %s overlap an existing grant', first_shard, last_shard),
            DETAIL = format('Owner "%s" has shards %s to %s from %s until %s.',
                other.owner, other.first_shard, other.last_shard, other.valid_from, other.valid_until),
            HINT = 'Release them first, and grant from the time that snowflake_release_shards returns.';
    END IF;
    INSERT INTO snowflake_catalog.grants VALUES (owner, first_shard, last_shard, valid_from, valid_until);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz) IS 'records a grant of shards';

CREATE OR REPLACE FUNCTION snowflake_catalog.end_grants(first_shard integer, last_shard integer) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    shards int8range := snowflake_catalog.shard_range(first_shard, last_shard);
    owner text;
    mark timestamptz;
    latest_first CURSOR (of_owner text, of_shards int8range) FOR
        SELECT * FROM snowflake_catalog.grants g
        WHERE g.owner = of_owner AND int8range(g.first_shard, g.last_shard, '[]') && of_shards
        ORDER BY g.valid_until DESC FOR UPDATE;
    covered int8multirange := '{}';
    ends_at timestamptz;
    latest_end timestamptz;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_release_shards', num_nulls(first_shard, last_shard));
    owner := snowflake_catalog.required_owner();

    -- Rows before the freeze, here and elsewhere, so that minting does not wait with
    -- us for a transaction that is extending one of them.
    PERFORM FROM snowflake_catalog.grants g
    WHERE g.owner = owner AND int8range(g.first_shard, g.last_shard, '[]') && shards AND g.valid_until > now() FOR UPDATE;
    mark := snowflake_catalog.freeze_mark();

    -- Ended grants count too, so that a repeated call gets the same answer, but
    -- only until every shard is accounted for.
    FOR held IN latest_first(owner, shards) LOOP
        EXIT WHEN covered @> shards AND held.valid_until <= least(mark, latest_end);
        covered := covered + multirange(int8range(held.first_shard, held.last_shard, '[]'));
        ends_at := greatest(held.valid_from, least(held.valid_until, mark));
        latest_end := greatest(latest_end, ends_at);
        IF EXISTS (SELECT FROM snowflake_catalog.memberships m WHERE m.token = held.id) THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('shards %s to %s came from a coordinator', held.first_shard, held.last_shard),
                HINT = 'Use snowflake_leave.';
        END IF;
        CONTINUE WHEN ends_at = held.valid_until;

        UPDATE snowflake_catalog.grants g
        SET first_shard = greatest(g.first_shard, first_shard), last_shard = least(g.last_shard, last_shard),
            valid_until = ends_at
        WHERE g.id = held.id;
        INSERT INTO snowflake_catalog.grants
        SELECT owner, lower(rest), upper(rest) - 1, held.valid_from, held.valid_until
        FROM unnest(multirange(int8range(held.first_shard, held.last_shard, '[]')) - multirange(shards)) rest;
    END LOOP;

    IF NOT covered @> shards THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = format('shard %s is not granted to owner "%s"', lower(multirange(shards) - covered), owner),
            HINT = 'Release shards on the server that owns them.';
    END IF;
    RETURN latest_end;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.end_grants IS 'the transaction of snowflake_release_shards';

-- The next owner starts at the time that this returns.  So it is returned only
-- once no crash or failover can bring the longer grant back.
CREATE OR REPLACE PROCEDURE @extschema@.snowflake_release_shards(
    first_shard integer, last_shard integer, INOUT next_valid_from timestamptz DEFAULT NULL)
    LANGUAGE plpgsql AS $$
BEGIN
    next_valid_from := snowflake_catalog.end_grants(first_shard, last_shard);
    COMMIT;
    PERFORM snowflake_catalog.await_standbys();
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_release_shards(integer, integer, timestamptz) IS 'ends this owner''s grant of shards; returns when the next owner may start';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_forget_grants() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM snowflake_catalog.memberships;
    PERFORM FROM snowflake_catalog.grants FOR UPDATE;
    PERFORM snowflake_catalog.freeze_mark();
    DELETE FROM snowflake_catalog.grants;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_forget_grants() IS 'for a copy of a database: drops every grant, and tells no coordinator';

--
-- Being a coordinator.
--
-- Members on other servers call assign_shards and return_shards, so their
-- signatures and results are a protocol between releases.
--



-- With these, no request reads the assignments that are over.
CREATE INDEX assignments_not_ended ON snowflake_catalog.assignments (owner) WHERE NOT ended;
CREATE INDEX assignments_valid_until ON snowflake_catalog.assignments (valid_until);

CREATE OR REPLACE FUNCTION @extschema@.snowflake_admit(
    member regrole, layout @extschema@.snowflake_layout DEFAULT 'default', first_shard integer DEFAULT 0) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_shard integer := (@extschema@.snowflake_layout_info(layout)).shard_count - 1;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_admit', num_nulls(member, layout, first_shard));
    PERFORM snowflake_catalog.shard_range(first_shard, last_shard);
    INSERT INTO snowflake_catalog.members VALUES (pg_get_userbyid(member), first_shard, last_shard)
    ON CONFLICT ON CONSTRAINT members_pkey
    DO UPDATE SET first_shard = excluded.first_shard, last_shard = excluded.last_shard;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer) IS 'on a coordinator: lets a role join, for shards from first_shard to the layout''s last';

CREATE OR REPLACE FUNCTION snowflake_catalog.end_assignment(token uuid, ends_at timestamptz) RETURNS void
    LANGUAGE sql
BEGIN ATOMIC
    UPDATE snowflake_catalog.assignments a
    SET ended = true, valid_until = greatest(a.valid_from, least(a.valid_until, ends_at))
    WHERE a.token = end_assignment.token AND NOT a.ended;
END;
COMMENT ON FUNCTION snowflake_catalog.end_assignment IS 'frees an assignment''s shards, and makes its token stale';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_evict(owner text, stopped_at timestamptz) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_evict', num_nulls(owner, stopped_at));
    IF NOT isfinite(stopped_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'stopped_at must be finite';
    END IF;
    LOCK TABLE snowflake_catalog.assignments IN SHARE ROW EXCLUSIVE MODE;
    PERFORM snowflake_catalog.end_assignment(a.token, stopped_at)
    FROM snowflake_catalog.assignments a WHERE a.owner = snowflake_evict.owner AND NOT a.ended;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('owner "%s" has no shards here', owner);
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_evict(text, timestamptz) IS 'on a coordinator: frees the shards of an owner that will never mint again';

CREATE OR REPLACE FUNCTION snowflake_catalog.reply_after_standbys(at_commit boolean) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_await_standbys';
COMMENT ON FUNCTION snowflake_catalog.reply_after_standbys IS 'disconnects in place of reporting a commit that the standbys lack';

-- Checks the caller before it can take a lock, and returns its pool.
CREATE OR REPLACE FUNCTION snowflake_catalog.begin_member_call(token uuid) RETURNS int8range
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pool int8range;
BEGIN
    SELECT int8range(first_shard, last_shard, '[]') INTO pool
    FROM snowflake_catalog.members WHERE member = session_user;
    IF pool IS NULL AND NOT pg_has_role(session_user, 'pg_database_owner', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('role "%s" has not been admitted by the coordinator', session_user),
            HINT = format('On the coordinator, run: SELECT snowflake_admit(%L);', quote_ident(session_user));
    END IF;

    -- A backend that waits for a lock does not notice that its member has given up.
    -- Members set their own limit, but those of release 1.0 do not.
    IF current_setting('lock_timeout') = '0' THEN
        SET LOCAL lock_timeout = '5s';
    END IF;
    LOCK TABLE snowflake_catalog.assignments IN SHARE ROW EXCLUSIVE MODE;
    IF EXISTS (SELECT FROM snowflake_catalog.assignments a
               WHERE a.token = begin_member_call.token AND a.member <> session_user) THEN
        RAISE insufficient_privilege USING MESSAGE = 'the assignment belongs to another member';
    END IF;

    -- The member acts on the reply, so no crash or failover may take it back.  Every
    -- request writes a row, so that its commit also vouches for those that it read.
    SET LOCAL synchronous_commit = on;
    PERFORM snowflake_catalog.reply_after_standbys(at_commit => true);
    RETURN coalesce(pool, int8range(0, 8192));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_member_call IS 'authorizes and serializes a member''s request';

-- Prefers shards that nobody holds to those of a lapsed lease, whose holder may
-- yet return.  The next owner starts where every earlier one had to stop.
CREATE OR REPLACE FUNCTION snowflake_catalog.find_shards(
    pool int8range, shard_count integer, moment timestamptz, OUT shards int8range, OUT valid_from timestamptz)
    LANGUAGE sql
BEGIN ATOMIC
    WITH recent AS (
        SELECT * FROM snowflake_catalog.assignments WHERE NOT ended
        UNION ALL SELECT * FROM snowflake_catalog.assignments WHERE ended AND valid_until > moment)
    SELECT wanted, greatest(moment, max(a.valid_until))
    FROM (SELECT lower(pool)
          UNION SELECT unnest(ARRAY[first_shard, last_shard::bigint + 1]) FROM recent) edges (edge)
    CROSS JOIN LATERAL int8range(edge, edge + shard_count) wanted
    LEFT JOIN recent a ON int8range(a.first_shard, a.last_shard, '[]') && wanted
    WHERE pool @> wanted
    GROUP BY wanted
    HAVING count(*) FILTER (WHERE NOT a.ended AND a.valid_until > moment) = 0
    ORDER BY count(*) FILTER (WHERE NOT a.ended), 2, 1
    LIMIT 1;
END;
COMMENT ON FUNCTION snowflake_catalog.find_shards IS 'a free range of shards, and from when it is free';

CREATE OR REPLACE FUNCTION snowflake_catalog.check_request(shard_count integer, lease interval) RETURNS void
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF shard_count < 1 THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('shard_count %s is out of range', shard_count), DETAIL = 'It must be at least 1.';
    ELSIF lease <= interval '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('lease "%s" is not positive', lease), HINT = 'Omit the lease to keep the shards until leaving.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_request IS 'checks the size and lease of a request for shards';

-- The member draws the token and stores it before asking, so a retry after a
-- lost reply is simply a renewal.  A stale token gets its ended row back.
CREATE OR REPLACE FUNCTION snowflake_catalog.assign_shards(token uuid, owner text, shard_count integer, lease interval)
    RETURNS snowflake_catalog.assignments
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    pool int8range := snowflake_catalog.begin_member_call(token);
    moment timestamptz := date_trunc('milliseconds', clock_timestamp());
    held snowflake_catalog.assignments;
    free record;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('assign_shards', num_nulls(token, owner, shard_count));
    PERFORM snowflake_catalog.check_request(shard_count, lease);

    SELECT * INTO held FROM snowflake_catalog.assignments a WHERE a.token = token;
    IF held.ended THEN
        UPDATE snowflake_catalog.assignments a SET ended = true WHERE a.token = token;
        RETURN held;
    ELSIF FOUND THEN
        IF held.last_shard - held.first_shard + 1 <> shard_count OR (lease IS NOT NULL AND held.valid_until = 'infinity') THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('owner "%s" already has shards %s to %s until %s',
                    held.owner, held.first_shard, held.last_shard, held.valid_until),
                HINT = 'To change their number, or to put a lease on them, call snowflake_leave first.';
        END IF;
        UPDATE snowflake_catalog.assignments a
        SET valid_until = greatest(a.valid_until, coalesce(moment + lease, 'infinity'))
        WHERE a.token = token RETURNING * INTO held;
        RETURN held;
    END IF;

    SELECT * INTO held FROM snowflake_catalog.assignments a WHERE a.owner = owner AND NOT a.ended;
    IF held.valid_until > moment OR held.member <> session_user THEN
        RAISE object_in_use USING
            MESSAGE = format('owner "%s" has already joined from another database', owner),
            HINT = 'Give each its own snowflake_id.owner. If the other is gone for good, call snowflake_evict on the coordinator.';
    END IF;

    SELECT * INTO free FROM snowflake_catalog.find_shards(pool, shard_count, moment);
    IF free.shards IS NULL THEN
        RAISE configuration_limit_exceeded USING
            MESSAGE = format('the coordinator has no %s free shards in a row', shard_count),
            DETAIL = format('The pool is shards %s to %s.', lower(pool), upper(pool) - 1),
            HINT = 'Ask for fewer, or have another member leave.';
    END IF;

    -- Only lapsed leases can be in the way.
    PERFORM snowflake_catalog.end_assignment(a.token, a.valid_until) FROM snowflake_catalog.assignments a
    WHERE NOT a.ended AND (a.owner = owner OR int8range(a.first_shard, a.last_shard, '[]') && free.shards);
    INSERT INTO snowflake_catalog.assignments
    VALUES (token, session_user, owner, lower(free.shards), upper(free.shards) - 1,
            free.valid_from, coalesce(free.valid_from + lease, 'infinity'), false)
    RETURNING * INTO held;
    RETURN held;

-- The lock rules these out, unless the snapshot is from before it.  Members ask
-- for READ COMMITTED, but those of release 1.0 do not.
EXCEPTION WHEN exclusion_violation OR unique_violation OR serialization_failure THEN
    RAISE serialization_failure USING
        MESSAGE = 'another member''s request changed the assignments meanwhile',
        HINT = 'Repeat the call. A member that has been updated from release 1.0 does not meet this.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.assign_shards IS 'for admitted members: gets or renews an assignment';

CREATE OR REPLACE FUNCTION snowflake_catalog.return_shards(token uuid, ends_at timestamptz) RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('return_shards', num_nulls(token, ends_at));
    PERFORM snowflake_catalog.begin_member_call(token);
    PERFORM snowflake_catalog.end_assignment(token, ends_at);

    -- The member's request for this token may still be on its way.  If that found no
    -- row, it would be given shards that nobody could ever return.
    INSERT INTO snowflake_catalog.assignments VALUES (token, session_user, '', 0, 0, 'epoch', 'epoch', true)
    ON CONFLICT ON CONSTRAINT assignments_pkey DO UPDATE SET ended = true;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.return_shards IS 'for admitted members: gives an assignment back, and makes its token stale';

--
-- Reaching a coordinator through dblink, within a time limit.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.connect_within(statement text, seconds integer) RETURNS void
    STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_connect_within';
COMMENT ON FUNCTION snowflake_catalog.connect_within IS 'runs dblink_connect with a time limit';

-- dblink cannot move on from a host that hangs, so we try them one at a time.  That
-- needs the user mapping's options, which this returns only to a role that may read
-- them.  Otherwise there is one target, the server's name, and dblink does the rest.
CREATE OR REPLACE FUNCTION snowflake_catalog.connection_targets(coordinator name, seconds integer) RETURNS text[]
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    per_host CONSTANT text[] := '{host, hostaddr, port}';
    options text[];
    hosts integer;
BEGIN
    -- Of two options with one name the later counts.
    SELECT ('connect_timeout=' || seconds) || fdwoptions || srvoptions || umoptions INTO options
    FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw JOIN pg_user_mappings m ON srvid = s.oid
    WHERE s.srvname = coordinator AND (usename = current_user OR umuser = 0) AND has_server_privilege(s.oid, 'USAGE')
      AND (umuser <> 0 OR pg_has_role(srvowner, 'USAGE'))
    ORDER BY umuser = 0 LIMIT 1;

    -- This option is dblink's own, and works only through the server's name.
    IF options IS NULL OR array_to_string(options, ' ') LIKE '%use\_scram\_passthrough=%' THEN
        RETURN ARRAY[coordinator];
    END IF;

    SELECT coalesce(max(cardinality(string_to_array(option_value, ','))), 1) INTO hosts
    FROM pg_options_to_table(options) WHERE option_name = ANY (per_host);
    RETURN ARRAY(
        SELECT string_agg(format('%s=''%s''', option_name, regexp_replace(value, '[''\\]', '\\\&', 'g')), ' ' ORDER BY place)
        FROM generate_series(1, greatest(hosts, 1)) host,
             pg_options_to_table(options) WITH ORDINALITY o (option_name, option_value, place),
             LATERAL (SELECT CASE WHEN option_name = ANY (per_host) AND option_value LIKE '%,%'
                                  THEN btrim(split_part(option_value, ',', host)) ELSE option_value END) v (value)
        GROUP BY host ORDER BY host);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.connection_targets IS 'what to pass to dblink_connect for each host of a coordinator';

CREATE OR REPLACE FUNCTION snowflake_catalog.connect(dblink regnamespace, link text, coordinator name, seconds integer) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hosts CONSTANT integer := cardinality(snowflake_catalog.connection_targets(coordinator, seconds));
BEGIN
    FOR host IN 1 .. hosts LOOP
        BEGIN
            -- The statement looks the target up itself, or an error's context would log the password.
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

CREATE OR REPLACE FUNCTION snowflake_catalog.ask(coordinator name, query text) RETURNS text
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

        -- Under a stricter isolation level, the query would not see what was committed
        -- while it waited for its lock.  Without lock_timeout, it would wait on after we
        -- have gone.  The reply is polled for, since dblink would wait without limit.
        EXECUTE format('SELECT %s.dblink_send_query($1, $2)', dblink)
        USING link, format('SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = ''%ss''; %s', seconds, query);

        -- The third result, the query's, is complete only once it has committed.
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
            EXECUTE format('SELECT reply FROM %s.dblink_get_result($1) AS r (reply text)', dblink) INTO STRICT reply USING link;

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

        -- 55P03 comes from the lock_timeout above, and also means no reply in time.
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
COMMENT ON FUNCTION snowflake_catalog.ask IS 'runs one query on a coordinator, within a time limit; it must return some text';

--
-- Being a member of a coordinator.
--
-- The row in memberships is locked across each request, so a join cannot
-- renew a grant between a leave's release and its word to the coordinator.
-- The mark is frozen only afterwards: minting never waits for the network.
--


CREATE OR REPLACE FUNCTION snowflake_catalog.finish_leaving(coordinator name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
#variable_conflict use_variable
DECLARE
    owner text := snowflake_catalog.required_owner();
    membership snowflake_catalog.memberships;
BEGIN
    -- dblink would take any other name for a connection string.
    IF NOT EXISTS (SELECT FROM pg_foreign_server WHERE srvname = coordinator) THEN
        RAISE undefined_object USING
            MESSAGE = format('server "%s" does not exist', coordinator),
            HINT = 'Describe the coordinator with CREATE SERVER ... FOREIGN DATA WRAPPER dblink_fdw.';
    END IF;

    DELETE FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NOT NULL
    RETURNING * INTO membership;
    IF FOUND THEN
        PERFORM snowflake_catalog.await_standbys();
        PERFORM snowflake_catalog.ask(coordinator,
            format('SELECT true FROM snowflake_catalog.return_shards(%L, %L)', membership.token, membership.released_at));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.finish_leaving IS 'tells the coordinator of a committed release, if there is one';

CREATE OR REPLACE FUNCTION snowflake_catalog.begin_joining(coordinator name, shard_count integer, lease interval) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_join', num_nulls(coordinator, shard_count));
    PERFORM snowflake_catalog.check_request(shard_count, lease);
    PERFORM snowflake_catalog.finish_leaving(coordinator);
    INSERT INTO snowflake_catalog.memberships VALUES (snowflake_catalog.required_owner(), coordinator)
    ON CONFLICT DO NOTHING;
    SET LOCAL synchronous_commit = on;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_joining IS 'draws a fencing token, unless one is held';

CREATE OR REPLACE FUNCTION snowflake_catalog.finish_joining(coordinator name, shard_count integer, lease interval) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET IntervalStyle = iso_8601 AS $$
#variable_conflict use_variable
DECLARE
    owner text := snowflake_catalog.required_owner();
    token uuid;
    reply snowflake_catalog.assignments;
    known snowflake_catalog.grants;
BEGIN
    SELECT m.token INTO token FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    -- A cancel may have cut short the wait of the token's commit.  If a failover then
    -- lost the token, nobody could renew or return its shards.
    PERFORM snowflake_catalog.await_standbys();
    reply := jsonb_populate_record(reply, snowflake_catalog.ask(coordinator,
        format('SELECT pg_catalog.to_jsonb(snowflake_catalog.assign_shards(%L, %L, %s, %L))',
               token, owner, shard_count, lease))::jsonb);

    -- The coordinator's word stands, also when it has ended the assignment.  A
    -- renewal only moves the end later, and so need not freeze the mark.
    SELECT * INTO known FROM snowflake_catalog.grants g WHERE g.id = token FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM snowflake_catalog.freeze_mark();
        INSERT INTO snowflake_catalog.grants
        VALUES (owner, reply.first_shard, reply.last_shard, reply.valid_from, reply.valid_until, token);
    ELSIF (known.first_shard, known.last_shard, known.valid_from) = (reply.first_shard, reply.last_shard, reply.valid_from) THEN
        IF reply.valid_until < known.valid_until THEN
            PERFORM snowflake_catalog.freeze_mark();
        END IF;
        UPDATE snowflake_catalog.grants g SET valid_until = reply.valid_until
        WHERE g.id = token AND g.valid_until <> reply.valid_until;
    ELSE
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('coordinator "%s" has no record of this owner''s grant', coordinator),
            DETAIL = 'It has lost data or been replaced, and may have given the shards to another owner.',
            HINT = 'Call snowflake_leave, then join again.';
    END IF;
    DELETE FROM snowflake_catalog.memberships m WHERE m.token = token AND reply.ended;
    RETURN NOT reply.ended;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.finish_joining IS 'asks for shards and records the grant; false if a new token is needed';

CREATE OR REPLACE PROCEDURE @extschema@.snowflake_join(coordinator name, shard_count integer, lease interval DEFAULT NULL)
    LANGUAGE plpgsql AS $$
DECLARE
    joined pg_catalog.bool := false;
BEGIN
    WHILE NOT joined LOOP
        PERFORM snowflake_catalog.begin_joining(coordinator, shard_count, lease);
        COMMIT;
        joined := snowflake_catalog.finish_joining(coordinator, shard_count, lease);
        COMMIT;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_join(name, integer, interval) IS 'gets or renews this owner''s shards from a coordinator';

CREATE OR REPLACE FUNCTION snowflake_catalog.begin_leaving(coordinator name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    owner text;
    token uuid;
    mark timestamptz;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_leave', num_nulls(coordinator));
    owner := snowflake_catalog.required_owner();
    SELECT m.token INTO token FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NULL FOR UPDATE;
    IF FOUND THEN
        PERFORM FROM snowflake_catalog.grants g WHERE g.id = token FOR UPDATE;
        mark := snowflake_catalog.freeze_mark();
        UPDATE snowflake_catalog.memberships m SET released_at = mark WHERE m.token = token;
        UPDATE snowflake_catalog.grants g SET valid_until = greatest(g.valid_from, least(g.valid_until, mark))
        WHERE g.id = token;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_leaving IS 'ends the grant that came from a coordinator';

CREATE OR REPLACE PROCEDURE @extschema@.snowflake_leave(coordinator name)
    LANGUAGE plpgsql AS $$
BEGIN
    PERFORM snowflake_catalog.begin_leaving(coordinator);
    COMMIT;
    PERFORM snowflake_catalog.finish_leaving(coordinator);
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_leave(name) IS 'releases this owner''s shards and gives them back to a coordinator';

--
-- What the catalog says about a column.
--
-- Partitions and inheritance children are matched to their parent's columns by
-- name, since the numbers can differ.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.family(relation regclass) RETURNS SETOF regclass
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    child regclass;
BEGIN
    RETURN NEXT relation;
    FOR child IN SELECT inhrelid FROM pg_inherits WHERE inhparent = relation ORDER BY 1 LOOP
        RETURN QUERY SELECT snowflake_catalog.family(child);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.family IS 'a table and all its descendants';

CREATE OR REPLACE FUNCTION snowflake_catalog.domain_chain(type regtype) RETURNS SETOF regtype
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WHILE type <> 0 LOOP
        RETURN NEXT type;
        SELECT typbasetype INTO type FROM pg_type WHERE oid = type;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.domain_chain IS 'a type, and if it is a domain, the types beneath it';

CREATE OR REPLACE FUNCTION snowflake_catalog.is_one_of(type regtype, VARIADIC bases regtype[]) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT snowflake_catalog.domain_chain(type)) && bases;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_one_of IS 'whether a type is one of these, or a domain over one';

CREATE OR REPLACE FUNCTION snowflake_catalog.column_default(relation regclass, column_name name) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE adrelid = relation AND attname = column_name;
END;
COMMENT ON FUNCTION snowflake_catalog.column_default IS 'a column''s default, fully qualified';

CREATE OR REPLACE FUNCTION snowflake_catalog.column_minting(
    relation regclass, column_name name, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT m.* INTO mints, shard, layout
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         snowflake_catalog.minting_of(coalesce(adbin, typdefaultbin)) m
    WHERE attrelid = relation AND attname = column_name AND attidentity = '' AND attgenerated = '';
    mints := mints IS TRUE;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_minting IS 'what a column''s default mints, or else its domain''s';

CREATE OR REPLACE FUNCTION snowflake_catalog.check_layout(relation regclass, column_name name, layout @extschema@.snowflake_layout)
    RETURNS boolean STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    minted CONSTANT @extschema@.snowflake_layout := (snowflake_catalog.column_minting(relation, column_name)).layout;
BEGIN
    IF minted OPERATOR(@extschema@.<>) layout THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" disagrees with the default of column "%s" of table %s', layout, column_name, relation),
            HINT = format('Pass layout => %L.', minted);
    END IF;
    RETURN minted IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_layout IS 'refuses a layout that a column''s default contradicts; true if the default confirms it';

CREATE OR REPLACE FUNCTION snowflake_catalog.column_root(relation oid, column_name name) RETURNS oid
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce((SELECT snowflake_catalog.column_root(inhparent, column_name) FROM pg_inherits JOIN pg_attribute ON attrelid = inhparent
                     WHERE inhrelid = relation AND attname = column_name ORDER BY inhseqno LIMIT 1), relation);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_root IS 'the topmost table from which a column is inherited';

-- A descendant's column is reported as its root's, since ALTER TABLE changes a
-- type only there.  The two arrays run in step, here and wherever they appear.
CREATE OR REPLACE FUNCTION snowflake_catalog.linked_columns(relations regclass[], column_names name[])
    RETURNS TABLE (relid regclass, attname name, type_name text, narrow boolean, foreign_key name)
    STABLE ROWS 10 LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE edges (from_relid, from_name, to_relid, to_name, foreign_key) AS MATERIALIZED (
        SELECT snowflake_catalog.column_root(confrelid, from_name), from_name, snowflake_catalog.column_root(conrelid, to_name), to_name, conname
        FROM pg_constraint, unnest(confkey, conkey) k (referenced, referencing),
             LATERAL (SELECT (SELECT a.attname FROM pg_attribute a WHERE (attrelid, attnum) = (confrelid, referenced)),
                             (SELECT a.attname FROM pg_attribute a WHERE (attrelid, attnum) = (conrelid, referencing))) n (from_name, to_name)
        WHERE contype = 'f' AND conparentid = 0
    ), linked (relid, attname, foreign_key) AS (
        SELECT snowflake_catalog.column_root(r, c), c COLLATE "C", NULL::name COLLATE "C" FROM unnest(relations, column_names) k (r, c)
        UNION
        SELECT to_relid, to_name, e.foreign_key FROM linked l JOIN edges e ON (from_relid, from_name) = (l.relid, l.attname)
    )
    SELECT l.relid::regclass, l.attname, format_type(a.atttypid, a.atttypmod), a.attlen IN (2, 4), l.foreign_key
    FROM linked l JOIN pg_attribute a ON a.attrelid = l.relid AND a.attname = l.attname;
END;
COMMENT ON FUNCTION snowflake_catalog.linked_columns IS 'columns, and all that reference them through foreign keys';

CREATE OR REPLACE FUNCTION snowflake_catalog.is_distributed(relation regclass) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid = relation);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_distributed IS 'whether Citus manages a table';

--
-- Reading the bounds of partitions as times.
--
-- A bound is only a number.  Read with the wrong layout, today's partition can
-- look years old, and retention would drop it.  So the layout is checked
-- against all the evidence that there is.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.partition_key(parent regclass, missing_ok boolean DEFAULT false) RETURNS name
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column name;
BEGIN
    SELECT attname INTO key_column
    FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
    WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND snowflake_catalog.is_one_of(atttypid, 'int8');
    IF NOT FOUND AND NOT missing_ok THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not partitioned by range on one bigint column', parent);
    END IF;
    RETURN key_column;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_key IS 'the one bigint column by whose range a table is partitioned';

-- named_start is the time in a name such as snowflake_create_partitions gives,
-- as YYYYMMDD_HHMMSS.  The default partition has no ids.
CREATE OR REPLACE FUNCTION snowflake_catalog.partition_ranges(parent regclass)
    RETURNS TABLE (partition regclass, ids int8range, named_start text)
    STABLE ROWS 30 LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT c.oid, CASE WHEN bounds IS NOT NULL THEN
               int8range(nullif(bounds[1], 'MINVALUE')::bigint, nullif(bounds[2], 'MAXVALUE')::bigint) END,
           suffix[1] || coalesce(suffix[2], '_000000')
    FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), 'FROM \(''?([-\w]+)''?\) TO \(''?([-\w]+)''?\)') bounds,
         regexp_match(c.relname, '_p((?:19|2\d)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))(_\d{6})?$') suffix
    WHERE inhparent = parent;
END;
COMMENT ON FUNCTION snowflake_catalog.partition_ranges IS 'a table''s partitions, with their bounds as IDs';

-- A bound inside a tick rounds outward, so retention drops no newer row.
CREATE OR REPLACE FUNCTION snowflake_catalog.end_of(ids int8range, layout @extschema@.snowflake_layout) RETURNS timestamptz
    STABLE STRICT LANGUAGE sql
    RETURN CASE WHEN upper_inf(ids) THEN 'infinity'
                ELSE snowflake_catalog.time_in(upper(ids) - 1, layout) + snowflake_catalog.tick_of(layout) END;
COMMENT ON FUNCTION snowflake_catalog.end_of IS 'a time later than every ID in a range';

-- Someone who names partitions by hand may use a local midnight, or the last day.
CREATE OR REPLACE FUNCTION snowflake_catalog.misnamed_partition(parent regclass, layout @extschema@.snowflake_layout, leniently boolean)
    RETURNS regclass STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC
BEGIN ATOMIC
    SELECT partition FROM snowflake_catalog.partition_ranges(parent), snowflake_catalog.time_in(lower(ids), layout) start_at
    WHERE named_start IS NOT NULL AND start_at IS NOT NULL AND CASE
        WHEN leniently THEN named_start COLLATE "C" < to_char(start_at - interval '1 day', 'YYYYMMDD_HH24MISS')
                            OR named_start COLLATE "C" > to_char(snowflake_catalog.end_of(ids, layout) + interval '1 day', 'YYYYMMDD_HH24MISS')
        ELSE named_start IS DISTINCT FROM to_char(start_at, 'YYYYMMDD_HH24MISS') END
    ORDER BY ids DESC LIMIT 1;
END;
COMMENT ON FUNCTION snowflake_catalog.misnamed_partition IS 'a partition that, in this layout, does not start when its name says';

-- Returns whether the default or a name positively confirms the layout.
CREATE OR REPLACE FUNCTION snowflake_catalog.check_partition_layout(parent regclass, layout @extschema@.snowflake_layout) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    by_default CONSTANT boolean := snowflake_catalog.check_layout(parent, snowflake_catalog.partition_key(parent), layout);
    witness regclass;
    rival @extschema@.snowflake_layout;
BEGIN
    witness := snowflake_catalog.misnamed_partition(parent, layout, by_default);
    IF witness IS NOT NULL THEN
        SELECT preset INTO rival FROM @extschema@.snowflake_layout_presets() preset
        WHERE NOT by_default AND snowflake_catalog.misnamed_partition(parent, preset, false) IS NULL LIMIT 1;
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" disagrees with partition %s', layout, witness),
            DETAIL = 'In that layout, the partition does not start at the time in its name.',
            HINT = coalesce('Pass layout => ' || quote_literal(rival::text) || '.', 'Pass the layout that the partitions were made with.');
    ELSIF by_default THEN
        RETURN true;
    END IF;

    -- Every preset's present lies in a partition from MINVALUE, if bounded ones follow it.
    SELECT partition, preset INTO witness, rival
    FROM (SELECT *, rank() OVER (ORDER BY ids DESC) FROM snowflake_catalog.partition_ranges(parent) WHERE NOT upper_inf(ids)) p,
         @extschema@.snowflake_layout_presets() preset
    WHERE CASE WHEN ids @> @extschema@.snowflake_lower_bound(clock_timestamp(), preset) AND (rank = 1 OR NOT lower_inf(ids))
               THEN snowflake_catalog.end_of(ids, layout) <= clock_timestamp()
                    AND snowflake_catalog.misnamed_partition(parent, preset, false) IS NULL END
    LIMIT 1;
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('partition %s is past in layout "%s", but current in layout "%s"', witness, layout, rival),
            HINT = 'Pass the layout that the IDs have. To confirm it, give the column a default that mints it, '
                   'or end each partition''s name with its start in UTC, as in _p20260131.';
    END IF;

    -- ID 0 is the epoch in any layout, so a name for it says too little.
    RETURN EXISTS (SELECT FROM snowflake_catalog.partition_ranges(parent) WHERE named_start IS NOT NULL AND lower(ids) > 0);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_partition_layout IS 'refuses a layout that a table''s default or partitions contradict';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_partitions(parent regclass, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz, ids int8range)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT snowflake_catalog.check_partition_layout(parent, layout) AND clock_timestamp() >=
        (SELECT max(snowflake_catalog.end_of(r.ids, layout)) FROM snowflake_catalog.partition_ranges(parent) r WHERE NOT upper_inf(r.ids))
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('every bounded partition of %s is past in layout "%s", and nothing confirms that layout', parent, layout),
            HINT = 'Pass the layout that the IDs have. To confirm it, give the column a default that mints it, '
                   'or end each partition''s name with its start in UTC, as in _p20260131.';
    END IF;

    -- A sequence's small numbers read as the epoch, though they are stored today.
    IF EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (parent, snowflake_catalog.partition_key(parent))
               AND (attidentity <> '' OR snowflake_catalog.column_default(parent, attname) LIKE 'nextval(%'))
       AND EXISTS (SELECT FROM snowflake_catalog.partition_ranges(parent) r WHERE snowflake_catalog.end_of(r.ids, layout) <= clock_timestamp())
    THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('a sequence still feeds the key of %s, so its old partitions may be in use', parent),
            HINT = 'Convert the column first.';
    END IF;
    RETURN QUERY
        SELECT r.partition, CASE WHEN lower_inf(r.ids) THEN '-infinity' ELSE snowflake_catalog.time_in(lower(r.ids), layout) END,
               snowflake_catalog.end_of(r.ids, layout), r.ids
        FROM snowflake_catalog.partition_ranges(parent) r ORDER BY r.ids;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass, @extschema@.snowflake_layout) IS 'a table''s partitions, with their bounds as times';

--
-- Creating and dropping time partitions.
--
-- A request for a strong lock makes every later writer queue behind it, for as
-- long as it waits for some reader.  So both routines wait only briefly, give
-- up every lock, let the writers through, and try again.
--

-- Steps count from 2000-01-01, or from the Monday after if they are not months.
CREATE OR REPLACE FUNCTION snowflake_catalog.periods(start_at timestamptz, end_at timestamptz, step interval) RETURNS SETOF tstzrange
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    most CONSTANT integer := 2000;
    months integer;
    edge timestamptz;
BEGIN
    IF NOT (isfinite(start_at) AND isfinite(end_at) AND start_at <= end_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'start_at and end_at must be finite, and in order';
    END IF;
    IF step < interval '1 second' OR NOT isfinite(step) OR step <> date_trunc('second', step) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('step "%s" is not a positive whole number of seconds', step);
    END IF;
    months := extract(year FROM step) * 12 + extract(month FROM step);
    IF months <> 0 AND step <> make_interval(months => months) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('step "%s" mixes months with shorter units', step);
    END IF;
    IF (extract(epoch FROM end_at) - extract(epoch FROM start_at)) / extract(epoch FROM step) > most THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('the range holds more than %s steps of "%s"', most, step),
            HINT = 'Use a longer step, or a shorter range.';
    END IF;

    IF months = 0 THEN
        edge := date_bin(step, start_at, timestamptz '2000-01-03');
    ELSE
        edge := timestamptz '2000-01-01' + make_interval(months => months *
            floor(((extract(year FROM start_at) - 2000) * 12 + extract(month FROM start_at) - 1) / months)::integer);
    END IF;
    WHILE edge < end_at AND start_at < end_at LOOP
        RETURN NEXT tstzrange(edge, edge + step);
        edge := edge + step;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.periods IS 'the aligned steps that cover a range of time';

CREATE OR REPLACE FUNCTION snowflake_catalog.partition_name(parent name, start_at timestamptz, step interval) RETURNS name
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    stem text := parent;
    suffix text := to_char(start_at, '"_p"YYYYMMDD');
BEGIN
    IF step < interval '1 day' OR start_at <> date_trunc('day', start_at) THEN
        suffix := suffix || to_char(start_at, '"_"HH24MISS');
    END IF;

    -- Shorten the stem, never the time; a hash keeps long names apart.
    IF (stem || suffix)::name::text <> stem || suffix THEN
        suffix := '_' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 8) || suffix;
        WHILE (stem || suffix)::name::text <> stem || suffix LOOP
            stem := left(stem, -1);
        END LOOP;
    END IF;
    RETURN stem || suffix;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_name IS 'the name of a partition that starts at a time';

CREATE OR REPLACE FUNCTION snowflake_catalog.lock_patience() RETURNS interval
    STABLE LANGUAGE sql
    RETURN coalesce(nullif(current_setting('lock_timeout'), '0'), '10s')::interval;
COMMENT ON FUNCTION snowflake_catalog.lock_patience IS 'how long to keep trying for locks';

-- This keeps a concurrent call out, but no reader or writer, so it can wait for
-- longer.  It must, since autovacuum gives way only after deadlock_timeout.
CREATE OR REPLACE FUNCTION snowflake_catalog.lock_partitioning(parent regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.partition_key(parent);
    PERFORM set_config('lock_timeout', extract(epoch FROM snowflake_catalog.lock_patience()) || 's', true);
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.lock_partitioning IS 'keeps a table''s set of partitions from changing; the caller restores lock_timeout';

CREATE OR REPLACE FUNCTION snowflake_catalog.pause_for_locks(parent regclass, deadline timestamptz) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF clock_timestamp() >= deadline THEN
        RAISE lock_not_available USING
            MESSAGE = format('could not lock the partitions of %s in time', parent),
            DETAIL = 'Another transaction is using them. Nothing was changed.',
            HINT = 'Try again later, or set a longer lock_timeout.';
    END IF;
    PERFORM pg_sleep(0.1 + random() / 5);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.pause_for_locks IS 'waits before another try for locks, or gives up';

-- Moving the rows would fire their triggers, cascade through foreign keys, and
-- reach a logical subscriber as deletions alone.  So they stay where they are.
CREATE OR REPLACE FUNCTION snowflake_catalog.above_default_rows(parent regclass, ids int8range, layout @extschema@.snowflake_layout)
    RETURNS int8range LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    catch_all CONSTANT regclass := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = parent);
    query text;
    highest bigint;
    start_id bigint;
BEGIN
    IF catch_all IS NULL THEN
        RETURN ids;
    END IF;
    query := format('SELECT max(%1$I) FROM %2$s WHERE %1$I >= $1 AND %1$I < $2', snowflake_catalog.partition_key(parent), catch_all);

    -- Look once without the lock, which a range that is taken up does not need.
    FOR locked IN 0 .. 1 LOOP
        EXECUTE query INTO highest USING lower(ids), upper(ids);

        -- A whole second, so that the partition gets a name of its own.
        start_id := coalesce(@extschema@.snowflake_lower_bound(
            date_trunc('second', @extschema@.snowflake_timestamp(highest, layout)) + interval '1 second', layout), lower(ids));
        IF start_id >= upper(ids) THEN
            RETURN 'empty';
        END IF;

        -- Attaching locks the default partition, and a writer that waited there
        -- would already have chosen it.  So writers must wait at the parent.
        EXECUTE format('LOCK TABLE ONLY %s', parent);
    END LOOP;
    IF highest IS NOT NULL THEN
        RAISE WARNING 'rows up to ID % stay in the default partition %', highest, catch_all
            USING DETAIL = 'The new partition for their period starts above them.';
    END IF;
    RETURN int8range(start_id, upper(ids));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.above_default_rows IS 'the part of a range that lies above the default partition''s rows in it';

-- This has the result of CREATE TABLE ... PARTITION OF, which would take an
-- ACCESS EXCLUSIVE lock on the parent.
CREATE OR REPLACE FUNCTION snowflake_catalog.add_partition(parent regclass, partition_name name, ids int8range) RETURNS regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original record;
    partition text;
BEGIN
    SELECT relnamespace::regnamespace AS schema, pg_get_userbyid(relowner) AS owner, amname, spcname INTO original
    FROM pg_class c LEFT JOIN pg_am m ON m.oid = relam LEFT JOIN pg_tablespace t ON t.oid = reltablespace WHERE c.oid = parent;
    partition := format('%s.%I', original.schema, partition_name);

    EXECUTE concat(
        format('CREATE TABLE %s (LIKE %s INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS', partition, parent),
        ' INCLUDING GENERATED INCLUDING STORAGE)',
        ' USING ' || quote_ident(original.amname), ' TABLESPACE ' || quote_ident(original.spcname));
    EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)', parent, partition, lower(ids), upper(ids));
    IF original.owner <> current_user THEN
        EXECUTE format('ALTER TABLE %s OWNER TO %I', partition, original.owner);
    END IF;
    RETURN partition;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.add_partition IS 'creates a table and attaches it';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_create_partitions(
    parent regclass, start_at timestamptz, end_at timestamptz, step interval,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + snowflake_catalog.lock_patience();
    wanted int8range[];
    existing int8multirange;
    gap int8range;
    created regclass[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_create_partitions', num_nulls(parent, start_at, end_at, step, layout));
    PERFORM snowflake_catalog.lock_partitioning(parent);
    PERFORM snowflake_catalog.check_partition_layout(parent, layout);
    wanted := ARRAY(SELECT int8range(@extschema@.snowflake_lower_bound(lower(period), layout),
                                     @extschema@.snowflake_lower_bound(upper(period), layout))
                    FROM snowflake_catalog.periods(start_at, end_at, step) period);
    SELECT coalesce(range_agg(ids), '{}') INTO existing FROM snowflake_catalog.partition_ranges(parent);

    LOOP
        BEGIN
            SET LOCAL lock_timeout = '50ms';
            created := '{}';
            FOR gap IN SELECT unnest(multirange(ids) - existing) FROM unnest(wanted) ids LOOP
                gap := snowflake_catalog.above_default_rows(parent, gap, layout);
                CONTINUE WHEN isempty(gap);
                created := created || snowflake_catalog.add_partition(parent, snowflake_catalog.partition_name(
                    (SELECT relname FROM pg_class WHERE oid = parent), @extschema@.snowflake_timestamp(lower(gap), layout), step), gap);
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN QUERY SELECT unnest(created);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM snowflake_catalog.pause_for_locks(parent, deadline);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(regclass, timestamptz, timestamptz, interval, @extschema@.snowflake_layout) IS 'creates the missing time partitions of a table partitioned by ID';

-- Detaching checks that no row refers to the partition.  Dropping alone would
-- refuse any foreign key to the parent, and suggest CASCADE, which drops the key.
CREATE OR REPLACE FUNCTION snowflake_catalog.drop_partition(parent regclass, partition regclass) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    qualified_name CONSTANT text := partition;
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = partition);
    detail text;
    constraint_name text;
BEGIN
    EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, partition);
    EXECUTE format('DROP %s %s', CASE original.relkind WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END, partition);
    RETURN original.relname;
EXCEPTION
    WHEN foreign_key_violation THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, constraint_name = CONSTRAINT_NAME;
        RAISE foreign_key_violation USING
            MESSAGE = format('cannot drop partition %s, because a foreign key refers to its rows', qualified_name),
            DETAIL = detail, CONSTRAINT = constraint_name,
            HINT = 'No partition was dropped. Retire the referring rows first, or pass an earlier time.';
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot drop partition %s, because other objects depend on it', qualified_name),
            DETAIL = detail, HINT = format('No partition was dropped. Make them refer to %s instead.', parent);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.drop_partition IS 'detaches and drops a partition, and returns its name';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_drop_partitions(
    parent regclass, older_than timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + snowflake_catalog.lock_patience();
    expired regclass[];
    newest_end timestamptz;
    partition regclass;
    dropped text[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_drop_partitions', num_nulls(parent, older_than, layout));
    PERFORM snowflake_catalog.lock_partitioning(parent);

    -- The newest goes first, since its rows may refer to those of older ones.
    SELECT coalesce(array_agg(p.partition ORDER BY ids DESC), '{}'), max(end_at) INTO expired, newest_end
    FROM @extschema@.snowflake_partitions(parent, layout) p WHERE end_at <= older_than;
    IF newest_end > clock_timestamp() THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('partition %s has not ended yet', expired[1]),
            DETAIL = format('It ends at %s, and older_than is %s.', newest_end, older_than),
            HINT = 'Pass a time in the past.';
    END IF;

    LOOP
        BEGIN
            SET LOCAL lock_timeout = '50ms';
            dropped := '{}';

            -- Find a reader before any work is done with the parent locked.
            IF expired <> '{}' THEN
                EXECUTE (SELECT format('LOCK TABLE ONLY %s', parent) || coalesce(string_agg(', ' || oid::regclass::text, ''), '')
                         FROM pg_class WHERE oid = ANY (expired::oid[]) AND relkind <> 'f');
            END IF;
            FOREACH partition IN ARRAY expired LOOP
                dropped := snowflake_catalog.drop_partition(parent, partition) || dropped;
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN QUERY SELECT unnest(dropped);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM snowflake_catalog.pause_for_locks(parent, deadline);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_drop_partitions(regclass, timestamptz, @extschema@.snowflake_layout) IS 'drops the partitions that end at or before a time';

--
-- Listing the columns that mint, and what will stop them.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.type_problem(type regtype, modifier integer, layout @extschema@.snowflake_layout) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('type %s is too narrow for the IDs', format_type(type, modifier))
    FROM @extschema@.snowflake_layout_info(coalesce(layout, 'default'))
    WHERE time_bits + shard_bits + sequence_bits > CASE
        WHEN snowflake_catalog.is_one_of(type, 'int2') THEN 15
        WHEN snowflake_catalog.is_one_of(type, 'float4') THEN 24
        WHEN snowflake_catalog.is_one_of(type, 'int4', 'oid') THEN 31
        WHEN snowflake_catalog.is_one_of(type, 'float8') THEN 53
        -- A modifier holds a precision and a scale, plus 4.
        WHEN type = 'numeric'::regtype AND modifier >= 0 THEN (((modifier - 4) >> 16) - ((modifier - 4) & 1023)) / log(2)
        END;
END;
COMMENT ON FUNCTION snowflake_catalog.type_problem IS 'says so if a type cannot hold every ID of a layout';

CREATE OR REPLACE FUNCTION snowflake_catalog.layout_problem(shard integer, layout @extschema@.snowflake_layout) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT CASE WHEN NOT snowflake_catalog.can_mint(layout) THEN 'the layout is for reading only'
                WHEN shard NOT BETWEEN 0 AND shard_count - 1 THEN format('shard %s is out of range: the last is %s', shard, shard_count - 1)
                WHEN epoch > statement_timestamp() THEN 'the layout''s epoch has not come yet'
                WHEN horizon < statement_timestamp() THEN 'the layout has run out of time'
                WHEN horizon < statement_timestamp() + interval '365 days' THEN 'the layout has less than a year left' END
    FROM @extschema@.snowflake_layout_info(layout);
END;
COMMENT ON FUNCTION snowflake_catalog.layout_problem IS 'why a shard and layout cannot be minted, now or soon';

CREATE OR REPLACE FUNCTION snowflake_catalog.partition_outlook(
    parent regclass, column_name name, layout @extschema@.snowflake_layout, OUT end_at timestamptz, OUT problem text)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    covered int8multirange;
    run int8range;
    margin interval;
BEGIN
    IF snowflake_catalog.partition_key(parent, missing_ok => true) IS DISTINCT FROM column_name THEN
        RETURN;
    END IF;
    SELECT range_agg(ids) INTO covered FROM snowflake_catalog.partition_ranges(parent);
    end_at := snowflake_catalog.end_of(range_merge(covered), layout);

    -- A gap ends the run, whatever lies beyond it.
    SELECT ids INTO run FROM unnest(covered) ids WHERE ids @> @extschema@.snowflake_lower_bound(statement_timestamp(), layout);
    SELECT 3 * (snowflake_catalog.end_of(ids, layout) - @extschema@.snowflake_timestamp(lower(ids), layout)) INTO margin
    FROM snowflake_catalog.partition_ranges(parent)
    WHERE upper(ids) = upper(run) AND lower(ids) >= 0 AND isfinite(snowflake_catalog.end_of(ids, layout));
    problem := CASE
        WHEN snowflake_catalog.misnamed_partition(parent, layout, leniently => true) IS NOT NULL THEN 'the partitions were made with another layout'
        WHEN run IS NULL THEN 'no partition covers the present'
        WHEN snowflake_catalog.end_of(run, layout) < statement_timestamp() + least(margin, '7 days')
            THEN format('the partitions run out at %s', snowflake_catalog.end_of(run, layout)) END;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_outlook IS 'when the partitions on a column end, and whether that is soon';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_columns()
    RETURNS TABLE (relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout,
                   partitions_end_at timestamptz, problem text)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH minting AS MATERIALIZED (
        SELECT attrelid::regclass AS relid, attname, atttypid, atttypmod, m.*,
               CASE WHEN relispartition THEN pg_partition_root(attrelid) END AS root
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid,
             snowflake_catalog.column_minting(attrelid, attname) m
        WHERE relkind IN ('r', 'p', 'f') AND (atthasdef OR typdefaultbin IS NOT NULL) AND m.mints
    ), too_narrow AS MATERIALIZED (
        SELECT confrelid, a.attname, min(conname) AS conname
        FROM pg_constraint, unnest(confkey, conkey) k (referenced, referencing), pg_attribute a, pg_attribute b
        WHERE (a.attrelid, a.attnum) = (confrelid, referenced) AND (b.attrelid, b.attnum) = (conrelid, referencing)
          AND contype = 'f' AND b.attlen IN (2, 4)
        GROUP BY 1, 2
    )
    SELECT m.relid, m.attname, m.shard, m.layout, outlook.end_at, nullif(concat_ws('; ',
               snowflake_catalog.type_problem(m.atttypid, m.atttypmod, m.layout),
               'the column of foreign key ' || quote_ident(n.conname) || ' is too narrow for the IDs',
               snowflake_catalog.layout_problem(m.shard, m.layout),
               CASE WHEN m.layout IS NULL THEN 'the layout is not a constant, and IDs of different layouts can collide'
                    WHEN m.layout OPERATOR(@extschema@.<>) above.layout THEN 'the layout differs from that of the partitioned table' END,
               CASE WHEN m.shard IS NOT NULL AND snowflake_catalog.is_distributed(m.relid) THEN 'Citus workers refuse a constant shard' END,
               outlook.problem), '')
    FROM minting m
    LEFT JOIN minting above ON (above.relid, above.attname) = (m.root, m.attname)
    LEFT JOIN too_narrow n ON (n.confrelid, n.attname) = (m.relid, m.attname),
    snowflake_catalog.partition_outlook(m.relid, m.attname, m.layout) outlook
    -- A partition is listed only if it differs from its table.
    WHERE above.relid IS NULL OR (m.shard, m.layout::text) IS DISTINCT FROM (above.shard, above.layout::text)
    ORDER BY m.relid::text, m.attname;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_columns() IS 'the columns whose defaults mint, and their problems';

--
-- Giving a row an ID with a past time.
--
-- The column alone cannot tell which IDs are taken: a caller may not have
-- stored its ID yet, or may have done so after our snapshot.  So callers count
-- off each millisecond's sequence in a table.  It need not survive a crash, by
-- when every ID is either in its column or lost, nor be replicated or dumped.
--

CREATE UNLOGGED TABLE IF NOT EXISTS snowflake_catalog.backdated (first_id bigint PRIMARY KEY, taken bigint NOT NULL);
COMMENT ON TABLE snowflake_catalog.backdated IS 'how many IDs of each past millisecond and shard have been given out';

CREATE OR REPLACE FUNCTION snowflake_catalog.take_backdated(first_id bigint) RETURNS bigint
    SECURITY DEFINER LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO snowflake_catalog.backdated AS b VALUES ($1, 1)
    ON CONFLICT (first_id) DO UPDATE SET taken = b.taken + 1 RETURNING taken - 1
$$;
COMMENT ON FUNCTION snowflake_catalog.take_backdated IS 'the next sequence number of a past millisecond and shard';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_backdated_id(
    relation regclass, column_name name, generated_at timestamptz, shard integer,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    -- A policy that hid rows would hide the IDs that they hold.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    first_id bigint;
    last_sequence bigint;
    held bigint[];
    sequence bigint;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_backdated_id', num_nulls(relation, column_name, generated_at, shard, layout));
    IF NOT snowflake_catalog.can_mint(layout) THEN
        RAISE feature_not_supported USING MESSAGE = format('layout "%s" is for reading only', layout);
    ELSIF generated_at > clock_timestamp() THEN
        RAISE invalid_parameter_value USING MESSAGE = format('time %s is not in the past', generated_at);
    END IF;

    -- A partition's sibling may hold the ID.
    relation := coalesce(pg_partition_root(relation), relation);
    PERFORM snowflake_catalog.check_layout(relation, column_name, layout);
    IF shard = (snowflake_catalog.column_minting(relation, column_name)).shard THEN
        RAISE WARNING 'shard % is not spare: column "%" of table % mints on it', shard, column_name, relation
            USING DETAIL = 'An ID that was minted at that time, but is not in the column now, could come again.',
                  HINT = 'Use a shard that nothing mints on.';
    END IF;

    first_id := @extschema@.snowflake_encode(generated_at, shard, 0, layout);
    last_sequence := (@extschema@.snowflake_layout_info(layout)).ids_per_millisecond - 1;
    sequence := snowflake_catalog.take_backdated(first_id);
    EXECUTE format('SELECT ARRAY(SELECT %1$I - $1 FROM %2$s WHERE %1$I BETWEEN $1 AND $1 + $2)', column_name, relation)
        INTO held USING first_id, last_sequence;
    WHILE sequence = ANY (held) LOOP
        sequence := snowflake_catalog.take_backdated(first_id);
    END LOOP;
    IF sequence > last_sequence THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('shard %s has no ID left for time %s', shard, generated_at), HINT = 'Use another spare shard.';
    END IF;
    RETURN first_id + sequence;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_backdated_id(regclass, name, timestamptz, integer, @extschema@.snowflake_layout) IS 'an unused ID with a past time';

--
-- Trying a widening on empty, temporary copies.
--
-- Whether an index, a constraint or a view still makes sense with a bigint is
-- for the parser to say: date + integer exists, but date + bigint does not.
-- Asking it this way blocks nobody, so a dry run can, and a real run finds out
-- before it has rewritten anything.  The copies are rolled back at once.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.copy_widened(relation regclass, column_names name[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    copy CONSTANT text := (SELECT format('pg_temp.%I', relname) FROM pg_class WHERE oid = relation);
BEGIN
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING INDEXES INCLUDING STATISTICS)', copy, relation);
    IF column_names <> '{}' THEN
        EXECUTE (SELECT format('ALTER TABLE %s %s', copy, string_agg(format('ALTER COLUMN %I TYPE bigint', c), ', '))
                 FROM unnest(column_names) c);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.copy_widened IS 'makes a temporary table of the same name, with these columns widened';

-- "changes" maps the OID of each widened table to an array of its widened
-- columns, and that of each view tried so far to its new columns, as text.
CREATE OR REPLACE FUNCTION snowflake_catalog.copy_view(view regclass, changes jsonb) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := rtrim(pg_get_viewdef(view), ';');
    source record;
BEGIN
    FOR source IN
        SELECT DISTINCT c.oid::regclass AS relid, relname, changes -> c.oid::text AS change
        FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
        JOIN pg_class c ON (c.tableoid, c.oid) = (refclassid, refobjid)
        WHERE ev_class = view AND changes ? c.oid::text
    LOOP
        IF jsonb_typeof(source.change) = 'array' THEN
            PERFORM snowflake_catalog.copy_widened(source.relid, ARRAY(SELECT jsonb_array_elements_text(source.change)));
        ELSE
            EXECUTE format('CREATE TABLE pg_temp.%I (%s)', source.relname, source.change ->> 0);
        END IF;
        query := regexp_replace(query, '(?<![\w$"])' || regexp_replace(source.relid::text, '\W', '\\\&', 'g') || '(?![\w$"])',
                                'pg_temp.' || replace(quote_ident(source.relname), '\', '\\'), 'g');
    END LOOP;
    EXECUTE format('CREATE VIEW pg_temp.snowflake_rehearsal AS %s', query);
    RETURN (SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = to_regclass('pg_temp.snowflake_rehearsal'));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.copy_view IS 'makes a temporary view over widened copies, and returns its columns';

CREATE OR REPLACE FUNCTION snowflake_catalog.try_copy(subject regclass, changes jsonb, OUT new_columns text, OUT failure text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT relkind IN ('v', 'm') FROM pg_class WHERE oid = subject) THEN
        new_columns := snowflake_catalog.copy_view(subject, changes);
    ELSE
        PERFORM snowflake_catalog.copy_widened(subject, ARRAY(SELECT jsonb_array_elements_text(changes -> subject::oid::text)));
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        NULL;
    WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
        failure := SQLERRM;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.try_copy IS 'copies a table or view with these changes, and takes the copy back';

CREATE OR REPLACE FUNCTION snowflake_catalog.rehearse(relations regclass[], column_names name[], views regclass[]) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    changes jsonb;
    at_risk regclass[];
    subject regclass;
    trial record;
BEGIN
    -- A plain index or key takes a bigint as it took an integer, and needs no trial.
    SELECT jsonb_object_agg(member::oid, names), array_agg(member) FILTER (WHERE
               EXISTS (SELECT FROM pg_constraint WHERE conrelid = member AND contype IN ('c', 'x') OFFSET 0)
               OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = member OFFSET 0)
               OR EXISTS (SELECT FROM pg_index WHERE indrelid = member AND (indexprs IS NOT NULL OR indpred IS NOT NULL
                          OR EXISTS (SELECT FROM pg_opclass WHERE oid = ANY (indclass) AND NOT opcdefault)) OFFSET 0))
    INTO changes, at_risk
    FROM (SELECT member, array_agg(DISTINCT c) FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member
          GROUP BY 1) t (member, names);

    FOREACH subject IN ARRAY coalesce(at_risk || views, '{}') LOOP
        trial := snowflake_catalog.try_copy(subject, changes);
        IF trial.new_columns IS NOT NULL THEN
            changes := changes || jsonb_build_object(subject::oid, trial.new_columns);

        -- A failure proves nothing if a faithful copy fails too, as without the right to make one.
        ELSIF trial.failure IS NOT NULL THEN
            CONTINUE WHEN (snowflake_catalog.try_copy(subject, (SELECT jsonb_object_agg(key, '[]'::jsonb) FROM jsonb_object_keys(changes) key))).failure IS NOT NULL;
            RETURN NEXT format('%s (%s)', pg_describe_object('pg_class'::regclass, subject, 0), trial.failure);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.rehearse IS 'the tables and views whose definitions would fail with these columns widened';

--
-- Carrying privileges over to an object that is dropped and made again.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.role_name(role oid) RETURNS text
    STABLE LANGUAGE sql
    RETURN CASE role WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(role)) END;
COMMENT ON FUNCTION snowflake_catalog.role_name IS 'a grantee, as GRANT spells it';

CREATE OR REPLACE FUNCTION snowflake_catalog.plan_privileges(relation regclass) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = relation);

    -- ALTER DEFAULT PRIVILEGES may give the new one what the old one lacked.
    favoured CONSTANT oid[] := ARRAY(SELECT grantee FROM pg_default_acl, aclexplode(defaclacl)
                                     WHERE defaclobjtype::text = CASE original.relkind WHEN 'S' THEN 'S' ELSE 'r' END
                                       AND defaclnamespace IN (0, original.relnamespace));
    acl aclitem[];
BEGIN
    IF original.relacl IS NOT NULL OR favoured <> '{}' THEN
        acl := coalesce(original.relacl, acldefault(CASE original.relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", original.relowner));
        RETURN QUERY SELECT format('REVOKE ALL ON %s FROM %s', relation, string_agg(DISTINCT snowflake_catalog.role_name(role), ', '))
        FROM unnest(favoured || original.relowner) role;
    END IF;
    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s', string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '), relation,
                  snowflake_catalog.role_name(grantee), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM (SELECT NULL::name, acl UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = relation) a (attname, items),
         aclexplode(items) WITH ORDINALITY
    GROUP BY attname, grantee, is_grantable ORDER BY attname NULLS FIRST, min(ordinality);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_privileges IS 'the statements that give a new view or sequence the privileges of this one';

--
-- Dropping views and making them again, since a view pins the types that it reads.
--

-- In an order in which they can be created.
CREATE OR REPLACE FUNCTION snowflake_catalog.dependent_views(relations regclass[], column_names name[]) RETURNS regclass[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE reads AS MATERIALIZED (
        SELECT ev_class AS view, refobjid AS source, refobjsubid AS source_column
        FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
        WHERE rulename = '_RETURN' AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class
    ), views (view, depth) AS (
        SELECT view, 1 FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member, pg_attribute, reads
        WHERE (attrelid, attname) = (member, c) AND (source, source_column) = (attrelid, attnum)
        UNION
        -- CREATE OR REPLACE VIEW can make a cycle, which the limit ends.
        SELECT reads.view, depth + 1 FROM views JOIN reads ON source = views.view WHERE depth < 100
    )
    SELECT ARRAY(SELECT view::regclass FROM views GROUP BY view ORDER BY max(depth), view::regclass::text);
END;
COMMENT ON FUNCTION snowflake_catalog.dependent_views IS 'the views and materialized views that read these columns, at any remove';

CREATE OR REPLACE FUNCTION snowflake_catalog.view_obstacles(view regclass, views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = view);
    description CONSTANT text := pg_describe_object('pg_class'::regclass, view, 0);
BEGIN
    -- All that depends on the view or its row type, but for what we make again.
    RETURN QUERY
    SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend d
    WHERE (refclassid, refobjid) IN (('pg_class'::regclass, view), ('pg_type'::regclass, original.reltype),
                                     ('pg_type'::regclass, (SELECT typarray FROM pg_type WHERE oid = original.reltype)))
      AND deptype <> 'i' AND NOT CASE classid
          WHEN 'pg_rewrite'::regclass THEN (SELECT rulename = '_RETURN' AND ev_class = ANY (views::oid[])
                                                   AND refclassid = 'pg_class'::regclass FROM pg_rewrite WHERE oid = objid)
          WHEN 'pg_attrdef'::regclass THEN (SELECT adrelid = view FROM pg_attrdef WHERE oid = objid)
          WHEN 'pg_class'::regclass THEN EXISTS (SELECT FROM pg_index WHERE (indexrelid, indrelid) = (objid, view))
          ELSE false END;

    RETURN QUERY
    SELECT format('%s (%s)', description, reason) FROM (VALUES
        (NOT pg_has_role(original.relowner, 'USAGE'), 'it is not yours'),
        (NOT has_schema_privilege(original.relnamespace, 'CREATE') OR NOT (current_setting('is_superuser')::boolean
         OR has_schema_privilege(original.relowner, original.relnamespace, 'CREATE')), 'you and its owner need CREATE on its schema'),
        (original.relpersistence = 't', 'it is temporary'),
        (EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = ('pg_class'::regclass, view) AND deptype IN ('e', 'x')),
         'it belongs to an extension'),
        (EXISTS (SELECT FROM pg_seclabel WHERE (classoid, objoid) = ('pg_class'::regclass, view)), 'it has a security label'),
        (EXISTS (SELECT FROM (SELECT original.relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = view) a (acl),
                             aclexplode(acl) WHERE grantor <> original.relowner), 'someone other than its owner has granted privileges on it')
    ) r (applies, reason) WHERE applies;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.view_obstacles IS 'what would be lost, or refused, if a view were dropped and made again';

CREATE OR REPLACE FUNCTION snowflake_catalog.plan_view(view regclass) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = view);
    materialized CONSTANT boolean := original.relkind = 'm';
    target CONSTANT text := CASE WHEN materialized THEN 'MATERIALIZED ' ELSE '' END || 'VIEW ' || view::text;
    options CONSTANT text[] := original.reloptions
        || ARRAY(SELECT 'toast.' || unnest(reloptions) FROM pg_class WHERE oid = original.reltoastrelid);
BEGIN
    RETURN NEXT concat(
        'CREATE ', target, (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = original.relam),
        ' WITH (' || nullif(array_to_string(options, ', '), '') || ')',
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = original.reltablespace),
        ' AS', rtrim(pg_get_viewdef(view), ';'), CASE WHEN materialized THEN ' WITH NO DATA' END);
    RETURN NEXT format('ALTER %s OWNER TO %s', target, snowflake_catalog.role_name(original.relowner));
    RETURN QUERY SELECT snowflake_catalog.plan_privileges(view);

    -- Some builds add column options of their own, which users cannot set.
    RETURN QUERY
    SELECT format('ALTER %s ALTER COLUMN %I SET %s', target, attname, setting)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, unnest(ARRAY[
        'DEFAULT ' || snowflake_catalog.column_default(view, attname),
        'STATISTICS ' || nullif(attstattarget, -1),
        'STORAGE ' || CASE nullif(attstorage, typstorage) WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' END,
        'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
        '(' || (SELECT string_agg(option, ', ') FROM unnest(attoptions) option WHERE option LIKE 'n\_distinct%') || ')']) setting
    WHERE attrelid = view AND attnum > 0 AND setting IS NOT NULL ORDER BY attnum;

    RETURN QUERY
    SELECT statement FROM pg_index JOIN pg_class i ON i.oid = indexrelid LEFT JOIN pg_tablespace t ON t.oid = reltablespace, unnest(ARRAY[
        pg_get_indexdef(indexrelid),
        format('ALTER INDEX %s SET TABLESPACE ', indexrelid::regclass) || quote_ident(spcname),
        CASE WHEN indisclustered THEN format('ALTER %s CLUSTER ON %I', target, relname) END,
        format('COMMENT ON INDEX %s IS ', indexrelid::regclass) || quote_literal(obj_description(indexrelid, 'pg_class'))
    ]) WITH ORDINALITY s (statement, step)
    WHERE indrelid = view AND statement IS NOT NULL ORDER BY relname, step;

    RETURN QUERY
    SELECT format('COMMENT ON %s IS %L', coalesce('COLUMN ' || view::text || '.' || quote_ident(attname), target), description)
    FROM pg_description LEFT JOIN pg_attribute ON (attrelid, attnum) = (objoid, objsubid)
    WHERE (classoid, objoid) = ('pg_class'::regclass, view) ORDER BY objsubid;

    -- After the change of owner, because the query runs with the owner's rights.
    IF materialized AND original.relispopulated THEN
        RETURN NEXT 'REFRESH ' || target;
        RETURN NEXT 'ANALYZE ' || view::text;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_view IS 'the statements that make a view or materialized view again';

--
-- Widening keys, and the columns that reference them, to bigint.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.column_obstacles(relation regclass, column_name name, views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    a record;
BEGIN
    FOR a IN
        SELECT attrelid::regclass, attnum, atttypid, attinhcount, relkind, reltype, reloftype
        FROM snowflake_catalog.family(relation) member JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_class c ON c.oid = member
    LOOP
        -- ALTER TABLE rebuilds indexes, constraints, statistics and the column's own default.
        RETURN QUERY
        SELECT CASE WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
                    ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END
        FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum) AND CASE d.classid
            WHEN 'pg_class'::regclass THEN d.objsubid <> 0
            WHEN 'pg_attrdef'::regclass THEN (SELECT (adrelid, adnum) <> (a.attrelid, a.attnum) FROM pg_attrdef WHERE oid = d.objid)
            WHEN 'pg_rewrite'::regclass THEN NOT (r.rulename = '_RETURN' AND r.ev_class = ANY (views::oid[]))
            ELSE d.classid NOT IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass) END
        UNION ALL
        SELECT format('the partition key of %s', a.attrelid) FROM pg_depend
        WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, a.attrelid, a.attnum, a.attrelid, 'i')
        UNION ALL
        SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
        WHERE refclassid = 'pg_type'::regclass AND objsubid <> 0 AND c.relkind IN ('r', 'p', 'm')
          AND refobjid IN (a.reltype, (SELECT typarray FROM pg_type WHERE oid = a.reltype))
        UNION ALL
        SELECT pg_describe_object(k.tableoid, k.oid, 0) FROM pg_constraint k JOIN pg_class i ON i.oid = conindid
        WHERE confrelid = a.attrelid AND a.attnum = ANY (confkey) AND conparentid = 0 AND i.relispartition
        UNION ALL
        SELECT format('domain %s (its constraints would be lost)', domain)
        FROM snowflake_catalog.domain_chain(a.atttypid) domain JOIN pg_type t ON t.oid = domain
        WHERE typnotnull OR typdefaultbin IS NOT NULL OR EXISTS (SELECT FROM pg_constraint WHERE contypid = domain)
        UNION ALL
        SELECT format('table %s (%s)', a.attrelid, reason) FROM (VALUES
            (a.attinhcount > 1, 'it inherits the column from two tables'),
            (a.reloftype <> 0, 'it is a typed table'),
            (a.relkind = 'f', 'it is a foreign table')) r (applies, reason)
        WHERE applies;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_obstacles IS 'what keeps a column''s type from changing, these views aside';

CREATE OR REPLACE FUNCTION snowflake_catalog.check_owner(relation regclass) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member regclass;
BEGIN
    FOR member IN SELECT snowflake_catalog.family(relation) LOOP
        IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = member), 'USAGE') THEN
            RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', member);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_owner IS 'refuses a table unless it and its descendants are the caller''s';

-- ALTER TABLE builds a partition's share of an index afresh, under a name of
-- its own choosing, and forgets that it was the replica identity.
CREATE OR REPLACE FUNCTION snowflake_catalog.plan_partition_indexes(relation regclass) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT statement
    FROM pg_partition_tree(relation) JOIN pg_class t ON t.oid = relid JOIN pg_index ON indrelid = relid
    JOIN pg_class i ON i.oid = indexrelid, obj_description(indexrelid, 'pg_class') description, unnest(ARRAY[
        format('DO %L', format(
            'DECLARE i regclass := (SELECT relid FROM pg_partition_tree(%L) JOIN pg_index ON indexrelid = relid WHERE indrelid = %L::regclass); '
            'BEGIN IF i IS DISTINCT FROM to_regclass(%L) THEN EXECUTE format(''ALTER INDEX %%s RENAME TO %%I'', i, %L); END IF; END',
            pg_partition_root(indexrelid), relid, indexrelid::regclass, i.relname)),
        CASE WHEN indisreplident THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', relid, i.relname) END,
        CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', relid, i.relname) END,
        format('COMMENT ON INDEX %s IS ', indexrelid::regclass) || quote_literal(description)]) WITH ORDINALITY s (statement, step)
    WHERE i.relispartition AND statement IS NOT NULL
      AND (indisreplident OR indisclustered OR description IS NOT NULL OR NOT (starts_with(i.relname, t.relname) AND i.relname ~ '(key|idx)$'))
    ORDER BY indexrelid::regclass::text, step;
END;
COMMENT ON FUNCTION snowflake_catalog.plan_partition_indexes IS 'the statements that restore the names and roles of partitions'' indexes';

-- One ALTER TABLE for each table, so that it is rewritten once.
CREATE OR REPLACE FUNCTION snowflake_catalog.plan_retyping(relations regclass[], column_names name[], types text[], views regclass[]) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH alterations AS (
        SELECT relation, format('ALTER TABLE %s %s', relation,
                                string_agg(format('ALTER COLUMN %I TYPE %s', name, coalesce(type, 'bigint')), ', ' ORDER BY name)) AS statement
        FROM unnest(relations, column_names, types) c (relation, name, type) GROUP BY relation)
    SELECT ARRAY(SELECT format('DROP %sVIEW %s', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
                 FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class c ON c.oid = view ORDER BY place DESC)
        || ARRAY(SELECT statement FROM alterations ORDER BY relation::text)
        || ARRAY(SELECT snowflake_catalog.plan_partition_indexes(relation) FROM (TABLE alterations ORDER BY relation) a)
        || ARRAY(SELECT 'ANALYZE ' || relation::text FROM alterations ORDER BY relation::text)
        || ARRAY(SELECT snowflake_catalog.plan_view(view) FROM unnest(views) view);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_retyping IS 'the statements that give columns these types, or bigint, under their views';

CREATE OR REPLACE FUNCTION snowflake_catalog.plan_widening(
    keys regclass[], key_names name[], widen boolean, carry_views boolean,
    OUT statements text[], OUT undo text[], OUT views regclass[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    relations regclass[];
    column_names name[];
    types text[];
    listed text;
    obstacles text;
BEGIN
    SELECT array_agg(relid), array_agg(attname), array_agg(type_name), string_agg(format('%s.%I', relid, attname), ', ')
    INTO relations, column_names, types, listed
    FROM (SELECT relid, attname, type_name FROM snowflake_catalog.linked_columns(keys, key_names)
          WHERE narrow GROUP BY 1, 2, 3 ORDER BY relid::text, attname) c;
    IF relations IS NULL THEN
        RETURN;
    END IF;

    views := CASE WHEN carry_views THEN snowflake_catalog.dependent_views(relations, column_names) ELSE '{}' END;
    SELECT string_agg(DISTINCT what, ', ' ORDER BY what) INTO obstacles FROM (
        SELECT snowflake_catalog.column_obstacles(r, c, views) FROM unnest(relations, column_names) k (r, c)
        UNION ALL
        SELECT snowflake_catalog.view_obstacles(view, views) FROM unnest(views) view) o (what);
    IF NOT widen THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('IDs need bigint, and these columns are narrower: %s', listed),
            DETAIL = format('Foreign keys: %s. Views and other dependents: %s.',
                coalesce((SELECT string_agg(format('%I on %s', foreign_key, relid), ', ' ORDER BY foreign_key)
                          FROM snowflake_catalog.linked_columns(keys, key_names) WHERE foreign_key IS NOT NULL), 'none'),
                coalesce(obstacles, 'none')),
            HINT = 'Pass widen => true. That rewrites the tables under an exclusive lock.';
    END IF;

    PERFORM snowflake_catalog.check_owner(relation) FROM unnest(relations) relation;
    IF obstacles IS NULL THEN
        SELECT string_agg(what, ', ') INTO obstacles FROM snowflake_catalog.rehearse(relations, column_names, views) what;
    END IF;
    IF obstacles IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot widen %s', listed),
            DETAIL = format('These depend on the type: %s.', obstacles),
            HINT = CASE WHEN carry_views THEN 'Save their definitions, remove them, convert, and restore them, all in one transaction.'
                        ELSE 'snowflake_convert_schema carries views over. Remove and restore anything else in the same transaction.' END;
    END IF;

    statements := snowflake_catalog.plan_retyping(relations, column_names, NULL, views);

    -- Once a new ID is stored, the old types no longer fit.  EXECUTE keeps
    -- PL/pgSQL from taking a view's column for a variable of its own.
    undo := ARRAY[format('DO %L', format(
        'BEGIN %s; EXCEPTION WHEN numeric_value_out_of_range THEN RAISE NOTICE %L; END',
        (SELECT string_agg(CASE WHEN s LIKE 'CREATE %' THEN format('EXECUTE %L', s) ELSE s END, '; ')
         FROM unnest(snowflake_catalog.plan_retyping(relations, column_names, types, views)) s),
        'the columns hold large IDs, and stay bigint'))];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_widening IS 'the statements that make keys and their references bigint';

--
-- Making sure that a column's new IDs lie above its old ones.
--

-- Presets overlap, so the one whose reading is nearest to now is the likeliest.
CREATE OR REPLACE FUNCTION snowflake_catalog.likeliest_layout(id bigint, favourite @extschema@.snowflake_layout)
    RETURNS @extschema@.snowflake_layout LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT layout
        FROM (SELECT favourite, 1 UNION ALL SELECT @extschema@.snowflake_layout_presets(), 2) l (layout, preference),
             snowflake_catalog.time_in(id, layout) generated_at
        WHERE generated_at BETWEEN clock_timestamp() - interval '90 days' AND clock_timestamp() + interval '1 day'
        ORDER BY abs(extract(epoch FROM generated_at - statement_timestamp())), preference LIMIT 1);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.likeliest_layout IS 'the layout in which an ID reads as recent, if any does';

CREATE OR REPLACE FUNCTION snowflake_catalog.highest_id(relation regclass, column_name name) RETURNS bigint
    -- A policy that hid rows would hide the highest ID.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    stored bigint;
BEGIN
    EXECUTE format('SELECT max(%I) FROM %s', column_name, relation) INTO stored;
    RETURN greatest(stored, (SELECT max(snowflake_catalog.sequence_position(s))
                             FROM snowflake_catalog.feeding_sequences(relation, column_name) s));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.highest_id IS 'the highest value that a column holds, or that its sequence has handed out';

CREATE OR REPLACE FUNCTION snowflake_catalog.first_id_above(
    relation regclass, column_name name, highest_id bigint, shard integer, layout @extschema@.snowflake_layout) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest_at CONSTANT timestamptz := snowflake_catalog.time_in(highest_id, layout);
    next_id bigint := @extschema@.next_snowflake_id(shard, layout);
    likely @extschema@.snowflake_layout;
BEGIN
    -- Another node's clock may lead ours a little, and would on every retry.
    IF next_id <= highest_id AND highest_at < clock_timestamp() + interval '2 seconds' THEN
        PERFORM pg_sleep_until(highest_at + interval '2 milliseconds');
        next_id := @extschema@.next_snowflake_id(shard, layout);
    END IF;
    IF highest_id IS NULL OR next_id > highest_id THEN
        RETURN next_id;
    END IF;

    likely := snowflake_catalog.likeliest_layout(highest_id, layout);
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('new IDs would not sort above those in column "%s" of table %s', column_name, relation),
        DETAIL = format('The highest so far is %s, and the next in layout "%s" is %s.', highest_id, layout, next_id),
        HINT = CASE WHEN likely OPERATOR(@extschema@.=) layout
                        THEN format('The old generator is ahead of this clock. Stop it, and wait until %s.', highest_at)
                    WHEN snowflake_catalog.can_mint(likely) AND shard < (@extschema@.snowflake_layout_info(likely)).shard_count
                        THEN format('The preset %L fits.', likely)
                    ELSE 'No preset fits; give a layout with an earlier epoch or fewer time bits.' END;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.first_id_above IS 'a new ID above a column''s highest, or a refusal';

-- Above read committed, the snapshot is older than the lock, and hides the rows
-- that were committed in between.  But a new constraint is checked against every
-- committed row, so we add one and take it back.
CREATE OR REPLACE FUNCTION snowflake_catalog.check_unseen_rows(relation regclass, column_name name, cutover_id bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        EXECUTE format('ALTER TABLE %s ADD CONSTRAINT snowflake_cutover CHECK (%I < %s)', relation, column_name, cutover_id);
        RAISE SQLSTATE 'SF000';
    END IF;
EXCEPTION
    WHEN check_violation THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new IDs would not sort above those in column "%s" of table %s', column_name, relation),
            DETAIL = format('A row with an ID of %s or more was committed after this transaction''s snapshot.', cutover_id),
            HINT = 'Try again in a new transaction.';
    WHEN SQLSTATE 'SF000' THEN
        NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_unseen_rows IS 'refuses a column with a high ID that the snapshot hides';

-- Constraints that read other columns too cannot be tried without a row.
CREATE OR REPLACE FUNCTION snowflake_catalog.check_constraints_admit(relation regclass, column_name name, id bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rule record;
    admits boolean;
BEGIN
    FOR rule IN
        SELECT conname, pg_get_expr(conbin, conrelid) AS test, CASE WHEN contypid = 0 THEN attname ELSE 'value' END AS subject
        FROM pg_attribute, LATERAL (
            SELECT * FROM pg_constraint WHERE conrelid = attrelid AND conkey = ARRAY[attnum]
            UNION ALL
            SELECT k.* FROM snowflake_catalog.domain_chain(atttypid) domain JOIN pg_constraint k ON contypid = domain) k
        WHERE attrelid = relation AND attname = column_name AND contype = 'c'
    LOOP
        BEGIN
            EXECUTE format('SELECT %s FROM (SELECT $1 AS %I) t', rule.test, rule.subject) INTO admits USING id;
        EXCEPTION WHEN numeric_value_out_of_range OR undefined_function THEN
            admits := false;
        END;
        IF NOT admits THEN
            RAISE check_violation USING
                MESSAGE = format('constraint "%s" would refuse new IDs in column "%s" of table %s', rule.conname, column_name, relation),
                DETAIL = format('The next ID is %s, and the constraint is %s.', id, rule.test);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_constraints_admit IS 'refuses a column whose constraints, or domain''s, would refuse an ID';

--
-- Parting a column from the sequence that feeds it.
--

-- A default that passes a sequence to any function depends on it, as pgEdge's does.
CREATE OR REPLACE FUNCTION snowflake_catalog.feeding_sequences(relation regclass, column_name name) RETURNS SETOF regclass
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT candidate::regclass
    FROM snowflake_catalog.family(relation) member
    JOIN pg_attribute a ON (attrelid, attname) = (member, column_name),
    LATERAL (
        SELECT d.refobjid FROM pg_attrdef f JOIN pg_depend d ON (d.classid, d.objid) = (f.tableoid, f.oid)
        WHERE (adrelid, adnum) = (attrelid, attnum) AND d.refclassid = 'pg_class'::regclass
        UNION ALL
        SELECT refobjid FROM pg_depend
        WHERE (classid, objid, refclassid) = ('pg_type'::regclass, atttypid, 'pg_class'::regclass) AND NOT atthasdef
        UNION ALL
        SELECT objid FROM pg_depend
        WHERE (refclassid, refobjid, refobjsubid, classid) = ('pg_class'::regclass, attrelid, attnum, 'pg_class'::regclass)
    ) c (candidate)
    WHERE EXISTS (SELECT FROM pg_sequence WHERE seqrelid = candidate OFFSET 0);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.feeding_sequences IS 'the sequences that a column owns, or that its default uses';

CREATE OR REPLACE FUNCTION snowflake_catalog.sequence_position(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_value bigint;
BEGIN
    IF has_sequence_privilege(sequence, 'USAGE') AND NOT has_sequence_privilege(sequence, 'SELECT') THEN
        RETURN pg_sequence_last_value(sequence);
    END IF;
    EXECUTE format('SELECT last_value FROM %s', sequence) INTO last_value;
    RETURN last_value;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.sequence_position IS 'the last value that a sequence may have handed out';

-- Citus will not send a change of identity to the workers.  But its shards have no
-- identity, and it can rebuild the workers' definitions from the coordinator's.
CREATE OR REPLACE FUNCTION snowflake_catalog.on_every_node(relation regclass, statements text[]) RETURNS text[]
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT snowflake_catalog.is_distributed(relation) THEN
        RETURN statements;
    ELSIF NOT current_setting('is_superuser')::boolean THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be superuser to convert an identity column of %s', relation),
            DETAIL = 'Citus must send the table''s definition to its workers again.';
    END IF;
    RETURN ARRAY[format('DO %L', format(
        'BEGIN SET LOCAL citus.enable_ddl_propagation = off; %s; SET LOCAL citus.enable_ddl_propagation = on; '
        || 'PERFORM pg_catalog.start_metadata_sync_to_all_nodes(); END', array_to_string(statements, '; ')))];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.on_every_node IS 'statements that change an identity, made to work under Citus';

CREATE OR REPLACE FUNCTION snowflake_catalog.plan_sequence_release(
    relation regclass, column_name name, OUT statements text[], OUT undo text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alter_column CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', relation, column_name);
    owned record;
    state record;
    dependents text;
BEGIN
    FOR owned IN
        SELECT s.*, s.seqrelid::regclass AS sequence, d.deptype, a.attidentity
        FROM pg_attribute a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        JOIN pg_sequence s ON d.classid = 'pg_class'::regclass AND s.seqrelid = d.objid
        WHERE a.attrelid = relation AND a.attname = column_name
    LOOP
        IF owned.deptype = 'a' THEN
            -- Citus allows no change to such a sequence, which then simply stays with its column.
            CONTINUE WHEN snowflake_catalog.is_distributed(relation);
            statements := statements || format('ALTER SEQUENCE %s OWNED BY NONE', owned.sequence);
            undo := undo || format('ALTER SEQUENCE %s OWNED BY %s.%I', owned.sequence, relation, column_name);
            CONTINUE;
        END IF;

        -- An identity's sequence cannot be kept, so the undo rebuilds it.
        SELECT string_agg(pg_describe_object(classid, objid, objsubid), ', ') INTO dependents
        FROM pg_depend WHERE (refclassid, refobjid, deptype) = ('pg_class'::regclass, owned.sequence, 'n');
        IF dependents IS NOT NULL THEN
            RAISE dependent_objects_still_exist USING
                MESSAGE = format('cannot drop the identity of column "%s" of table %s', column_name, relation),
                DETAIL = format('These depend on its sequence: %s.', dependents);
        END IF;
        EXECUTE format('SELECT last_value, is_called FROM %s', owned.sequence) INTO state;
        statements := statements || snowflake_catalog.on_every_node(relation, ARRAY[alter_column || ' DROP IDENTITY']);
        undo := undo || snowflake_catalog.on_every_node(relation, ARRAY[
            format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %s)',
                alter_column, CASE owned.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, owned.sequence,
                owned.seqstart, owned.seqincrement, owned.seqmin, owned.seqmax, owned.seqcache,
                CASE WHEN owned.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END)])
            || format('SELECT pg_catalog.setval(%L, %s, %s)', owned.sequence, state.last_value, state.is_called::text)
            || ARRAY(SELECT snowflake_catalog.plan_privileges(owned.sequence))
            || ARRAY(SELECT format('COMMENT ON SEQUENCE %s IS %L', owned.sequence, description)
                     FROM obj_description(owned.sequence, 'pg_class') description WHERE description IS NOT NULL);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_sequence_release IS 'the statements that part a column from its sequence';

--
-- What a conversion cannot fix.
--
-- The catalog records nothing of what a function's body uses, nor of a link
-- without a foreign key.  So these go by names, and can err either way.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.user_routines()
    RETURNS TABLE (routine regprocedure, body text, word text)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT p.oid, source, w
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang,
         lower(concat_ws(' ', coalesce(pg_get_function_sqlbody(p.oid), prosrc), array_to_string(proargnames, ' '))) source,
         LATERAL (SELECT DISTINCT regexp_split_to_table(source, '\W+')) words (w)
    WHERE lanname NOT IN ('c', 'internal') AND proname !~ '^(next_)?snowflake_'
      AND pronamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'snowflake_catalog')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'));
END;
COMMENT ON FUNCTION snowflake_catalog.user_routines IS 'the words in the bodies and argument names of users'' routines';

-- So that user_id, userId and owner_user_id all match "userid".
CREATE OR REPLACE FUNCTION snowflake_catalog.name_endings(name text) RETURNS SETOF text
    IMMUTABLE ROWS 2 LANGUAGE sql
BEGIN ATOMIC
    SELECT array_to_string(parts[first:], '')
    FROM string_to_array(lower(regexp_replace(name, '([a-z])([A-Z])', '\1_\2', 'g')), '_') parts, generate_subscripts(parts, 1) first;
END;
COMMENT ON FUNCTION snowflake_catalog.name_endings IS 'a name without its separators, from each of its words on';

CREATE OR REPLACE FUNCTION snowflake_catalog.narrow_receivers(keys regclass[], key_names name[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off
BEGIN ATOMIC
    WITH linked AS MATERIALIZED (
        SELECT DISTINCT relid, attname, relname FROM snowflake_catalog.linked_columns(keys, key_names) JOIN pg_class c ON c.oid = relid
    ), likely_names AS MATERIALIZED (
        SELECT DISTINCT ON (name) name, format('%s.%I', key, key_name) AS source
        FROM unnest(keys, key_names) k (key, key_name) JOIN pg_class c ON c.oid = key,
             unnest(ARRAY['', relname::text, regexp_replace(relname, 's$', ''), regexp_replace(relname, 'es$', ''),
                          regexp_replace(relname, 'ies$', 'y')]) stem,
             lower(replace(stem || key_name, '_', '')) name
        WHERE name <> 'id' ORDER BY 1, 2
    ), words AS MATERIALIZED (
        SELECT routine, word, body ~ '\m(smallint|int[24]?|integer)\M' AS narrow_body FROM snowflake_catalog.user_routines()
    ), suspects AS (
        SELECT t.routine FROM linked JOIN words t ON t.word = lower(relname) JOIN words c ON (c.routine, c.word) = (t.routine, lower(attname))
        JOIN pg_proc p ON p.oid = t.routine
        WHERE t.narrow_body OR (coalesce(proallargtypes, proargtypes::oid[]) || prorettype)::regtype[] && '{int2,int4,int2[],int4[]}'
        UNION
        SELECT p.oid FROM pg_proc p, unnest(proargnames, coalesce(proallargtypes, proargtypes::oid[])) a (argument, type),
                          snowflake_catalog.name_endings(argument) ending
        WHERE p.oid IN (SELECT routine FROM words) AND type IN ('int2'::regtype, 'int4'::regtype) AND ending IN (SELECT name FROM likely_names)
    )
    SELECT format('routine %s may hold an ID in an argument, variable or result that is narrower than bigint', routine) FROM suspects
    UNION
    SELECT format('column %s.%I may receive IDs from %s, but has no foreign key to it and stays %s',
                  attrelid::regclass, attname, min(source), atttypid::regtype)
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid, snowflake_catalog.name_endings(attname) ending JOIN likely_names ON name = ending
    WHERE relkind IN ('r', 'p', 'f') AND attnum > 0 AND attinhcount = 0 AND atttypid::regtype = ANY ('{int2,int4,int2[],int4[]}'::regtype[])
      AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'snowflake_catalog')
      AND (attrelid, attname) NOT IN (SELECT relid, attname FROM linked)
    GROUP BY attrelid, attname, atttypid
    ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.narrow_receivers IS 'warnings of routines and unlinked columns that are too narrow for these keys';

CREATE OR REPLACE FUNCTION snowflake_catalog.generator_users(keys regclass[], key_names name[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH columns AS MATERIALIZED (
        SELECT member, key_name FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.family(key) member
    ), sequences AS MATERIALIZED (
        SELECT DISTINCT s AS sequence FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.feeding_sequences(key, key_name) s
    ), uses AS MATERIALIZED (
        SELECT adrelid::regclass, attname, refclassid, refobjid, (adrelid, attname) IN (SELECT * FROM columns) AS converted
        FROM pg_attrdef f JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        JOIN pg_depend d ON (d.classid, d.objid) = (f.tableoid, f.oid)
        WHERE CASE refclassid WHEN 'pg_class'::regclass THEN refobjid IN (TABLE sequences)
                              WHEN 'pg_proc'::regclass THEN NOT (snowflake_catalog.minting_of(adbin)).mints END
    )
    SELECT format('column %s.%I still uses %s, the old generator, whose IDs could equal new ones',
                  adrelid, attname, pg_describe_object(refclassid, refobjid, 0))
    FROM uses WHERE NOT converted AND (refclassid, refobjid) IN (SELECT refclassid, refobjid FROM uses WHERE converted)
    UNION
    SELECT format('routine %s calls lastval or names an old sequence, and will not see new IDs', routine)
    FROM snowflake_catalog.user_routines()
    WHERE word IN (SELECT lower(relname) FROM sequences JOIN pg_class c ON c.oid = sequence)
       OR word IN ('lastval', 'pg_get_serial_sequence') AND EXISTS (TABLE sequences)
    UNION
    SELECT format('trigger %I on %s may set column %I, in place of the new default', tgname, member, key_name)
    FROM columns JOIN pg_trigger ON tgrelid = member JOIN pg_proc p ON p.oid = tgfoid,
         regexp_replace(key_name, '\W', '\\\&', 'g') pattern
    -- These bits of tgtype mean BEFORE INSERT FOR EACH ROW.
    WHERE tgtype & 7 = 7 AND tgparentid = 0
      AND (prosrc ~* format('\mnew\s*\.\s*"?%1$s"?\s*:?=|\minto\s[^;]*\mnew\s*\.\s*"?%1$s\M', pattern)
           OR position(convert_to(key_name, getdatabaseencoding()) IN tgargs) > 0 AND prosrc !~ '^tsvector')
    ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.generator_users IS 'warnings of what goes on using, or standing in for, the old generators';

CREATE OR REPLACE FUNCTION snowflake_catalog.old_id_warnings(
    relation regclass, column_name name, highest_id bigint, shard integer, layout @extschema@.snowflake_layout) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    likely CONSTANT @extschema@.snowflake_layout := snowflake_catalog.likeliest_layout(highest_id, layout);
    shard_is_used boolean;
BEGIN
    IF likely OPERATOR(@extschema@.<>) layout THEN
        RETURN NEXT format('the IDs in column %s.%I read as recent in layout "%s"; in layout "%s" they will decode to wrong times',
                           relation, column_name, likely, layout);
    ELSIF likely IS NOT NULL THEN
        EXECUTE format('SELECT bool_or(%3$s.snowflake_shard(id, $2) = $3) FROM (SELECT %1$I::bigint FROM %2$s WHERE %1$I >= $1 '
                       'ORDER BY %1$I DESC LIMIT 1000 OFFSET 0) newest (id)', column_name, relation, '@extschema@')
            INTO shard_is_used USING @extschema@.snowflake_lower_bound(clock_timestamp() - interval '90 days', layout), layout, shard;
        IF shard_is_used OR @extschema@.snowflake_shard(highest_id, layout) = shard THEN
            RETURN NEXT format('another generator has minted shard %s for column %s.%I; if it is still in use, IDs will repeat',
                               shard, relation, column_name);
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.old_id_warnings IS 'warnings of what another generator has left in a column';

CREATE OR REPLACE FUNCTION snowflake_catalog.application_warnings(keys regclass[], key_names name[], views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('materialized view %s is refreshed, so its rows may change', oid::regclass)
    FROM pg_class WHERE oid = ANY (views::oid[]) AND relkind = 'm' AND relispopulated
    UNION ALL
    SELECT 'currval and lastval will not return new IDs; clients must use RETURNING'
    WHERE EXISTS (SELECT FROM unnest(keys, key_names) k (key, key_name), snowflake_catalog.feeding_sequences(key, key_name))
    UNION ALL
    SELECT 'an ORM''s next migration may undo the new default, unless its model is changed to match'
    UNION ALL
    SELECT 'prepared statements that take or return the widened columns will fail; have clients reconnect'
    WHERE views IS NOT NULL;
END;
COMMENT ON FUNCTION snowflake_catalog.application_warnings IS 'warnings of what lies outside the catalog; views is null if nothing is widened';

--
-- Locking all that a conversion will change, before it reads or changes any.
--

-- The application takes its locks in orders of its own, so any long wait with
-- some locks held could end in a deadlock, and the application might lose.  We
-- wait long only for the first lock.  If a later one is busy, we let go of them
-- all, and start again with that one.
CREATE OR REPLACE FUNCTION snowflake_catalog.lock_all(relations regclass[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + nullif(callers_timeout, '0')::interval;
    relation regclass;
BEGIN
    LOOP
        BEGIN
            FOREACH relation IN ARRAY relations LOOP
                -- LOCK refuses a materialized view, and on a view locks every table beneath it.
                EXECUTE (SELECT CASE WHEN relkind IN ('r', 'p') THEN format('LOCK TABLE %s', relation)
                                     ELSE format('ALTER TABLE %s OWNER TO %s', relation, relowner::regrole) END
                         FROM pg_class WHERE oid = relation);
                SET LOCAL lock_timeout = '100ms';
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            IF relation = relations[1] OR clock_timestamp() > deadline THEN
                RAISE;
            END IF;
            relations := relation || array_remove(relations, relation);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.lock_all IS 'takes ACCESS EXCLUSIVE locks on tables and views, without a deadlock';

-- Views come first, outermost first, as a query locks them; then tables, by OID.
-- What is not the caller's is left for the plan to refuse by name.
CREATE OR REPLACE FUNCTION snowflake_catalog.relations_to_lock(keys regclass[], key_names name[], widen boolean, carry_views boolean)
    RETURNS regclass[] STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH linked AS MATERIALIZED (SELECT * FROM snowflake_catalog.linked_columns(keys, key_names) WHERE widen),
    affected (relation, place) AS (
        SELECT unnest(keys), 0
        UNION
        SELECT relid, 0 FROM linked WHERE EXISTS (SELECT FROM linked WHERE narrow)
        UNION
        SELECT view, place
        FROM (SELECT array_agg(relid), array_agg(attname) FROM linked WHERE narrow AND carry_views) n (relations, names),
             unnest(snowflake_catalog.dependent_views(relations, names)) WITH ORDINALITY v (view, place))
    SELECT ARRAY(SELECT relation FROM affected JOIN pg_class c ON c.oid = relation
                 WHERE pg_has_role(relowner, 'USAGE') AND (relpersistence <> 't' OR place = 0) ORDER BY place DESC, relation);
END;
COMMENT ON FUNCTION snowflake_catalog.relations_to_lock IS 'all that converting these keys would change, in locking order';

--
-- Planning a conversion.
--
-- A dry run makes the same plan and the same checks as the real one.  It only
-- takes no locks, and leaves the statements unrun.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.plan_default_undo(relation regclass, column_name name) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT array_agg(format('ALTER TABLE %s%s ALTER COLUMN %I %s', CASE WHEN relid <> relation THEN 'ONLY ' END,
                            relid, column_name, coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT'))
                     ORDER BY relid <> relation, relid::text)
    FROM snowflake_catalog.family(relation) relid, snowflake_catalog.column_default(relid, column_name) expression
    WHERE relid = relation OR expression IS DISTINCT FROM snowflake_catalog.column_default(relation, column_name);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_default_undo IS 'the statements that restore a column''s default, and any that its partitions override';

CREATE OR REPLACE FUNCTION snowflake_catalog.check_convertible(relation regclass, column_name name) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target record;
BEGIN
    SELECT c.relkind, c.relispartition, a.attgenerated, a.atttypid INTO target
    FROM pg_class c
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = column_name AND a.attnum > 0
    WHERE c.oid = relation;

    IF NOT FOUND OR target.relkind NOT IN ('r', 'p') THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
    END IF;
    PERFORM snowflake_catalog.check_owner(relation);
    IF target.relispartition THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is a partition', relation), HINT = format('Convert %s.', pg_partition_root(relation));
    ELSIF target.atttypid IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation);
    ELSIF target.attgenerated <> '' THEN
        RAISE wrong_object_type USING MESSAGE = format('column "%s" of table %s is a generated column', column_name, relation);
    ELSIF NOT snowflake_catalog.is_one_of(target.atttypid, 'int2', 'int4', 'int8') THEN
        RAISE datatype_mismatch USING MESSAGE = format('column "%s" of table %s has type %s, not an integer type',
            column_name, relation, target.atttypid::regtype);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_convertible IS 'refuses a column that cannot take IDs';

CREATE OR REPLACE FUNCTION snowflake_catalog.new_default(shard integer, layout @extschema@.snowflake_layout) RETURNS text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF layout OPERATOR(@extschema@.=) 'default' THEN
        RETURN format('%s.next_snowflake_id(%s)', '@extschema@', shard);
    END IF;
    RETURN format('%s.next_snowflake_id(%s, %L::%s)', '@extschema@',
                  coalesce(shard::text, '@extschema@.snowflake_local_shard()'), layout, pg_typeof(layout));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.new_default IS 'the default that a conversion sets';

CREATE OR REPLACE FUNCTION snowflake_catalog.is_converted(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    minting record;
BEGIN
    FOR minting IN
        SELECT member, m.* FROM snowflake_catalog.family(relation) member, snowflake_catalog.column_minting(member, column_name) m
        WHERE m.mints AND (m.layout OPERATOR(@extschema@.=) is_converted.layout) IS NOT TRUE
    LOOP
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s already mints another layout than "%s"', column_name, minting.member, layout),
            DETAIL = 'Its IDs would change their meaning, and new ones could equal them.',
            HINT = coalesce('Pass layout => ' || quote_literal(minting.layout::text) || '.', 'Keep its default.');
    END LOOP;

    minting := snowflake_catalog.column_minting(relation, column_name);
    RETURN CASE WHEN shard IS NOT NULL THEN minting.shard IS NOT DISTINCT FROM shard
                ELSE coalesce(snowflake_catalog.column_default(relation, column_name), '') ~ '\.next_snowflake_id\((\)|[^,]*\.snowflake_local_shard\(\))' END;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_converted IS 'whether a column mints this shard already; refuses one that mints another layout';

CREATE OR REPLACE FUNCTION snowflake_catalog.check_key(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout, locked boolean,
    OUT cutover_id bigint, OUT warnings text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest_id CONSTANT bigint := snowflake_catalog.highest_id(relation, column_name);
BEGIN
    IF shard IS NOT NULL AND snowflake_catalog.is_distributed(relation) THEN
        warnings := ARRAY[format('workers will refuse to mint the constant shard %s for %s; leave the shard out', shard, relation)];
    END IF;
    shard := coalesce(shard, @extschema@.snowflake_local_shard());

    cutover_id := snowflake_catalog.first_id_above(relation, column_name, highest_id, shard, layout);
    IF locked THEN
        PERFORM snowflake_catalog.check_unseen_rows(relation, column_name, cutover_id);
    END IF;

    IF NOT (snowflake_catalog.column_minting(relation, column_name)).mints THEN
        warnings := warnings || ARRAY(SELECT snowflake_catalog.old_id_warnings(relation, column_name, highest_id, shard, layout));
    END IF;
    warnings := warnings || ARRAY(SELECT format('table %s needs attention: %s', relation, problem)
                                  FROM snowflake_catalog.partition_outlook(relation, column_name, layout) WHERE problem IS NOT NULL);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_key IS 'checks that a column can take new IDs, and mints the first';

CREATE OR REPLACE FUNCTION snowflake_catalog.plan_conversion(
    keys regclass[], key_names name[], shard integer, layout @extschema@.snowflake_layout,
    widen boolean, carry_views boolean, dry_run boolean,
    OUT statements text[], OUT undo text[], OUT warnings text[], OUT cutover_id bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
    -- As in a dump, constants must be printed so that they read back the same.
    SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
    SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
    widening record;
    key record;
    plan record;
    releases text[];
    defaults text[];
    old_defaults text[];
    old_sequences text[];
BEGIN
    PERFORM snowflake_catalog.check_convertible(r, c) FROM unnest(keys, key_names) k (r, c);
    IF NOT dry_run THEN
        -- Citus can resend a definition only if the transaction has run nothing in parallel.
        IF EXISTS (SELECT FROM unnest(keys) r WHERE snowflake_catalog.is_distributed(r)) THEN
            SET LOCAL citus.multi_shard_modify_mode = sequential;
        END IF;
        PERFORM snowflake_catalog.lock_all(snowflake_catalog.relations_to_lock(keys, key_names, widen, carry_views));
    END IF;

    widening := snowflake_catalog.plan_widening(keys, key_names, widen, carry_views);
    FOR key IN SELECT * FROM unnest(keys, key_names) k (relation, name) LOOP
        CONTINUE WHEN snowflake_catalog.is_converted(key.relation, key.name, shard, layout) AND widening.statements IS NULL;

        plan := snowflake_catalog.check_key(key.relation, key.name, shard, layout, NOT dry_run);
        cutover_id := plan.cutover_id;
        warnings := warnings || plan.warnings;

        plan := snowflake_catalog.plan_sequence_release(key.relation, key.name);
        releases := releases || plan.statements;
        old_sequences := old_sequences || plan.undo;
        defaults := defaults || format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                                       key.relation, key.name, snowflake_catalog.new_default(shard, layout));
        old_defaults := old_defaults || snowflake_catalog.plan_default_undo(key.relation, key.name);
    END LOOP;
    statements := coalesce(releases || widening.statements || defaults, '{}');
    undo := coalesce(old_defaults || widening.undo || old_sequences, '{}');

    IF defaults IS NOT NULL THEN
        PERFORM snowflake_catalog.check_constraints_admit(relid, attname, cutover_id)
        FROM (SELECT * FROM unnest(keys, key_names) UNION SELECT relid, attname FROM snowflake_catalog.linked_columns(keys, key_names)) c (relid, attname);
        warnings := warnings || ARRAY(SELECT snowflake_catalog.narrow_receivers(keys, key_names))
            || ARRAY(SELECT snowflake_catalog.generator_users(keys, key_names))
            || ARRAY(SELECT snowflake_catalog.application_warnings(keys, key_names, widening.views));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_conversion IS 'locks what converting these keys would change, checks it, and plans the statements';

--
-- Converting a column, or all the keys of a schema.
--
-- The two entry points have no SET clause, so that they can pass on the
-- caller's search_path.  Their bodies are parsed here, once and for all.
--

CREATE OR REPLACE FUNCTION snowflake_catalog.run_plan(statements text[], callers_path text, announce boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    statement text;
    is_long boolean;
BEGIN
    FOR step IN 1 .. cardinality(statements) LOOP
        statement := statements[step];
        is_long := statement ~ '^(ALTER TABLE .* TYPE bigint$|ANALYZE |REFRESH )';
        IF announce AND (is_long OR statement LIKE 'ALTER TABLE %') THEN
            RAISE NOTICE 'step % of %: %', step, cardinality(statements), statement;
        END IF;

        -- The long ones run the functions in indexes and views, which may rely on the path.
        IF is_long THEN
            PERFORM set_config('search_path', callers_path, true);
        END IF;
        EXECUTE statement;
        SET LOCAL search_path = pg_catalog, pg_temp;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_plan IS 'runs the statements of a conversion';

CREATE OR REPLACE FUNCTION snowflake_catalog.convert_column(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout, widen boolean, dry_run boolean,
    callers_path text, OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    warnings text[];
    warning text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_column', num_nulls(relation, column_name, layout, widen, dry_run));
    SELECT * INTO statements, undo, warnings, cutover_id
    FROM snowflake_catalog.plan_conversion(ARRAY[relation], ARRAY[column_name], shard, layout, widen, false, dry_run);
    IF NOT dry_run THEN
        PERFORM snowflake_catalog.run_plan(statements, callers_path, announce => false);
    END IF;
    FOREACH warning IN ARRAY coalesce(warnings, '{}') LOOP
        RAISE WARNING '%', warning;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_column IS 'the body of snowflake_convert_column';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_column(
    relation regclass, column_name name, shard integer DEFAULT NULL, layout @extschema@.snowflake_layout DEFAULT 'default',
    widen boolean DEFAULT false, dry_run boolean DEFAULT false,
    OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM snowflake_catalog.convert_column(relation, column_name, shard, layout, widen, dry_run, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_convert_column(regclass, name, integer, @extschema@.snowflake_layout, boolean, boolean) IS 'moves a column to Snowflake IDs';

-- A serial beside the primary key, such as an invoice number, is no key.
CREATE OR REPLACE FUNCTION snowflake_catalog.sequence_fed_columns(tables regclass[])
    RETURNS TABLE (relation regclass, column_name name, is_key boolean)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    type regtype;
BEGIN
    FOR relation, column_name, type IN
        SELECT attrelid, attname, atttypid FROM (SELECT DISTINCT unnest(tables)) t (relid) JOIN pg_attribute ON attrelid = relid
        WHERE attnum > 0 AND attinhcount = 0 AND NOT attisdropped ORDER BY relid::text, attnum
    LOOP
        CONTINUE WHEN NOT EXISTS (SELECT FROM snowflake_catalog.feeding_sequences(relation, column_name))
            OR (snowflake_catalog.column_minting(relation, column_name)).mints;
        SELECT snowflake_catalog.is_one_of(type, 'int2', 'int4', 'int8')
               AND coalesce(bool_or(attnum = ANY (conkey)) FILTER (WHERE contype = 'p'), bool_or(attnum = ANY (conkey)), false)
        INTO is_key
        FROM snowflake_catalog.family(relation) member JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_constraint ON conrelid = member AND contype IN ('p', 'u');
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.sequence_fed_columns IS 'the columns that a sequence feeds, and which of them are integer keys';

CREATE OR REPLACE FUNCTION snowflake_catalog.convert_schema(
    schema regnamespace, shard integer, layout @extschema@.snowflake_layout, widen boolean, dry_run boolean, tables regclass[],
    callers_path text, OUT statements text[], OUT undo text[], OUT warnings text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    candidates regclass[];
    stranger regclass;
    keys regclass[];
    key_names name[];
    passed_over text[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_schema',
        num_nulls(schema, layout, widen, dry_run) + coalesce(num_nulls(VARIADIC tables), 0));
    candidates := ARRAY(SELECT oid FROM pg_class c WHERE relnamespace = schema AND relkind IN ('r', 'p') AND NOT relispartition
                        AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e')));
    FOR stranger IN SELECT unnest(tables) EXCEPT SELECT unnest(candidates) LOOP
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table of schema %s', stranger, schema),
            DETAIL = 'Partitions, and the tables of extensions, cannot be named.';
    END LOOP;

    SELECT coalesce(array_agg(relation) FILTER (WHERE is_key), '{}'), coalesce(array_agg(column_name) FILTER (WHERE is_key), '{}'),
           array_agg(format('column %s.%I keeps its sequence, because it is not an integer key', relation, column_name)) FILTER (WHERE NOT is_key)
    INTO keys, key_names, passed_over
    FROM snowflake_catalog.sequence_fed_columns(coalesce(tables, candidates));

    SELECT p.statements, p.undo, coalesce(passed_over || p.warnings, '{}') INTO statements, undo, warnings
    FROM snowflake_catalog.plan_conversion(keys, key_names, shard, layout, widen, true, dry_run) p;
    IF NOT dry_run THEN
        PERFORM snowflake_catalog.run_plan(statements, callers_path, announce => true);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_schema IS 'the body of snowflake_convert_schema';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace, shard integer DEFAULT NULL, layout @extschema@.snowflake_layout DEFAULT 'default',
    widen boolean DEFAULT false, dry_run boolean DEFAULT false, tables regclass[] DEFAULT NULL,
    OUT statements text[], OUT undo text[], OUT warnings text[])
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM snowflake_catalog.convert_schema(schema, shard, layout, widen, dry_run, tables, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(regnamespace, integer, @extschema@.snowflake_layout, boolean, boolean, regclass[]) IS 'moves the keys of a schema to Snowflake IDs';

-- ALTER DEFAULT PRIVILEGES applies to what this script creates.  A role that it
-- gave TRIGGER on a table could run code in a SECURITY DEFINER routine.  So
-- take back what it gave, but leave older objects with what users granted.
-- The topics' own GRANT and REVOKE statements run after this.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s %s FROM %s', kind, (pg_identify_object(classid, objid, 0)).identity,
                               CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_depend, LATERAL (
            SELECT 'SCHEMA', nspacl FROM pg_namespace WHERE (tableoid, oid) = (classid, objid)
            UNION ALL SELECT 'TABLE', relacl FROM pg_class WHERE (tableoid, oid) = (classid, objid)
            UNION ALL SELECT 'ROUTINE', proacl FROM pg_proc WHERE (tableoid, oid) = (classid, objid)
        ) o (kind, acl), aclexplode(acl)
        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake_id')
          AND format('%s/%s', classid, objid) <> ALL (current_setting('snowflake_id_script.older_objects')::text[])
          AND grantee <> grantor AND (grantee <> 0 OR kind <> 'ROUTINE')
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

GRANT EXECUTE ON FUNCTION snowflake_catalog.next_id_for_copy TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.local_shard_for_copy TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.decoded_fields TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.first_id_from TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.first_id_after TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.last_id_until TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.last_id_before TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.comparable_time(timestamp) TO PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.comparable_time(date) TO PUBLIC;
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_repair_triggers() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_repair_triggers() TO pg_database_owner;
REVOKE EXECUTE ON FUNCTION snowflake_catalog.reply_after_standbys FROM PUBLIC;
