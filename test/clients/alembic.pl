#!/usr/bin/perl
# SQLAlchemy and Alembic, with and without the manual's recipes.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'alembic');
my $NO_CHANGES = qr/No new upgrade operations/;
my $diff = sub { join '', ($app->attempt(qw(alembic check)))[ 1, 2 ] };

sub migrate
{
	$app->run(qw(alembic revision --autogenerate));
	return $app->run(qw(alembic upgrade head));
}

$app->run(qw(alembic init migrations));
$app->save('migrations/env.py', $app->contents('env.py'));
migrate();
like($diff->(), $NO_CHANGES, 'a diff after the migration finds nothing');

sub inserts
{
	$app->sql("SELECT setval('inserts', 1)");
	$app->reads_exactly('SQLAlchemy', qw(python app.py));
	return $app->sql('SELECT last_value - 1 FROM inserts');
}
$app->count_inserts;
is(inserts(), 2, 'an insert carries a thousand rows');
is($app->edited('models.py', 'monotonic=True', '', \&inserts), 2000, 'and one without "monotonic"');
$app->sql('DROP FUNCTION count_insert CASCADE; DROP SEQUENCE inserts');

like(
	$app->edited('migrations/env.py', ', include_name=include_name', '', $diff),
	qr/remove_table.*snowflake_catalog/,
	'without the filter, it would drop the tables of the extension');

$app->keeps_parent('SQLAlchemy', qw(python child_first.py));
like(
	$app->edited(
		'models.py', 'BigInteger, primary',
		'primary', sub { $app->failure(qw(python child_first.py)) }),
	qr/integer out of range/,
	'a key that the model takes for 32 bits fails');

done_testing();
