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

# The recipe that Instagram published, written from its description.  It repeats IDs above 1,024 in a millisecond.
$session->sql(<<'SQL');
CREATE FUNCTION instagram_id(OUT id bigint) LANGUAGE plpgsql AS $$
DECLARE
	counted bigint;
	ms bigint;
BEGIN
	SELECT nextval('counter') % 1024 INTO counted;
	SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO ms;
	id := (ms - 1314220021721) << 23;
	id := id | (5 << 10);
	id := id | counted;
END
$$
SQL

for my $protocol (qw(simple prepared))
{
	for my $clients (1, 8, 64)
	{
		race(
			"Plain edition: single-row inserts, pgbench -M $protocol -c $clients",
			[ 'Rows/s', 'p99, ms' ],
			entrants(
				sub {
					new_table(@_);
					return pgbench("INSERT INTO posts (body) VALUES ('hello')", $clients, 2,
						$protocol);
				},
				@rivals,
				"Instagram's function" => 'instagram_id()'));
	}
}
