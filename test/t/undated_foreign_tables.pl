#!/usr/bin/perl
# Undated numbers are judged on a foreign table as on a local one.
use strict;
use warnings;

use Server;
use Test::More;

my $server = Server->create('main');
my $session = $server->session;
$session->sql(sprintf <<'SQL', ($server->host, $server->port) x 2);
CREATE EXTENSION postgres_fdw;
CREATE SERVER bare FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', dbname 'postgres');
CREATE SERVER knowing FOREIGN DATA WRAPPER postgres_fdw
	OPTIONS (host '%s', port '%s', dbname 'postgres', extensions 'snowflake_id');
CREATE USER MAPPING FOR CURRENT_USER SERVER bare;
CREATE USER MAPPING FOR CURRENT_USER SERVER knowing;

-- A number, and then IDs from June 2025 on.
CREATE TABLE remote (id bigint DEFAULT next_snowflake_id(5), n integer, made timestamptz);
INSERT INTO remote VALUES (7, 1), (snowflake_encode('2025-06-01', 5, 0), 2), (snowflake_encode('2026-06-01', 5, 0), 2);
CREATE TABLE remote_limits AS SELECT 1 AS n, timestamptz '2026-01-01' AS cutoff;
CREATE TABLE local AS SELECT id FROM remote;
SQL
for my $name (qw(bare knowing))
{
	$session->sql(<<"SQL");
CREATE TABLE ${name}_parent (LIKE remote INCLUDING DEFAULTS) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE $name PARTITION OF ${name}_parent DEFAULT SERVER $name OPTIONS (table_name 'remote');
CREATE FOREIGN TABLE ${name}_limits (n integer, cutoff timestamptz) SERVER $name OPTIONS (table_name 'remote_limits');
ANALYZE $name, ${name}_limits;
SQL
}

# In these statements, T is the table, L the table of limits, and AT the time.
my %outcomes = (
	q{SELECT count(*) FROM T WHERE AT > '2025-03-01'} => 2,
	q{SELECT count(*) FROM T WHERE AT < '2026-01-01'} => 2,
	q{SELECT count(*) FROM T WHERE AT < '2025-03-01'} => '55000',
	q{SELECT count(*) FROM T WHERE AT < '2025-03-01' AND n = 2} => 0,
	q{SELECT count(*) FROM T WHERE coalesce(made, AT) < '2026-01-01'} => 2,
	q{SELECT count(*) FROM T WHERE coalesce(made, AT) < '2025-03-01'} => '55000',
	q{SELECT count(*) FROM T WHERE id < snowflake_lower_bound('2026-01-01')} => 2,
	q{SELECT count(*) FROM T WHERE id < snowflake_lower_bound('2025-03-01')} => '55000',
	q{DELETE FROM T WHERE AT < '2026-01-01'} => '55000',
	q{DELETE FROM T WHERE AT < '2026-01-01' AND id >= 1099511627776 RETURNING n} => 2,
	q{DELETE FROM T t USING L l WHERE t.n = l.n AND id < snowflake_lower_bound('2026-01-01')} =>
	  '55000',
	q{DELETE FROM T t USING L l WHERE t.n = l.n + 1 AND id < snowflake_lower_bound('2026-01-01') RETURNING t.n}
	  => 2,
	q{DELETE FROM local WHERE id IN (SELECT min(id) FROM T JOIN L ON AT < cutoff)} => '55000',
	q{DELETE FROM T WHERE id NOT IN (SELECT id FROM T WHERE AT > '2025-03-01')} => '55000',
	q{DELETE FROM T WHERE id IN (SELECT id FROM T EXCEPT SELECT id FROM T WHERE AT > '2025-03-01')}
	  => '55000',
	q{DELETE FROM T WHERE id IN (SELECT id FROM T EXCEPT SELECT id FROM T WHERE AT > '2026-01-01') AND n = 2 RETURNING n}
	  => 2,
	q{DELETE FROM T WHERE n IN (SELECT n FROM T EXCEPT SELECT n FROM T WHERE AT > '2025-03-01')} =>
	  '55000',
	q{DELETE FROM T t USING L l WHERE t.n = l.n AND id IN (SELECT id FROM T EXCEPT SELECT id FROM T WHERE AT > '2025-03-01')}
	  => '55000',
	q{WITH gone AS (DELETE FROM T RETURNING AT::date) INSERT INTO remote_limits (cutoff) TABLE gone}
	  => '55000',
	q{SELECT count(*) FROM T JOIN L USING (n) WHERE AT < cutoff - interval '300 days'} => '55000',
	q{DELETE FROM T WHERE AT < '2026-01-01' AND id >= 1099511627776 OR AT < '2025-03-01'} =>
	  '55000',
	q{DELETE FROM local WHERE id NOT IN (SELECT id FROM T WHERE AT > '2025-03-01')} => '55000',
	q{UPDATE T SET made = AT} => '55000',
	q{UPDATE T SET n = (id < snowflake_lower_bound('2026-01-01'))::integer} => '55000',
	q{UPDATE T SET made = AT WHERE AT > '2026-01-01' RETURNING n} => 2,
	q{CREATE TABLE c AS SELECT AT, count(*) FROM T GROUP BY 1} => '55000',
	q{CREATE TABLE c AS SELECT AT, count(*) FROM T WHERE id > 7 GROUP BY 1; SELECT count(*) FROM c}
	  => 2,
	q{CREATE TABLE c AS SELECT coalesce(made, AT) FROM T WHERE id > 7 GROUP BY 1, id; SELECT count(*) FROM c}
	  => 2);

$session->sql('SET enable_partitionwise_aggregate = on');
for my $table (qw(bare bare_parent knowing knowing_parent))
{
	my $limits = $table =~ s/(?:_parent)?$/_limits/r;

	for my $template (sort keys %outcomes)
	{
		my $statement = $template =~ s/\bT\b/$table/gr =~ s/\bL\b/$limits/gr =~
		  s/\bAT\b/snowflake_timestamp(id)/gr;

		$session->sql('BEGIN');
		is(   $outcomes{$template} eq '55000'
			? $session->attempt($statement)
			: $session->sql($statement),
			$outcomes{$template}, $statement);
		$session->sql('ROLLBACK');
	}
}

like(
	$session->sql(
		"EXPLAIN VERBOSE SELECT count(*) FROM knowing WHERE snowflake_timestamp(id) < '2026-01-01'"
	),
	qr/Remote SQL: SELECT count/,
	'a remote server that can check a read still does the counting');
for my $decision (
	'AND id >= 1099511627776',
	'AND id > 1099511627775',
	'OR id < 1099511627776',
	'AND id >= 1099511627776 OR id < 1099511627776 AND n = 1')
{
	like(
		$session->sql(
			"EXPLAIN VERBOSE DELETE FROM bare WHERE id < snowflake_lower_bound('2026-01-01') $decision"
		),
		qr/Remote SQL: DELETE .*109951162777/,
		"a change with $decision is sent whole");
}

like(
	$session->sql(
		"EXPLAIN VERBOSE SELECT count(*) FROM bare WHERE snowflake_between(id, '2026-01-01', '2026-02-01')"
	),
	qr/Remote SQL: SELECT count/,
	'and so is a count between two constant times');

# This role has no user mapping, and no right to the foreign table or its schema.
$session->sql(<<'SQL');
CREATE ROLE reader;
CREATE VIEW shown AS SELECT id, snowflake_timestamp(id) AS at FROM bare;
GRANT ALL ON shown, local TO reader;
CREATE SCHEMA private;
ALTER FOREIGN TABLE bare OPTIONS (schema_name 'public');
ALTER FOREIGN TABLE bare SET SCHEMA private;
SET ROLE reader;
SQL
is($session->sql("SELECT count(*) FROM shown WHERE at < '2026-01-01'"),
	2, 'through a view, a right read runs');
is( $session->sql(
		"SELECT id FROM shown JOIN local USING (id) WHERE at < '2026-01-01' ORDER BY id LIMIT 1"),
	7,
	'also beside a join');
is($session->attempt("SELECT count(*) FROM shown WHERE at < '2025-03-01'"),
	'55000', 'a wrong one is refused');
is( $session->attempt(
		"DELETE FROM local WHERE id NOT IN (SELECT id FROM shown WHERE at > '2025-03-01')"),
	'55000',
	'and so is a change');

# Planning the search folds a function of the table's owner.
$session->sql(<<'SQL');
RESET ROLE;
CREATE TABLE owned (LIKE remote INCLUDING DEFAULTS);
CREATE FOREIGN TABLE owned_far () INHERITS (owned) SERVER bare OPTIONS (table_name 'remote');
CREATE FUNCTION only_as_reader() RETURNS integer IMMUTABLE LANGUAGE plpgsql
	AS $$BEGIN ASSERT current_user = 'reader'; RETURN 0; END$$;
CREATE VIEW owned_shown AS SELECT snowflake_timestamp(id) AS at FROM owned;
GRANT SELECT ON owned_shown TO reader;
ALTER TABLE owned ENABLE ROW LEVEL SECURITY;
CREATE STATISTICS folded ON (n + only_as_reader()) FROM owned;
SET ROLE reader;
SQL
is($session->sql("SELECT count(*) FROM owned_shown WHERE at < '2026-01-01'"),
	2, "the search has the policies of the view's owner, but runs no code as that owner");

done_testing();
