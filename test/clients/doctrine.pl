#!/usr/bin/perl
# Doctrine, with and without the manual's recipes.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'php', database => 'fresh');
my @program = qw(php doctrine.php);

sub diff
{
	return $app->run(qw(php diff.php));
}

# Returns what $work does with the model of an application that has not heard of the extension.
sub with_strategy
{
	my ($strategy, $work) = @_;
	my ($attributes) = $app->contents('Row.php') =~ /(, options:.*::class[)])/s;
	return $app->edited('Row.php', $attributes, "), ORM\\GeneratedValue(strategy: '$strategy')",
		$work);
}

$app->sql(diff());
is(diff(), '', 'a diff after the migration finds nothing');
$app->reads_exactly('Doctrine', @program);
like(
	$app->edited('Photo.php', "options: ['default' => null]", '', \&diff),
	qr/user_id SET DEFAULT next_id/,
	'without its own default, a foreign key would mint');

$app->keeps_parent('Doctrine', qw(php doctrine_child_first.php));
$app->edited(
	'Row.php',
	"'bigint'",
	"'integer'",
	sub {
		$app->reads_exactly('a key that the model takes for 32 bits', @program);
		like(diff(), qr/id TYPE INT;/, 'but the next migration would narrow it');
	});

my $second_diff = sub { $app->sql(diff()); diff() };
$app->sql('TRUNCATE users, photos');
like(
	$app->edited('Row.php', "'next_id()'", q{"next_snowflake_id(5, 'js')"}, $second_diff),
	qr/SET DEFAULT next_snowflake_id/,
	'without the function, every migration sets the default again');

# Makes the tables as a model with that strategy would, and converts them.
sub convert_from
{
	my ($strategy) = @_;
	$app = Client->new($server, 'php', database => lc "from_$strategy");
	with_strategy($strategy, sub { $app->sql(diff()) });
	$app->convert;
	return like(
		with_strategy($strategy, \&diff),
		qr/id DROP DEFAULT/,
		'the old model undoes a conversion');
}

sub new_model_keeps_conversion
{
	like(
		diff(),
		qr/\A(?:DROP[ ]SEQUENCE[ ]\w+_id_seq[ ]CASCADE;\n){2}\z/x,
		'the new model drops only the old sequences');
	$app->sql(diff());
	is(diff(), '', 'and then finds nothing');
	return $app->reads_exactly('Doctrine after a conversion', @program);
}

subtest 'converted from AUTO' => sub {
	convert_from('AUTO');
	with_strategy('AUTO', sub { $app->run(@program) });
	is($app->sql('SELECT max(id) FROM photos'), 2000, 'and goes on with the old sequence');
	new_model_keeps_conversion();
};

subtest 'converted from IDENTITY' => sub {
	convert_from('IDENTITY');
	like(with_strategy('IDENTITY', sub { $app->failure(@program) }),
		qr/55000.*currval/, 'and cannot insert');
	new_model_keeps_conversion();
};

done_testing();
