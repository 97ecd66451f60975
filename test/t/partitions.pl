#!/usr/bin/perl
# Partitioning: the manual's examples, and locks.
use strict;
use warnings;

use Checks qw(example);
use Server;
use Test::More;

my $server = Server->create('main', conf => 'client_min_messages = error');
my ($one, $another, $reader) = map { $server->session } 1 .. 3;

sub follow
{
	my ($name) = @_;
	return $server->script(example('partitions', $name));
}

# The reader stays until the writer is through, so any queue behind it times the writer out.
sub lets_writers_through
{
	my ($routine, $table) = @_;
	$reader->sql("BEGIN; TABLE $table");
	is($one->attempt("SET lock_timeout = '200ms'; $routine"),
		'55P03', 'behind a reader, it gives up in time');

	$one->start("SET lock_timeout = '60s'; $routine");
	for (1 .. 3)
	{
		$server->await_wait($one, 'relation');
		is($another->attempt("SET lock_timeout = '5s'; INSERT INTO $table DEFAULT VALUES"),
			'ok', 'a writer gets through');
	}
	$reader->sql('COMMIT');
	is($one->finish, 'ok', 'and it ends when the reader does');
	return $one->rows;
}

subtest 'creating' => sub {
	follow('partition');
	is($one->attempt('INSERT INTO events DEFAULT VALUES'), 'ok', 'the example');

	my $create =
	  "SELECT count(*) FROM snowflake_create_partitions('events', '2050-01-01', '2050-01-04', '1 day')";
	$reader->sql('BEGIN; TABLE events');
	is($one->sql("BEGIN; $create"), 3, 'does not wait for a reader');
	is($reader->attempt('INSERT INTO events DEFAULT VALUES; COMMIT'), 'ok', 'nor hold a writer');
	$server->await_wait($another->start($create), 'relation');
	$one->sql('COMMIT');
	is_deeply(
		[ $another->finish, $another->rows ],
		[ 'ok', 0 ],
		'a concurrent call finds the work done');
};

subtest 'creating beside a default partition' => sub {
	$one->sql(
		'CREATE TABLE spill (id bigint DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id); CREATE TABLE spill_rest PARTITION OF spill DEFAULT'
	);
	is( scalar(
			() = lets_writers_through(
				"SELECT snowflake_create_partitions('spill', now(), now() + '2 days', '1 day')",
				'spill')),
		3,
		'the partitions are made');
	is($one->sql('SELECT count(*) FROM spill'), 3, 'and the rows are kept');

	$one->sql(
		"CREATE TABLE fresh (LIKE spill INCLUDING ALL) PARTITION BY RANGE (id); CREATE TABLE fresh_rest PARTITION OF fresh DEFAULT"
	);
	$one->sql(
		"BEGIN; SELECT snowflake_create_partitions('fresh', now(), now() + '1 day', '1 day')");
	$server->await_wait($another->start('INSERT INTO fresh DEFAULT VALUES'), 'relation');
	$one->sql('COMMIT');
	is($another->finish, 'ok', 'a writer that waited finds the new partition');
};

subtest 'dropping' => sub {
	is( scalar(
			() = lets_writers_through(
				"SELECT snowflake_drop_partitions('events', now() - interval '110 days')", 'events')
		),
		10,
		'the partitions are dropped');
	follow('retain');
	is( $one->sql(
			"SELECT now() - min(start_at) BETWEEN '90 days' AND '91 days' FROM snowflake_partitions('events')"
		),
		't',
		'the example drops just the old ones');
};

subtest 'previewing and detaching' => sub {
	$one->sql(
		"SELECT snowflake_create_partitions('events', now() - interval '93 days', now(), '1 day')");
	$one->sql("INSERT INTO events VALUES (snowflake_lower_bound(now() - interval '92 days'))");
	$one->sql(
		'CREATE TABLE events_imported PARTITION OF events FOR VALUES FROM (5e12) TO (6e12); INSERT INTO events VALUES (5e12)'
	);
	my @would_drop =
	  $one->sql("BEGIN; SELECT snowflake_drop_partitions('events', now() - interval '90 days')");
	$one->sql('ROLLBACK');

	follow('preview');
	is_deeply(
		[
			$one->sql(
				"SELECT relname FROM pg_class WHERE relname ~ '^events_' AND relkind = 'r' AND NOT relispartition ORDER BY 1"
			)
		],
		\@would_drop,
		'it detaches what retention drops');
	ok(@would_drop > 1 && !grep({ /imported/ } @would_drop),
		"which leaves another generator's rows");
	is( $one->sql(
			'SELECT count(*) FROM (' . join(' UNION ALL ', map { "TABLE $_" } @would_drop) . ') r'),
		1,
		'the detached tables keep their rows');
	is($one->sql("SELECT snowflake_drop_partitions('events', now() - interval '90 days')"),
		'', 'and none is left');
};

subtest 'draining a default partition' => sub {
	my $rows = 'SELECT id, body FROM events ORDER BY id';
	$one->sql(
		"CREATE TABLE events_rest (body text, id bigint NOT NULL); ALTER TABLE events ATTACH PARTITION events_rest DEFAULT;
		 INSERT INTO events SELECT snowflake_lower_bound(now() + n * interval '7 hours' + '30 days'), n FROM generate_series(1, 9) n;
		 INSERT INTO events VALUES (42, 'serial'), (7e12, 'another generator'), (snowflake_lower_bound('2025-03-01'), 'backfilled')"
	);
	my $before = $one->sql($rows);

	follow('drain');
	is($one->sql($rows), $before, 'every row is kept');
	is($one->sql('SELECT id FROM events_rest ORDER BY 1'),
		"42\n7000000000000", 'and only the undated ones stay behind');

	$one->sql(<<'SQL');
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5));
CREATE TABLE items (id bigint REFERENCES orders, body text) PARTITION BY RANGE (id);
CREATE TABLE items_rest PARTITION OF items DEFAULT;
INSERT INTO orders VALUES (DEFAULT), (snowflake_lower_bound('2025-03-01'));
INSERT INTO items TABLE orders;
SQL
	$server->script(example('partitions', 'drain') =~ s/events/items/gr);
	is($one->sql('SELECT count(*), (SELECT count(*) FROM items_rest) FROM items'),
		'2|0', 'a table that is partitioned by a reference');
};

subtest 'a partition whose detaching was interrupted' => sub {
	$one->sql(
		"CREATE TABLE logs (id bigint DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
		SELECT snowflake_create_partitions('logs', '2025-06-01', '2025-06-04', '1 day')");
	$reader->sql('BEGIN; TABLE logs');
	$server->await_wait(
		$another->start('ALTER TABLE logs DETACH PARTITION logs_p20250602 CONCURRENTLY'),
		'virtualxid');
	$server->cancel($another);
	$reader->sql('COMMIT');
	is( $one->sql("SELECT snowflake_drop_partitions('logs', '2026-01-01')"),
		"logs_p20250601\nlogs_p20250603",
		'is left, and the others go');
};

subtest 'a number that is stored while retention waits for its lock' => sub {
	my $drop = "SELECT snowflake_drop_partitions('counted', now() - interval '90 days')";
	$one->sql(
		'CREATE TABLE counted (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
		 CREATE TABLE counted_1 PARTITION OF counted FOR VALUES FROM (1) TO (1000000)');
	$another->sql('BEGIN; INSERT INTO counted VALUES (1)');
	$server->await_wait($one->start($drop), 'relation');
	$another->sql('COMMIT');
	is($one->finish, 'ok', 'retention ends');
	is($one->sql('SELECT count(*) FROM counted'), 1, 'and keeps it');

	$another->sql('TRUNCATE counted');
	$one->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$another->sql('INSERT INTO counted VALUES (1)');
	$one->sql("$drop; COMMIT");
	is($one->sql('SELECT count(*) FROM counted'), 1, 'as it does one that its snapshot hides');
};

done_testing();
