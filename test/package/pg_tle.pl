#!/usr/bin/perl
# The plain edition as a pg_tle extension, on a server that lacks our files.
use strict;
use warnings;

use Build qw(make);
use Checks qw(are_increasing example readme_example);
use Plain qw(owned_database owner_url shell);
use Server;
use Test::More;

make($ENV{TESTDIR}, 'uninstall');
my $server = Server->create('main', bare => 1, conf => 'shared_preload_libraries = pg_tle');
my $insert = 'INSERT INTO posts (id) VALUES (next_snowflake_id()) RETURNING id';
my $owner = owned_database($server, 'tle');

$server->sql('CREATE EXTENSION pg_tle; GRANT pgtle_admin TO owner', 'tle');
isnt($owner->attempt('CREATE EXTENSION snowflake_id'), 'ok', 'the C edition is absent');
$server->safe_psql('tle', example('plain', 'tle'), connstr => owner_url($server, 'tle'));
like(
	$server->safe_psql(
		'tle',
		readme_example() =~ s/CREATE EXTENSION.*//r,
		connstr => owner_url($server, 'tle')),
	qr/^(?:\d+\|\w+\|[^|]+\|5\|\d+\n?){3}\z/m,
	"the README's example runs");

$owner->sql($_)
  for example('plain', 'local'),
  "SELECT snowflake_advance(now() + interval '1 hour', force => true)";
my @ids = $owner->sql($insert);
$server->sql('CREATE DATABASE restored OWNER owner');
shell(
	'pg_dump "$OLD" | psql -v ON_ERROR_STOP=1 "$NEW"',
	OLD => $server->connstr('tle'),
	NEW => $server->connstr('restored'));
are_increasing([ @ids, $server->sql($insert, 'restored') ],
	'a dump carries the state and the local shard');

$owner->sql('DROP TABLE posts; DROP EXTENSION snowflake_id');
is($owner->sql("SELECT to_regnamespace('snowflake_catalog'), to_regtype('snowflake_layout')"),
	'|', 'dropping it leaves nothing');

subtest 'the update from 1.1' => sub {
	make($ENV{RELEASED_TREE}, 'plain');
	$server->sql('CREATE DATABASE released OWNER owner');
	$server->sql('CREATE EXTENSION pg_tle', 'released');
	my $session = $server->session('released', 'user=owner');
	my $run = sub { $server->safe_psql('released', @_, connstr => owner_url($server, 'released')) };

	$run->(example('plain', 'tle') =~ s/`cat /`cat $ENV{RELEASED_TREE}\//r =~ s/'1.4'/'1.1'/r);
	$session->sql(
		"SELECT snowflake_set_local_shard(9), snowflake_advance(now() + interval '1 hour', force => true); CREATE TABLE posts (id bigint)"
	);
	my @before = $session->sql($insert);
	$run->(example('plain', 'tle-update'));
	is($session->sql('SELECT snowflake_catalog.plain_version(), snowflake_local_shard()'),
		'1.4|9', 'keeps the shard');

	$server->sql('CREATE DATABASE copied OWNER owner');
	shell(
		'pg_dump "$OLD" | psql -v ON_ERROR_STOP=1 "$NEW"',
		OLD => $server->connstr('released'),
		NEW => $server->connstr('copied'));
	are_increasing([ @before, $server->sql($insert, 'copied') ],
		'and the position, through a dump too');
	is($server->sql('SELECT snowflake_local_shard()', 'copied'), 9, 'which has the shard');
};

done_testing();
