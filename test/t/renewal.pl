#!/usr/bin/perl
# The next mark is written ahead of need, and trusted only once it is durable.
use strict;
use warnings;

use Checks qw(are_increasing);
use Server;
use Test::More;

# With so long a reservation, only the steered clock moves through it.
my $primary =
  Server->create('primary', conf => "snowflake_id.reservation = 100min\nwal_writer_delay = 20ms");
my $standby = $primary->standby('standby', synchronous => 1);
my $mint = 'SELECT next_snowflake_id(1)';
my $start = $primary->sql('SELECT now()');
my $session = $primary->session;

sub at_minute
{
	my ($minute) = @_;
	$_->shift_clock(60 * $minute) for $primary, $standby;
	return;
}

sub mark_minute
{
	my ($server) = @_;
	return $server->sql(
		"SELECT round(extract(epoch FROM mark - '$start') / 600) * 10 FROM snowflake_catalog.mark");
}

# A call that waited for a standby that is suspended would time out.
sub attempt
{
	my ($client) = @_;
	return $client->attempt("SET statement_timeout = '10s'; $mint");
}

my @ids = $session->mint(1);
at_minute(40);
push @ids, $session->mint(1);
is(mark_minute($primary), 100, 'nothing is written in the first half of a reservation');

$standby->while_stopped(
	sub {
		at_minute(60);
		is(attempt($session), 'ok', 'in the second half, a call does not wait');
		is(mark_minute($primary), 160, 'but writes the next mark');
		is(attempt($primary->session), 'ok', 'a new connection does not wait for that either');
		$primary->sql('SET synchronous_commit = local; ANALYZE snowflake_catalog.mark');
		is(attempt($session), 'ok', 'nor one whose permit ANALYZE has ended');

		at_minute(101);
		for my $client ($session, $primary->session)
		{
			$primary->await_wait($client->start($mint), 'SnowflakeStandby');
			is($primary->cancel($client),
				'57014', 'no ID comes from under a mark that is not acknowledged');
		}
	});
push @ids, $session->mint(1);

at_minute(120);
push @ids, $session->mint(1);
$standby->session->await(
	"SELECT mark > '$start'::timestamptz + '200 min' FROM snowflake_catalog.mark");
$primary->wait_for_catchup($standby, 'flush', $primary->lsn('flush'));
pass('a mark reaches the standby with no commit or call to push it');

$standby->while_stopped(
	sub {
		at_minute(180);
		is(attempt($session), 'ok', 'the permit then grows without a wait');
		push @ids, $session->rows;
	});

at_minute(1000);
$primary->sql($_) for 'SELECT snowflake_status()', 'CHECKPOINT';
is(mark_minute($primary), 280, 'an idle database reserves nothing');

subtest 'a crash before the next mark is flushed' => sub {
	my $lone = Server->create('lone',
		conf => "snowflake_id.reservation = 100min\nsnowflake_id.max_wait = 0");
	my $client = $lone->session;
	my @minted;

	for my $minute (0, 60, 101)
	{
		$lone->shift_clock(60 * $minute);
		push @minted, $client->mint(1, 100);
	}
	$lone->restart('immediate');
	$lone->rewind_clock_to($minted[-100]);
	$lone->configure('snowflake_id.max_lead', -1);
	are_increasing([ @minted, $lone->mint(1, 100) ], 'no repeat');
};

are_increasing(\@ids, 'no repeat');

done_testing();
