#!/usr/bin/perl
# The guards on times, where pg_regress cannot show them.
use strict;
use warnings;

use Plain qw(create_plain);
use Server;
use Test::More;

my $server = Server->create('main', conf => 'client_min_messages = error');
my $old = "now() - interval '90 days'";
my $tables = <<'SQL';
CREATE TABLE small (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5, 'js'));
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), made timestamptz);
INSERT INTO small VALUES (snowflake_encode('2025-06-01', 5, 0, 'js'));
INSERT INTO orders VALUES (1), (2), (snowflake_encode(now() - interval '1 day', 5, 0));
SQL

$server->sql($tables);
$server->sql(
	"CREATE VIEW bounded AS SELECT * FROM orders WHERE id < snowflake_lower_bound('2026-01-01', 'default')"
);

subtest "a connection's first statement" => sub {
	is($server->attempt("DELETE FROM small WHERE id < snowflake_lower_bound('2026-01-01')"),
		'22023', 'with a layout left out');
	is($server->attempt('DELETE FROM bounded'), '55000', 'with nothing but a constant bound');
};

subtest 'MERGE' => sub {
	plan skip_all => 'PostgreSQL has it from 15 on' if $server->pg_version < 15;
	my $merge =
	  'BEGIN; MERGE INTO orders o USING (SELECT 1) s ON %s WHEN MATCHED AND %s THEN DELETE';
	my $is_old = "snowflake_timestamp(o.id) < $old";

	is($server->attempt(sprintf $merge, $is_old, 'true'), '55000', 'is refused for its join');
	is($server->attempt(sprintf $merge, 'true', $is_old), '55000', 'or its action');
	is($server->attempt(sprintf $merge, 'o.id > 1', $is_old), '55000', 'while it meets such a row');
	is($server->attempt(sprintf $merge, 'o.id > 2', $is_old), 'ok', 'and no longer');
	is($server->attempt(sprintf $merge, 'true', "NOT $is_old THEN DO NOTHING WHEN MATCHED"),
		'55000', 'or for what it leaves to a later action');
	is( $server->sql(
			sprintf($merge,
				'true', "(NOT $is_old OR o.id < 1099511627776) THEN DO NOTHING WHEN MATCHED")
			  . '; SELECT count(*) FROM orders'),
		3,
		'unless it follows the hint');
	is($server->attempt(sprintf $merge, 'true', "NOT $is_old"), 'ok', 'but not for recent rows');
	is( $server->attempt(
			sprintf($merge, 'true', 'true') =~ s/DELETE/UPDATE SET made = snowflake_timestamp(id)/r
		),
		'55000',
		'and stores no false time');
	is( $server->attempt(
			sprintf($merge, 'true', 'true') =~
			  s/DELETE/UPDATE SET (made) = (SELECT max(snowflake_timestamp(id)) FROM orders WHERE id = o.id)/r
		),
		'55000',
		'even from a subquery');
	return if $server->pg_version < 17;
	is( $server->attempt(
			"BEGIN; CREATE TABLE log AS WITH m AS (MERGE INTO orders USING (SELECT 1) s ON true WHEN MATCHED THEN DELETE
		 RETURNING concat(merge_action(), CASE WHEN id >= 1099511627776 THEN snowflake_timestamp(id) END)) TABLE m"
		),
		'ok',
		'and may log its action beside a time');
	is( $server->attempt(
			sprintf($merge, "NOT $is_old", 'true') =~ s/MATCHED/NOT MATCHED BY SOURCE/r),
		'55000',
		'nor deletes the rows that are not recent');
};

subtest "a generated column's new type" => sub {
	plan skip_all => 'PostgreSQL allows it from 15 on' if $server->pg_version < 15;
	$server->sql(<<'SQL');
CREATE ROLE keeper;
CREATE FUNCTION only_as_keeper() RETURNS integer IMMUTABLE LANGUAGE plpgsql
	AS $$BEGIN ASSERT current_user = 'keeper'; RETURN 0; END$$;
GRANT CREATE ON SCHEMA public TO keeper;
SET ROLE keeper;
CREATE TABLE born (id bigint, made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED,
	day varchar(10) GENERATED ALWAYS AS (date '2026-01-01' + only_as_keeper()) STORED);
SQL
	is($server->attempt('ALTER TABLE born ALTER made TYPE timestamp'),
		'42P17', 'may not depend on the time zone');
	is($server->attempt('ALTER TABLE born ALTER made TYPE timestamptz(0)'),
		'ok', 'but may be another');
	is($server->attempt('ALTER TABLE born ALTER day TYPE varchar(20)'),
		'ok', "and is checked as the table's owner");
};

subtest 'RETURNING old' => sub {
	plan skip_all => 'PostgreSQL has it from 18 on' if $server->pg_version < 18;
	my $archive = 'BEGIN; CREATE TABLE days AS WITH gone AS
		(DELETE FROM orders WHERE %s RETURNING snowflake_timestamp(old.id)::date) TABLE gone';

	is($server->attempt(sprintf $archive, 'true'), '55000', 'hands on no false time');
	is($server->attempt(sprintf $archive, 'id > 2'), 'ok', 'but hands on a true one');
};

subtest 'a read waits for no table that it does not use' => sub {
	my $holder = $server->session;

	$holder->sql(<<'SQL');
CREATE TABLE config AS SELECT 3 AS shard;
CREATE FUNCTION our_id() RETURNS bigint LANGUAGE sql AS 'SELECT next_snowflake_id(shard, ''js'') FROM config';
CREATE TABLE wrapped (id bigint PRIMARY KEY DEFAULT our_id());
CREATE TABLE likes (id bigint REFERENCES wrapped);
CREATE TABLE events (LIKE orders INCLUDING ALL) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('events', '2025-06-01', '2025-06-03', '1 day');
SQL
	$holder->sql('BEGIN; LOCK config, wrapped, events_p20250601');
	is($server->attempt("SET lock_timeout = '5s'; SELECT snowflake_timestamp(id) FROM likes"),
		'22023', 'such as those behind its key');
	is( $server->attempt(
			"SET lock_timeout = '5s'; SELECT FROM events WHERE snowflake_timestamp(id) > '2025-06-02'"
		),
		'ok',
		'or a partition that it prunes');
	$holder->sql('ROLLBACK');
};

subtest 'planning reads no row' => sub {
	my $session = $server->session;
	my $reads = "SELECT pg_stat_get_xact_numscans('likes'::regclass)";

	$session->sql('INSERT INTO wrapped VALUES (1); INSERT INTO likes VALUES (1)');
	my $before = $session->sql("BEGIN; $reads");
	$session->sql("EXPLAIN $_ FROM likes WHERE snowflake_timestamp(id, 'js') < $old")
	  for qw(SELECT DELETE);
	is($session->sql($reads), $before, 'even of a column with no index');
};

subtest 'a parallel plan' => sub {
	my $session = $server->session;
	my $query = 'SELECT count(*) FROM orders WHERE snowflake_timestamp(id) <';

	$session->sql(
		join '',
		map { "SET $_ = 0;" }
		  qw(parallel_setup_cost min_parallel_table_scan_size enable_indexscan enable_bitmapscan parallel_leader_participation)
	);
	$session->sql('ALTER TABLE orders SET (parallel_workers = 2)');
	like(
		$session->sql("EXPLAIN $query $old"),
		qr/Parallel Seq Scan.*\n.*check_time/,
		'stays parallel');
	is($session->attempt("$query $old"), '55000', 'and its workers refuse');
	is($session->sql("$query now() - interval '1 hour'"), 3, 'or pass the rows');
};

subtest 'an index that is built concurrently' => sub {
	is($server->attempt('CREATE INDEX CONCURRENTLY ON small (snowflake_timestamp(id))'),
		'22023', 'is refused');
	is($server->sql("SELECT count(*) FROM pg_index WHERE indrelid = 'small'::regclass"),
		1, 'and leaves nothing behind');
	is( $server->attempt(
			'CREATE INDEX CONCURRENTLY IF NOT EXISTS small_pkey ON small (snowflake_timestamp(id))'
		),
		'ok',
		'but not if it is skipped');
	is($server->attempt("CREATE INDEX CONCURRENTLY ON small (snowflake_timestamp(id, 'js'))"),
		'ok', 'unless it is right');
};

subtest "the plain edition's snowflake_between" => sub {
	my $session = create_plain($server, 'plain');
	my $count = sub {
		my ($rest) = @_;
		my $state = $session->attempt("SELECT count(*) FROM $rest");
		return $state eq 'ok' ? ($session->rows)[0] : $state;
	};
	my $young = "'js, epoch=" . $session->sql('SELECT current_date') . "'";

	$session->sql($tables);
	is($count->("orders WHERE snowflake_between(id, '-infinity', $old)"),
		'55000', 'selects no undated number');
	is($count->("orders WHERE snowflake_between(id, '-infinity', $old, 'default')"),
		'55000', 'even with a layout');
	is($count->("orders WHERE snowflake_between(id, '-infinity', now())"),
		3, 'unless the range reaches the present');
	is( $count->(
			"orders WHERE snowflake_between(id, '-infinity', now() - interval '1 s') AND id > 2"),
		1,
		'but runs if the ID is bounded');
	is( $count->(
			"orders WHERE id < 1099511627776 OR snowflake_between(id, '-infinity', now() - interval '1 s')"
		),
		3,
		'either way');
	is($count->("orders WHERE snowflake_between(id, $old, 'infinity')"),
		1, 'or if it would select none');
	is($count->("small WHERE snowflake_between(id, '-infinity', $old)"),
		'22003', 'nor a small ID with no layout');
	is($count->("small WHERE snowflake_between(id, '-infinity', $old, '$_')"),
		1, "but it does with '$_'")
	  for qw(js default);
	is($count->("orders WHERE snowflake_between(id, '-infinity', 'infinity', $young)"),
		2, 'a young layout has small IDs');
	like(
		$session->sql(
			"SET enable_seqscan = off; EXPLAIN SELECT id FROM orders WHERE snowflake_between(id, $old, now())"
		),
		qr/Index Cond: .* AND/,
		'it still uses the key');
	$session->sql('SET check_function_bodies = off');
	is($count->("orders WHERE snowflake_between(id, '-infinity', $old)"),
		2, 'and lets a dump restore');
	is($session->attempt("$_ DELETE FROM orders WHERE snowflake_between(id, '-infinity', $old)"),
		'55000', "but no job delete, after '$_'")
	  for '', 'CREATE TABLE migrated ();';
};

done_testing();
