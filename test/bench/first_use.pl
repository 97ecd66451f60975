#!/usr/bin/perl
# The first call in a database of many empty tables, in both editions.
use strict;
use warnings;

use Bench qw(entrants milliseconds race start_server);
use PostgreSQL::Test::Utils qw(slurp_file);

my ($server, $session) = start_server();
my $tables = 4000;
my %install =
  (native => 'CREATE EXTENSION snowflake_id', plain => slurp_file('snowflake_id_plain.sql'));

for my $edition (keys %install)
{
	$session->sql("CREATE DATABASE $edition");
	my $template = $server->session($edition);
	$template->sql($install{$edition});
	$template->sql("CREATE TABLE t$_ (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5))")
	  for 1 .. $tables;
}

race(
	"The first call, with $tables empty tables",
	[ 'ms', 'Microseconds for each table' ],
	entrants(
		sub {
			$session->sql($_)
			  for 'DROP DATABASE IF EXISTS copy', "CREATE DATABASE copy TEMPLATE $_[0]";
			my $ms = milliseconds('INSERT INTO t1 DEFAULT VALUES', $server->session('copy'));
			return ($ms, 1000 * $ms / $tables);
		},
		'C edition' => 'native',
		'plain edition' => 'plain'));
