#!/usr/bin/perl
# The pg_regress suite of an earlier release, as a program written against it.
use strict;
use warnings;

use Build qw(current_version install_current install_released);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $makefile = slurp_file("$ENV{RELEASED_TREE}/Makefile");
my @suite = map { /\b[a-z]\w+/g } $makefile =~ /^REGRESS(?:_SHARED)? = ((?:.*\\\n)*.*)/mg;

# Each line of these files is part of a line of output that differs on purpose.
my $changed = join '|', '(?!)',
  map { quotemeta } grep { !/^(?:#|$)/ } map { split /\n/, slurp_file($_) }
  grep { (/([\d.]+)[.]txt/)[0] >= $ENV{RELEASE} } glob 'test/compat/changed_since_*.txt';

install_released();
install_current();
for my $version ($ENV{RELEASE}, current_version())
{
	my $server = Server->create("version_$version", bare => 1, extra => ['--encoding=UTF8']);
	my $output = PostgreSQL::Test::Utils::tempdir();

	$server->sql('CREATE DATABASE contrib_regression');
	$server->sql("CREATE EXTENSION snowflake_id VERSION '$version'", 'contrib_regression');
	$server->run_log(
		[
			$ENV{PG_REGRESS}, '--use-existing',
			'--bindir=', '--dbname=contrib_regression',
			"--inputdir=$ENV{RELEASED_TREE}", "--outputdir=$output",
			@suite
		]);
	is(scalar(() = glob "$output/results/*.out"), scalar @suite, 'the suite ran');

	# Lists of routines and settings may grow, but every line must still be there.
	my $differences = -e "$output/regression.diffs" ? slurp_file("$output/regression.diffs") : '';
	my @lost = grep { /^-(?!--|\(\d+ rows?\))/ && "$_\$" !~ /$changed/ } split /\n/, $differences;
	is(join("\n", @lost), '', "under the script of $version, it prints all that it did");
}

done_testing();
