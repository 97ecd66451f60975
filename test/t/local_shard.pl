#!/usr/bin/perl
# One default on every server, with a setting each and no grants.
use strict;
use warnings;

use Checks qw(are_distinct example);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;
use Time::Piece;

my ($east, $west) = map { Server->create($_) } qw(east west);
my $insert = 'INSERT INTO notes DEFAULT VALUES RETURNING snowflake_shard(id)';

$_->script(example('many-servers', 'local-table')) for $east, $west;

subtest 'with no shard' => sub {
	$east->sql($_) for 'CREATE DATABASE "my db"', 'CREATE ROLE guest LOGIN';
	my $session = $east->session("'my db'");
	$session->sql('CREATE EXTENSION snowflake_id');
	is($session->attempt('SELECT next_snowflake_id()'), '55S03', 'it refuses');
	$east->sql($session->message =~ /running: (.*)/);
	is($east->sql('SELECT snowflake_shard(next_snowflake_id())', "'my db'"),
		1, 'until the hint is followed');

	my $guest = $east->session('postgres', 'user=guest options=-csnowflake_id.shard=9');
	is($guest->attempt('SELECT next_snowflake_id()'),
		'55S03', 'a role cannot choose one before the library loads');
	is($guest->attempt('SET snowflake_id.shard = 9'), '42501', 'nor after');
};

subtest 'a setting each' => sub {
	my $session = $east->session;
	is($session->attempt($insert), '55S03', "another database's setting does not count");
	$east->script(example('many-servers', 'set-shard'), shard => 0);
	$west->script(example('many-servers', 'set-shard'), shard => 2);
	is(join(' ', $session->sql($insert), $west->sql($insert)),
		'0 2', 'takes effect on open connections too');

	$_->freeze_clock(gmtime(time + 10)->strftime('%F %T.000')) for $east, $west;
	are_distinct(
		[ map { $_->sql('SELECT next_snowflake_id() FROM generate_series(1, 500)') } $east, $west ],
		'no repeat in one millisecond');
	$_->shift_clock(20) for $east, $west;

	is($session->sql("SET snowflake_id.shard = 7; $insert"), 7, 'a superuser may change it');
	is($session->attempt("SET snowflake_id.shard = 8192; $insert"), '22003', 'within the layout');
};

subtest 'a staging copy of a database with grants' => sub {
	my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';

	$east->configure('snowflake_id.owner', 'east');
	$east->sql("SELECT snowflake_grant_shards('east', 30, 30, now())");
	is($east->sql($insert), 30, 'grants come before the setting');

	my $staging = Server->create('staging', bare => 1, clock => 30);
	$east->command_ok([ qw(pg_dump -f), $dump ], 'dump');
	$staging->script(slurp_file($dump));
	is($staging->attempt($insert), '55S03', 'refuses');
	$staging->script(example('grants', 'forget'), shard => 99);
	is($staging->sql($insert), 99, 'until the recipe is followed');
};

subtest 'conversion with no shard' => sub {
	$west->sql('CREATE TABLE plain (id bigserial); CREATE TABLE small (id bigserial)');
	my $convert = "SELECT cardinality(statements) FROM snowflake_convert_column('plain', 'id'),
		snowflake_convert_column('small', 'id', layout => 'js') s (a, b, c) WHERE cardinality(a) = cardinality(statements)";

	is(join(' ', map { $west->sql($convert) } 1, 2), '2 0', 'is done once');
	is($west->sql('INSERT INTO plain DEFAULT VALUES RETURNING snowflake_shard(id)'),
		2, 'and uses the local shard');
	is($west->sql("INSERT INTO small DEFAULT VALUES RETURNING snowflake_shard(id, 'js')"),
		2, 'in any layout');
};

done_testing();
