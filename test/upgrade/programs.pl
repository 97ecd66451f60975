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

# The lines of output that differ on purpose, each in full after the name of its test.
my %changed;
$changed{$_}++
  for grep { !/^(?:#|$)/ } split /\n/, slurp_file("test/upgrade/changed_since_$ENV{RELEASE}.txt");
my %unused = %changed;

# Lists of routines and settings may grow, so only the lines that are gone count.
sub lost_lines
{
	my ($differences) = @_;
	my ($test, @lost);

	for (split /\n/, $differences)
	{
		if (m{^--- .*/(\w+)[.]out})
		{
			$test = $1;
		}
		elsif (/^-(?!\(\d+ rows?\))(.*?)\s*$/)
		{
			push @lost, "$test: $1" =~ s/\s+$//r;
		}
	}
	return @lost;
}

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

	my @lost =
	  lost_lines(-e "$output/regression.diffs" ? slurp_file("$output/regression.diffs") : '');
	my %allowed = %changed;
	is(join("\n", grep { !($allowed{$_} && $allowed{$_}--) } @lost),
		'', "under the script of $version, it prints all that it did");
	delete @unused{@lost};
}
is(join("\n", sort keys %unused), '', 'and each line that is listed as changed has changed');

done_testing();
