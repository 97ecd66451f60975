#!/usr/bin/perl
# Minting, against the alternatives.  Run it with "make bench".
use strict;
use warnings;

use Bench qw(entrants milliseconds new_table pgbench race report rounds start_server);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Time::HiRes qw(sleep time);

my $ROUNDS = rounds();
my $MILLION = 1_000_000;
my $files = PostgreSQL::Test::Utils::tempdir();
my ($server, $session) = start_server();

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

race(
	'One million calls, against the clock alone',
	['ms'],
	entrants(
		sub { milliseconds(counting(@_)) },
		'clock_timestamp()' => 'clock_timestamp()',
		'snowflake_id, 16 shards' => 'next_snowflake_id(g & 15)',
		'snowflake_id, a constant shard' => "next_snowflake_id(0, 'mastodon')"),
	rounds => 6 * $ROUNDS + 1);

$session->sql("SET snowflake_id.owner = me; SELECT snowflake_grant_shards('me', 0, 15, now())");
append_to_file("$files/bodies", "hello\n" x $MILLION);
for my $load (
	[ INSERT => "INSERT INTO posts (body) SELECT 'hello' FROM generate_series(1, $MILLION)" ],
	[ COPY => "COPY posts (body) FROM '$files/bodies'" ])
{
	my $measure = sub {
		new_table(@_);
		my $before = $session->sql('SELECT pg_current_wal_insert_lsn()');
		return (
			milliseconds($load->[1]),
			map { $session->sql("SELECT $_ / 1e6") } "pg_relation_size('posts_pkey')",
			"(pg_current_wal_insert_lsn() - '$before')");
	};
	race(
		"$load->[0] of one million rows with a primary key",
		[ 'ms', 'Index, MB', 'WAL, MB' ],
		entrants(
			$measure, @everyone,
			'snowflake_id, classic' => "next_snowflake_id(5, 'classic')",
			'snowflake_id, local shard' => 'next_snowflake_id(snowflake_local_shard())'));
}

$session->sql('SELECT snowflake_forget_grants()');

# A lead that is left over would be paid for by the next entrant, so each load has a new shard.
my $shard = 100;
append_to_file("$files/many", "hello\n" x (3 * $MILLION));
for my $load (
	[ 'COPY, primary key', 'PRIMARY KEY', 1, "COPY posts (body) FROM '$files/many'" ],
	[ 'COPY, no index', '', 1, "COPY posts (body) FROM '$files/many'" ],
	[ 'COPY, no index, two loaders', '', 2, "COPY posts (body) FROM '$files/many'" ],
	[
		'INSERT, no index',
		'',
		1,
		"INSERT INTO posts (body) SELECT 'hello' FROM (SELECT generate_series(1, 3 * $MILLION)) s"
	])
{
	my ($title, $key, $loaders, $statement) = @{$load};
	my $measure = sub {
		my ($lead) = @_;
		my $column =
		  defined $lead ? 'bigint DEFAULT next_snowflake_id(' . $shard++ . ')' : 'bigserial';

		$server->configure('snowflake_id.max_lead', $lead // 0);
		$session->sql(
			"DROP TABLE IF EXISTS posts; CREATE TABLE posts (id $column $key, body text); CHECKPOINT"
		);
		my @clients = map { $server->session } 1 .. $loaders;
		my $began = time;
		$_->start($statement) for @clients;
		$_->finish eq 'ok' or die $_->message, "\n" for @clients;
		return (time - $began) * 1000;
	};
	race(
		"Three million rows from each loader: $title",
		['ms'],
		entrants(
			$measure,
			bigserial => undef,
			snowflake_id => 0,
			'snowflake_id, with a lead' => '5min'));
}
$server->configure('snowflake_id.max_lead', 0);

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
