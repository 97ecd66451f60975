#!/usr/bin/perl
# Drizzle and drizzle-kit, with and without the manual's recipes.
use strict;
use warnings;

use lib 'test/clients';

use Checks qw(example);
use Client;
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'drizzle');
my $NO_CHANGES = qr/No changes detected/;
my @push = qw(drizzle-kit push --verbose --config drizzle.config.mjs);

$app->run('drizzle-kit', $_, qw(--config drizzle.config.mjs)) for qw(generate migrate);
like($app->run(@push), $NO_CHANGES, 'a diff after the migration finds nothing');
$app->reads_exactly('Drizzle', qw(node app.mjs));

my $misreadings = sub { $app->misreadings(qw(node app.mjs)) };
cmp_ok($app->edited('app.mjs', "import '../drivers/exact_json.mjs';", '', $misreadings),
	'>', 1000, 'without the parser, nested IDs are rounded');

$app->save(
	'setup.sql', join "\n",
	slurp_file('snowflake_id_plain_core.sql'),
	example('clients', 'wrapper'),
	map { slurp_file($_) } glob "$app->{folder}/migrations/*.sql");
for my $driver (qw(node-postgres postgres-js pglite))
{
	my $read = sub { $app->run(qw(node any_driver.mjs), $driver) };
	is($read->(), "2000 0\n", "a cast keeps nested IDs exact on $driver");
	cmp_ok((split ' ', $app->edited('any_driver.mjs', '::text', '', $read))[1],
		'>', 1000, 'and they are rounded without it');
}

$app->run(qw(drizzle-kit pull --config drizzle.config.mjs));
like(
	$app->contents('migrations/schema.ts'),
	qr/id: bigint\(\{ mode: "number"/,
	'pull picks numbers');
my $photo_id = "'photos', {\n  id: bigint({ mode:";
cmp_ok($app->edited('schema.mjs', "$photo_id 'bigint'", "$photo_id 'number'", $misreadings),
	'>', 3000, 'and those round even the IDs that are not nested');

$app->save('schema.mjs', $app->contents('schema.mjs') =~ s/[{] bigint,/{ bigint, integer,/r);
cmp_ok(
	$app->edited(
		'schema.mjs',
		"$photo_id 'bigint' })",
		"'photos', {\n  id: integer()", $misreadings),
	'>', 3000,
	'as does a key that the model takes for 32 bits');

done_testing();
