#!/usr/bin/perl
# Inserts with a synchronous standby whose acknowledgements come late.
use strict;
use warnings;

use Bench qw(entrants milliseconds new_table pgbench race start_server);
use Relay;

my ($server, $session) = start_server();
my $standby = $server->standby('standby', synchronous => 1, real_clock => 1, conf => 'fsync = off');
my @defaults = ('nextval()' => "nextval('plain')", snowflake_id => 'next_snowflake_id(5)');

# Runs the work, and adds how many of 1,000 looks found a call waiting for the standby.
sub with_waits_seen
{
	my ($work) = @_;
	my $watcher = $server->session->start(<<'SQL');
DO $$
DECLARE
	seen integer := 0;
BEGIN
	PERFORM pg_sleep(1);
	FOR look IN 1 .. 1000 LOOP
		PERFORM pg_stat_clear_snapshot(), pg_sleep(0.002);
		seen := seen + (SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Extension' AND backend_type = 'client backend');
	END LOOP;
	RAISE NOTICE '%', seen;
END
$$
SQL
	my @results = $work->();
	$watcher->finish;
	return (@results, join('', $watcher->notices) =~ /(\d+)/);
}

$session->sql('CREATE SEQUENCE plain');
for my $delay (0.1, 0.5, 0.95, 2)
{
	my $relay = Relay->start($server, $standby, $delay);
	my $away = sprintf 'the standby %d ms away', 1000 * $delay;

	# The load starts from a database that is minting already.
	race(
		"Single-row inserts, pgbench -c 8, with $away",
		[ 'p99, ms', 'Rows/s', 'Waits seen' ],
		entrants(
			sub {
				new_table(@_);
				$session->sql('INSERT INTO posts DEFAULT VALUES');
				return with_waits_seen(
					sub { reverse pgbench("INSERT INTO posts (body) VALUES ('hello')", 8, 6) });
			},
			@defaults)) if $delay == 0.1;

	# On a new connection, which has learnt nothing of the delay.
	race(
		"INSERT of one million rows, with $away",
		['ms'],
		entrants(
			sub {
				new_table(@_);
				return milliseconds(
					"INSERT INTO posts (body) SELECT 'hello' FROM generate_series(1, 1000000)",
					$server->session);
			},
			@defaults),
		rounds => 3);
	$relay->stop;
}
