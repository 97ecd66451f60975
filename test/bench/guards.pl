#!/usr/bin/perl
# What the guards cost a statement that they have nothing against.
use strict;
use warnings;

use Bench qw(entrants milliseconds race rounds start_server);

my ($server, $session) = start_server();

$session->sql($_) for <<'SQL', 'VACUUM ANALYZE', 'CREATE DATABASE bare';
CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5));
INSERT INTO posts SELECT snowflake_encode(timestamptz '2026-01-01' + g * interval '10 s', 5, 0) FROM generate_series(1, 100000) g;
SQL

# The first entrant reads the same rows, and calls nothing that would bring in the guards.
my $count = 'SELECT count(*) FROM posts WHERE';
my ($from, $to) = $session->sql(
	"SELECT snowflake_lower_bound(unnest('{2026-01-05 00:00, 2026-01-05 01:00}'::timestamptz[]))");
race(
	'A search for one hour, planned and run 200 times',
	['ms'],
	entrants(
		sub { milliseconds("$_[0];" x 200) },
		'the range of IDs as numbers' => "$count id >= $from AND id < $to",
		'snowflake_between' =>
		  "$count snowflake_between(id, '2026-01-05 00:00', '2026-01-05 01:00')",
		'snowflake_timestamp' =>
		  "$count snowflake_timestamp(id) BETWEEN '2026-01-05 00:00' AND '2026-01-05 01:00'"),
	rounds => 10 * rounds() + 1);

my $ddl = <<'SQL';
BEGIN;
CREATE TABLE other (n integer PRIMARY KEY, body text DEFAULT '');
ALTER TABLE other ADD flag boolean DEFAULT false;
CREATE INDEX ON other (body);
ROLLBACK;
SQL
race(
	'Unrelated DDL, 20 times',
	['ms'],
	entrants(
		sub { milliseconds($ddl x 20, @_) },
		'without the extension' => $server->session('bare'),
		'with it' => $session),
	rounds => 10 * rounds() + 1);
