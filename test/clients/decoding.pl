#!/usr/bin/perl
# The manual's decoder, against the extension's own.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $app = Client->new(Server->create('main'), 'recipes');

# Every bit alone, every run of low bits, and some real IDs.
my @ids = (
	(map { (1 << $_, (2 << $_) - 1) } 0 .. 62),
	0, $app->sql('SELECT next_snowflake_ids(8191, 100)'));
my $expected = $app->sql(<<"SQL") . "\n";
SELECT to_char(generated_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), shard, sequence
FROM unnest('{@{[ join ',', @ids ]}}'::bigint[]) WITH ORDINALITY ids (id, n), snowflake_decode(id) ORDER BY n
SQL

is($app->run(qw(node decode.mjs), @ids), $expected, 'JavaScript decodes as the extension does');
isnt(
	$app->edited(
		'decode.mjs', 'BigInt(text)',
		'BigInt(Number(text))', sub { $app->run(qw(node decode.mjs), @ids) }),
	$expected,
	'but not by way of a number');

done_testing();
