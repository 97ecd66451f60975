#!/usr/bin/perl
# Laravel's schema builder and Eloquent, with and without the manual's recipe.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'php');
my @program = qw(php laravel.php);

like(
	$app->edited(
		'laravel.php', "bigInteger('id')->primary()", 'id()', sub { $app->failure(@program) }),
	qr/42601/,
	'id() takes no default');

my @printed = split /\n/, $app->run(@program);
is(scalar @printed, 200, 'the recipe does');
is_deeply(
	\@printed,
	[
		$app->sql(
			q{SELECT format('{"body":"%s","id":"%s"}', body, id) FROM posts WHERE snowflake_shard(id, 'classic') = 5 ORDER BY id}
		)
	],
	'and the IDs reach JSON as exact strings');

done_testing();
