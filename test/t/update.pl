#!/usr/bin/perl
# ALTER EXTENSION UPDATE from each released version, under the current library.
use strict;
use warnings;

use Build qw(current_version released_versions);
use Checks qw(are_distinct example);
use Fixture qw(contents definitions use_extension);
use Load;
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $server = Server->create(
	'main',
	bare => 1,
	conf => "snowflake_id.owner = east\nclient_min_messages = warning");
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $update = 'ALTER EXTENSION snowflake_id UPDATE';

sub database
{
	my ($name, @statements) = @_;
	$server->sql("DROP DATABASE IF EXISTS $name WITH (FORCE)");
	$server->sql("CREATE DATABASE $name OWNER app");
	my $session = $server->session($name);
	$session->sql($_) for @statements;
	return $session;
}

sub create
{
	my ($release) = @_;
	return "CREATE EXTENSION snowflake_id VERSION '$release'";
}

sub is_as_fresh
{
	my ($release) = @_;
	use_extension(database('fresh', 'CREATE EXTENSION snowflake_id'), $release);
	my $updated = database('updated', create($release));
	use_extension($updated, $release);
	my $before = contents($updated);

	is($server->script(example('upgrading', 'update'), database => 'updated'),
		current_version(), 'the update runs');
	is_deeply(contents($updated), $before, 'and changes no row');
	is($updated->sql('SELECT can_mint FROM health'), 't', 'a view on the status works');

	database('restored');
	$server->command_ok([ qw(pg_dump -Fc -f), $dump, 'updated' ], 'dump');
	$server->command_ok([ qw(pg_restore -e -d restored), $dump ], 'restore');
	is_deeply(contents($server->session('restored')), $before, 'the dump has every row');

	my $fresh = definitions($server, 'fresh');
	ok((grep { /^GRANT ALL ON FUNCTION public.snowflake_advance.* TO app;/ } @{$fresh}),
		'the comparison sees a user\'s grant');
	is_deeply(definitions($server, $_), $fresh, "$_ is as fresh") for qw(updated restored);
	return;
}

sub owner_updates
{
	my ($release) = @_;
	my @defaults = map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO guest, pg_database_owner" }
	  qw(SCHEMAS TABLES ROUTINES);
	my $schema = q{SCHEMA "My ids"};

	database($_, "CREATE $schema", @defaults) for qw(odd_fresh odd_updated);
	$server->session('odd_fresh', 'user=app')->sql("CREATE EXTENSION snowflake_id $schema");
	$server->session('odd_updated', 'user=app options=-csearch_path=')
	  ->sql(create($release) . " $schema; $update");
	is_deeply(
		definitions($server, 'odd_updated'),
		definitions($server, 'odd_fresh'),
		'the result is as fresh');
	is( $server->sql(
			"SELECT count(*) FROM pg_proc, aclexplode(proacl) WHERE grantee = 'guest'::regrole",
			'odd_updated'),
		0,
		'and no routine took the default privileges');
	return;
}

sub updates_under_load
{
	my ($release) = @_;
	my $session = database('busy', create($release));
	use_extension($session, $release);
	my $load = Load->start(
		3,
		sub { $server->session('busy') },
		'INSERT INTO posts SELECT FROM generate_series(1, 20) RETURNING id');
	$session->sql($update);
	my $rows = $session->sql('SELECT count(*) FROM posts');
	$session->await("SELECT count(*) > $rows + 1000 FROM posts");
	is($load->stop->errors, '', 'no insert fails');
	are_distinct([ $load->ids ], 'no repeat');
	return;
}

$server->sql('CREATE ROLE app LOGIN; CREATE ROLE guest');
for my $release (released_versions())
{
	subtest "$release: updated, fresh and restored databases are the same", \&is_as_fresh, $release;
	subtest "$release: an owner updates, in an odd schema, beside default privileges",
	  \&owner_updates, $release;
	subtest "$release: under load", \&updates_under_load, $release;
}

done_testing();
