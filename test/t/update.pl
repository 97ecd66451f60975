#!/usr/bin/perl
# ALTER EXTENSION UPDATE from the released script, under the current library.
use strict;
use warnings;

use Checks qw(are_distinct example);
use Fixture qw(contents definitions use_extension);
use Load;
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $server = Server->create('main', bare => 1, conf => 'snowflake_id.owner = east');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $released = "CREATE EXTENSION snowflake_id VERSION '1.0'";
my $update = 'ALTER EXTENSION snowflake_id UPDATE';

sub database
{
	my ($name, @statements) = @_;
	$server->sql("CREATE DATABASE $name OWNER app");
	my $session = $server->session($name);
	$session->sql($_) for @statements;
	return $session;
}

$server->sql('CREATE ROLE app LOGIN; CREATE ROLE guest');

subtest 'updated, fresh and restored databases are the same' => sub {
	use_extension(database('fresh', 'CREATE EXTENSION snowflake_id'));
	my $updated = database('updated', $released);
	use_extension($updated);
	my $before = contents($updated);

	is($server->script(example('upgrading', 'update'), database => 'updated'),
		'1.1', 'the update runs');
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
};

subtest 'an owner updates, in an odd schema, beside default privileges' => sub {
	my @defaults = map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO guest, pg_database_owner" }
	  qw(SCHEMAS TABLES ROUTINES);
	my $schema = q{SCHEMA "My ids"};

	database($_, "CREATE $schema", @defaults) for qw(odd_fresh odd_updated);
	$server->session('odd_fresh', 'user=app')->sql("CREATE EXTENSION snowflake_id $schema");
	$server->session('odd_updated', 'user=app options=-csearch_path=')
	  ->sql("$released $schema; $update");
	is_deeply(
		definitions($server, 'odd_updated'),
		definitions($server, 'odd_fresh'),
		'the result is as fresh');
	is( $server->sql(
			"SELECT count(*) FROM pg_proc, aclexplode(proacl) WHERE grantee = 'guest'::regrole",
			'odd_updated'),
		0,
		'and no routine took the default privileges');
};

subtest 'under load' => sub {
	my $session = database('busy', $released);
	use_extension($session);
	my $load = Load->start(
		3,
		sub { $server->session('busy') },
		'INSERT INTO posts SELECT FROM generate_series(1, 20) RETURNING id');
	$session->sql($update);
	my $rows = $session->sql('SELECT count(*) FROM posts');
	$session->await("SELECT count(*) > $rows + 1000 FROM posts");
	is($load->stop->errors, '', 'no insert fails');
	are_distinct([ $load->ids ], 'no repeat');
};

done_testing();
