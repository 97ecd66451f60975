#!/usr/bin/perl
# The manual's recipes for keys of other types, for sentinels, and for PostgREST's JSON.
use strict;
use warnings;

use Checks qw(example);
use Server;
use Test::More;

my $server = Server->create('main');
my $session = $server->session;

for my $type (qw(numeric text))
{
	$session->sql(
		"DROP TABLE IF EXISTS imports; CREATE TABLE imports (id $type PRIMARY KEY);
		 INSERT INTO imports SELECT snowflake_encode(now() - n * interval '25 hours', 1, 0) FROM generate_series(0, 9) n"
	);
	is($session->attempt('SELECT snowflake_timestamp(id) FROM imports'),
		'42883', "$type needs the cast");
	is(scalar(() = $server->script(example('recipes', 'other-types')) =~ /^\d+[|]2/gm),
		1, 'with which it is read and searched');

	my ($search) = example('recipes', 'other-types') =~ /^(SELECT.*)/ms;
	like($session->sql("SET enable_seqscan = off; EXPLAIN $search"),
		qr/Index Cond/, 'through the index');

	$server->script(example('recipes', 'retype'));
	$session->sql('INSERT INTO imports DEFAULT VALUES');
	is($session->sql('SELECT count(*), snowflake_shard(max(id)) FROM imports'),
		'11|5', 'and it converts');
}

$session->sql(
	'CREATE TABLE likes AS SELECT unnest(ARRAY[-99, 0, next_snowflake_id(1)]) AS post_id');
is($session->attempt('SELECT snowflake_timestamp(post_id) FROM likes'),
	'22003', 'a sentinel is no ID');
like(
	$server->script(example('recipes', 'sentinels')),
	qr/\A-99[|]\n0[|]\n\d+[|]2[^\n]+\z/,
	'but can be passed over');

$session->sql('CREATE TABLE photos AS SELECT next_snowflake_id(1) AS id, text \'a\' AS caption');
$server->script(example('javascript', 'postgrest'));
is($session->sql("SELECT json_typeof(json_agg(p) -> 0 -> 'id') FROM $_->[0] p"),
	$_->[1], "$_->[0] gives a $_->[1]")
  for [qw(photos number)], [qw(api_photos string)];

done_testing();
