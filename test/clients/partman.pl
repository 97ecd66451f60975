#!/usr/bin/perl
# The manual's recipe for pg_partman.
use strict;
use warnings;

use Checks qw(example);
use Server;
use Test::More;

my $server = Server->create('main');
my $session = $server->session;
my $days_ahead = "SELECT max(end_at)::date - current_date FROM snowflake_partitions('clicks')";

$session->sql('CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman');

# The manual is written for version 5.  Version 4 takes one more argument.
my $recipe = example('partitions', 'partman');
$recipe =~ s/'id', /'id', 'native', /
  if $session->sql(q{SELECT extversion < '5' FROM pg_extension WHERE extname = 'pg_partman'}) eq
  't';
$server->script($recipe);
is( $session->sql(
		"SELECT count(*), bool_and(start_at = start_at::date AND end_at = start_at + '1 day') FROM snowflake_partitions('clicks') WHERE ids IS NOT NULL"
	),
	'15|t',
	'each partition is one day');

$server->shift_clock(10 * 86_400);
$session->sql($_) for 'INSERT INTO clicks DEFAULT VALUES', 'SELECT partman.run_maintenance()';
is($session->sql('SELECT count(*) FROM clicks_default'), 0, 'a later row finds its partition');
is($session->sql($days_ahead), 15, 'and maintenance keeps ahead of it');
is( $session->sql(
		"SELECT count(*) FROM snowflake_drop_partitions('clicks', now() - interval '3 days')"),
	7,
	'retention drops the old ones');
is($session->attempt('SELECT partman.run_maintenance()'), 'ok', 'which does not upset pg_partman');

done_testing();
