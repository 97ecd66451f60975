#!/usr/bin/perl
# Load mixed with faults, checking every ID that any client saw.  SOAK_SEED fixes
# the faults and SOAK_SECONDS the length; the scheduling is the machine's own.
# With SOAK_LEAD, the servers keep a standing lead and the clocks go further back.
use strict;
use warnings;

use File::Path qw(rmtree);
use List::Util qw(shuffle sum);
use Load;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Server;
use Test::More;
use Time::HiRes qw(sleep time);

my $SEED = $ENV{SOAK_SEED} // 1;
my $SECONDS = $ENV{SOAK_SECONDS} // 5;
my $LEAD = $ENV{SOAK_LEAD} ? '5min' : 0;
my $LONGEST_STEP = $LEAD ? 60 : 0.3;
my $SHARDS = 4;
my $targets = PostgreSQL::Test::Utils::tempdir() . '/targets';

# One owner is a primary with a synchronous standby, the other a lone server.
my %primary = map {
	$_ => Server->create($_,
		conf =>
		  "snowflake_id.owner = $_\nsnowflake_id.reservation = 100ms\nwal_writer_delay = 30ms\nsnowflake_id.max_lead = $LEAD"
	)
} qw(pair solo);
my @owner_of = ('pair') x $SHARDS;
my ($standby, $standbys, $deposed, $fault_began);

sub pick
{
	my @choices = @_;
	return $choices[ rand @choices ];
}

sub publish_targets
{
	append_to_file("$targets.new",
		join "\n", map { $_->connstr } grep { $_ } values %primary, $deposed);
	return rename "$targets.new", $targets;
}

# The promise holds once the standby has what was minted before it was named.
sub add_standby
{
	my $name = 'standby' . ++$standbys;
	$standby = $primary{pair}->standby($name, synchronous => 1);
	$primary{pair}->sql('CHECKPOINT');
	$primary{pair}->wait_for_catchup($standby, 'flush', $primary{pair}->lsn('flush'));
	return rmtree $primary{pair}->backup_dir . "/$name";
}

# Puts a server's clock back to a little before the current fault began.
sub rewind
{
	my ($server) = @_;
	return $server->shift_clock($fault_began - time - 0.1 - rand $LONGEST_STEP);
}

# The old primary runs on, with its clients, until the next promotion.
sub promote
{
	if ($deposed)
	{
		$deposed->stop('immediate');
		$deposed->clean_node;
	}
	$standby->promote;
	rewind($standby);
	($deposed, $primary{pair}) = ($primary{pair}, $standby);
	publish_targets();
	return add_standby();
}

sub hand_over
{
	my $shard = int rand $SHARDS;
	my $from = $owner_of[$shard];
	my $to = $owner_of[$shard] = $from eq 'pair' ? 'solo' : 'pair';
	my $time = $primary{$from}->sql("CALL snowflake_release_shards($shard, $shard)");
	rewind($primary{$to});
	return $primary{$to}->sql("SELECT snowflake_grant_shards('$to', $shard, $shard, '$time')");
}

my %faults = (
	'clock step' => sub { $_[0]->shift_clock(0.3 - rand(0.3 + $LONGEST_STEP)) },
	'crash' => sub { $_[0]->restart('immediate'); rewind(@_) },
	'handover' => \&hand_over,
	'killed backend' => sub { $_[0]->kill_backend($_[0]->session); rewind(@_) },
	'promotion' => \&promote,
	'restart' => sub { $_[0]->restart; rewind(@_) });

# A generator that refused for ever would repeat nothing.  So after every fault,
# the clients must store a new row on each shard's owner.
sub await_recovery
{
	for my $shard (0 .. $SHARDS - 1)
	{
		my $session = $primary{ $owner_of[$shard] }->session;
		my $newest =
		  "SELECT id FROM posts WHERE snowflake_shard(id) = $shard ORDER BY id DESC LIMIT 1";
		$session->await("SELECT ($newest) > " . ($session->sql($newest) || 0));
	}
	return;
}

sub connect_anywhere
{
	return Session->new(pick(split /\n/, slurp_file($targets))
		  . ' dbname=postgres options=-cstatement_timeout=400');
}

# Single calls, a batch, or an insert; one value holds all the IDs, in order.
sub any_query
{
	my ($shard, $count) = (int rand $SHARDS, 1 + int rand 20_000);
	my $minted = pick(
		"SELECT next_snowflake_id($shard) FROM generate_series(1, $count)",
		"SELECT next_snowflake_ids($shard, 8 * $count)",
		"INSERT INTO posts SELECT next_snowflake_ids($shard, 20) RETURNING id");
	return "WITH minted (id) AS ($minted) SELECT string_agg(int8send(id), '') FROM minted";
}

# Keeps runs of consecutive IDs as (first, last), which loses nothing.
sub to_runs
{
	my ($bytes) = @_;
	my @runs;
	for my $id (unpack 'q>*', $bytes)
	{
		if (@runs && $id == $runs[-1] + 1)
		{
			$runs[-1] = $id;
			next;
		}
		push @runs, $id, $id;
	}
	return pack 'q>*', @runs;
}

alarm 2 * $SECONDS + 120;
srand $SEED;
$_->sql('CREATE TABLE posts (id bigint PRIMARY KEY)') for values %primary;
$primary{pair}->sql("SELECT snowflake_grant_shards('pair', 0, $SHARDS - 1, now())");
$primary{solo}->sql("SELECT snowflake_grant_shards('solo', 99, 99, now())");
add_standby();
publish_targets();

my $load = Load->start(
	4, \&connect_anywhere, \&any_query,
	digest => \&to_runs,
	reconnect => 20,
	pause => 0.005,
	seconds => $SECONDS + 120);

# The test modules draw from rand too, so each fault gets a seed of its own.
my ($deadline, $round, %count) = (time + $SECONDS, 0);
while ($round == 0 || time < $deadline)
{
	srand $SEED * 1_000_003 + $round++;
	for my $turn (map { [ $_, rand 2**31 ] } shuffle sort keys %faults)
	{
		my ($fault, $seed) = @{$turn};
		srand $seed;
		sleep 0.3 + rand 0.3;
		await_recovery() if $LEAD;
		$_->shift_clock(0) for values %primary;
		sleep 0.3 + rand 0.3;
		await_recovery();
		$fault_began = time;
		print "round $round: $fault\n";
		$faults{$fault}->($primary{ pick(qw(pair solo)) });
		$count{$fault}++;

		# A commit that waits for its standby ignores statement_timeout.
		$deposed->sql(
			"SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
		  if $deposed;
	}
}
$deposed->stop('immediate');
await_recovery();
$load->stop;

# Big-endian, so that runs sort as strings.
my ($ids, $repeats, $highest) = (0, 0, -1);
for my $run (sort map { unpack '(a16)*', $_ } $load->ids)
{
	my ($from, $to) = unpack 'q>2', $run;
	$ids += $to - $from + 1;
	$repeats += ($to < $highest ? $to : $highest) - $from + 1 if $from <= $highest;
	$highest = $to if $to > $highest;
}

note "seed $SEED: $ids IDs, $repeats repeats, ", sum(values %count), ' faults (',
  join(', ', map { "$_ $count{$_}" } sort keys %count), ')';
note 'errors seen: ', $load->errors;
cmp_ok($ids, '>', 10_000, 'the clients got IDs');
is($repeats, 0, "no ID was seen twice, with seed $SEED");
is(join(' ', grep { !/^(?:08|22000|55S0[13]|57)/ } split ' ', $load->errors),
	'', 'every error was a lost connection, a timeout or a refusal');
unlike($load->errors, qr/55S01/, 'with a lead, no clock stopped anyone') if $LEAD;

done_testing();
