--
-- Comparing, sorting and hashing layouts.  The order has no meaning of its own.
--

CREATE FUNCTION snowflake_catalog.layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8eq';
COMMENT ON FUNCTION snowflake_catalog.layout_eq IS 'implementation of = operator';

CREATE FUNCTION snowflake_catalog.layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8ne';
COMMENT ON FUNCTION snowflake_catalog.layout_ne IS 'implementation of <> operator';

-- @since 1.0
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_eq, RESTRICT = eqsel, JOIN = eqjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>), HASHES, MERGES
);
COMMENT ON OPERATOR @extschema@.= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'equal';

-- @since 1.0
CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_ne, RESTRICT = neqsel, JOIN = neqjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=)
);
COMMENT ON OPERATOR @extschema@.<> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'not equal';

CREATE FUNCTION snowflake_catalog.layout_lt(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8lt';
COMMENT ON FUNCTION snowflake_catalog.layout_lt IS 'implementation of < operator';

CREATE FUNCTION snowflake_catalog.layout_le(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8le';
COMMENT ON FUNCTION snowflake_catalog.layout_le IS 'implementation of <= operator';

CREATE FUNCTION snowflake_catalog.layout_gt(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8gt';
COMMENT ON FUNCTION snowflake_catalog.layout_gt IS 'implementation of > operator';

CREATE FUNCTION snowflake_catalog.layout_ge(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8ge';
COMMENT ON FUNCTION snowflake_catalog.layout_ge IS 'implementation of >= operator';

CREATE FUNCTION snowflake_catalog.layout_cmp(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'btint8cmp';
COMMENT ON FUNCTION snowflake_catalog.layout_cmp IS 'less-equal-greater';

CREATE FUNCTION snowflake_catalog.layout_hash(@extschema@.snowflake_layout) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'hashint8';
COMMENT ON FUNCTION snowflake_catalog.layout_hash IS 'hash';

CREATE FUNCTION snowflake_catalog.layout_hash_extended(@extschema@.snowflake_layout, bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'hashint8extended';
COMMENT ON FUNCTION snowflake_catalog.layout_hash_extended IS 'hash';

-- @since 1.1
CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_lt, RESTRICT = scalarltsel, JOIN = scalarltjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=)
);
COMMENT ON OPERATOR @extschema@.< (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'less than';

-- @since 1.1
CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_le, RESTRICT = scalarlesel, JOIN = scalarlejoinsel,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>)
);
COMMENT ON OPERATOR @extschema@.<= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'less than or equal';

-- @since 1.1
CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_gt, RESTRICT = scalargtsel, JOIN = scalargtjoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=)
);
COMMENT ON OPERATOR @extschema@.> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'greater than';

-- @since 1.1
CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_ge, RESTRICT = scalargesel, JOIN = scalargejoinsel,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<)
);
COMMENT ON OPERATOR @extschema@.>= (@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    IS 'greater than or equal';

-- @from 1.0
-- Release 1.0 made = and <> without the properties that are set below.  We update the catalog directly, since ALTER
-- OPERATOR cannot set them before PostgreSQL 17, and dropping the operators would drop users' views.
WITH pair AS (
    SELECT oid FROM pg_operator
    WHERE oprname IN ('=', '<>')
      AND oprcode IN ('snowflake_catalog.layout_eq'::regproc, 'snowflake_catalog.layout_ne'::regproc)
      AND oprnamespace = (SELECT extnamespace FROM pg_extension WHERE extname = 'snowflake_id'))
UPDATE pg_operator o
SET oprcom = o.oid, oprnegate = (SELECT oid FROM pair WHERE pair.oid <> o.oid),
    oprcanmerge = (oprname = '='), oprcanhash = (oprname = '=')
WHERE o.oid IN (TABLE pair);

-- @since 1.1
CREATE OPERATOR CLASS snowflake_catalog.layout_ops DEFAULT FOR TYPE @extschema@.snowflake_layout USING btree AS
    OPERATOR 1 @extschema@.<, OPERATOR 2 @extschema@.<=, OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=, OPERATOR 5 @extschema@.>,
    FUNCTION 1 snowflake_catalog.layout_cmp;
COMMENT ON OPERATOR FAMILY snowflake_catalog.layout_ops USING btree IS 'sorts layouts by their stored form';
COMMENT ON OPERATOR CLASS snowflake_catalog.layout_ops USING btree IS 'sorts layouts by their stored form';

-- @since 1.1
CREATE OPERATOR CLASS snowflake_catalog.layout_ops DEFAULT FOR TYPE @extschema@.snowflake_layout USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 snowflake_catalog.layout_hash, FUNCTION 2 snowflake_catalog.layout_hash_extended;
COMMENT ON OPERATOR FAMILY snowflake_catalog.layout_ops USING hash IS 'hashes layouts';
COMMENT ON OPERATOR CLASS snowflake_catalog.layout_ops USING hash IS 'hashes layouts';
