#!/usr/bin/perl
# The migration that Django generates when a model takes the manual's field changes nothing.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'django');
my @django = qw(python -m django);
my @MODELS = qw(defaulted identity serial narrow);
local $ENV{DJANGO_SETTINGS_MODULE} = 'settings';

sub add_family
{
	$app->sql("INSERT INTO shop_$_ DEFAULT VALUES") for @MODELS;
	return $app->sql(
		sprintf 'INSERT INTO shop_child (%s) SELECT %s',
		join(', ', map { "${_}_id" } @MODELS),
		join(', ', map { "(SELECT max(id) FROM shop_$_)" } @MODELS));
}

# The columns, constraints, relations and rows.  Django renames a foreign key that it makes again.
sub snapshot
{
	return [ $app->sql(<<'SQL'), map { $app->sql("TABLE shop_$_ ORDER BY id") } @MODELS, 'child' ];
SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, is_identity, column_default)
FROM information_schema.columns WHERE table_schema = 'public'
UNION ALL SELECT conrelid::regclass || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
WHERE connamespace = 'public'::regnamespace
UNION ALL SELECT relname || ' ' || relfilenode FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind <> 'i'
UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
ORDER BY 1
SQL
}

sub narrow_rows_found
{
	return $app->run(
		@django,
		qw(shell --verbosity 0 --command),
		'print(Narrow.objects.filter(pk=Narrow.objects.latest("id").pk).count())');
}

$app->save('settings.py', $app->contents('settings.py') =~ s/"gallery"/"shop"/r);
$app->run(@django, qw(makemigrations shop));
$app->run(@django, 'migrate');

# Django made serial columns before 4.1.
$app->sql(<<'SQL');
ALTER TABLE shop_serial ALTER id DROP IDENTITY;
CREATE SEQUENCE shop_serial_id_seq OWNED BY shop_serial.id;
ALTER TABLE shop_serial ALTER id SET DEFAULT nextval('shop_serial_id_seq');
SQL
add_family();
$app->sql(
	"SELECT snowflake_convert_schema('public', 5, 'classic', widen => true, tables => '{shop_identity, shop_serial, shop_narrow}')"
);
$app->sql("ALTER TABLE shop_$_ ALTER id SET DEFAULT next_id()") for @MODELS;
add_family();
is(narrow_rows_found(), "0\n", 'an AutoField does not find a Snowflake ID');

my $before = snapshot();
$app->save('shop/models.py',
	$app->contents('shop/models.py') =~
	  s/ id = .*/ id = fields.SnowflakeField(primary_key=True)/gr);
is(scalar(() = $app->run(@django, 'makemigrations') =~ /Alter field id/g),
	4, 'Django generates a change for each key');

$app->sql('CREATE VIEW reader AS TABLE shop_identity');
like(
	$app->failure(@django, 'migrate'),
	qr/used by a view/,
	'which fails if a view reads a converted key');
$app->sql('DROP VIEW reader');
like($app->run(@django, 'migrate'), qr/Applying shop[.]0002/, 'and otherwise runs');
is_deeply(snapshot(), $before, 'it leaves the schema and the rows as they were');
like($app->run(@django, qw(makemigrations --check)), qr/No changes detected/, 'and nothing to do');

add_family();
is( $app->sql(
		"SELECT count(*) FROM shop_$_ WHERE id > 2 ^ 53 AND snowflake_shard(id, 'classic') = 5"),
	$_ eq 'defaulted' ? 3 : 2,
	"$_ still mints") for @MODELS;
is(narrow_rows_found(), "1\n", 'and the widened key is found');

done_testing();
