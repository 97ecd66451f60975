#!/usr/bin/perl
# Today's plain edition, run over an earlier release's.
use strict;
use warnings;

use Build qw(make);
use Checks qw(are_increasing);
use Fixture qw(definitions);
use Plain qw(owned_database);
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Server;
use Test::More;

plan skip_all => 'release 1.0 had no plain edition' if $ENV{RELEASE} eq '1.0';

make($ENV{RELEASED_TREE}, 'plain');
my $server = Server->create('main', bare => 1, conf => 'client_min_messages = warning');
my $current = slurp_file('snowflake_id_plain.sql');
my $insert = 'INSERT INTO posts DEFAULT VALUES RETURNING id';

sub used_database
{
	my ($name, $script) = @_;
	my $session = owned_database($server, $name);

	$session->sql($_) for $script, <<'SQL';
SELECT snowflake_set_local_shard(7), snowflake_advance(now() + interval '1 hour', force => true);
CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(), layout snowflake_layout DEFAULT 'js');
CREATE INDEX ON posts (snowflake_timestamp(id));
CREATE VIEW dated AS SELECT * FROM posts, snowflake_decode(id);
CREATE VIEW checked AS SELECT * FROM snowflake_columns();
CREATE TABLE counted AS SELECT 1::bigint AS id;
SQL
	$session->sql($_)
	  for 'SET check_function_bodies = off',
	  q{CREATE MATERIALIZED VIEW misread AS SELECT * FROM counted WHERE snowflake_between(id, '2020-01-01', '2026-01-01')},
	  'RESET check_function_bodies';
	return $session;
}

used_database('fresh', $current);
my $released = slurp_file("$ENV{RELEASED_TREE}/snowflake_id_plain.sql");
my $updated = used_database('updated', $released);
my ($data) = run_command([ qw(pg_dump --data-only), $server->connstr('updated') ]);
my ($whole) = run_command([ 'pg_dump', $server->connstr('updated') ]);
my @ids = $updated->sql($insert);
$updated->sql($current);
are_increasing([ @ids, $updated->sql($insert) ], 'it keeps its position');
is($updated->sql('SELECT DISTINCT shard FROM dated'), 7, 'and its shard');
is_deeply(definitions($server, 'updated'), definitions($server, 'fresh'), 'and is as a fresh one');

isnt($updated->attempt($released), 'ok', 'the earlier file is then refused');
is($server->psql('fresh', $data), 0, 'and a dump of its data still restores');

my $restored = owned_database($server, 'restored');
is($server->psql('restored', $whole), 0, 'as does a whole dump');
$restored->sql($current);
is($restored->sql('TABLE misread'), 1, 'which then takes the update');

done_testing();
