#!/usr/bin/perl
# Decoding and searching by time, beside a stored and indexed created_at.
use strict;
use warnings;

use Bench qw(entrants milliseconds race rounds start_server);

my ($server, $session) = start_server();

# A million rows, ten seconds apart, so that a day has 8,640.
$session->sql($_) for <<'SQL', 'VACUUM ANALYZE';
CREATE TABLE posts (id bigint PRIMARY KEY, body text);
CREATE TABLE stamped (id bigint PRIMARY KEY, created_at timestamptz, body text);
INSERT INTO stamped SELECT snowflake_encode(t, 5, 0), t, 'hello'
FROM generate_series(1, 1000000) g, LATERAL (SELECT timestamptz '2026-01-01' + g * interval '10 s') s (t);
CREATE INDEX ON stamped (created_at);
INSERT INTO posts SELECT id, body FROM stamped;
SQL

sub size_of
{
	my ($query) = @_;
	my ($table) = $query =~ /FROM (\w+)/;
	return $session->sql("SELECT pg_total_relation_size('$table') / 1e6");
}

race(
	'The time of one million rows',
	[ 'ms', 'Table and indexes, MB' ],
	entrants(
		sub { return (milliseconds(@_), size_of(@_)) },
		'snowflake_timestamp(id)' => 'SELECT count(snowflake_timestamp(id)) FROM posts',
		'snowflake_decode(id) in FROM' =>
		  'SELECT count(generated_at) FROM posts, snowflake_decode(id)',
		'created_at' => 'SELECT count(created_at) FROM stamped'),
	rounds => 4 * rounds() + 1);

my $count = 'SELECT count(*) FROM';
my $day = "BETWEEN '2026-03-02' AND '2026-03-03'";
race(
	'A search for one day of a million rows, 20 times',
	['ms'],
	entrants(
		sub { milliseconds("$_[0];" x 20) },
		'snowflake_between' =>
		  "$count posts WHERE snowflake_between(id, '2026-03-02', '2026-03-03')",
		'snowflake_timestamp(id)' => "$count posts WHERE snowflake_timestamp(id) $day",
		'(snowflake_decode(id)).generated_at' =>
		  "$count posts WHERE (snowflake_decode(id)).generated_at $day",
		'snowflake_decode(id) in FROM' =>
		  "$count posts, snowflake_decode(id) WHERE generated_at $day",
		'open at one end' =>
		  "$count posts WHERE (snowflake_decode(id)).generated_at < '2026-01-02'",
		'created_at' => "$count stamped WHERE created_at $day"),
	rounds => 6 * rounds() + 1);
