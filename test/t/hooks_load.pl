#!/usr/bin/perl
# How the planner's hooks are loaded.  The pg_regress suite covers what they do.
use strict;
use warnings;

use Checks qw(example);
use Plans qw(create_plan_tables plans_are_helped);
use Server;
use Test::More;

my $server = Server->create('main');
my $search = "EXPLAIN SELECT * FROM old_posts WHERE snowflake_timestamp(id) < '2026-01-02'";
my $off = 'SET snowflake_id.enable_rewrites = off';

create_plan_tables($server->session);
subtest "a connection's first query" => sub {
	plans_are_helped(sub { $server->session });
};

subtest 'any role turns the rewrites off' => sub {
	$server->sql('CREATE ROLE guest LOGIN; GRANT SELECT ON old_posts TO guest');
	for my $first ('SELECT 1', 'SELECT snowflake_to_text(1)', $search)
	{
		my $session = $server->session('postgres', 'user=guest');
		$session->sql($_) for $first, $off;
		like($session->sql($search), qr/Seq Scan/, "after $first");
	}
};

subtest 'the extension is dropped and made again' => sub {
	my $session = $server->session;
	$session->sql($search);
	$server->sql(
		'DROP EXTENSION snowflake_id CASCADE; CREATE SCHEMA "my ids"; CREATE EXTENSION snowflake_id SCHEMA "my ids"'
	);
	$session->sql(
		q{CREATE FUNCTION snowflake_timestamp(bigint) RETURNS timestamptz IMMUTABLE LANGUAGE plpgsql
		  AS 'BEGIN RETURN ''2020-01-01''; END'});
	like($session->sql($search), qr/Seq Scan/, 'a lookalike is left alone');
	like($session->sql($search =~ s/snowflake_timestamp/"my ids".$&/r),
		qr/Index Cond/, 'the new function is known');
	$server->sql(
		'DROP FUNCTION snowflake_timestamp(bigint); DROP EXTENSION snowflake_id; CREATE EXTENSION snowflake_id'
	);
};

subtest 'the rewrites are on by default only where they are tested' => sub {
	is( $server->sql(
			"LOAD 'snowflake_id'; SELECT boot_val FROM pg_settings WHERE name = 'snowflake_id.enable_rewrites'"
		),
		$server->pg_version->major > 19 ? 'off' : 'on',
		'on this version');
};

subtest 'postgres_fdw' => sub {
	my $session = $server->session;
	$session->sql(sprintf <<'SQL', $server->host, $server->port);
CREATE EXTENSION postgres_fdw;
CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', extensions 'snowflake_id');
ALTER SERVER here OPTIONS (dbname 'postgres');
CREATE USER MAPPING FOR CURRENT_USER SERVER here;
CREATE TABLE parted (id bigint) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE far PARTITION OF parted DEFAULT SERVER here OPTIONS (table_name 'old_posts');
SQL
	$session->sql('ANALYZE far');
	for my $table (qw(far parted))
	{
		my $query = "EXPLAIN VERBOSE SELECT * FROM $table WHERE snowflake_timestamp(id) <";
		my $plan = $session->sql("$query '2026-02-11 16:00'");

		like($plan, qr/Remote SQL: .*id <= \d+/, "$table: a constant bound is sent");
		like($plan, qr/rows=(?:99\d|100\d) /, 'and counted once');
		unlike($session->sql("$query (SELECT now())"),
			qr/snowflake_catalog/, 'any other is left out');
	}
	unlike(
		$session->sql(
			'CREATE VIEW fenced WITH (security_barrier) AS TABLE far; EXPLAIN VERBOSE SELECT * FROM
			(TABLE parted UNION ALL TABLE fenced) u WHERE snowflake_timestamp(id) < (SELECT now())'),
		qr/Remote SQL: .*snowflake_catalog/,
		'or stays here, if it got to the table without its condition');
};

subtest 'a row that another transaction updates meanwhile is not skipped' => sub {
	my ($session, $rival) = map { $server->session } 1, 2;
	my $recent = "snowflake_timestamp(id) >= date '2026-01-05'";
	my $tenant = "current_setting('app.tenant')::integer";
	my $newest = 'id = (SELECT max(id) FROM daily)';

	$session->sql(<<'SQL');
CREATE TABLE daily (id bigint PRIMARY KEY, k integer) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('daily', '2026-01-01', '2026-01-08', '1 day');
INSERT INTO daily VALUES (snowflake_encode('2026-01-06', 1, 0), 0);
CREATE FUNCTION locked() RETURNS SETOF daily STABLE LANGUAGE sql AS $$SELECT * FROM daily
	WHERE snowflake_timestamp(id) >= date '2026-01-05' AND id = (SELECT max(id) FROM daily) FOR UPDATE$$;

CREATE TABLE tenanted (tenant integer, id bigint, k integer) PARTITION BY RANGE (tenant, id);
CREATE TABLE tenanted_0 PARTITION OF tenanted FOR VALUES FROM (0, MINVALUE) TO (1, MINVALUE);
CREATE TABLE tenanted_1 PARTITION OF tenanted FOR VALUES FROM (1, MINVALUE) TO (1, snowflake_lower_bound('2026-01-02'));
CREATE TABLE tenanted_2 PARTITION OF tenanted FOR VALUES FROM (1, snowflake_lower_bound('2026-01-02')) TO (1, MAXVALUE);
CREATE INDEX ON tenanted (id);
INSERT INTO tenanted SELECT g % 2, snowflake_encode(timestamptz '2026-01-01' + g * interval '1 min', 1, 0), 0 FROM generate_series(1, 2881) g;
CREATE TABLE listed (LIKE tenanted INCLUDING INDEXES) PARTITION BY LIST (tenant);
CREATE TABLE listed_0 PARTITION OF listed FOR VALUES IN (0);
CREATE TABLE listed_1 PARTITION OF listed FOR VALUES IN (1);
INSERT INTO listed TABLE tenanted;
CREATE TABLE todo AS SELECT 1 AS tenant, timestamptz '2026-01-03 00:01' AS at;
CREATE TABLE single AS TABLE tenanted;
CREATE INDEX ON single (id);
CREATE TABLE missed AS SELECT timestamptz '2020-01-01' AS at;
ANALYZE tenanted, listed, todo, single, missed;
SET app.tenant = 1;
SQL
	for my $statement (
		"UPDATE daily SET k = k + 1 WHERE $recent AND $newest RETURNING 1",
		"SELECT 1 FROM daily WHERE $recent AND $newest FOR UPDATE",
		"UPDATE daily SET k = k + 1 WHERE snowflake_between(id, date '2026-01-05', 'infinity') AND $newest RETURNING 1",
		"UPDATE daily d SET k = k + 1 WHERE EXISTS (SELECT FROM daily WHERE $recent AND id = d.id OFFSET 0) RETURNING 1",
		'SELECT 1 FROM (SELECT * FROM locked() OFFSET 0) s',
		"UPDATE listed t SET k = 0 FROM todo WHERE t.tenant = todo.tenant AND snowflake_timestamp(id) = at AND t.tenant >= $tenant RETURNING 1",
		"UPDATE tenanted SET k = 0 WHERE tenant = $tenant AND snowflake_timestamp(id) > '2026-01-03' AND id <= (SELECT max(id) FROM daily) RETURNING 1",
		'UPDATE single SET k = 0 FROM (TABLE missed UNION ALL SELECT at FROM todo) u WHERE snowflake_timestamp(id) = at RETURNING 1',
		'SELECT 1 FROM single s, (TABLE missed UNION ALL SELECT at FROM todo) u WHERE snowflake_timestamp(id) = at FOR UPDATE OF s',
		"WITH changed AS (UPDATE daily SET k = k + 1 WHERE $recent AND $newest RETURNING 1) TABLE changed"
	  )
	{
		$rival->sql(join '; ', 'BEGIN',
			map { "UPDATE $_ SET k = k + 1" } qw(daily tenanted listed single));
		$server->await_wait($session->start($statement), 'transactionid');
		$rival->sql('COMMIT');
		is($session->finish . ' ' . join('', $session->rows), 'ok 1', $statement);
	}
	like(
		$session->sql("EXPLAIN SELECT * FROM daily WHERE $recent AND $newest"),
		qr/Subplans Removed/,
		'a read is still pruned');
};

subtest 'the manual' => sub {
	$server->sql(
		'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)); INSERT INTO posts DEFAULT VALUES'
	);
	like($server->script(example('queries', 'search')), qr/\A(\d+)\n\1\z/, 'searches');
	$server->sql(
		'BEGIN; INSERT INTO posts VALUES (1); ' . example('queries', 'undated') . 'COMMIT');
	is($server->sql('SELECT count(*) FROM posts'), 2, 'keeps undated rows');
	$server->sql(
		"ALTER TABLE posts ADD created_at timestamptz DEFAULT now(); INSERT INTO posts VALUES (2, '2020-01-01'),
		(snowflake_encode('2026-01-01', 0, 1), NULL);" . example('queries', 'undated-expire'));
	is($server->sql('SELECT count(*), min(id) FROM posts'),
		'2|1', 'or expires them by another column');
	my @ids = map { (split /[|]/)[1] } split /\n/, $server->script(example('queries', 'per-row'));
	is(scalar(keys %{ { map { $_ => 1 } @ids } }), 2000, 'an ID for each row');
};

done_testing();
