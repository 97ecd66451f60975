#!/usr/bin/perl
# The manual's steps for starting the next version lead to an update that works.
use strict;
use warnings;

use Build qw(current_version install_current install_next make released_versions);
use Fixture qw(contents definitions use_extension);
use Server;
use Test::More;

my $tree = install_next();
my $server = Server->create('main', bare => 1, conf => 'snowflake_id.owner = east');

$server->command_ok([ qw(sh -c), "cd $tree/sql/released && sha256sum --check SHA256SUMS" ],
	'the released scripts are pinned');
$server->sql('CREATE ROLE app');
for my $release ('99.0', (released_versions())[0], current_version())
{
	my $database = 'from_' . $release =~ tr/./_/r;
	$server->sql("CREATE DATABASE $database");
	my $session = $server->session($database);
	$session->sql("CREATE EXTENSION snowflake_id VERSION '$release'");
	use_extension($session, '1.0');
	next if $release eq '99.0';

	my $before = contents($session);
	$session->sql('ALTER EXTENSION snowflake_id UPDATE');
	is_deeply(contents($session), $before, "the update from $release changes no row");
	is_deeply(definitions($server, $database), definitions($server, 'from_99_0'),
		'and is as fresh');
	is( $session->sql(
			"SELECT to_regclass('snowflake_catalog.novelty'), to_regproc('snowflake_catalog.is_base62'), snowflake_to_text(62, 'base62')"
		),
		'snowflake_catalog.novelty||00000000010',
		'with what is new, and without what is retired');
	is($session->attempt($_), 'ok', "the new symbols serve $_")
	  for 'CALL snowflake_release_shards(6, 7)',
	  "SELECT snowflake_catalog.assign_shards(gen_random_uuid(), 'south', 4, '1 hour')";
}

make($tree, 'uninstall');
install_current();

done_testing();
