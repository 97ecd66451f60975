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

subtest 'an existing table' => sub {
	my $insert = 'INSERT INTO orders DEFAULT VALUES RETURNING tableoid::regclass';
	$one->sql($_)
	  for 'CREATE TABLE orders (id bigserial PRIMARY KEY)', $insert,
	  "SELECT snowflake_convert_column('orders', 'id', 5)", $insert;
	follow('attach');
	is($one->sql($insert), 'orders_old', 'takes rows until its bound');
	$server->shift_clock(2 * 86_400);
	like($one->sql($insert), qr/^orders_p\d{8}$/, 'and then a new partition does');
	is($one->sql('SELECT count(*) FROM orders'), 4, 'no row is lost');
};

done_testing();
