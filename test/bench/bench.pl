#!/usr/bin/perl
# Compares snowflake_id with the alternatives.  Run it with "make bench".
use strict;
use warnings;

use lib 'test/bench';

use PostgreSQL::Test::Utils qw(append_to_file run_command slurp_file);
use Race;
use Server;
use Test::More;
use Time::HiRes qw(sleep time);

alarm 0;

my $ROUNDS = $ENV{BENCH_ROUNDS} // 7;
my $MILLION = 1_000_000;
my $files = PostgreSQL::Test::Utils::tempdir();
my $server = Server->create('bench', real_clock => 1, conf => <<'CONF');
fsync = on
jit = off
max_connections = 100
max_wal_size = 8GB
shared_buffers = 1GB
snowflake.node = 1
wal_log_hints = off
wal_writer_delay = 200ms
CONF
my $session = $server->session;

$session->sql(<<'SQL');
CREATE SEQUENCE plain;
CREATE SEQUENCE cached CACHE 1000;
CREATE SEQUENCE stepped INCREMENT 16 START 5;
CREATE SEQUENCE counter;
CREATE SEQUENCE edge;
CREATE FUNCTION plpgsql_id(shard bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
	RETURN (date_part('epoch', clock_timestamp()) * 1000 - 1735689600000)::bigint << 23
		| (shard << 10) | (nextval('counter') & 1023);
END
$$;
SQL

my $has_pgedge = $session->attempt('CREATE EXTENSION snowflake') eq 'ok';
my @rivals = (
	'nextval()' => "nextval('plain')",
	'sequence, CACHE 1000' => "nextval('cached')",
	'stepped sequence' => "nextval('stepped')",
	'PL/pgSQL function' => 'plpgsql_id(5)',
	'gen_random_uuid()' => 'gen_random_uuid()',
	$server->pg_version >= 18 ? ('uuidv7()' => 'uuidv7()') : (),
	$has_pgedge ? ('pgEdge snowflake' => "snowflake.nextval('edge')") : ());
my @everyone = (@rivals, snowflake_id => 'next_snowflake_id(5)');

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
		rounds => $ROUNDS,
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

# In the select list the series is streamed, and adds the least of its own.
sub counting
{
	my ($expression, $rows) = @_;
	return
		"SELECT count($expression) FROM (SELECT generate_series(1, "
	  . ($rows // $MILLION)
	  . ') g) s';
}

sub batch
{
	my ($call) = @_;
	return "SELECT count(*) FROM (SELECT $call) s";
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
	my ($script, $clients, $seconds) = @_;
	unlink glob "$files/pgbench*";
	append_to_file("$files/pgbench.sql", $script);
	my ($output, $errors) = run_command(
		[
			qw(pgbench -n -M prepared -j 2 --log),
			"--log-prefix=$files/pgbench.log",
			'-c', $clients, '-T', $seconds, '-f', "$files/pgbench.sql", $server->connstr('postgres')
		]);
	my ($rate) = $output =~ /^tps = ([\d.]+)/m;
	BAIL_OUT($errors) if !$rate || $errors =~ /error/;
	my @latencies =
	  sort { $a <=> $b } map { slurp_file($_) =~ /^\d+ \d+ (\d+)/mg } glob "$files/pgbench.log*";
	return ($rate, $latencies[ 0.99 * @latencies ] / 1000);
}

sub wal_flushes
{
	# Backends report their counts as they exit.
	sleep 0.6;
	return $server->sql(
		$server->pg_version >= 18
		? "SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal'"
		: 'SELECT wal_sync FROM pg_stat_wal');
}

report(
	sprintf "PostgreSQL %s, %d rounds, median (least-greatest). pgEdge's extension is %s.\n\n",
	$session->sql('SHOW server_version'),
	$ROUNDS, $has_pgedge ? 'installed' : 'not installed');

$server->sql('CREATE DATABASE granted');
my $granted = $server->session('granted');
$granted->sql(
	"CREATE EXTENSION snowflake_id; SET snowflake_id.owner = me;
	 SELECT snowflake_grant_shards('me', 16 * g, 16 * g + 15, now()) FROM generate_series(0, 99) g");

my $calls = race(
	'One million calls',
	['ms'],
	entrants(
		sub { milliseconds(counting(@_)) }, @rivals,
		'snowflake_id, 16 shards' => 'next_snowflake_id(g & 15)',
		'snowflake_id, one shard' => 'next_snowflake_id(5)',
		'snowflake_id, one classic shard' => "next_snowflake_id(5, 'classic')",
		'no call at all' => 'g & 15'),
	rounds => 2 * $ROUNDS + 1);
append_to_file('benchmark.svg',
	$calls->svg('Query time for one million calls, relative to nextval()'))
  if $calls;

# Short rounds, which a machine that changes speed disturbs least.
my %series = (
	'the select list' => \&counting,
	FROM => sub { "SELECT count(@_) FROM generate_series(1, $MILLION) g" });
for my $place (reverse sort keys %series)
{
	race(
		"One million calls, head to head, with the series in $place",
		['ms'],
		entrants(
			sub { milliseconds($series{$place}->(@_)) },
			'nextval()' => "nextval('plain')",
			'snowflake_id, 16 shards' => 'next_snowflake_id(g & 15)',
			'clock_timestamp() alone' => 'clock_timestamp()'),
		rounds => 6 * $ROUNDS + 1);
}

race(
	'One million calls, with and without grants',
	['ms'],
	entrants(
		sub { milliseconds(counting('next_snowflake_id(g & 15)'), @_) },
		'no grants' => $session,
		'100 grants' => $granted),
	rounds => 6 * $ROUNDS + 1);

append_to_file("$files/bodies", "hello\n" x $MILLION);
for my $load (
	[ INSERT => "INSERT INTO posts (body) SELECT 'hello' FROM generate_series(1, $MILLION)" ],
	[ COPY => "COPY posts (body) FROM '$files/bodies'" ])
{
	my $measure = sub {
		new_table(@_);
		return (milliseconds($load->[1]),
			$session->sql("SELECT pg_relation_size('posts_pkey') / 1e6"));
	};
	race(
		"$load->[0] of one million rows with a primary key",
		[ 'ms', 'Index, MB' ],
		entrants($measure, @everyone));
}

for my $clients (1, 8, 64)
{
	my $measure = sub {
		new_table(@_);
		return pgbench("INSERT INTO posts (body) VALUES ('hello')", $clients, 2);
	};
	race(
		"Single-row inserts, pgbench -c $clients",
		[ 'Rows/s', 'p99, ms' ],
		entrants($measure, @everyone));
}

$session->sql(
	'DO $$ BEGIN FOR n IN 0..1999 LOOP EXECUTE \'CREATE SEQUENCE s\' || n; END LOOP; END $$');
race(
	'2,000 busy shards or sequences, 8 clients',
	[ 'Calls/s', 'WAL flushes/s' ],
	entrants(
		sub {
			my $before = wal_flushes();
			my ($rate) = pgbench("\\set n random(0, 1999)\nSELECT $_[0]", 8, 3);
			return ($rate, (wal_flushes() - $before) / 3);
		},
		'nextval()' => "nextval('s' || :n)",
		$has_pgedge ? ('pgEdge snowflake' => "snowflake.nextval('s' || :n)") : (),
		snowflake_id => 'next_snowflake_id(:n)'));

race(
	'The first call on a new connection to a busy server',
	[ 'ms', 'Second call, ms' ],
	entrants(
		sub {
			my ($call) = @_;
			$session->sql("SELECT $call");
			my $client = $server->session;
			return map { milliseconds("SELECT $call", $client) } 1, 2;
		},
		@everyone),
	rounds => 4 * $ROUNDS + 1);

race(
	'The first call after idling',
	['ms'],
	entrants(sub { milliseconds("SELECT @_") }, @everyone),
	before_round => sub { sleep 1.1; $session->sql('SELECT 1') },
	rounds => 2 * $ROUNDS + 1);

race(
	'A batch of ten million',
	['ms'],
	entrants(
		sub { milliseconds(batch(@_)) },
		'generate_series()' => "generate_series(1, 10 * $MILLION)",
		'next_snowflake_ids(), mastodon' => "next_snowflake_ids(0, 10 * $MILLION, 'mastodon')"));

race(
	'One shard, saturated for two seconds',
	['% of its ceiling'],
	entrants(
		sub { 100 * 2000 / milliseconds(@_) },
		'default, single calls' => counting('next_snowflake_id(5)', 2_048_000),
		'default, batch' => batch('next_snowflake_ids(5, 2048000)'),
		'classic, single calls' => counting("next_snowflake_id(5, 'classic')", 8_192_000),
		'classic, batch' => batch("next_snowflake_ids(5, 8192000, 'classic')")));

race(
	'The time in one million IDs',
	['ms'],
	entrants(
		sub { milliseconds(counting(@_)) },
		'arithmetic in SQL' => "timestamptz '2025-01-01Z' + (g::bigint >> 23) * interval '1 ms'",
		'snowflake_timestamp()' => 'snowflake_timestamp(g)'));

race(
	'Ten times the rows',
	[ 'ms', 'Private memory, kB' ],
	entrants(
		sub {
			my $client = $server->session;
			$client->mint(0);
			return (
				milliseconds(counting('next_snowflake_id(g & 15)', @_), $client),
				slurp_file('/proc/' . $client->pid . '/status') =~ /RssAnon:\s*(\d+)/);
		},
		'one million' => $MILLION,
		'ten million' => 10 * $MILLION));
