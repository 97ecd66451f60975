#!/usr/bin/perl
# Kysely, with and without the manual's recipes.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'kysely');

is($app->run(qw(node migrate.mjs)), "tables\n", 'the migration runs');
is($app->run(qw(node migrate.mjs)), '', 'and leaves none pending');
$app->reads_exactly('Kysely', qw(node app.mjs));

my @uncast = ('app.mjs', "photo.cast('photos.id', 'text').as('id')", "'photos.id'");
cmp_ok($app->edited(@uncast, sub { $app->misreadings(qw(node app.mjs)) }),
	'>', 1000, 'without the cast, nested IDs are rounded');
is( $app->edited(
		@uncast, sub { $app->misreadings(qw(node --import ../drivers/exact_json.mjs app.mjs)) }),
	0,
	'unless the parser is there');

done_testing();
