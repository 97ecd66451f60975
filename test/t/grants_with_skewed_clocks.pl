#!/usr/bin/perl
# Grants on several servers whose clocks disagree.
use strict;
use warnings;

use Checks qw(are_distinct are_increasing example);
use Load;
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $east = Server->create('east');
my $middle = Server->create('middle', clock => -3600);
my $west = Server->create('west', clock => -1.5);
my $batch = 'SELECT next_snowflake_id(%s) FROM generate_series(1, 100)';

sub follow
{
	my ($server, $name, $first_shard, $last_shard, %variables) = @_;
	return $server->script(
		example($name eq 'local-table' ? 'many-servers' : 'grants', $name),
		owner => $server->name,
		first_shard => $first_shard // 0,
		last_shard => $last_shard // 0,
		%variables);
}

sub hand_over
{
	my ($from, $to, @shards) = @_;
	return follow($to, 'take-over', @shards, next_valid_from => follow($from, 'release', @shards));
}

sub load
{
	my ($server, $query) = @_;
	return Load->start(2, sub { $server->session }, $query);
}

subtest 'a running server moves to grants' => sub {
	$east->sql('CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5))');
	my $load = load($east, 'INSERT INTO posts DEFAULT VALUES RETURNING id');
	follow($_, 'name') for $east, $middle, $west;
	follow($east, 'grant', 0, 15);
	sleep 0.3;
	is($load->stop->errors, '', 'with no failed insert');
	is($east->attempt('SELECT next_snowflake_id(16)'), '55S03', 'and is held to them');

	follow($middle, 'grant', 100, 100);
	follow($west, 'grant', 200, 200);
	follow($_, 'local-table') for $east, $west;
	my %shards =
	  map { $east->sql('INSERT INTO notes DEFAULT VALUES RETURNING snowflake_shard(id)') => 1 }
	  1 .. 16;
	is( join(' ', sort { $a <=> $b } keys %shards),
		join(' ', 0 .. 15),
		'connections spread over its shards');
};

subtest 'handover under load, to a server whose clock is behind' => sub {
	my @loads = map { load($_, sprintf $batch, 5) } $east, $west;
	my $local = load($east, 'INSERT INTO notes DEFAULT VALUES RETURNING id');
	hand_over($east, $west, 1, 15);
	$west->session->await('SELECT next_snowflake_id(5)');
	sleep 0.3;
	is($_->stop->errors, '55S03', 'each refuses in the other\'s time') for @loads;
	is($local->stop->errors, '', 'local shards move without an error');
	are_increasing(
		[
			(sort { $a <=> $b } $loads[0]->ids, grep { ($_ >> 10 & 8191) == 5 } $local->ids),
			(sort { $a <=> $b } $loads[1]->ids)
		],
		'no repeat');
};

subtest 'a chain in which the middle owner never mints' => sub {
	my @ids = $east->mint(0, 1000);
	hand_over($east, $middle, 0, 0);
	hand_over($middle, $west, 0, 0);
	$west->rewind_clock_to($ids[0], -0.1);
	are_increasing([ @ids, $west->mint(0, 1000) ], 'no repeat');

	$middle->shift_clock(-1);
	is($middle->attempt('SELECT next_snowflake_id(0)'), '55S03', 'the middle has nothing');
};

subtest 'a change of grants holds up renewals, but not pg_dump' => sub {
	my $granter = $west->session;
	my $minter = $west->session;
	$minter->mint(200);
	$granter->sql("BEGIN; SELECT snowflake_grant_shards('west', 300, 300, now())");
	$minter->start('SELECT next_snowflake_id(300)');
	$west->await_wait($minter, 'relation');
	$west->command_ok([qw(pg_dump --lock-wait-timeout=10s -f /dev/null)], 'pg_dump');
	$granter->sql('ROLLBACK');
	is($minter->finish, '55S03', 'a rolled-back grant opens nothing');

	$minter->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	$granter->sql(
		"SET synchronous_commit = off; SELECT snowflake_grant_shards('west', 300, 300, now())");
	is($minter->attempt('SELECT next_snowflake_id(300)'), 'ok', 'a committed one opens at once');

	$granter->sql("SELECT snowflake_grant_shards('west', 301, 301, now())");
	$west->restart('immediate');
	is($west->sql('SELECT count(*) FROM snowflake_catalog.grants WHERE first_shard = 301'),
		1, 'and survives a crash, even if committed asynchronously');
};

subtest 'a table sharded with postgres_fdw' => sub {
	$_->shift_clock(60) for $east, $middle, $west;
	follow($east, 'grant', 400, 400);
	$east->sql(
		'CREATE EXTENSION postgres_fdw;
		 CREATE TABLE spread (id bigint DEFAULT next_snowflake_id(snowflake_local_shard()), body text) PARTITION BY LIST (body)'
	);
	follow($middle, 'local-table');
	for my $server ($middle, $west)
	{
		my ($name, $host, $port) = ($server->name, $server->host, $server->port);
		$east->sql(
			"CREATE SERVER $name FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port', dbname 'postgres');
			 CREATE USER MAPPING FOR CURRENT_USER SERVER $name;
			 CREATE FOREIGN TABLE spread_$name PARTITION OF spread FOR VALUES IN ('$name') SERVER $name OPTIONS (table_name 'notes');
			 CREATE FOREIGN TABLE without_id_$name (body text) SERVER $name OPTIONS (table_name 'notes')"
		);
	}
	my $direct = load($west, "INSERT INTO notes (body) VALUES ('west') RETURNING id");
	$east->sql(
		"INSERT INTO spread (body) SELECT unnest('{middle, west}'::text[]) FROM generate_series(1, 500);
		 INSERT INTO without_id_middle VALUES ('middle')");
	is($direct->stop->errors, '', 'direct inserts go on beside routed ones');
	are_distinct([ $east->sql('SELECT id FROM spread') ], 'no key conflict');
	is($middle->sql('SELECT snowflake_shard(id), count(*) FROM notes GROUP BY 1 ORDER BY 1'),
		"100|1\n400|500", 'IDs are minted locally, unless the foreign table lacks the column');
};

follow($east, 'forget', 0, 0, shard => 1);
is($east->attempt('SELECT next_snowflake_id(16)'), 'ok', 'forgetting frees every shard');

subtest 'a lease that is shorter than the lead' => sub {
	my $server =
	  Server->create('leased', conf => "snowflake_id.owner = 'a'\nsnowflake_id.max_lead = '1min'");
	my $session = $server->session;

	$session->sql("INSERT INTO snowflake_catalog.grants VALUES ('a', 0, 0, now(), now() + '2 s')");
	$session->start(
		"SELECT count(next_snowflake_id(0, 'sequence_bits=0, shard_bits=22')) FROM generate_series(1, 4000)"
	);
	sleep 0.3;
	$server->sql("UPDATE snowflake_catalog.grants SET valid_until = now() + '1 hour'");
	is($session->finish, 'ok', 'makes a load wait until it is prolonged');

	$server->sql("UPDATE snowflake_catalog.grants SET valid_until = now() + '80 s'");
	$session->sql("SELECT snowflake_advance(now() + '55 s')");
	is($session->attempt('SELECT next_snowflake_id(0)'),
		'ok', 'but a shard that needs the whole lead has it');
};

done_testing();
