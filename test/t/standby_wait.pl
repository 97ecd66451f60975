#!/usr/bin/perl
# The wait for a synchronous standby that is down, or slow.
use strict;
use warnings;

use Relay;
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $primary = Server->create('primary', conf => 'snowflake_id.reservation = 1h');
my $standby = $primary->standby('standby', synchronous => 1);
my $mint = 'SELECT next_snowflake_id(1)';
my $brief = "SET statement_timeout = '200ms'";

subtest 'with the standby down' => sub {
	$standby->stop;
	my $session = $primary->session->start($mint);
	$primary->await_wait($session, 'SnowflakeStandby');
	is($primary->attempt("$brief; $mint"),
		'57014', 'a mark that another backend wrote is waited for too');
	is($primary->cancel($session), '57014', 'cancelling returns no ID');
	is($primary->sql('SELECT sum(ids_issued) FROM snowflake_shard_stats()'), 0, 'and takes none');

	is($session->attempt("SET synchronous_commit = local; $mint"),
		'ok', 'synchronous_commit = local does not wait');
	is($session->attempt("$brief; SET synchronous_commit = $_; $mint"),
		'57014', "its permit does not serve $_")
	  for qw(on remote_write remote_apply);

	$session->start("SET synchronous_commit = on; $mint");
	$primary->await_wait($session, 'SnowflakeStandby');
	$primary->configure(synchronous_standby_names => '');
	is($session->finish, 'ok', 'clearing the names frees the wait');

	# This standby speaks only when there is new WAL, and the mark needs none.
	$standby->append_conf('postgresql.conf', 'wal_receiver_status_interval = 1h');
	$standby->start;
	$primary->restart;
	$session = $primary->session;
	$primary->shift_clock(3601);
	$session->sql($_) for $mint, 'CHECKPOINT';
	$primary->wait_for_catchup($standby);
	sleep 0.5;
	$primary->configure(synchronous_standby_names => 'standby');
	$primary->session->await("SELECT sync_state = 'sync' FROM pg_stat_replication");
	is($session->attempt("SET statement_timeout = '5s'; $mint"),
		'ok', 'a standby that becomes synchronous is made to answer');
	$standby->stop;
};

subtest 'a release waits for the standby before it tells the time' => sub {
	my $session = $primary->session;
	$session->sql(
		"SET synchronous_commit = local; SET snowflake_id.owner = me;
		 SELECT snowflake_grant_shards('me', 0, 9, now())");
	$session->start('CALL snowflake_release_shards(5, 9)');
	$primary->await_wait($session, 'SnowflakeStandby');
	is($primary->cancel($session), '57014', 'whatever synchronous_commit says');
	$session->sql('SELECT snowflake_forget_grants()');
};

subtest 'acknowledgements slower than the reservation' => sub {
	my $relay = Relay->start($primary, $standby, 0.1);
	my $session = $primary->session;
	$session->sql(
		"SET snowflake_id.reservation = '5ms'; SET statement_timeout = '30s';
		 SELECT snowflake_reset_mark()");
	is($session->attempt($mint), 'ok', 'do not livelock');
	is($session->sql("SELECT mark < clock + '10 s' FROM snowflake_status()"),
		't', 'nor push the mark far');

	# Long after the permit, a call still allows for the delay from the start.
	$primary->shift_clock(3700);
	$session->sql($mint);
	cmp_ok($session->sql('SELECT reserved_ms FROM snowflake_catalog.mark'),
		'>=', 300, 'and are remembered');
	$relay->stop;
};

done_testing();
