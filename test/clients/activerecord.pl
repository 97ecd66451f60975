#!/usr/bin/perl
# ActiveRecord and its schema.rb, with and without the manual's recipe.
use strict;
use warnings;

use lib 'test/clients';

use Checks qw(example);
use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $original = Client->new($server, 'activerecord', bare => 1);
my @load = qw(ruby -r ./models schema.rb);

# A new database, with the original's schema.rb beside it.
sub with_dumped_schema
{
	my ($database) = @_;
	my $copy = Client->new($server, 'activerecord', database => $database, bare => 1);
	$copy->save('schema.rb', $original->run(qw(ruby dump.rb)));
	return $copy;
}

$original->run(qw(ruby migrate.rb));
is($original->run(qw(ruby convert.rb)),
	"false\ntrue\n", 'a process misses the IDs of a widened key until it reads the columns again');

my $app = with_dumped_schema('loaded');
$app->run(@load);
is( $app->run(qw(ruby dump.rb)),
	$app->contents('schema.rb'),
	'schema.rb loads in a new database, with a new table and a converted one');
$app->reads_exactly('ActiveRecord', qw(ruby app.rb));
$app->keeps_parent('ActiveRecord', qw(ruby child_first.rb));

# Later versions of Rails write this line themselves.
$app = with_dumped_schema('with_schema');
$app->edited(
	'schema.rb',
	'enable_extension "snowflake_id"',
	'create_schema "snowflake_catalog"; enable_extension "snowflake_id"',
	sub { $app->run(@load) });
is($app->sql('INSERT INTO users DEFAULT VALUES RETURNING id > 2 ^ 53'),
	't', "it may create the extension's schema first");

$original->sql(example('clients', 'wrapper') . 'ALTER TABLE users ALTER id SET DEFAULT next_id()');
like(
	with_dumped_schema('wrapped')->failure(@load),
	qr/function next_id\(\) does not exist/,
	'but it cannot hold the wrapper');

done_testing();
