#!/usr/bin/perl
# A Citus coordinator and its workers, on loopback.  Every ID is checked.
use strict;
use warnings;

use Checks qw(are_distinct example);
use Load;
use Server;
use Test::More;

my $CONF = <<'CONF';
shared_preload_libraries = citus
citus.enable_statistics_collection = off
citus.local_hostname = '127.0.0.1'
citus.shard_count = 8
listen_addresses = '127.0.0.1'
max_connections = 100
wal_writer_delay = 200ms
CONF

alarm 900;

sub node
{
	my ($name) = @_;
	my $node = Server->create($name, bare => 1, allows_streaming => 'logical', conf => $CONF);
	$node->sql('CREATE EXTENSION citus');
	return $node;
}

my $coordinator = node('coordinator');
my @workers = map { node("worker$_") } 1, 2;
my $session = $coordinator->session;

sub address
{
	my ($node) = @_;
	return "'127.0.0.1', " . $node->port;
}

# Makes a table that is distributed beside "source", so that workers fill it.
sub distributed
{
	my ($table, $column) = @_;
	return $session->sql(
		"CREATE TABLE $table (n integer, $column); SELECT create_distributed_table('$table', 'n')");
}

# Inserts on the workers, on the coordinator, and through each worker.
sub fill
{
	my ($table) = @_;
	$session->sql("INSERT INTO $table (n) SELECT n FROM source");
	$session->sql("INSERT INTO $table (n) VALUES (1), (2), (3)");
	$session->sql("COPY $table (n) FROM PROGRAM 'seq 500'");
	$_->sql("INSERT INTO $table (n) SELECT generate_series(1, 500)") for @workers;
	return;
}

sub has_shards
{
	my ($table, $shards, $name, $layout) = @_;
	$layout //= 'default';
	are_distinct([ $session->sql("SELECT id FROM $table") ], "$name: no repeat");
	return is(
		join(
			' ',
			$session->sql(
				"SELECT DISTINCT snowflake_shard(id, '$layout') FROM $table WHERE id > 2 ^ 52 ORDER BY 1"
			)),
		$shards,
		"$name: the shards");
}

$session->sql('SELECT citus_set_coordinator_host(' . address($coordinator) . ')');
$session->sql('SELECT citus_add_node(' . address($_) . ')') for @workers;
distributed('source', 'body text');
$session->sql('INSERT INTO source SELECT generate_series(1, 50000)');

$session->sql('CREATE EXTENSION snowflake_id');
distributed('constant', 'id bigint DEFAULT next_snowflake_id(5)');

subtest 'a constant shard' => sub {
	is($session->attempt('INSERT INTO constant (n) VALUES (1), (2)'),
		'ok', 'works on the coordinator');
	is($session->attempt($_), '55S03', "but not in $_")
	  for 'INSERT INTO constant (n) SELECT n FROM source',
	  'ALTER TABLE source ADD id bigint DEFAULT next_snowflake_id(5)';
	like($session->message, qr/HINT:\s+Use next_snowflake_id[(][)]/, 'with a hint');

	my $worker = $workers[0]->session;
	is($worker->attempt('SELECT next_snowflake_id(g) FROM generate_series(4, 6) g'),
		'ok', 'a worker mints by an expression');
	is($worker->attempt($_), '55S03', "and still refuses $_")
	  for 'INSERT INTO constant (n) VALUES (1)', 'SELECT next_snowflake_ids(5, 2)',
	  "COPY constant (n) FROM PROGRAM 'seq 2'";

	$session->sql('ALTER TABLE constant ALTER id SET DEFAULT next_snowflake_id()');
	fill('constant');
	has_shards('constant', '5 512 513 514', 'after following the hint');
};

subtest 'the default needs no set-up' => sub {
	$coordinator->script(example('many-servers', 'citus'));
	$session->sql('INSERT INTO photos (user_id) SELECT n FROM source');
	has_shards('photos', '513 514', 'the manual');
	like(
		$coordinator->sql('SET snowflake_id.shard = 7; SELECT problem FROM snowflake_status()'),
		qr/^Citus overrides snowflake_id.shard: this node mints shard 512, not 7/,
		'the status tells of a setting that has no effect');

	distributed('posts', 'id bigint DEFAULT next_snowflake_id()');
	fill('posts');
	has_shards('posts', '512 513 514', 'inserts');

	distributed('grown', 'body text');
	$session->sql($_)
	  for 'INSERT INTO grown TABLE source',
	  'ALTER TABLE grown ADD id bigint DEFAULT next_snowflake_id()';
	has_shards('grown', '513 514', 'ADD COLUMN');

	distributed('classic',
		"id bigint DEFAULT next_snowflake_id(snowflake_local_shard(), 'classic')");
	fill('classic');
	has_shards('classic', '512 513 514', 'another layout', 'classic');
	is($session->attempt("SELECT next_snowflake_id(snowflake_local_shard(), 'js')"),
		'22003', 'too few shards');
	like($session->message, qr/too few shards for this Citus node/, 'are a clear error');

	$session->sql(
		"CREATE TABLE countries AS SELECT 1 AS code; SELECT create_reference_table('countries')");
	is($session->attempt('ALTER TABLE countries ADD id bigint DEFAULT next_snowflake_id()'),
		'0A000', 'a reference table with rows takes no minting column');
	$session->sql('ALTER TABLE countries ADD other bigint DEFAULT 1 + 1');
	$coordinator->script(example('many-servers', 'reference'));
	$session->sql('INSERT INTO countries (code) VALUES (2)');
	is( $session->sql(
			"SELECT count(DISTINCT result), min(result) ~ '^\\d+,\\d+\$' FROM run_command_on_placements('countries',
			 'SELECT string_agg(id::text, '','' ORDER BY code) FROM %s')"),
		'1|t',
		"the manual's way gives each replica the same IDs");
	$session->sql('TRUNCATE countries');
	is($session->attempt('ALTER TABLE countries ADD more bigint DEFAULT next_snowflake_id()'),
		'ok', 'and an empty one takes it');
	$session->sql('DROP TABLE countries');
};

subtest 'the planner' => sub {
	my $search = "FROM posts, snowflake_decode(id) WHERE generated_at > now() - interval '1 day'";

	$session->sql($_) for 'CREATE INDEX ON posts (id)', 'ANALYZE posts, source';
	is($coordinator->sql("SELECT count(*), count(shard) $search"),
		'51503|51503', 'decodes and searches');
	is($coordinator->sql("SELECT count(*) $search AND n = 2"), 5, 'on one shard too');
	like(
		$coordinator->sql(
			"EXPLAIN SELECT * FROM posts WHERE snowflake_timestamp(id) < '2025-02-01'"),
		qr/Index Cond: [(]id <=/,
		'by the index');
	is( $coordinator->sql(
			'SELECT count(*), count(DISTINCT id) FROM (SELECT n, 1 + n % 3 AS qty FROM source WHERE n <= 999) s,
			 LATERAL (SELECT next_snowflake_id() FROM generate_series(1, qty)) i (id)'),
		'1998|1998',
		'and repeats nothing');
};

subtest 'conversion' => sub {
	my %kinds =
	  (serial_key => 'bigserial', identity_key => 'bigint GENERATED BY DEFAULT AS IDENTITY');

	for my $table (sort keys %kinds)
	{
		distributed($table, "id $kinds{$table}");
		$session->sql("INSERT INTO $table (n) VALUES (1), (2)");
		my $convert =
		  "SELECT unnest(undo) FROM snowflake_convert_column('$table', 'id', layout => 'default')";

		$session->sql($_) for 'BEGIN', $convert, 'ROLLBACK';
		cmp_ok($workers[0]->sql("INSERT INTO $table (n) VALUES (3) RETURNING id"),
			'<', 2**52, "$table: a rollback changes nothing");

		my @undo = $session->sql($convert);
		fill($table);
		has_shards($table, '512 513 514', $table);

		$session->sql($_) for @undo;
		is($session->sql("INSERT INTO $table (n) VALUES (1) RETURNING id"),
			3, "$table: the undo works");
	}

	my $widen = "SELECT snowflake_convert_column('narrow_key', 'id', widen => true)";
	distributed('narrow_key', 'id serial');
	$session->sql('INSERT INTO narrow_key (n) VALUES (1), (2)');
	is($session->attempt($widen), '2BP01', 'widening a serial is refused up front');
	like($session->message, qr/first drop its default and its sequence/, 'with a remedy');
	$session->sql($_)
	  for 'BEGIN', 'ALTER TABLE narrow_key ALTER id DROP DEFAULT',
	  'DROP SEQUENCE narrow_key_id_seq', $widen, 'COMMIT';
	cmp_ok($workers[0]->sql('INSERT INTO narrow_key (n) VALUES (3) RETURNING id'),
		'>', 2**52, 'which works');

	$session->sql("SELECT snowflake_convert_column('serial_key', 'id', 5, dry_run => true)");
	like(join('', $session->notices), qr/workers will refuse/, 'a constant shard gets a warning');
};

subtest 'partitions' => sub {
	my $create =
	  "SELECT count(*) FROM snowflake_create_partitions('events', now() - interval '1 day', now() + interval '%s days', '1 day')";

	$session->sql(
		'CREATE TABLE events (n integer, id bigint DEFAULT next_snowflake_id()) PARTITION BY RANGE (id)'
	);
	$session->sql("SELECT create_distributed_table('events', 'n')");
	is($session->sql(sprintf $create, 1), 3, 'are made');
	is($session->sql(sprintf $create, 3), 2, 'and added');
	is($session->sql("SELECT count(*) FROM snowflake_partitions('events')"), 5, 'and listed');
	fill('events');
	has_shards('events', '512 513 514', 'partitions');
};

subtest 'a new node, and shards that move under load' => sub {
	my $late = node('late');
	$session->sql('SELECT citus_add_node(' . address($late) . ')');
	push @workers, $late;

	my $load = Load->start(
		2,
		sub { $coordinator->session },
		'INSERT INTO posts (n) SELECT n FROM source WHERE n < 300 RETURNING id');
	my ($shard, $port) = split /[|]/,
	  $session->sql(
		"SELECT shardid, nodeport FROM citus_shards WHERE table_name = 'posts'::regclass LIMIT 1");
	$session->sql("SELECT citus_move_shard_placement($shard, '127.0.0.1', $port, "
		  . address($late)
		  . ", 'block_writes')");

	# That code is Citus's own, for a statement that was planned before the move.
	like($load->stop->errors, qr/^(?:CIINF)?$/, 'no insert is refused an ID');
	fill('posts');
	has_shards('posts', '512 513 514 515', 'afterwards');
};

subtest "a worker's failover, onto a clock that is behind" => sub {
	my $failed = $workers[0];
	my $standby = $failed->standby('standby', synchronous => 1);

	fill('posts');
	my $newest = $session->sql('SELECT max(id) FROM posts WHERE snowflake_shard(id) = 513');
	$failed->stop('immediate');
	$standby->promote;
	$session->sql('SELECT citus_update_node(nodeid, '
		  . address($standby)
		  . ') FROM pg_dist_node WHERE nodeport = '
		  . $failed->port);
	$session->await('SELECT bool_and(metadatasynced) FROM pg_dist_node');
	$workers[0] = $standby;
	$standby->rewind_clock_to($newest, -0.5);
	fill('posts');
	has_shards('posts', '512 513 514 515', 'afterwards');
	$standby->shift_clock(0);
};

subtest 'a worker that is sent no metadata' => sub {
	$session->sql('SELECT stop_metadata_sync_to_node(' . address($workers[1]) . ')');
	is($session->attempt('INSERT INTO posts (n) SELECT n FROM source'), '55S03', 'refuses');
	$session->sql(($session->message =~ /run: (.*)/)[0]);
	fill('posts');
	has_shards('posts', '512 513 514 515', 'after following the hint');
};

subtest 'the first call reads a columnar table' => sub {
	my $node = node('columnar');
	my $alone = $node->session;

	$alone->sql(<<'SQL');
CREATE EXTENSION snowflake_id;
CREATE EXTENSION IF NOT EXISTS citus_columnar;
CREATE TABLE bare (id bigint DEFAULT next_snowflake_id(5), body text) USING columnar;
CREATE TABLE keyed (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), body text) USING columnar;
INSERT INTO bare SELECT g, repeat('x', 200) FROM generate_series(1, 2000000) g;
INSERT INTO keyed SELECT * FROM bare LIMIT 1000;
SQL
	my $peak =
	  "SELECT substring(pg_read_file('/proc/self/status', 0, 4096) FROM 'VmHWM:\\s*(\\d+)')";
	$node->configure('snowflake_id.max_lead', '1h');
	my $restored = $alone->sql(
		"INSERT INTO bare VALUES (snowflake_encode(now() + '10 min', 5, 0)) RETURNING id");
	$alone = $node->session;
	my $before = $alone->sql($peak);
	cmp_ok(scalar $alone->mint(5), '>', $restored, 'and starts past its rows');
	cmp_ok($alone->sql($peak) - $before, '<', 100_000, 'in little memory');
};

subtest 'grants' => sub {
	my $shard = 0;
	for my $node ($coordinator, @workers)
	{
		$shard++;
		$node->configure('snowflake_id.owner', $node->name);
		$node->sql("SELECT snowflake_grant_shards('"
			  . $node->name
			  . "', $shard, $shard, now() - interval '1 min')");
	}
	is($workers[0]->attempt('SELECT next_snowflake_id(2)'), 'ok', 'allow a constant');
	$session = $coordinator->session;
	distributed('granted', "id bigint DEFAULT next_snowflake_id(snowflake_local_shard(), 'js')");
	fill('granted');
	are_distinct([ $session->sql('SELECT id FROM granted') ], 'and a layout with few shards');
};

done_testing();
