#!/usr/bin/perl
# The manual's pg_cron jobs.
use strict;
use warnings;

use Checks qw(example);
use Hub;
use Server;
use Test::More;
use Time::HiRes qw(time);

my $hub = Hub->create('hub');
my $server = Server->create('main', conf => 'shared_preload_libraries = pg_cron');
$server->append_conf('postgresql.conf', "cron.host = '" . $server->host . q{'});
$server->restart;

my $session = $hub->enrol($server, 'postgres', 'east');
$session->sql($_) for 'CREATE EXTENSION pg_cron', "CALL snowflake_join('hub', 16, '1 hour')";
$server->script(example('partitions', 'partition')
	  . example('partitions', 'premake')
	  . example('grants', 'renew'));
my $lease_end = $session->sql('SELECT lease_ends_at FROM snowflake_status()');

# Both jobs are due on the hour.  pg_cron catches up on a step of minutes or hours.
$_->shift_clock(3600 - time % 3600 + 1) for $hub, $server;
$session->await(
	"SELECT count(DISTINCT jobid) = 2 FROM cron.job_run_details WHERE end_time IS NOT NULL");

is($session->sql("SELECT return_message FROM cron.job_run_details WHERE status = 'failed'"),
	'', 'the jobs ran');
is($session->sql("SELECT max(end_at) >= now() + '13 days' FROM snowflake_partitions('events')"),
	't', 'partitions were made ahead');
is($session->sql("SELECT lease_ends_at > '$lease_end' FROM snowflake_status()"),
	't', 'the lease was renewed');

done_testing();
