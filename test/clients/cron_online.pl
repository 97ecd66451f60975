#!/usr/bin/perl
# During an online conversion, each of pg_cron's jobs is live on one side at a time.
use strict;
use warnings;

use Online;
use Test::More;

my %servers =
  map { $_ => Online::server($_, conf => 'shared_preload_libraries = pg_cron') } qw(old new);
my $move = Online->create('jobs', @servers{qw(old new)})->load(10);
my $minutes = 0;

sub schedule_in
{
	my ($side) = @_;
	$servers{$side}->append_conf('postgresql.conf',
		"cron.database_name = 'jobs $side'\ncron.host = '" . $servers{$side}->host . q{'});
	return $servers{$side}->restart;
}

# Moves both clocks into the next minute, and waits for the job to run on one side.
sub await_run
{
	my ($side) = @_;
	my $count = q{SELECT count(*) FROM log WHERE entry = 'job'};
	my $before = $move->sql($side => $count);

	$minutes++;
	$_->shift_clock(60 * $minutes) for values %servers;
	$move->inspect($side)->await("SELECT ($count) > $before");
	return;
}

sub live_jobs
{
	my ($side) = @_;
	return scalar $move->sql($side => 'SELECT jobname FROM cron.job WHERE active ORDER BY 1');
}

schedule_in('old');
$move->sql(old => <<'SQL');
CREATE EXTENSION pg_cron;
SELECT cron.schedule('here', '* * * * *', $$INSERT INTO log VALUES ('job')$$);
SELECT cron.schedule_in_database('elsewhere', '* * * * *', 'SELECT 1', 'postgres');
SQL
like(
	$move->attempt(qw(prepare --shard 5)),
	qr/^failed: .*cron.database_name = 'jobs new'/s,
	'the new server needs pg_cron');
schedule_in('new');
like(
	$move->run(qw(prepare --shard 5)),
	qr/job 2 runs in another database.*Making/s,
	'a job that cannot move is named');
await_run('old');
is(live_jobs('new'), '', 'the copy has no jobs');

$move->run('cut-over');
my $left = $move->sql(old => 'SELECT count(*) FROM log');
is(live_jobs('new'), 'here', 'until the cut-over');
await_run('new');
is($move->sql(old => 'SELECT count(*) FROM log'),
	$left, 'after which the job runs in the new database only');

$servers{old}->restart if $move->run('abort') =~ /restart that server/;
is(live_jobs('new'), '', 'abort stops it there');
$move->session('old')
  ->await(q{SELECT count(*) > 0 FROM pg_stat_activity WHERE backend_type = 'pg_cron launcher'});
await_run('old');
is(live_jobs('old'), "elsewhere\nhere", 'and it runs in the old database again');

done_testing();
