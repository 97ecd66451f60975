#!/usr/bin/perl
# The pg_regress suite of release 1.0, as a program written against it.
use strict;
use warnings;

use Build qw(install_current);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my @suite = split ' ', (slurp_file("$ENV{RELEASED_TREE}/Makefile") =~ /^REGRESS = (.*)/m)[0];

# Lines that differ on purpose: a clearer message under the same SQLSTATE, and a
# parameter that has gained a default.
my $changed = qr/55S03[ ]owner[ ]""[ ]has[ ]no[ ]shard | ^-snowflake_convert_column[(]/x;

install_current();
for my $version ('1.0', '1.1')
{
	my $server = Server->create("version_$version", bare => 1, extra => ['--encoding=UTF8']);
	my $output = PostgreSQL::Test::Utils::tempdir();

	$server->sql("CREATE EXTENSION snowflake_id VERSION '$version'");
	$server->run_log(
		[
			$ENV{PG_REGRESS}, '--use-existing',
			'--bindir=', '--dbname=postgres',
			"--inputdir=$ENV{RELEASED_TREE}", "--outputdir=$output",
			@suite
		]);
	is(scalar(() = glob "$output/results/*.out"), scalar @suite, 'the suite ran');

	# Lists of routines and settings may grow, but every line must still be there.
	my $differences = -e "$output/regression.diffs" ? slurp_file("$output/regression.diffs") : '';
	is(join("\n", grep { /^-(?!--|\(\d+ rows?\))/ && !/$changed/ } split /\n/, $differences),
		'', "under the script of $version, it prints all that it did");
}

done_testing();
