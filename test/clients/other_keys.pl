#!/usr/bin/perl
# The manual's recipes for keys of other types, and for PostgREST's JSON.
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

$session->sql(<<'SQL');
CREATE TABLE photos (id bigint PRIMARY KEY, caption text);
INSERT INTO photos VALUES (999, 'old'), (999999999999999999, 'new'), (1000000000000000000, 'newest'), (5, 'hidden');
CREATE ROLE anon;
ALTER TABLE photos ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON photos USING (caption <> 'hidden');
SQL
$server->script(example('javascript', 'postgrest'));
is($session->sql("SELECT json_typeof(json_agg(p) -> 0 -> 'id') FROM $_->[0] p"),
	$_->[1], "$_->[0] gives a $_->[1]")
  for [qw(photos number)], [qw(api_photos string)];

my $page = q{SELECT caption FROM api_photos WHERE id < '1000000000000000000' ORDER BY id DESC};
like($session->sql("EXPLAIN $page"), qr/Index Cond/, 'the index serves a page');
$session->sql('GRANT SELECT ON photos, api_photos TO anon; SET ROLE anon');
is($session->sql('SELECT caption FROM api_photos ORDER BY id DESC'),
	"newest\nnew\nold", 'the view sorts as numbers do, and heeds the policy');
is($session->sql($page), "new\nold", 'and so does a page');

done_testing();
