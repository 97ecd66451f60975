#!/usr/bin/perl
# TypeORM, with and without the manual's recipes.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'typeorm');
my $NO_CHANGES = qr/schema is up to date/;

sub typeorm
{
	my (@arguments) = @_;
	return $app->run('typeorm', @arguments, qw(--dataSource source.mjs));
}

typeorm(qw(migration:generate migrations/tables --outputJs));
typeorm('migration:run');
like(typeorm('schema:log'), $NO_CHANGES, 'a diff after the migration finds nothing');
$app->reads_exactly('TypeORM', qw(node app.mjs));

$app = Client->new($server, 'typeorm', database => 'converted');
my $old_models_diff = $app->edited(
	'source.mjs',
	"default: () => 'next_id()'",
	'generated: true',
	sub { typeorm('schema:sync'); $app->convert; typeorm('schema:log') });
like($old_models_diff, qr/"id" DROP DEFAULT/, 'the old model undoes a conversion');
like(typeorm('schema:log'), $NO_CHANGES, 'the new one keeps it');
$app->reads_exactly('TypeORM after a conversion', qw(node app.mjs));

done_testing();
