#!/usr/bin/perl
# The plain SQL edition, against a sequence.
use strict;
use warnings;

use Bench qw(entrants milliseconds new_table pgbench race rounds start_server);
use PostgreSQL::Test::Utils qw(slurp_file);

my ($server, $session) = start_server();
my @rivals = ('nextval()' => "nextval('counter')", 'plain edition' => 'next_snowflake_id(5)');

$session->sql($_)
  for 'DROP EXTENSION snowflake_id', slurp_file('snowflake_id_plain.sql'),
  'CREATE SEQUENCE counter';

my %series = (
	'the select list' => '(SELECT generate_series(1, 50000)) s',
	FROM => 'generate_series(1, 50000)');
for my $place (sort keys %series)
{
	race(
		"Plain edition: 50,000 calls, with the series in $place",
		['ms'],
		entrants(
			sub { milliseconds("SELECT count($_[0]) FROM $series{$place}") }, @rivals,
			'a preset' => "next_snowflake_id(5, 'classic')",
			'a custom layout' => "next_snowflake_id(5, 'epoch=2015-01-01')"),
		rounds => 2 * rounds() + 1);
}

race(
	'Plain edition: one call for ten IDs',
	['ms'],
	entrants(
		sub { milliseconds("SELECT * FROM $_[0]") },
		'nextval()' => "(SELECT nextval('counter') FROM generate_series(1, 10)) s",
		'plain edition' => 'next_snowflake_ids(5, 10)',
		'with a layout' => "next_snowflake_ids(5, 10, 'classic')"),
	rounds => 4 * rounds() + 1);

race(
	'Plain edition: INSERT of 200,000 rows with a primary key',
	[ 'ms', 'WAL, MB' ],
	entrants(
		sub {
			new_table(@_);
			my $before = $session->sql('SELECT pg_current_wal_insert_lsn()');
			return (
				milliseconds(
					"INSERT INTO posts (body) SELECT 'hello' FROM generate_series(1, 200000)"),
				$session->sql("SELECT (pg_current_wal_insert_lsn() - '$before') / 1e6"));
		},
		@rivals));

for my $clients (1, 8, 64)
{
	race(
		"Plain edition: single-row inserts, pgbench -c $clients",
		[ 'Rows/s', 'p99, ms' ],
		entrants(
			sub { new_table(@_); pgbench("INSERT INTO posts (body) VALUES ('hello')", $clients, 2) }
			,
			@rivals));
}
