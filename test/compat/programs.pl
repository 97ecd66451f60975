#!/usr/bin/perl
# The pg_regress suite of release 1.0, as a program written against it.
use strict;
use warnings;

use Build qw(install_current);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my @suite = split ' ', (slurp_file("$ENV{RELEASED_TREE}/Makefile") =~ /^REGRESS = (.*)/m)[0];

# Lines that differ on purpose.
my $changed = join '|', map { quotemeta } (
	# Clearer messages and hints, under the same SQLSTATE.
	'55S03 owner "" has no shard', 'Unknown key "node_bits"', '-HINT:  Drop the', '-No preset fits',

	# A parameter that has gained a default, and layouts that are no longer refused.
	'-snowflake_convert_column(', '-classic, time_bits=40|', '" is missing.',

	# A plan now widens each table in one statement, and analyzes it.
	q{-  undo: DO 'BEGIN ALTER TABLE}, '-ALTER TABLE "Con vert".users ALTER COLUMN id TYPE',
	'-ALTER TABLE "Con vert".users ALTER COLUMN inviter TYPE');
$changed .= '|^-7$';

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
