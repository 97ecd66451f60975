# The benchmark's server, and ways to time things on it.
package Bench;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(append_to_file run_command slurp_file);
use Race;
use Server;
use Test::More;
use Time::HiRes qw(time);

our @EXPORT_OK = qw(entrants milliseconds new_table pgbench race report rounds start_server);

my $files = PostgreSQL::Test::Utils::tempdir();
my ($server, $session);

sub rounds
{
	return $ENV{BENCH_ROUNDS} // 7;
}

# Returns the server, and the connection that the functions below use.
sub start_server
{
	alarm 0;
	$server = Server->create('bench', real_clock => 1, conf => <<'CONF');
fsync = on
max_connections = 100
max_locks_per_transaction = 256
max_parallel_workers_per_gather = 0
max_wal_size = 8GB
shared_buffers = 1GB
snowflake.node = 1
wal_log_hints = off
wal_writer_delay = 200ms
CONF
	$session = $server->session;
	return ($server, $session);
}

sub report
{
	my ($text) = @_;
	append_to_file('benchmark.md', $text);
	return print { Test::More->builder->output } $text;
}

sub race
{
	my ($title, $metrics, $entrants, %options) = @_;
	return if index($title, $ENV{BENCH_ONLY} // '') < 0;
	my $race = Race->run(
		title => $title,
		metrics => $metrics,
		entrants => $entrants,
		rounds => rounds(),
		%options);
	report($race->markdown);
	return $race;
}

# Turns (name => value) pairs into entrants that call $code with the value.
sub entrants
{
	my ($code, @pairs) = @_;
	my @entrants;
	while (my ($name, $value) = splice @pairs, 0, 2)
	{
		push @entrants, $name => sub { $code->($value) };
	}
	return \@entrants;
}

sub milliseconds
{
	my ($query, $client) = @_;
	my $began = time;
	($client // $session)->sql($query);
	return (time - $began) * 1000;
}

sub new_table
{
	my ($default) = @_;
	my $type = $default =~ /uuid/ ? 'uuid' : 'bigint';
	return $session->sql(
		"DROP TABLE IF EXISTS posts; CREATE TABLE posts (id $type PRIMARY KEY DEFAULT $default, body text); CHECKPOINT"
	);
}

# Returns transactions a second, and the 99th percentile in milliseconds.
sub pgbench
{
	my ($script, $clients, $seconds, $protocol) = @_;
	unlink glob "$files/pgbench*";
	append_to_file("$files/pgbench.sql", $script);
	my ($output, $errors) = run_command(
		[
			qw(pgbench -n -j 2 --log -M), $protocol // 'prepared',
			"--log-prefix=$files/pgbench.log", '-c',
			$clients, '-T',
			$seconds, '-f',
			"$files/pgbench.sql", $server->connstr('postgres')
		]);
	my ($rate) = $output =~ /^tps = ([\d.]+)/m;
	BAIL_OUT($errors) if !$rate || $errors =~ /error/;
	my @latencies =
	  sort { $a <=> $b } map { slurp_file($_) =~ /^\d+ \d+ (\d+)/mg } glob "$files/pgbench.log*";
	return ($rate, $latencies[ 0.99 * @latencies ] / 1000);
}

1;
