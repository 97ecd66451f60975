#!/usr/bin/perl
# What a database owner and an ordinary role can do with a trusted extension.
use strict;
use warnings;

use Server;
use Test::More;

my $server = Server->create('main', bare => 1);
$server->sql($_)
  for 'CREATE ROLE app LOGIN', 'CREATE ROLE guest LOGIN',
  'CREATE ROLE watcher LOGIN IN ROLE pg_monitor', 'CREATE DATABASE app OWNER app';
my $owner = $server->session('app', 'user=app');
my $guest = $server->session('app', 'user=guest');

subtest 'snowflake_catalog may exist, if it is empty' => sub {
	is( $owner->attempt(
			'CREATE SCHEMA snowflake_catalog CREATE TABLE mark (); CREATE EXTENSION snowflake_id'),
		'42P06',
		'not with something in it');
	is( $owner->attempt(
			'CREATE SCHEMA snowflake_catalog; CREATE EXTENSION snowflake_id SCHEMA snowflake_catalog'
		),
		'3F000',
		'nor as the target');
	$owner->sql('CREATE SCHEMA snowflake_catalog');
};

# The script runs as a superuser, whose default privileges must not apply.
$server->sql("ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO guest", 'app')
  for qw(SCHEMAS TABLES ROUTINES);

# Lookalikes in the target schema, which neither the script nor a routine may use.
$owner->sql(
	q{CREATE FUNCTION trap(name, text) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
	  CREATE FUNCTION trap(oid, regclass) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 1';
	  CREATE OPERATOR = (LEFTARG = name, RIGHTARG = text, FUNCTION = trap);
	  CREATE OPERATOR = (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = trap);
	  CREATE FUNCTION format(text, text, text) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
	  CREATE FUNCTION gen_random_uuid() RETURNS uuid LANGUAGE sql AS 'SELECT (1 / 0)::text::uuid';
	  CREATE FUNCTION snowflake_lower_bound(timestamptz) RETURNS bigint LANGUAGE sql AS 'SELECT 1 / 0';
	  SET search_path = public, pg_catalog});
is($owner->attempt('CREATE EXTENSION snowflake_id'), 'ok', 'the owner installs');
is($owner->sql('SHOW search_path'), 'public, pg_catalog', 'its path is kept');
is($owner->attempt($_), '42501', "but cannot $_")
  for 'ALTER SCHEMA snowflake_catalog RENAME TO mine',
  'CREATE TABLE snowflake_catalog.mine ()',
  'ALTER TABLE snowflake_catalog.mark DISABLE TRIGGER ALL',
  'SELECT snowflake_reset_mark()';

$server->sql('ALTER DATABASE app SET snowflake_id.owner = east');
$owner = $server->session('app', 'user=app options=-csearch_path=public,pg_catalog');
$owner->sql(
	'CREATE TABLE posts (id serial); CREATE TABLE events (id bigint) PARTITION BY RANGE (id)');
is($owner->attempt($_), 'ok', "the owner can $_")
  for "SELECT snowflake_convert_column('posts', 'id', 1, widen => true)",
  "SELECT snowflake_create_partitions('events', now(), now() + '1 day', '1 day')",
  'SELECT snowflake_between(1, now(), now())';

for my $call (
	'SELECT snowflake_advance(now())',
	'SELECT snowflake_shard_stats()',
	'SELECT snowflake_repair_triggers()',
	"SELECT snowflake_admit('guest')",
	"SELECT snowflake_grant_shards('east', 0, 3, now())",
	'CALL snowflake_release_shards(2, 3)',
	"CALL snowflake_leave('hub')",
	'SELECT snowflake_forget_grants()')
{
	$server->sql('CREATE FOREIGN DATA WRAPPER none; CREATE SERVER hub FOREIGN DATA WRAPPER none',
		'app')
	  if $call =~ /hub/;
	is($guest->attempt($call), '42501', "a guest cannot $call");
	is($owner->attempt($call), 'ok', 'the owner can');
}
is($guest->attempt($_), '42501', "a guest cannot $_")
  for 'SELECT snowflake_reset_mark()', 'CREATE TABLE snowflake_catalog.mine ()',
  'CREATE TRIGGER mine BEFORE UPDATE ON snowflake_catalog.assignments EXECUTE FUNCTION suppress_redundant_updates_trigger()',
  'SELECT snowflake_catalog.freeze_mark()', 'SELECT snowflake_repair_mark(now())',
  "INSERT INTO snowflake_catalog.mark VALUES (1, now(), now(), 0)",
  'DO $$ BEGIN LOCK snowflake_catalog.mark IN SHARE MODE; END $$';
is($guest->attempt('SELECT snowflake_status()'), 'ok', 'but sees the status');
is($server->session('app', 'user=watcher')->attempt('SELECT snowflake_shard_stats()'),
	'ok', 'pg_monitor sees the counters');

subtest 'a name set before the library loads opens nothing' => sub {
	$owner->sql("SELECT snowflake_grant_shards('west', 8, 8, now())");
	for my $name ('west', '')
	{
		my $claimant = $server->session('app', "user=app options=-csnowflake_id.owner=$name");
		is($claimant->attempt('CALL snowflake_release_shards(8, 8)'), '55S03',
			"release as '$name'");
		is($claimant->attempt('SELECT next_snowflake_id(8)'), '55S03', "mint as '$name'");
		is($claimant->attempt('SET snowflake_id.owner = west'), '42501', 'set it now');
	}
};

done_testing();
