#!/usr/bin/perl
# The plain edition's promise: an ID in a committed row never comes again.
use strict;
use warnings;

use Checks qw(are_distinct are_increasing example);
use Load;
use Plain qw(create_plain owned_database owner_url shell);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;
use Time::HiRes qw(sleep);
use Time::Piece;

my $server = Server->create('main', bare => 1);
my $owner = create_plain($server, 'plain');
my $insert = 'INSERT INTO posts (n) SELECT generate_series(1, 500)';
my $rows = 'SELECT id FROM posts ORDER BY place';

$owner->sql(
	'CREATE TABLE posts (id bigint DEFAULT next_snowflake_id(5), n integer, place bigserial)');

sub load
{
	my ($query) = @_;
	return Load->start(6, sub { $server->session('plain') }, $query);
}

subtest 'many connections, while the clock steps to and fro' => sub {
	my $load = load('SELECT next_snowflake_id(5) FROM generate_series(1, 200)');
	for my $step (1 .. 30)
	{
		$server->shift_clock($step % 3 == 0 ? -5 : $step / 10);
		sleep 0.05;
	}
	is($load->stop->errors, '', 'are never refused');
	are_distinct([ $load->ids ], 'get distinct IDs');
	are_increasing($_, 'which increase') for $load->ids_by_client;
};

subtest 'connections that fill each millisecond, on a clock that has stopped' => sub {
	$server->freeze_clock(gmtime->strftime('%Y-%m-%d %H:%M:%S.000'));
	my $load = load(
		"SELECT next_snowflake_id(5, 'time_bits=41, sequence_bits=3') FROM generate_series(1, 100)"
	);
	sleep 0.5;
	is($load->stop->errors, '', 'are never refused');
	are_distinct([ $load->ids ], 'get distinct IDs');
	$server->shift_clock(0);
};

subtest 'cancels' => sub {
	my $locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'";
	my $busy = $server->session('plain');

	is( scalar(
			grep {
				$busy->attempt(
					"SET statement_timeout = $_; SELECT count(*) FROM next_snowflake_ids(5, 100000000)"
				  ) eq '57014'
				  && $owner->sql($locks) == 0
			  }
			  map { 2 + $_ % 7 } 1 .. 100),
		100,
		'leave no lock');

	# More than a millisecond's IDs, since only a move to the next one takes the lock.
	$owner->sql(
		'BEGIN; SELECT count(*), snowflake_advance(now()) FROM next_snowflake_ids(5, 2000)');
	is($server->sql($locks), 0, 'nor does an open transaction hold one');
	$owner->sql('ROLLBACK');

	$owner->sql('SELECT pg_advisory_lock(1936617335, 1718378859)');
	$server->await_wait(
		$busy->start('SET statement_timeout = 0; SELECT count(*) FROM next_snowflake_ids(5, 2000)'),
		'advisory');
	is($server->cancel($busy), '57014', 'a wait for the lock can be cancelled');
	$owner->sql('SELECT pg_advisory_unlock_all()');
};

subtest 'crashes, each onto an earlier clock' => sub {
	for my $hours (1 .. 3)
	{
		$server->sql($insert, 'plain');
		$server->sql("BEGIN; $insert", 'plain');
		$server->stop('immediate');
		$server->shift_clock(-3600 * $hours);
		$server->start;
	}
	$server->sql($insert, 'plain');
	are_increasing([ $server->sql($rows, 'plain') ], 'repeat no stored ID');
};

subtest 'a dump' => sub {
	owned_database($server, 'restored');
	shell(
		'pg_dump "$OLD" | psql -v ON_ERROR_STOP=1 "$NEW"',
		OLD => owner_url($server, 'plain'),
		NEW => owner_url($server, 'restored'));
	$server->sql($insert, 'restored');
	are_increasing([ $server->sql($rows, 'restored') ], 'carries the state');
};

subtest 'failover, under load' => sub {
	my $standby = $server->standby('standby', clock => -86_400);
	my $load = load('INSERT INTO posts DEFAULT VALUES');
	$server->wait_for_catchup($standby);
	is($standby->attempt('SELECT next_snowflake_id(5)', 'plain'), '25006', 'a standby refuses');
	$standby->promote;
	$load->stop;
	my $highest = $standby->sql('SELECT max(id) FROM posts', 'plain');
	are_increasing(
		[ $highest, $standby->session('plain')->mint(5, 100) ],
		'and once promoted, mints above every row that it has');
	$standby->stop;
};

done_testing();
