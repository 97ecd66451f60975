#!/usr/bin/perl
# Prisma's client.  Its migration engine is a separate download, and is not run.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'prisma');

# Generating needs no engine, but Prisma would fetch one unless it is told where one is.
local $ENV{PRISMA_SCHEMA_ENGINE_BINARY} = '/bin/false';
$app->run(qw(prisma generate));
$app->create_tables;

$app->reads_exactly("Prisma, by $_", qw(node app.mjs), $_) for qw(query join raw);
cmp_ok(
	$app->edited(
		'app.mjs', 'id::text', 'id',
		sub { $app->misreadings(qw(node --import ../drivers/exact_json.mjs app.mjs raw)) }),
	'>', 1000,
	'without the cast, JSON from a raw query is rounded, and the parser does not help');

$app->keeps_parent('Prisma', qw(node child_first.mjs));

$app->save('schema.prisma', $app->contents('schema.prisma') =~ s/id      BigInt/id      Int/r);
$app->run(qw(prisma generate));
like(
	$app->failure(qw(node app.mjs query)),
	qr/Consider using BigInt.*P2023/s,
	'a key that the model takes for 32 bits fails');

done_testing();
