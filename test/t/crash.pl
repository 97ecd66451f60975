#!/usr/bin/perl
# Crashes and restarts, with the clock set back onto IDs that were handed out.
use strict;
use warnings;

use Checks qw(are_increasing);
use Server;
use Test::More;

my $server = Server->create('main');

my %faults = (
	'an immediate stop' => sub { $server->restart('immediate') },
	'SIGKILL of one backend' => sub { $server->kill_backend(@_) },
	'a clean restart' => sub { $server->restart });

for my $fault (sort keys %faults)
{
	my $session = $server->session;
	$session->sql('BEGIN');
	my @ids = $session->mint(1, 3000);
	$faults{$fault}->($session);

	$session = $server->session;
	$server->rewind_clock_to($ids[0], -0.1);
	are_increasing([ @ids, $session->mint(1, 3000) ],
		"uncommitted IDs are not repeated after $fault");
}

subtest 'a restart with a sound clock waits, and never errors' => sub {
	$server->configure('snowflake_id.reservation', '3s');
	$server->restart;
	my $id = $server->mint(1);
	my $mark = $server->sql('SELECT mark FROM snowflake_status()');

	$server->configure('snowflake_id.reservation', '1ms');
	$server->configure('snowflake_id.max_wait', 0);
	$server->restart('immediate');

	# A call that is cut short must leave the allowance for the others.
	$server->rewind_clock_to($id);
	is($server->attempt("SET statement_timeout = '50ms'; SELECT next_snowflake_id(1)"),
		'57014', 'the first call waits');
	my @sessions = map { $server->session } 1 .. 3;
	$_->start("SELECT snowflake_timestamp(next_snowflake_id(2)) >= '$mark'") for @sessions;
	is_deeply(
		[ map { ($_->finish, $_->rows) } @sessions ],
		[ ('ok', 't') x 3 ],
		'all start past the mark, though reservation was lowered');
};

subtest 'a restart with the clock far behind refuses' => sub {
	$server->restart;
	$server->shift_clock(-3600);
	my $session = $server->session;
	is($session->attempt('SELECT next_snowflake_id(9)'), '55S01', 'any shard');
	like($session->message, qr/behind the mark/, 'names the mark');
};

subtest 'wal_level = minimal' => sub {
	my $minimal = Server->create('minimal', allows_streaming => 0, bare => 1);
	my $session = $minimal->session;

	# The creating transaction writes no WAL for the table, nor does a rewrite.
	$session->sql('BEGIN; CREATE EXTENSION snowflake_id');
	my @ids = $session->mint(1, 100);
	for my $step ('COMMIT', 'VACUUM FULL snowflake_catalog.mark')
	{
		$session->sql($step);
		push @ids, $session->mint(1, 100);
		$minimal->restart('immediate');
		$session = $minimal->session;
		$minimal->rewind_clock_to($ids[-100]);
		push @ids, $session->mint(1, 100);
		are_increasing(\@ids, "no repeat after $step and a crash");
	}
};

done_testing();
