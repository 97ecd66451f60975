#!/usr/bin/perl
# The pg_regress suite, through "make installcheck".
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $server = Server->create('main', bare => 1);

$server->command_ok([ 'make', '-s', "PG_CONFIG=$ENV{BUILD_PG_CONFIG}", 'installcheck' ],
	'make installcheck');
diag slurp_file('regression.diffs') if -s 'regression.diffs';

done_testing();
