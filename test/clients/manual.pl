#!/usr/bin/perl
# Every code block in the pages for applications is one that a test runs.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $tests = join '', map { slurp_file($_) } glob 'test/clients/*.p[lm]';

sub unindented
{
	my ($code) = @_;
	return $code =~ s/^[ ]+//gmr;
}

for my $page (qw(clients javascript python php-java recipes))
{
	my @blocks = slurp_file("docs/$page.md") =~ /^([^\n]*)\n```\w*\n(.*?)^```$/gms;

	cmp_ok(scalar @blocks, '>', 0, "$page has code");
	while (my ($marker, $code) = splice @blocks, 0, 2)
	{
		if ($marker =~ /^<!-- from: (\S+) -->$/)
		{
			my $file = $1;
			cmp_ok(index(unindented(slurp_file("test/clients/$file")), unindented($code)),
				'>=', 0, "$page quotes $file");
		}
		else
		{
			my $name = $marker =~ s/^<!-- test: (\S+) -->$/$1/r;
			cmp_ok(index($tests, "example('$page', '$name')"),
				'>=', 0, "a test runs $name in $page");
		}
	}
}

done_testing();
