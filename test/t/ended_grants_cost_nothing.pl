#!/usr/bin/perl
# Grants and assignments that have ended add nothing to the work.
use strict;
use warnings;

use Server;
use Test::More;

my $server = Server->create('main', conf => 'snowflake_id.owner = east');

$server->sql(
	"INSERT INTO snowflake_catalog.grants
	 SELECT 'east', g % 4, g % 4, t, t + '1 s' FROM generate_series(1, 30000) g, LATERAL (SELECT now() - g * interval '1 min') s (t);
	 INSERT INTO snowflake_catalog.assignments
	 SELECT id, current_user, 'east', first_shard, last_shard, valid_from, valid_until, true FROM snowflake_catalog.grants;
	 ANALYZE");

# Runs the statement on a new connection, and counts the pages that it read, of over 300.
sub reads_few_pages
{
	my ($statement, $outcome) = @_;
	my $session = $server->session;

	$session->sql("BEGIN; SAVEPOINT before");
	is($session->attempt($statement), $outcome // 'ok', $statement);
	$session->sql('ROLLBACK TO before') if $outcome;
	cmp_ok(
		$session->sql(
			"SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relnamespace = 'snowflake_catalog'::regnamespace AND relname <> 'mark'"
		),
		'<', 100,
		'reads few pages');
	return $session->sql('COMMIT');
}

reads_few_pages('SELECT next_snowflake_id(1)', '55S03');
reads_few_pages($_)
  for "SELECT snowflake_grant_shards('east', 0, 3, now())",
  'SELECT next_snowflake_id(snowflake_local_shard())',
  'SELECT snowflake_status()',
  ('SELECT snowflake_catalog.end_grants(0, 3)') x 2,
  ( "SELECT snowflake_catalog.assign_shards('00000000-0000-0000-0000-000000000001', 'east', 4, '1 hour')"
  ) x 2,
  "SELECT snowflake_evict('east', now())";

done_testing();
