#!/usr/bin/perl
# The plain edition through a team's migrations, resets and restores.
use strict;
use warnings;

use Build qw(current_version);
use Checks qw(are_increasing);
use Fixture qw(definitions);
use Plain qw(owned_database owner_url shell);
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1, conf => 'client_min_messages = warning');
my ($full, $core, $uninstall) = map { slurp_file("snowflake_id_plain$_.sql") } '', '_core',
  '_uninstall';
my $ahead =
  "SELECT snowflake_set_local_shard(7), snowflake_advance(now() + interval '1 hour', force => true)";

sub database
{
	my ($name, @statements) = @_;
	my $session = owned_database($server, $name);
	$session->sql($_) for @statements;
	return $session;
}

# The order of privileges, and who owns "public", depend on the way there.
sub objects
{
	my ($name) = @_;
	return [ sort grep { /\S/ && !/SCHEMA public|Name: public|^--/ }
		  @{ definitions($server, $name) } ];
}

database('whole', $full, $ahead);
my $whole = objects('whole');

subtest 'the core' => sub {
	my $session = database('core', $core, $ahead);
	my @ids = $session->sql('SELECT next_snowflake_id()');

	is( $session->sql(
			"SELECT shard, snowflake_from_text(snowflake_to_text(9, 'base62'), 'base62') FROM snowflake_decode($ids[0])"
		),
		'7|9',
		'mints and reads');
	is($session->attempt('SELECT snowflake_columns()'), '42883', 'and no more');
	$session->sql($full);
	are_increasing([ @ids, $session->sql('SELECT next_snowflake_id()') ],
		'the full file keeps its position');
	is_deeply(objects('core'), $whole, 'and completes it');
};

subtest 'halves' => sub {
	my $session = database('half', $full, $ahead);

	# Before PostgreSQL 15, the database's owner does not own it.
	$server->sql('ALTER SCHEMA public OWNER TO owner', 'half');

	for my $reset (
		'DROP SCHEMA public CASCADE; CREATE SCHEMA public',
		'DROP DOMAIN snowflake_layout CASCADE',
		'DROP TYPE snowflake_catalog.fields CASCADE')
	{
		my $before = $session->sql('SELECT next_snowflake_id()');
		$session->sql($_) for $reset, $full;
		my $after = $session->sql('SELECT next_snowflake_id()');
		are_increasing([ $before, $after ], "after $reset, the position is kept");
		is($session->sql("SELECT snowflake_shard($after)"), 7, 'and the shard');
		is_deeply(objects('half'), $whole, 'and all is there again');
	}

	$session->sql("CREATE TABLE mine AS SELECT 'js'::snowflake_layout AS layout");
	$session->sql($_) for 'DROP SCHEMA snowflake_catalog CASCADE', $full, $ahead;
	is($session->sql('SELECT snowflake_shard(next_snowflake_id(3, layout), layout) FROM mine'),
		3, "without its own schema, a user's column is kept");
	$session->sql('DROP TABLE mine');
	is_deeply(objects('half'), $whole, 'and all is there again');

	$session->sql(
		'DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE FUNCTION next_snowflake_id() RETURNS bigint RETURN 42'
	);
	is($session->attempt($full), '42723', "a user's function in a reset schema stops it");
	is($session->sql('SELECT next_snowflake_id()'), 42, 'and is not replaced');
	is( $session->sql(
			"$uninstall; SELECT next_snowflake_id(), to_regnamespace('snowflake_catalog')"),
		'42|',
		'nor uninstalled');
};

subtest 'versions' => sub {
	my $version = current_version();
	my $session = database('later', $full =~ s/'\Q$version\E'/'1.10'/gr);

	is($session->attempt($full), '55000', 'an older file is refused');
	is($session->attempt($core =~ s/'\Q$version\E'/'1.11'/gr),
		'55000', 'and so is a core that would update only a part');
};

subtest 'uninstalling' => sub {
	database('empty');
	my $session = database('gone', $full, $ahead);

	for my $use (
		'CREATE TABLE t (id bigint DEFAULT next_snowflake_id(1))',
		'CREATE TABLE t (layout snowflake_layout)',
		'CREATE TABLE t (id bigint); CREATE INDEX ON t (snowflake_timestamp(id))',
		'CREATE TABLE snowflake_catalog.t ()')
	{
		$session->sql($use);
		is($session->attempt($uninstall), '2BP01', "is refused after $use");
		unlike($session->message, qr/CASCADE/, 'with no hint to cascade');
		$session->sql('DROP TABLE IF EXISTS t, snowflake_catalog.t');
	}
	is_deeply(objects('gone'), $whole, 'and changes nothing');

	$session->sql($_) for $uninstall, $uninstall;
	is_deeply(objects('gone'), objects('empty'), 'otherwise it leaves nothing');
	$session->sql($_) for $core, 'DROP SCHEMA snowflake_catalog CASCADE', $uninstall;
	is_deeply(objects('gone'), objects('empty'), 'nor of a half');
};

subtest 'the local shard' => sub {
	my $session = database('shard', $full, 'SELECT snowflake_set_local_shard(1)');
	my $shard = 'SELECT snowflake_shard(next_snowflake_id())';

	$session->sql(
		"SELECT setval(format('%I.%I', schemaname, sequencename), coalesce(last_value, 0) + 1000) FROM pg_sequences"
	);
	is($session->sql($shard), 1, 'stays when every sequence is moved on');
	is($session->sql("BEGIN; SELECT snowflake_set_local_shard(2); $shard"),
		2, 'changes in a transaction');
	is($session->sql("ROLLBACK; $shard"), 1, 'and goes back with it');
	shell(
		'pg_dump --data-only "$OLD" | psql -v ON_ERROR_STOP=1 "$NEW"',
		OLD => owner_url($server, 'whole'),
		NEW => owner_url($server, 'shard'));
	is($session->sql($shard), 1, "stays through a restore of another database's data");
};

subtest 'closed default privileges' => sub {
	$server->sql('CREATE ROLE app LOGIN');
	my $session = database(
		'closed',
		(map { "ALTER DEFAULT PRIVILEGES REVOKE ALL ON $_ FROM PUBLIC" } qw(FUNCTIONS TYPES)),
		$full, $ahead,
		"CREATE TABLE posts (id bigint DEFAULT next_snowflake_id(), small bigint DEFAULT next_snowflake_id(1, 'js'));
		 GRANT SELECT, INSERT ON posts TO app");
	my $app = $server->session('closed', 'user=app');

	is($app->attempt('INSERT INTO posts DEFAULT VALUES RETURNING snowflake_timestamp(id)'),
		'ok', 'leave inserts working');
	$server->command_ok([qw(pg_dump --username=app closed)], 'and a reader can make a dump');
	$session->sql("REVOKE EXECUTE ON FUNCTION snowflake_columns FROM PUBLIC; $full");
	is($app->attempt('SELECT snowflake_columns()'), '42501', 'what a user has revoked stays so');
};

done_testing();
