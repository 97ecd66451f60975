#!/usr/bin/perl
# The manual's public IDs, which hide an ID's time and sequence.
use strict;
use warnings;

use lib 'test/clients';

use Checks qw(are_distinct example);
use Client;
use Server;
use Test::More;

my $server = Server->create('main');
my $app = Client->new($server, 'recipes');

$app->create_tables;
$app->sql(example('recipes', 'public-id'));
$app->sql(<<'SQL');
INSERT INTO users (name) VALUES ('one');
INSERT INTO photos (user_id, caption) SELECT id, g FROM users, generate_series(1, 2000) g;
INSERT INTO photos SELECT edge, id, 'edge' FROM users, unnest('{0, 9223372036854775807}'::bigint[]) edge;
ANALYZE photos;
SQL

my $key = $app->sql('SELECT gen_random_bytes(24)::text');
my @ids = $app->sql('SELECT id FROM photos ORDER BY id');
my @public = $app->sql("SELECT to_public_id(id, '$key') FROM photos ORDER BY id");

sub look_up
{
	my ($public_id, $prefix) = @_;
	return $server->script(
		($prefix // '') . example('recipes', 'public-lookup'),
		database => 'recipes',
		key => $key,
		public_id => $public_id);
}

are_distinct(\@public, 'no two rows share a public ID');
is_deeply(
	[
		$app->sql(
			"SELECT from_public_id(to_public_id(id, '$key'), '$key') FROM photos ORDER BY id")
	],
	\@ids,
	'each leads back to its ID');
is_deeply([ split /\n/, $app->run(qw(node encrypt.mjs), substr($key, 2), @ids) ],
	\@public, 'it is Triple DES of the big-endian ID');

# By chance half would rise, give or take 13.
my $rises = grep { $public[$_] gt $public[ $_ - 1 ] } 1 .. $#public;
cmp_ok(abs($rises - 1000), '<', 100, 'their order says nothing of the order of the rows');

is(look_up($public[7]), "$public[7]|7", 'a row is found by its public ID');
like(look_up($public[7], 'EXPLAIN '), qr/Index Scan using photos_pkey/, 'through the primary key');
is(look_up($_), '', "'$_' finds nothing, and raises no error")
  for '', 'not hex', '0' x 16, substr($public[7], 2), $public[7] x 2, "$public[7] ";
is($app->sql("SELECT to_public_id(1, '\\x0102'), from_public_id('$public[7]', '\\x0102')"),
	'|', 'a short key gives NULL, where pgcrypto would pad it');

done_testing();
