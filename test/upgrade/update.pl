#!/usr/bin/perl
# Databases that an earlier release made, brought up to this one.
use strict;
use warnings;

use Build qw(current_version install_current install_released);
use Checks qw(are_distinct are_increasing example);
use Fixture qw(contents definitions use_extension);
use Load;
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $create = 'CREATE EXTENSION snowflake_id';
my $update = 'ALTER EXTENSION snowflake_id UPDATE';

install_released();
my $server = Server->create(
	'main',
	bare => 1,
	conf => "snowflake_id.owner = east\nclient_min_messages = warning");

sub database
{
	my ($name, @statements) = @_;
	$server->sql("CREATE DATABASE $name OWNER app");
	my $session = $server->session($name);
	$session->sql($_) for @statements;
	return $session;
}

# Its owner installs the extension, in an odd schema and beside default privileges.
sub odd_database
{
	my ($name) = @_;
	database(
		$name,
		'CREATE SCHEMA "My ids"',
		map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO guest, pg_database_owner" }
		  qw(SCHEMAS TABLES ROUTINES));
	return $server->session($name, 'user=app')->sql(qq{$create SCHEMA "My ids"});
}

$server->sql('CREATE ROLE app LOGIN; CREATE ROLE guest');
use_extension(database($_, $create), $ENV{RELEASE}) for qw(busy updated);
odd_database('odd_updated');
my $stored = contents($server->session('updated'));
my @stored_ids = $server->sql('SELECT id FROM events ORDER BY id', 'updated');
$server->command_ok([ qw(pg_dump -Fc -f), $dump, 'updated' ], 'dump');
my @all_ids = (@stored_ids, $server->session('updated')->mint(5, 1000));
$server->stop('immediate');

install_current();
$server->start;
use_extension(database('fresh', $create), $ENV{RELEASE});
my $fresh = definitions($server, 'fresh');
ok((grep { /^GRANT ALL ON FUNCTION public.snowflake_advance.* TO app;/ } @{$fresh}),
	"the comparison sees a user's grant");

subtest 'its data directory' => sub {
	$server->restart;
	$server->rewind_clock_to($all_ids[-1], -0.2);
	my $session = $server->session('updated');

	are_increasing([ @all_ids, $session->mint(5) ], 'repeats no ID after its crash');
	is_deeply(contents($session), $stored, 'opens whole');
	is($server->script(example('upgrading', 'update'), database => 'updated'),
		current_version(), 'takes the update');
	is_deeply(contents($session), $stored, 'which changes no row');
	is($session->sql('SELECT can_mint FROM health'), 't', 'a view on the status works');
	is_deeply(definitions($server, 'updated'), $fresh, 'and all is as in a fresh database');
};

subtest 'its dump' => sub {
	database('restored');
	$server->command_ok([ qw(pg_restore -e -d restored), $dump ], 'restores');
	$server->restart;
	$server->rewind_clock_to($stored_ids[-1], -0.2);
	are_increasing([ @stored_ids, $server->session('restored')->mint(5) ], 'repeats no ID');
	is_deeply(contents($server->session('restored')), $stored, 'has every row');
	is_deeply(definitions($server, 'restored'), $fresh, 'and is as a fresh database');
};

$server->shift_clock(0);

subtest 'an update by the owner' => sub {
	odd_database('odd_fresh');
	$server->session('odd_updated', 'user=app options=-csearch_path=')->sql($update);
	is_deeply(definitions($server, 'odd_updated'), definitions($server, 'odd_fresh'),
		'is as fresh');
	is( $server->sql(
			"SELECT count(*) FROM pg_proc, aclexplode(proacl) WHERE grantee = 'guest'::regrole",
			'odd_updated'),
		0,
		'and no routine took the default privileges');
};

subtest 'an update under load' => sub {
	my $session = $server->session('busy');
	my $load = Load->start(
		3,
		sub { $server->session('busy') },
		'INSERT INTO posts SELECT FROM generate_series(1, 20) RETURNING id');
	$session->sql($update);
	my $rows = $session->sql('SELECT count(*) FROM posts');
	$session->await("SELECT count(*) > $rows + 1000 FROM posts");
	is($load->stop->errors, '', 'fails no insert');
	are_distinct([ $load->ids ], 'and repeats no ID');
};

done_testing();
