#!/usr/bin/perl
# How long partition maintenance holds a writer, and how long a large plan takes.
use strict;
use warnings;

use Bench qw(entrants milliseconds race start_server);
use List::Util qw(max sum);
use Time::HiRes qw(time);

my ($server, $session) = start_server();
my ($reader, $maintainer) = map { $server->session } 1, 2;

sub slowest_insert
{
	my ($routine) = @_;
	my $slowest = 0;

	$session->sql(
		"SET client_min_messages = error; SET synchronous_commit = off; DROP TABLE IF EXISTS events;
		 CREATE TABLE events (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
		 CREATE TABLE events_rest PARTITION OF events DEFAULT;
		 SELECT snowflake_create_partitions('events', now() - interval '30 days', now() + interval '2 days', '1 day')"
	);
	$reader->sql('BEGIN; TABLE events');
	$maintainer->start("SELECT $routine");
	for my $release (0, 1)
	{
		my $until = time + ($release ? 1 : 3);
		$reader->sql('COMMIT') if $release;
		$slowest = max($slowest, milliseconds('INSERT INTO events DEFAULT VALUES'))
		  while time < $until;
	}
	$maintainer->finish eq 'ok' or die $maintainer->message, "\n";
	return $slowest;
}

race(
	'The slowest insert, while a routine waits 3 s for a reader and then runs',
	['ms'],
	entrants(
		\&slowest_insert,
		'no routine' => 'NULL',
		'creating 7 partitions' =>
		  "snowflake_create_partitions('events', now(), now() + interval '9 days', '1 day')",
		'dropping 7 partitions' => "snowflake_drop_partitions('events', now() - interval '23 days')"
	));

$session->sql('CREATE SCHEMA many; CREATE TABLE many.t0 (id integer PRIMARY KEY)');
$session->sql(
	"CREATE TABLE many.t$_ (id serial PRIMARY KEY, up integer REFERENCES many.t" . ($_ - 1) . ')')
  for 1 .. 1000;
race(
	'Planning the conversion of 1,000 linked tables',
	['ms'],
	entrants(
		\&milliseconds,
		'a dry run' =>
		  "SELECT FROM snowflake_convert_schema('many', 5, widen => true, dry_run => true)"));

for my $count (200, 2000)
{
	my $drop = sub {
		my ($query) = @_;
		$session->sql($_)
		  for 'DROP TABLE IF EXISTS logs',
		  'CREATE TABLE logs (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id)',
		  "SELECT FROM snowflake_create_partitions('logs', '2025-06-01', timestamptz '2025-06-01' + '$count hours', '1 hour')",
		  "INSERT INTO logs SELECT lower(ids) FROM snowflake_partitions('logs')";
		return milliseconds(scalar $server->sql($query), $server->session);
	};
	race(
		"Dropping $count partitions",
		['ms'],
		entrants(
			$drop,
			'DROP TABLE' =>
			  q{SELECT 'DROP TABLE ' || string_agg(partition::text, ', ') FROM snowflake_partitions('logs')},
			'snowflake_drop_partitions' =>
			  q{SELECT $$SELECT FROM snowflake_drop_partitions('logs', '2026-01-01')$$}),
		rounds => 3);
}

my %sized;
for my $count (5, 5000)
{
	$session->sql("CREATE DATABASE of_$count");
	my $client = $sized{"$count tables"} = $server->session("of_$count");
	$client->sql(
		"CREATE EXTENSION snowflake_id; SET synchronous_commit = off; CREATE FUNCTION other() RETURNS bigint RETURN 1"
	);
	$client->sql("CREATE TABLE t$_ (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5))")
	  for 1 .. $count;
}
my %statements = (
	'Backdating' =>
	  "INSERT INTO t1 VALUES (snowflake_backdated_id('t1', 'id', now() - interval '1 day', 8191))",
	'Replacing an unrelated function' =>
	  'CREATE OR REPLACE FUNCTION other() RETURNS bigint RETURN 1');
for my $title (sort keys %statements)
{
	race(
		"$title, in 100 statements",
		['ms'],
		entrants(
			sub {
				my ($client) = @_;
				sum map { milliseconds($statements{$title}, $client) } 1 .. 100;
			},
			map { $_ => $sized{$_} } sort keys %sized),
		rounds => 11);
}
