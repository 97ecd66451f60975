#!/usr/bin/perl
# The manual's ways to choose a shard, to page, and to wrap the call.
use strict;
use warnings;

use Checks qw(example);
use Digest::MD5 qw(md5);
use Server;
use Test::More;

my $server = Server->create('main');
my $session = $server->session;

$session->sql(<<'SQL');
CREATE TABLE users (id bigint PRIMARY KEY);
CREATE TABLE photos (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1), user_id bigint REFERENCES users);
SQL

$session->sql('INSERT INTO photos SELECT FROM generate_series(1, 50)');

subtest 'paging' => sub {
	my @seen = ('9223372036854775807');
	push @seen, split /\n/, $server->script(example('clients', 'page'), last_seen => $seen[-1])
	  for 1 .. 3;
	is_deeply(
		[ @seen[ 1 .. $#seen ] ],
		[ $session->sql('SELECT id FROM photos ORDER BY id DESC') ],
		'pages cover every row once');

	my $slow = $session->sql('BEGIN; INSERT INTO photos DEFAULT VALUES RETURNING id');
	my $cursor = $server->sql('INSERT INTO photos DEFAULT VALUES RETURNING id');
	$session->sql('COMMIT');
	cmp_ok($slow, '<', $cursor, 'a later commit can land below a feed\'s cursor');
};

subtest 'a shard from a uuid or text' => sub {
	$session->sql(example('recipes', 'text-key') =~ s/^SELECT.*//msr);
	for my $key ('', 'a tenant', "caf\xc3\xa9", '0190a6b2-7c3d-7e4f-8a5b-6c7d8e9f0a1b')
	{
		is( $server->script("SELECT shard_for_text(:'key', 2000)", key => $key),
			$session->sql('SELECT snowflake_shard_for(' . unpack('q>', md5($key)) . ', 2000)'),
			"can be computed elsewhere for '$key'");
	}

	# These share their leading digits, as time-ordered UUIDs do.
	is($session->sql(<<'SQL'), '16|t', 'and is spread evenly');
SELECT count(*), bool_and(n BETWEEN 900 AND 1100) FROM (
	SELECT count(*) AS n FROM generate_series(1, 16000) g
	GROUP BY shard_for_text(lpad(to_hex(g), 32, '0')::uuid::text, 16)) shards
SQL

	my $uuid = '0190A6B2-7C3D-7E4F-8A5B-6C7D8E9F0A1B';
	my $id =
	  $server->script(example('recipes', 'text-key') =~ s/.*^(?=SELECT)//msr, tenant => $uuid);
	is($session->sql("SELECT snowflake_shard($id) = shard_for_text(lower('$uuid'), 16)"),
		't', 'a uuid counts in its lowercase form');
};

subtest 'the wrapper' => sub {
	$session->sql(example('clients', 'wrapper'));
	like(
		$session->sql('EXPLAIN VERBOSE SELECT next_id()'),
		qr/Output: next_snowflake_id\(5, 'classic'/,
		'is inlined');

	my $insert =
	  'INSERT INTO notes SELECT FROM generate_series(1, 2) RETURNING snowflake_shard(id, \'classic\')';
	$session->sql('CREATE TABLE notes (id bigint PRIMARY KEY DEFAULT next_id())');
	$session->sql(example('clients', 'wrapper') =~ s/CREATE/CREATE OR REPLACE/r =~ s/\b5\b/6/r);
	is($session->sql($insert), "6\n6", 'can be replaced to change the shard');
	$session->sql('ALTER FUNCTION next_id IMMUTABLE');
	is($session->attempt($insert), '23505', 'and repeats an ID if it is not volatile');
};

done_testing();
