#!/usr/bin/perl
# Django: its migrations in both directions, its models and its test database.
use strict;
use warnings;

use lib 'test/clients';

use Checks qw(example);
use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'django', bare => 1);
my @django = qw(python -m django);
my $INSERT = "INSERT INTO photos (user_id, caption) SELECT id, 'by hand' FROM users RETURNING id";
local $ENV{DJANGO_SETTINGS_MODULE} = 'settings';

sub migrate
{
	my (@target) = @_;
	return $app->run(@django, qw(migrate gallery), @target);
}

migrate('0002');
$app->sql("INSERT INTO users (name) VALUES ('old')");
is($app->sql($INSERT), 1, 'photos begin with an identity');
migrate('0003');
my $id = $app->sql($INSERT);
is($app->sql("SELECT snowflake_shard($id, 'classic')"), 5, 'the migration converts them');

$app->edited('gallery/migrations/0003_convert.py', 'max(id)', 'NULL', sub { migrate('0002') });
is($server->attempt($INSERT, 'django'), '23505', 'reversed without setval, an old ID comes again');
migrate('0003');
migrate('0002');
is($app->sql($INSERT), $id + 1, 'with it, the identity goes on from the highest');

migrate('zero');
is($app->sql("SELECT count(*) FROM pg_extension WHERE extname = 'snowflake_id'"),
	0, 'those migrations can be reversed');
migrate();
like(
	$app->run(@django, qw(makemigrations --check)),
	qr/No changes detected/,
	'a diff after the migrations finds nothing');
$app->reads_exactly('Django', qw(python app.py));

$app->edited('gallery/models.py', 'SnowflakeField(', 'models.BigAutoField(',
	sub { $app->reads_exactly('a model that keeps BigAutoField', qw(python app.py)) });

my $PASSED = qr/Ran 2 tests.*^OK$/ms;
my $test = sub { join '', ($app->attempt(@django, qw(test --noinput)))[ 1, 2 ] };
like($test->(), $PASSED, 'the test database mints, before and after a flush');
like(
	$app->edited('settings.py', '"TEST": {}', '"TEST": {"MIGRATE": False}', $test),
	qr/function next_id\(\) does not exist/,
	'but cannot be made without migrations');
Client->new($server, 'django', database => 'with_snowflake_id');
like($app->edited('settings.py', '"TEST": {},', example('python', 'template'), $test),
	$PASSED, 'unless it has a template');

my $test_keys =
  sub { join '', ($app->attempt(@django, qw(test keys --noinput --settings with_admin)))[ 1, 2 ] };
like($test_keys->(), qr/Ran 10 tests.*^OK$/ms, 'the key behaves as an automatic one');

$app->save('gallery/models.py',
	$app->contents('gallery/models.py') =~ s/import SnowflakeField/import NEXT_ID/r);
my $failures = $app->edited('gallery/models.py', 'SnowflakeField(',
	'models.BigIntegerField(db_default=NEXT_ID, editable=False, ', $test_keys);
like($failures, qr/^AssertionError: None != \d{16}/m, 'a plain field with db_default stores NULL');
like($failures, qr/^(?:FAIL|ERROR): test_inlines /m, 'and breaks the inlines');

done_testing();
