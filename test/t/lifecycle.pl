#!/usr/bin/perl
# Installing, dropping and maintaining the extension under live connections.
use strict;
use warnings;

use Checks qw(are_increasing);
use Load;
use Server;
use Test::More;

# A permit that outlasts the test shows up any that should have ended.
my $server = Server->create(
	'main',
	bare => 1,
	conf => "dynamic_shared_memory_type = mmap\nsnowflake_id.reservation = 1h");
my $session = $server->session;
my $covered = 'SELECT bool_or(mark > now()) FROM snowflake_catalog.mark';

subtest 'a failed first attempt does not spoil the next' => sub {
	$server->sql('CREATE EXTENSION snowflake_id');
	$server->restart;
	$session = $server->session;
	chmod 0500, $server->data_dir . '/pg_dynshmem';
	isnt($session->attempt('SELECT next_snowflake_id(1)'), 'ok', 'no segment');
	like($session->message, qr/shared memory segment/, 'for that reason');
	chmod 0700, $server->data_dir . '/pg_dynshmem';
	are_increasing([ $session->mint(1), $server->mint(1) ], 'then it works');

	# PostgreSQL's own segments are much smaller, or much larger.
	is(scalar(grep { abs((-s) - 2**19) < 2**16 } glob $server->data_dir . '/pg_dynshmem/*'),
		1, 'one segment, of half a megabyte');
};

subtest 'DROP and CREATE EXTENSION' => sub {
	my @ids = $session->mint(1);
	for my $actor ($server->session, $session)
	{
		$actor->sql('DROP EXTENSION snowflake_id; CREATE EXTENSION snowflake_id');
		push @ids, $session->mint(1);
		is($session->sql($covered), 't', 'the new mark covers the next ID');
	}

	$session->sql('DROP EXTENSION snowflake_id');
	for my $end ('ROLLBACK', 'COMMIT')
	{
		push @ids, $session->sql(
			"BEGIN;
			 CREATE EXTENSION snowflake_id;
			 CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1));
			 INSERT INTO posts DEFAULT VALUES RETURNING id");
		$session->sql($end);
	}
	is($session->sql($covered), 't', 'as it does within one migration');
	are_increasing(\@ids, 'no repeat');
};

subtest 'the fast path' => sub {
	my $scans = "SELECT pg_stat_get_xact_numscans('snowflake_catalog.mark'::regclass)";

	$session->sql('BEGIN');
	$session->mint(1);
	my $before = $session->sql($scans);
	$session->mint(1, 5000);
	is($session->sql($scans), $before, 'reads no catalog');
	is( $session->sql(
			"SELECT count(*) FROM pg_locks WHERE relation::regclass::text LIKE 'snowflake%'"),
		0,
		'and no lock is kept');
	$session->sql('COMMIT');
};

subtest 'any isolation level, and a parallel plan' => sub {
	my $reader = $server->session;
	$reader->sql('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1');
	$reader->sql("SET LOCAL snowflake_id.max_wait = '1 h'");
	my $floor = $server->sql(
		"INSERT INTO snowflake_catalog.mark SELECT 1, t, t, 0 FROM (SELECT now() + '10 min') s (t) RETURNING floor"
	);
	$reader->start("SELECT snowflake_timestamp(next_snowflake_id(1)) >= '$floor'");
	$server->await_wait($reader, 'SnowflakeClock');
	$server->shift_clock(601);
	is_deeply(
		[ $reader->finish, $reader->rows ],
		[ 'ok', 't' ],
		'an old snapshot does not hide a new floor');
	is($reader->sql("SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock'"),
		0, 'no predicate lock is taken');
	$reader->sql('COMMIT');

	my $parallel = $server->session;
	my $query = 'SELECT next_snowflake_id(1) FROM numbers';
	$parallel->sql(
		'CREATE TABLE numbers WITH (parallel_workers = 2) AS SELECT generate_series(1, 20000);
		 SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0');
	like($parallel->sql("EXPLAIN $query"), qr/Gather/, 'the plan is parallel');
	are_increasing([ $parallel->sql($query) ], 'and renews its permit');
};

subtest 'the library first loads in parallel mode' => sub {
	my $builder = $server->session('postgres', 'options=-csnowflake_id.owner=east');

	$server->sql('CREATE INDEX by_time ON numbers (snowflake_timestamp(generate_series))');
	$builder->sql('SET client_min_messages = debug1; REINDEX INDEX by_time');
	like(join('', $builder->notices), qr/parallel worker/, 'as a parallel index build does');
	is( $builder->sql(
			"SELECT current_setting('snowflake_id.owner'), current_setting('snowflake_id.reservation')"
		),
		'east|1h',
		'the settings are kept');
};

subtest 'two databases share a shard' => sub {
	$server->sql('CREATE DATABASE other');
	$server->sql('CREATE EXTENSION snowflake_id', 'other');
	my $other = $server->session('other');
	are_increasing([ map { ($session->mint(1), $other->mint(1)) } 1 .. 200 ], 'no repeat');
};

subtest 'preloaded, with VACUUM FULL under load' => sub {
	my $preloaded = Server->create('preloaded',
		conf => "shared_preload_libraries = snowflake_id\nsnowflake_id.reservation = 2ms");
	my $load = Load->start(
		3,
		sub { $preloaded->session },
		'SELECT next_snowflake_id(1) FROM generate_series(1, 100)');
	$preloaded->sql("VACUUM $_ snowflake_catalog.mark") for ('FULL', 'FREEZE') x 15;
	is($load->stop->errors, '', 'no error');

	my @ids = sort { $a <=> $b } $load->ids;
	$preloaded->kill_backend($preloaded->session);
	$preloaded->rewind_clock_to($ids[-1], -0.3);
	are_increasing([ @ids, $preloaded->mint(1) ], 'no repeat after a crash');
};

subtest 'memory stays flat' => sub {
	my $minter = Server->create('flat')->session;
	my $peak = sub {
		my ($count) = @_;
		$minter->sql(
			"SELECT count(next_snowflake_id(g & 15)) FROM (SELECT generate_series(1, $count) g) s;
			 SELECT count(*) FROM (SELECT next_snowflake_ids(0, $count, 'mastodon')) s"
		);
		return $minter->sql(
			"SELECT substring(pg_read_file('/proc/self/status', 0, 4096) FROM 'VmHWM:\\s*(\\d+)')");
	};
	$minter->sql("SET jit = off; SET snowflake_id.reservation = '1ms'");
	my $before = $peak->(1_000_000);

	# The WAL buffers, 512 kB here, count once they have been touched.
	cmp_ok($peak->(10_000_000) - $before, '<', 1024, 'kB more after 10M IDs');
};

subtest 'a dynamic_library_path of its own' => sub {
	my $elsewhere = Server->create('elsewhere', bare => 1);

	# From PostgreSQL 18 on, that path is where every extension is looked for.
	my $path = $elsewhere->pg_version < 18 ? '/nowhere' : '/nowhere:$libdir';
	is( $elsewhere->sql(
			"SET dynamic_library_path = '$path'; CREATE EXTENSION snowflake_id; SELECT snowflake_to_text(62, 'base62')"
		),
		'00000000010',
		'finds the library');
};

done_testing();
