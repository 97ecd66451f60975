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

$app->keeps_parent('TypeORM', qw(node child_first.mjs parent));
$app->edited(
	'source.mjs', 'joinColumn:',
	'cascade: true, joinColumn:',
	sub { $app->keeps_parent('TypeORM, by a cascade', qw(node child_first.mjs cascade)) });

# Number is the type of a bare @PrimaryGeneratedColumn().  The user's ID stays exact, for the foreign key.
cmp_ok(
	$app->edited(
		'source.mjs',
		'{ id, caption',
		'{ id: { ...id, type: Number }, caption',
		sub { $app->misreadings(qw(node app.mjs)) }),
	'>', 3000,
	'a key that the model takes for 32 bits is rounded');

$app = Client->new($server, 'typeorm', database => 'narrow');
$app->edited(
	'source.mjs',
	"'bigint', primary: true, default: () => 'next_id()'",
	'Number, primary: true, generated: true',
	sub { typeorm('schema:sync') });
like(typeorm('schema:log'), qr/DROP COLUMN "id"/, 'TypeORM would widen a key by dropping it');
$app->sql("SELECT snowflake_convert_schema('public', 5, 'classic', widen => true)");
$app->sql("ALTER TABLE $_ ALTER id SET DEFAULT next_id()") for qw(users photos);
like(typeorm('schema:log'), $NO_CHANGES,
	'but has nothing to do once the conversion has widened it');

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
