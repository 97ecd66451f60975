#!/usr/bin/perl
# Patroni in strict synchronous mode, killed and switched over under load.
use strict;
use warnings;

use Carp;
use Checks qw(are_distinct are_increasing example);
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use Load;
use PostgreSQL::Test::Utils qw(append_to_file);
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $password = join '', map { int rand 1e9 } 1 .. 3;
my ($etcd, $peer) = map { loopback() } 1, 2;
my (%members, @daemons);

sub loopback
{
	return '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
}

sub spawn
{
	my ($name, @command) = @_;
	push @daemons,
	  IPC::Run::start(\@command, '<', \undef, '>>', "$ENV{TESTLOGDIR}/$name.log", '2>&1');
	return $daemons[-1];
}

END
{
	local $? = $?;
	$_->kill_kill(grace => 10) for reverse @daemons;
}

# The Server lends its port, directories and clock; Patroni does the running.
sub add_member
{
	my ($name, $clock) = @_;
	my $server = Server->new($name);
	my $member = $members{$name} = { server => $server, api => loopback() };
	my $listen = '127.0.0.1:' . $server->port;
	my %login = (username => 'postgres', password => $password);

	$server->shift_clock($clock);
	append_to_file(
		$server->basedir . '/patroni.yml',
		encode_json(
			{
				name => $name,
				scope => 'snowflake',
				etcd3 => { host => $etcd },
				restapi => { listen => $member->{api}, connect_address => $member->{api} },
				watchdog => { mode => 'off' },
				bootstrap => {
					initdb => [ 'no-sync', { auth => 'scram-sha-256' } ],
					dcs => {
						ttl => 6,
						loop_wait => 1,
						retry_timeout => 2,
						synchronous_mode => JSON::PP::true,
						synchronous_mode_strict => JSON::PP::true,
						postgresql => { use_pg_rewind => JSON::PP::true }
					}
				},
				postgresql => {
					listen => $listen,
					connect_address => $listen,
					data_dir => $server->data_dir,
					pgpass => $server->basedir . '/pgpass',
					authentication => {
						superuser => \%login,
						replication => { %login, username => 'replicator' }
					},
					basebackup => { checkpoint => 'fast' },
					parameters => {
						fsync => 'off',
						unix_socket_directories => $server->host,
						'snowflake_id.owner' => 'cluster'
					}
				}
			}));
	return start_member($name);
}

sub start_member
{
	my ($name) = @_;
	my $server = $members{$name}{server};
	local $ENV{LD_PRELOAD} = $ENV{STEERED_CLOCK_LIBRARY};
	local $ENV{STEERED_CLOCK} = $server->clock_file;
	return $members{$name}{patroni} =
	  spawn($name, 'patroni', $server->basedir . '/patroni.yml');
}

sub session
{
	my ($name) = @_;
	return $members{$name}{server}
	  ->session('postgres', "user=postgres password=$password options=-cstatement_timeout=3000");
}

sub api
{
	my ($name, $method, $path, %body) = @_;
	return HTTP::Tiny->new(timeout => 60, no_proxy => '127.0.0.1')->request(
		$method,
		"http://$members{$name}{api}/$path",
		%body ? { content => encode_json(\%body) } : {})->{success};
}

sub await_member
{
	my ($role, @candidates) = @_;
	for (1 .. 400)
	{
		my ($member) = grep { api($_, GET => $role) } @candidates;
		return $member if $member;
		sleep 0.2;
	}
	croak "no member is $role";
}

# Returns the synchronous standby, once both follow and Patroni has recorded it.
sub await_standby
{
	my ($leader) = @_;
	my $session = session($leader);
	$session->await("SELECT count(*) = 2 FROM pg_stat_replication WHERE state = 'streaming'");
	$session->await("SELECT current_setting('synchronous_standby_names') NOT IN ('', '*')");
	return await_member(synchronous => $session->sql('SHOW synchronous_standby_names'));
}

spawn(
	'etcd', 'etcd',
	"--data-dir=$ENV{TESTDATADIR}/etcd", "--initial-cluster=default=http://$peer",
	"--listen-client-urls=http://$etcd", "--advertise-client-urls=http://$etcd",
	"--listen-peer-urls=http://$peer", "--initial-advertise-peer-urls=http://$peer");
add_member($_, 0) for qw(one two three);

my $leader = await_member(primary => keys %members);
await_standby($leader);
session($leader)->sql(
	"CREATE EXTENSION snowflake_id;
	 SELECT snowflake_grant_shards('cluster', 1, 1, now());
	 CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(snowflake_local_shard()))"
);

# Clients try every member, so that a deposed leader still has some.
my @loads = map {
	Load->start(2, sub { session((keys %members)[ rand 3 ]) }, $_, seconds => 300)
  } 'INSERT INTO posts DEFAULT VALUES RETURNING id',
  'SELECT next_snowflake_id(1) FROM generate_series(1, 50)';

# Each next leader's clock is behind by more than a failover takes, so that
# without the mark it would mint among the old leader's IDs.
my $behind = 0;
for my $fault (qw(kill switchover kill))
{
	my ($old, $standby) = ($leader, await_standby($leader));
	$behind += $fault eq 'kill' ? 10 : 5;
	$members{$standby}{server}->shift_clock(-$behind);
	sleep 3;

	my $last_id = session($old)->mint(1);
	if ($fault eq 'kill')
	{
		# Every process: an orphan could keep the server from starting again.
		$members{$old}{patroni}->signal('KILL');
		kill 'KILL', $members{$old}{server}->suspend;
	}
	else
	{
		api($old, POST => 'switchover', leader => $old, candidate => $standby);
	}
	$leader = await_member(primary => grep { $_ ne $old } keys %members);
	start_member($old) if $fault eq 'kill';

	my $session = session($leader);
	$session->await('SELECT next_snowflake_id(1)');
	are_increasing([ $last_id, $session->rows ], "IDs go on above after a $fault");
}

# With a standing lead on every member, a clock that is a minute behind stops nothing.
my $standby = await_standby($leader);
for my $session (map { session($_) } keys %members)
{
	$session->sql($_) for split /;\n/, example('operations', 'standing-lead');
	$session->await("SELECT current_setting('snowflake_id.max_lead') <> '0'");
}
$members{$standby}{server}->shift_clock(-$behind - 60);
my $last_id = session($leader)->mint(1);
api($leader, POST => 'switchover', leader => $leader, candidate => $standby);
await_standby(await_member(primary => $standby));
are_increasing([ $last_id, session($standby)->mint(1) ], 'with a lead, the first call succeeds');

$_->stop for @loads;
unlike($loads[0]->errors, qr/23505/, 'no key conflict');
are_distinct([ map { $_->ids } @loads ], 'no client saw an ID twice');

done_testing();
