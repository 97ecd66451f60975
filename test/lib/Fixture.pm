# A database as users of a release have it, and ways to compare databases.
package Fixture;

use strict;
use warnings;

use Carp;
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(run_command);

our @EXPORT_OK = qw(contents definitions use_extension);

# Hangs data, dependent objects and privileges on the extension.  Needs a role "app".
# It uses only what the given release had.
sub use_extension
{
	my ($session, $release) = @_;
	$session->sql(<<'SQL');
CREATE TABLE posts (
	id bigint PRIMARY KEY DEFAULT next_snowflake_id(5),
	small bigint DEFAULT next_snowflake_id(snowflake_local_shard(), 'js'),
	shard integer GENERATED ALWAYS AS ((snowflake_decode(id)).shard) STORED,
	layout snowflake_layout DEFAULT 'epoch=2020-02-02, shard_bits=5, sequence_bits=9' CHECK (layout <> 'js'));
CREATE INDEX ON posts (snowflake_timestamp(id));
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('events', now() - interval '1 day', now() + interval '2 days', '1 day');
CREATE VIEW health AS SELECT * FROM snowflake_status();
CREATE VIEW dated AS SELECT id, d.* FROM posts, snowflake_decode(id) d
	WHERE snowflake_between(id, '2025-01-01', 'infinity') AND NOT layout = 'classic';

-- These read times that the IDs do not have, as earlier releases let them.
SET check_function_bodies = off;
SET client_min_messages = error;
CREATE INDEX ON posts (snowflake_timestamp(small));
CREATE TABLE counted (id bigserial, small bigint DEFAULT next_snowflake_id(5, 'js'),
	made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(small)) STORED);
INSERT INTO counted (small) VALUES (1), (2);
CREATE MATERIALIZED VIEW misread AS
	SELECT snowflake_timestamp(small) FROM counted WHERE snowflake_between(id, '2020-01-01', '2026-01-01');
RESET check_function_bodies;

GRANT EXECUTE ON FUNCTION snowflake_advance, snowflake_reset_mark TO app;
GRANT EXECUTE ON FUNCTION snowflake_shard_stats TO PUBLIC;
GRANT UPDATE ON snowflake_catalog.members TO app;
REVOKE EXECUTE ON FUNCTION snowflake_convert_column FROM PUBLIC;
REVOKE EXECUTE ON FUNCTION snowflake_evict FROM pg_database_owner;
REVOKE SELECT ON snowflake_catalog.memberships FROM PUBLIC;

SELECT snowflake_grant_shards('east', 0, 7, now()), snowflake_grant_shards('west', 8, 9, now(), '2999-01-01');
SELECT snowflake_admit('app', 'classic', 100);
INSERT INTO snowflake_catalog.memberships VALUES ('east', 'hub');
SELECT snowflake_catalog.assign_shards(gen_random_uuid(), 'north', 4, '1 hour');
COMMIT;
INSERT INTO posts SELECT FROM generate_series(1, 500);
INSERT INTO events SELECT FROM generate_series(1, 500);
SQL
	return if $release eq '1.0';
	return $session->sql(<<'SQL');
ALTER TABLE posts ADD foreign_layout snowflake_layout DEFAULT 'sonyflake',
	ADD code text GENERATED ALWAYS AS (snowflake_to_text(id, 'base62')) STORED;
CREATE INDEX ON posts (layout);
CREATE VIEW checked AS SELECT * FROM snowflake_columns();
CREATE VIEW retired AS SELECT snowflake_drop_partitions('events', '2025-01-01');
REVOKE EXECUTE ON FUNCTION snowflake_convert_schema FROM PUBLIC;
ALTER TABLE events ADD other bigint DEFAULT next_snowflake_id();
INSERT INTO posts (id) VALUES (snowflake_backdated_id('posts', 'id', '2025-06-01', 99));
SQL
}

# Every row that use_extension stored, and what reads them.
sub contents
{
	my ($session) = @_;
	my @relations = (
		qw(posts events dated counted misread),
		"snowflake_partitions('events')",
		map { "snowflake_catalog.$_" } qw(grants members assignments memberships));
	return { map { $_ => scalar $session->sql("SELECT r::text FROM $_ r ORDER BY 1") } @relations };
}

# Every object with its comment and privileges, as lines.  A dump for pg_upgrade
# has the extension's members too, and the privileges that they started with.
sub definitions
{
	my ($server, $database) = @_;
	my ($dump, $errors) =
	  run_command([ qw(pg_dump --binary-upgrade --schema-only), $server->connstr($database) ]);
	croak $errors if $errors;

	$dump =~ s/(binary_upgrade_create_empty_extension\(.*?)'\{[\d,]+\}'/$1/;
	return [
		(   grep {
				!/binary_upgrade_set_next | relfrozenxid | setval | ^WHERE[ ]oid | ^\\(?:un)?restrict/x
			  }
			  split /\n/,
			$dump),
		$server->sql(
			"SELECT unnest(extconfig)::regclass::text FROM pg_extension ORDER BY 1",
			$database)
	];
}

1;
