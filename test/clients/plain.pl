#!/usr/bin/perl
# The plain edition's files pass through migration tools unharmed.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Fixture qw(definitions);
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1, real_clock => 1);
my ($full, $core, $uninstall) = map { "$ENV{TESTDIR}/snowflake_id_plain$_.sql" } '', '_core',
  '_uninstall';
my %tools = (knex => [qw(node knex.mjs)], alembic => [qw(python migrate.py)]);

$server->sql("CREATE DATABASE $_") for qw(direct empty);
$server->script(slurp_file($full), database => 'direct');

for my $tool (sort keys %tools)
{
	my $app = Client->new($server, 'plain', database => $tool, bare => 1);

	$app->run(@{ $tools{$tool} }, $_) for $core, $full;
	is_deeply(
		definitions($server, $tool),
		definitions($server, 'direct'),
		"$tool installs just what psql does");
	$app->run(@{ $tools{$tool} }, $uninstall);
	is_deeply(definitions($server, $tool), definitions($server, 'empty'), 'and uninstalls it');
}

is(Client->new($server, 'plain', bare => 1)->run(qw(node pglite.mjs), $full, $uninstall),
	"3000 5 0\n", 'PGlite converts, mints and uninstalls');

done_testing();
