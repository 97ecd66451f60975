# Assertions about IDs, and access to the manual's examples.
package Checks;

use strict;
use warnings;

use Carp;
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(are_increasing are_distinct example readme_example);

# Stronger than distinct: it fails even if a repeat was missed by luck.
sub are_increasing
{
	my ($ids, $name) = @_;
	my $faults = grep { $ids->[$_] <= $ids->[ $_ - 1 ] } 1 .. $#{$ids};
	return ok(@{$ids} > 1 && $faults == 0, $name)
	  || diag "$faults of " . @{$ids} . ' IDs are out of order';
}

sub are_distinct
{
	my ($ids, $name) = @_;
	my %seen;
	my $repeats = grep { $seen{$_}++ } @{$ids};
	return ok(@{$ids} > 1 && $repeats == 0, $name)
	  || diag "$repeats of " . @{$ids} . ' IDs are repeats';
}

# The code block after "<!-- test: name -->" in a page.
sub example
{
	my ($page, $name) = @_;
	my $file = $page eq 'README' ? 'README.md' : "docs/$page.md";
	my ($code) = slurp_file($file) =~ /<!--[ ]test:[ ]\Q$name\E[ ]-->\s*```\w*\n(.*?)```/sx;
	return $code // croak "no example $name in $file";
}

# The README's first steps, which end by printing three decoded rows.
sub readme_example
{
	return join '', map { example('README', $_) } qw(example insert decode);
}

1;
