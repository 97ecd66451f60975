#!/usr/bin/perl
# Conversion and historic rows: the manual's examples, and concurrency.
use strict;
use warnings;

use Checks qw(are_distinct example);
use Load;
use Server;
use Test::More;

my $server =
  Server->create('main', conf => "client_min_messages = error\nmax_locks_per_transaction = 256");
my ($one, $another) = map { $server->session } 1, 2;

sub follow
{
	my ($name) = @_;
	return $server->script(example('adopting', $name));
}

subtest 'the manual' => sub {
	my $convert = "SELECT snowflake_convert_schema('public', 5, widen => true";
	$server->sql(<<'SQL');
CREATE TABLE customers (id serial PRIMARY KEY, name text);
CREATE TABLE orders (id bigserial PRIMARY KEY, customer_id integer REFERENCES customers);
CREATE VIEW order_counts AS SELECT customer_id, count(*) FROM orders GROUP BY 1;
SQL
	$one->sql('BEGIN; TABLE order_counts');
	is($another->attempt("SET lock_timeout = '50ms'; $convert)"),
		'55P03', 'lock_timeout is honoured');
	is($another->attempt("SET lock_timeout = '5s'; $convert, dry_run => true)"),
		'ok', 'a dry run does not wait');
	$one->sql('COMMIT');

	follow('schema');
	is(follow('columns'), "customers|id|5|default|\norders|id|5|default|", 'a schema');
	follow('undo');
	is($one->sql('INSERT INTO customers DEFAULT VALUES RETURNING id, pg_typeof(id)'),
		'1|integer', 'its undo');
	follow('column');
	is($one->sql('INSERT INTO orders DEFAULT VALUES RETURNING snowflake_shard(id)'), 5, 'a column');
};

subtest "the manual's table of arithmetic" => sub {
	my @expressions = map { /`(.*?id.*?)`/g } grep { /^[|] `/ } split /\n/,
	  PostgreSQL::Test::Utils::slurp_file('docs/adopting.md');
	$one->sql('CREATE TABLE jobs AS SELECT snowflake_encode(t, 5, 0) AS id '
		  . q{FROM generate_series(timestamptz '2026-06-01', '2026-06-01 00:00:00.099', '1 ms') t});
	is(join(' ', map { $one->sql("SELECT count(DISTINCT $_) FROM jobs") } @expressions),
		'1 4 1 100', 'each fault shows, and its cure works');
};

for my $level ('read committed', 'repeatable read', 'serializable')
{
	subtest "a high ID that is committed during the wait for the lock, at $level" => sub {
		my $convert =
		  "BEGIN ISOLATION LEVEL $level; SELECT snowflake_convert_column('late', 'id', 5)";
		$one->sql('DROP TABLE IF EXISTS late; CREATE TABLE late (id bigserial PRIMARY KEY)');
		$one->sql('BEGIN; INSERT INTO late VALUES (9000000000000000000)');
		$server->await_wait($another->start($convert), 'relation');
		$one->sql('COMMIT');
		is($another->finish, '55000', 'is seen');
		$another->sql('ROLLBACK');
		$one->sql('DELETE FROM late');
		is($another->attempt("$convert; COMMIT"), 'ok', 'and without it the column converts');
		is( $one->sql(
				"SELECT count(*) FROM pg_constraint WHERE conrelid = 'late'::regclass AND contype = 'c'"
			),
			0,
			'with nothing left over');
	};
}

subtest 'a transaction that locks the tables in the other order' => sub {
	$one->sql(
		'CREATE SCHEMA busy; CREATE TABLE busy.first (id serial PRIMARY KEY);
		 CREATE TABLE busy.second (id serial PRIMARY KEY, first_id integer REFERENCES busy.first);
		 CREATE VIEW busy.both AS SELECT s.id FROM busy.second s JOIN busy.first f ON f.id = first_id');
	$one->sql('BEGIN; INSERT INTO busy.second DEFAULT VALUES');
	$server->await_wait(
		$another->start(
			"SET lock_timeout = 0; SELECT snowflake_convert_schema('busy', 5, widen => true)"),
		'relation');
	is($one->attempt('INSERT INTO busy.first DEFAULT VALUES; TABLE busy.both; COMMIT'),
		'ok', 'goes through');
	is($another->finish, 'ok', 'and so does the conversion');
	is($one->sql('SELECT count(*) FROM busy.first, busy.second'), 1, 'with its rows');
};

subtest 'what only some versions allow' => sub {
	my $convert = "SELECT snowflake_convert_column('special', 'id', 5";
	my $version = $server->pg_version->major;

	$one->sql(
		$version >= 18
		? 'CREATE TABLE special (id bigserial CHECK (id < 1000) NOT ENFORCED, kind integer)'
		: 'CREATE TABLE special (id bigint NOT NULL, kind integer) PARTITION BY LIST (kind);
		   CREATE TABLE special_1 PARTITION OF special DEFAULT;'
		  . (
			$version < 17 ? 'ALTER TABLE special_1 ALTER id ADD GENERATED ALWAYS AS IDENTITY' : '')
	);
	is($one->attempt("$convert, dry_run => true)"), 'ok', 'passes a dry run');
	is($one->attempt("$convert); INSERT INTO special (kind) VALUES (1)"), 'ok', 'and the real one');
};

subtest 'a thousand tables' => sub {
	$one->sql(
		q{CREATE SCHEMA many; CREATE TABLE many.t0 (id integer PRIMARY KEY);
		  DO 'BEGIN FOR n IN 1 .. 1000 LOOP
			  EXECUTE format(''CREATE TABLE many.t%s (id serial PRIMARY KEY, up integer REFERENCES many.t%s)'', n, n - 1);
		  END LOOP; END'});
	is( $one->sql(
			"SELECT count(*) FROM snowflake_convert_schema('many', 5, widen => true, dry_run => true), unnest(statements) s WHERE s LIKE '%TYPE bigint'"
		),
		1000,
		'are planned, with one rewrite each');
};

subtest 'a lock table that is too small' => sub {
	my $small = Server->create('small',
		conf => "client_min_messages = error\nmax_locks_per_transaction = 10");
	my $convert =
	  "SELECT unnest(warnings) FROM snowflake_convert_schema('public', 5, widen => true";

	$small->sql('CREATE TABLE t0 (id serial PRIMARY KEY)');
	unlike($small->sql("$convert, dry_run => true)"), qr/max_locks/, 'is not feared for one table');
	my $session = $small->session;
	$session->sql("CREATE TABLE t$_ (id serial PRIMARY KEY, note text, up integer REFERENCES t0)")
	  for 1 .. 120;
	my ($advised) =
	  $small->sql("$convert, dry_run => true)") =~ /raise max_locks_per_transaction to (\d+)/;
	is($small->attempt("$convert)"), '53200', 'stops a conversion of many');

	$small->append_conf('postgresql.conf', "max_locks_per_transaction = $advised");
	$small->restart;
	is($small->attempt("$convert)"), 'ok', 'and the size that the dry run advised is enough');
};

subtest 'historic rows' => sub {
	my $layout = q{'epoch=2015-01-01'};
	follow('history');
	$one->sql(
		"CREATE TABLE old_rows AS SELECT at::text AS body, at AS created_at
		 FROM generate_series(1, 9000) g, LATERAL (SELECT timestamptz '2019-05-06 07:08:09Z' + (g / 2500) * interval '600 us') t (at)"
	);
	follow('backfill');
	is( $one->sql(
			"SELECT count(*) FROM history WHERE body <> 'old' AND snowflake_timestamp(id, $layout) = date_trunc('milliseconds', nullif(body, 'old')::timestamptz)"
		),
		9000,
		'keep their times');

	my $past =
	  "SELECT snowflake_backdated_id('history', 'id', timestamptz '2020-01-01' + floor(random() * 20) * interval '1 ms', 8191, $layout)";
	my $load = Load->start(4, sub { $server->session }, $past, seconds => 1);
	sleep 1;
	are_distinct([ $load->stop->ids ], 'callers that store nothing get distinct IDs');

	my $insert =
	  "INSERT INTO history VALUES (snowflake_backdated_id('history', 'id', '2021-01-01', 8191, $layout))";
	$another->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$one->sql($insert);
	is($another->attempt($insert), '40001', 'one with an old snapshot is told to retry');
	$another->sql('ROLLBACK');

	$server->restart('immediate');
	is($server->attempt($insert), 'ok', 'after a crash, the column says what is taken');
};

done_testing();
