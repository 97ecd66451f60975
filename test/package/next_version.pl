#!/usr/bin/perl
# The manual's steps for starting the next version lead to an update that works.
use strict;
use warnings;

use Build qw(current_version install_current install_next make);
use Fixture qw(contents definitions use_extension);
use Server;
use Test::More;

my $server = Server->create('main', conf => 'snowflake_id.owner = east');
my $session = $server->session;

$server->sql($_) for 'CREATE ROLE app', 'CREATE DATABASE fresh';
use_extension($session, current_version());
my $before = contents($session);

my $tree = install_next();
$server->sql('CREATE EXTENSION snowflake_id', 'fresh');
use_extension($server->session('fresh'), current_version());
is($session->attempt('ALTER EXTENSION snowflake_id UPDATE'),
	'55000', 'the update needs the new library');
$session = $server->session;
$session->sql('ALTER EXTENSION snowflake_id UPDATE');

is_deeply(contents($session), $before, 'the update changes no row');
is_deeply(definitions($server, 'postgres'), definitions($server, 'fresh'), 'and is as fresh');
is( $session->sql(
		"SELECT to_regclass('snowflake_catalog.novelty'), to_regproc('snowflake_catalog.check_request')"
	),
	'snowflake_catalog.novelty|',
	'with what is new, and without what is retired');

make($tree, 'uninstall');
install_current();

done_testing();
