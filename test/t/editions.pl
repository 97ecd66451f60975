#!/usr/bin/perl
# Moving a database from the C edition to the plain one and back, as the manual says.
use strict;
use warnings;

use Checks qw(are_increasing example);
use Plain qw(create_plain owned_database owner_url shell);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $server = Server->create('main', bare => 1);
my $directory = PostgreSQL::Test::Utils::tempdir();
my $insert = 'INSERT INTO posts SELECT FROM generate_series(1, 300) RETURNING id';
my @ids;

sub create_native
{
	my ($database) = @_;
	my $session = owned_database($server, $database);
	$session->sql('CREATE EXTENSION snowflake_id');
	return $session;
}

sub contents
{
	my ($session) = @_;
	return [
		map { scalar $session->sql("SELECT r::text FROM $_ r ORDER BY 1") }
		  qw(posts dated snowflake_columns()),
		"snowflake_partitions('posts')"
	];
}

# The last IDs are not stored, and the clock goes back before the new database mints.
sub move
{
	my ($old, $new, $leave, %databases) = @_;

	push @ids, $old->sql($insert), $old->mint(5, 300);
	$server->sql("ALTER DATABASE $databases{OLD} SET default_transaction_read_only = on");
	shell(
		"cd '$directory'\n" . example('plain', $leave) . example('plain', 'move'),
		map { $_ => owner_url($server, $databases{$_}) } keys %databases);
	is_deeply(contents($new), contents($old), 'every row, view and partition comes along');
	$server->rewind_clock_to($ids[-1], -0.2);
	$new->await('SELECT next_snowflake_id(6)');
	push @ids, $new->sql($insert);
	return are_increasing(\@ids, 'and no ID repeats');
}

my $native = create_native('native');
$native->sql(<<'SQL');
CREATE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(2, 'js');
CREATE TABLE posts (
	id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), small bigint DEFAULT next_id(),
	old bigint DEFAULT next_snowflake_id(1, 'epoch=2015-01-01'), shard integer GENERATED ALWAYS AS (snowflake_shard(id)) STORED,
	layout snowflake_layout DEFAULT 'classic' CHECK (layout <> 'js')) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('posts', now() - interval '1 day', now() + interval '2 days', '1 day');
CREATE INDEX ON posts (snowflake_timestamp(small, 'js'));
CREATE VIEW dated AS SELECT snowflake_to_text(id, 'base62'), d.* FROM posts, snowflake_decode(id) d WHERE snowflake_between(id, '2025-01-01', 'infinity');
SQL

my $plain = create_plain($server, 'plain');
subtest 'to the plain edition' =>
  sub { move($native, $plain, 'leave-c', OLD => 'native', NEW => 'plain') };
subtest 'and back' =>
  sub { move($plain, create_native('again'), 'leave-plain', OLD => 'plain', NEW => 'again') };

done_testing();
