#!/usr/bin/perl
# Maintenance and changes of grants, beside connections that mint.
use strict;
use warnings;

use Hub;
use Load;
use Server;
use Test::More;

# Each call renews its permit, and so needs its locks, nearly every time.
my $server =
  Server->create('main', conf => "snowflake_id.reservation = 2ms\nsnowflake_id.owner = east");
my $hub = Hub->create('hub');
my $member = $hub->enrol($server, 'postgres', 'east');
my $join = "CALL snowflake_join('hub', 4, '1 hour')";
my $extend =
  "UPDATE snowflake_catalog.grants SET valid_until = valid_until + '1 s' WHERE first_shard = 0";
my $lease = 'SELECT lease_ends_at FROM snowflake_status()';
my ($holder, $changer) = map { $server->session } 1, 2;

sub attempt_to_mint
{
	my ($shard) = @_;
	return $server->attempt("SET lock_timeout = '5s'; SELECT next_snowflake_id($shard)");
}

$member->sql($join);
$member->sql("SET lock_timeout = '5s'");

subtest 'extending a lease pauses minting, and refuses nothing' => sub {
	my $before = $server->sql($lease);
	is($member->attempt($join), 'ok', 'a member renews');
	is($server->sql("SELECT ($lease) > '$before'"), 't', 'the lease is longer');

	$holder->sql("BEGIN; $extend");
	$server->await_wait($changer->start('SELECT next_snowflake_id(0)'), 'relation');
	is($holder->attempt('SELECT next_snowflake_id(0)'), 'ok', 'its own transaction mints');
	$holder->sql('ROLLBACK');
	is($changer->finish, 'ok', 'and others do once it ends');

	# The only row is replaced again and again while others read the table.
	my @loads = map {
		Load->start(2, sub { $server->session }, "SELECT next_snowflake_id($_)", pause => 0)
	} 0, 99;
	$changer->sql('SET synchronous_commit = off');
	$changer->sql($extend) for 1 .. 300;
	is($loads[0]->stop->errors, '', 'its shards are never refused');
	is(scalar($loads[1]->stop->ids), 0, 'and no other is ever allowed');
};

subtest 'a permit looks at the grants again before it refuses' => sub {
	my $stepped = Server->create('stepped', conf => 'snowflake_id.owner = east');

	# Nothing is minted while the grant seems over, so the permit has only left it out.
	$stepped->sql("SELECT snowflake_grant_shards('east', 0, 0, now(), now() + interval '1 hour')");
	for my $call ('next_snowflake_id(0)', 'snowflake_local_shard()')
	{
		my $session = $stepped->session;

		$stepped->shift_clock(7200);
		is($session->attempt("SELECT $call"), '55S03', "$call is refused once the grant has ended");
		$stepped->shift_clock(0);
		is($session->attempt("SELECT $call"),
			'ok', 'and not once the clock has stepped back into it');
	}
};

subtest 'a change of grants waits for maintenance, but minting does not' => sub {
	my $shard = 100;
	for my $maintenance ('ANALYZE', 'LOCK snowflake_catalog.mark IN SHARE UPDATE EXCLUSIVE MODE')
	{
		$shard++;
		$holder->sql("BEGIN; $maintenance");
		$changer->start("SELECT snowflake_grant_shards('east', $shard, $shard, now())");
		$server->await_wait($changer, 'relation');
		is(attempt_to_mint(0), 'ok', "beside $maintenance");
		$holder->sql('COMMIT');
		is($changer->finish . attempt_to_mint($shard), 'okok', 'the grant follows');
	}

	$holder->sql('BEGIN; ANALYZE');
	is( $changer->attempt(
			"SET LOCAL lock_timeout = '50ms'; SELECT snowflake_grant_shards('east', 200, 200, now())"
		),
		'55P03',
		'lock_timeout holds');
	$holder->sql('COMMIT');

	# These are the locks of pg_dump.
	$holder->sql(
		'BEGIN; LOCK snowflake_catalog.mark, snowflake_catalog.grants IN ACCESS SHARE MODE');
	is($member->attempt("CALL snowflake_leave('hub')"), 'ok', 'a dump holds up no change');
	is(attempt_to_mint(101), 'ok', 'and no call');
	$holder->sql('COMMIT');
};

subtest 'a parallel restore adds rows to both tables' => sub {
	$holder->sql('BEGIN; LOCK snowflake_catalog.mark IN ROW EXCLUSIVE MODE');
	$changer->start(
		"INSERT INTO snowflake_catalog.grants VALUES ('west', 300, 300, now(), 'infinity')");

	# By now it has given up trying, and has joined the queue.
	$server->await_wait($changer, 'relation');
	is( $holder->attempt(
			"INSERT INTO snowflake_catalog.mark VALUES (1, 'epoch', 'epoch', 0); COMMIT"),
		'ok', 'one');
	is($changer->finish, 'ok', 'and the other');
};

subtest 'a release waits for a transaction that prolongs the grant' => sub {
	$holder->sql(
		'BEGIN; UPDATE snowflake_catalog.grants SET valid_until = valid_until WHERE first_shard = 102'
	);
	$server->await_wait($changer->start('CALL snowflake_release_shards(102, 102)'),
		'transactionid');
	is($holder->attempt("SELECT snowflake_grant_shards('east', 400, 400, now()); COMMIT"),
		'ok', 'they do not deadlock');
	is($changer->finish, 'ok', 'the release follows');
};

subtest 'a transaction that VACUUM FULL is waiting for' => sub {
	for my $table (qw(grants mark))
	{
		my $writer = $server->session;
		$writer->sql(
			"SET statement_timeout = '20s'; BEGIN; LOCK snowflake_catalog.$table IN ROW EXCLUSIVE MODE"
		);
		$server->await_wait($holder->start("VACUUM FULL snowflake_catalog.$table"), 'relation');
		is($writer->attempt("SELECT $_"), 'ok', "$table: can call $_")
		  for 'next_snowflake_id(101)', 'snowflake_status()';
		$writer->sql('COMMIT');
		$holder->finish;
	}
};

subtest 'TRUNCATE of the grants' => sub {
	my $minter = $server->session;

	for my $first ('LOCK snowflake_catalog.grants', 'SELECT snowflake_catalog.freeze_mark()')
	{
		$holder->sql("BEGIN; $first");
		$server->await_wait($minter->start('SELECT next_snowflake_id(101)'), 'relation');
		is($holder->attempt('TRUNCATE snowflake_catalog.grants; COMMIT'), 'ok', "after $first");
		is($minter->finish, 'ok', 'deadlocks with no call');
		$minter = $server->session;
	}
};

subtest 'a shard that begins to mint while a backdating looks' => sub {
	my ($migration, $backfill) = map { $server->session } 1, 2;

	$migration->sql('CREATE TABLE spare_a (id bigint); CREATE TABLE spare_b (id bigint)');
	$migration->sql(
		'BEGIN; ALTER TABLE spare_a ALTER id SET DEFAULT next_snowflake_id(99); INSERT INTO spare_a DEFAULT VALUES'
	);
	$backfill->sql($_)
	  for 'ALTER TABLE spare_b ALTER id SET DEFAULT 1',
	  "SELECT snowflake_backdated_id('spare_b', 'id', '2025-06-01', 99)";
	$migration->sql('COMMIT');
	is( $backfill->attempt(
			"SELECT snowflake_backdated_id('spare_b', 'id', snowflake_timestamp(id), 99) FROM spare_a"
		),
		'22023',
		'is no longer spare');
};

done_testing();
