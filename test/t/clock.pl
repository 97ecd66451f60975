#!/usr/bin/perl
# A running server whose clock steps back, stalls, or leaves the layout's life.
use strict;
use warnings;

use Checks qw(are_distinct are_increasing);
use Load;
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $server = Server->create('main');
my $connect = sub { $server->session };
my $query = 'SELECT next_snowflake_id(1) FROM generate_series(1, 200)';

subtest 'many connections on one shard while the clock steps back' => sub {
	my $load = Load->start(6, $connect, $query);
	for my $step (1 .. 12)
	{
		sleep 0.15;
		$server->shift_clock(-0.05 * $step);
	}
	sleep 0.3;
	$load->stop;
	is($load->errors, '', 'each step is waited out');
	are_distinct([ $load->ids ], 'no repeat');
	are_increasing($_, 'a connection only increases') for $load->ids_by_client;
	is($server->sql('SELECT clock_waits > 0 FROM snowflake_shard_stats() WHERE shard = 1'),
		't', 'the steps were met');
};

subtest 'contention is not mistaken for a clock that went back' => sub {
	my $load = Load->start(
		8,
		sub { $server->session('postgres', "options='-c snowflake_id.max_wait=0'") },
		"SELECT next_snowflake_id(2, 'epoch=2025-01-01, shard_bits=20, sequence_bits=1') FROM generate_series(1, 20)"
	);
	sleep 1;
	is($load->stop->errors, '', 'no error even with max_wait = 0');
	are_distinct([ $load->ids ], 'no repeat');
};

subtest 'an error on rollback changes nothing' => sub {
	my $session = $server->session;
	$server->freeze_clock('2058-01-01 00:00:00.000');
	$server->configure('snowflake_id.max_jump', -1);
	my @ids = $session->mint(3, 5);

	# Long enough to fail the test if the call waited at all.
	$session->sql("SET snowflake_id.max_wait = '1h'");
	$server->freeze_clock('2057-12-31 22:00:00.000');
	is($session->attempt('SELECT next_snowflake_id(3)'), '55S01', 'refused');
	like($session->message, qr/7200000 ms before/, 'with the gap');

	$server->freeze_clock('2058-01-01 00:00:00.000');
	is($session->mint(3), $ids[-1] + 1, 'the same millisecond carries on');
};

subtest 'a stalled clock is waited for only so long' => sub {
	my $session = $server->session;
	$session->sql("SET snowflake_id.max_wait = '100ms'");
	my @ids = $session->mint(4, 1024);
	is($session->attempt('SELECT next_snowflake_id(4)'), '55S01', 'the sequence does not wrap');
	$server->freeze_clock('2058-01-01 00:00:00.001');
	is($session->mint(4), $ids[0] + (1 << 23), 'and restarts at 0');
};

subtest 'the ends of the layout' => sub {
	my $session = $server->session;
	$server->freeze_clock('2024-12-31 23:59:59.999');
	is($session->attempt('SELECT next_snowflake_id(5)'), '55S01', 'before the epoch');
	like($session->message, qr/before the epoch/, 'says so');

	$server->freeze_clock('2059-11-04 19:53:47.775');
	my @ids = $session->mint(8191, 1000);
	is(scalar(grep { /less than a year left/ } $session->notices), 1, 'a warning');
	push @ids, $session->sql('SELECT next_snowflake_ids(8191, 24)');
	is(scalar($session->notices), 0, 'only one');
	like(
		$session->sql(
			"SELECT problem FROM snowflake_status('epoch=1990-07-01, shard_bits=10, sequence_bits=12')"
		),
		qr/less than a year left/,
		'the status warns too');
	is($ids[-1], '9223372036854775807', 'the last ID');
	is($session->attempt('SELECT next_snowflake_id(8191)'), '2200H', 'no more');
	like(
		$session->sql('SELECT problem FROM snowflake_status()'),
		qr/run out of time/,
		'the status agrees');

	$server->freeze_clock('2059-11-04 19:53:47.776');
	is($session->attempt('SELECT next_snowflake_id(0)'), '2200H', 'nor in the next millisecond');
};

done_testing();
