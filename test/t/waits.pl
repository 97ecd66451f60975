#!/usr/bin/perl
# Each kind of wait gives way to cancel and statement_timeout, and issues nothing.
use strict;
use warnings;

use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $server = Server->create('main', conf => "snowflake_id.max_wait = '1h'");
my $mint = 'SELECT next_snowflake_id(1)';
my $issued = 'SELECT sum(ids_issued) FROM snowflake_shard_stats()';

sub gives_way
{
	my ($name, $event) = @_;
	my $session = $server->session;
	my $before = $server->sql($issued) || 0;

	$session->start($mint);
	$server->await_wait($session, $event);
	is($server->cancel($session), '57014', "$name: cancel");
	is($session->attempt("SET statement_timeout = '100ms'; $mint"),
		'57014', "$name: statement_timeout");
	is($server->sql($issued) || 0, $before, "$name: nothing was issued");
	return;
}

$server->mint(1);
$server->shift_clock(-600);
gives_way('a clock that went back', 'SnowflakeClock');

$server->restart;
gives_way('a restart', 'SnowflakeClock');

my $session = $server->session->start($mint);
$server->await_wait($session, 'SnowflakeClock');
$server->shift_clock(10);
is($session->finish, 'ok', 'a wait ends when the clock is corrected');

$session->sql('BEGIN; LOCK TABLE snowflake_catalog.mark');
gives_way('a table lock', 'relation');
$session->sql('COMMIT');

$server->sql(
	"SELECT snowflake_grant_shards('me', 1, 1, now() + '10 min');
	 ALTER DATABASE postgres SET snowflake_id.owner = me");
gives_way('a grant', 'SnowflakeClock');
$server->sql('SELECT snowflake_forget_grants()');

# With one ID a millisecond, a batch does almost nothing but wait.
$mint =
  "SELECT count(*) FROM next_snowflake_ids(1, 2000000000, 'epoch=2025-01-01, shard_bits=20, sequence_bits=0')";
$session->start($mint);
$server->await_wait($session, 'SnowflakeFullMillisecond');
is($server->cancel($session), '57014', 'a full millisecond: cancel');
is($session->attempt("SET statement_timeout = '100ms'; $mint"),
	'57014', 'a full millisecond: statement_timeout');

is( $session->attempt(
		"SET statement_timeout = '100ms';
		 SELECT count(*) FROM (SELECT next_snowflake_ids(0, 2000000000, 'mastodon')) s"
	),
	'57014',
	'a batch that never waits can be cancelled too');

subtest 'a caller with a wider sequence starves nobody' => sub {
	my $layout = 'epoch=2025-01-01, time_bits=41, shard_bits=4, sequence_bits=';
	my $other = $server->session;

	# With no patience to spare, one must still get a head start, and the other wait it out.
	$_->sql('SET snowflake_id.max_wait = 0') for $session, $other;

	# It is never idle, so each millisecond is full for the narrow layout before a sleeper wakes.
	$session->start(
		"RESET statement_timeout; SELECT count(next_snowflake_id(7, '${layout}18')) FROM (SELECT generate_series(1, 2000000000)) s"
	);
	$other->await('SELECT ids_issued > 0 FROM snowflake_shard_stats() WHERE shard = 7');
	is( $other->sql(
			"SET statement_timeout = '30s';
			 SELECT count(DISTINCT id), bool_and(due) FROM (
			     SELECT id, snowflake_timestamp(id, '${layout}0') <= clock_timestamp() AS due
			     FROM (SELECT next_snowflake_id(7, '${layout}0') AS id FROM generate_series(1, 300) OFFSET 0) s) s"
		),
		'300|t',
		'the narrow one gets its IDs, and none before its time');
	is($server->cancel($session), '57014', 'while the wide one was still at work');
	$session->sql('RESET snowflake_id.max_wait');
};

# Above, the scheduler may let the narrow caller win.  Here it is paused at each tick, and never can.
subtest 'a call that loses every race' => sub {
	my $layout = 'epoch=2025-01-01, time_bits=41, shard_bits=4, sequence_bits=';
	my $wide = $server->session;
	my $doing =
	  "SELECT coalesce(wait_event, 'running') FROM pg_stat_activity WHERE pid = " . $session->pid;
	my $ms = 0;
	my $tick = sub {
		$server->freeze_clock(sprintf '2050-01-01 00:00:00.%03d', $ms++);
		$wide->sql("SELECT next_snowflake_id(8, '${layout}18')");
	};

	$server->configure('snowflake_id.max_jump', -1);
	$tick->();
	$server->await_wait($session->start("SELECT next_snowflake_id(8, '${layout}0')"),
		'SnowflakeFullMillisecond');
	while ($ms < 300 && $wide->sql($doing) ne 'ClientRead')
	{
		# Unless it was asleep, it might hold the shard's spinlock.
		kill 'STOP', $session->pid;
		sleep 0.002;
		$tick->() if $wide->sql($doing) =~ /Extension|Snowflake/;
		kill 'CONT', $session->pid;
		sleep 0.01;
	}
	cmp_ok($ms, '<', 300, 'takes a millisecond before the others can');
	is($ms < 300 ? $session->finish : $server->cancel($session), 'ok', 'and succeeds');
};

subtest 'an advance to the present' => sub {
	my $session = Server->create('impatient', conf => 'snowflake_id.max_wait = 0')->session;

	is( $session->attempt(
			'SELECT snowflake_advance(clock_timestamp()), next_snowflake_id(1) FROM generate_series(1, 200)'
		),
		'ok',
		'needs no patience');
};

done_testing();
