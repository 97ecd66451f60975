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

# The twin's column has no default, so it is taken to hold no undated number, and gets no check.
$session->sql($_) for <<'SQL', 'VACUUM ANALYZE';
CREATE TABLE checked (LIKE posts INCLUDING ALL);
INSERT INTO checked SELECT snowflake_encode(now() - g * interval '10 s', 5, 0) FROM generate_series(1000000, 1, -1) g;
CREATE TABLE twin (id bigint PRIMARY KEY);
INSERT INTO twin TABLE checked;
SQL
my @tables = ('with no check' => 'twin', 'with the check' => 'checked');
my $hour = "now() - interval '1 day', now() - interval '23 hours'";
my %searches = (
	'constant limits' => join(', ', map { "'$_'" } split /[|]/, $session->sql("SELECT $hour")),
	'limits from now()' => $hour);
for my $limits (sort keys %searches)
{
	race(
		"The check of undated numbers: a search for one hour with $limits, 200 times",
		['ms'],
		entrants(
			sub {
				milliseconds(
					"SELECT count(*) FROM $_[0] WHERE snowflake_between(id, $searches{$limits});" x
					  200);
			},
			@tables),
		rounds => 10 * rounds() + 1);
}
race(
	'The check of undated numbers: deleting a million rows by time',
	['ms'],
	entrants(
		sub {
			$session->sql("VACUUM $_[0]");
			milliseconds(
				"BEGIN; DELETE FROM $_[0] WHERE snowflake_timestamp(id) < now() - interval '1 s'; ROLLBACK"
			);
		},
		@tables),
	rounds => 2 * rounds() + 1);
race(
	'The check of undated numbers: storing the daily counts of a million rows',
	['ms'],
	entrants(
		sub {
			milliseconds(
				"BEGIN; CREATE TABLE daily AS SELECT snowflake_timestamp(id)::date, count(*) FROM $_[0] GROUP BY 1; ROLLBACK"
			);
		},
		@tables),
	rounds => 2 * rounds() + 1);

race(
	'Planning constant calls of snowflake_encode',
	['Microseconds for each'],
	entrants(
		sub {
			my $calls = join ', ',
			  map { "(snowflake_encode('2026-01-01', $_ / 1000, $_ % 1000))" } 1 .. $_[0];
			return 1000 * milliseconds("EXPLAIN VALUES $calls") / $_[0];
		},
		'1,000 calls' => 1000,
		'30,000 calls' => 30_000));

# The hooks are installed in the first connection only.
my $join = 'SELECT count(*) FROM twin a JOIN twin b USING (id) WHERE a.id = 1;';
race(
	'A join that uses no ID, planned and run 200 times',
	['ms'],
	entrants(
		sub { milliseconds($join x 200, @_) },
		'with no hooks' => $server->session,
		'with them' => $session),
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
