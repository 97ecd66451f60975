#!/usr/bin/perl
# The reference lists exactly the SQLSTATEs of our own that the source raises.
use strict;
use warnings;

use List::Util qw(uniq);
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;

my ($share) = run_command([qw(pg_config --sharedir)]);
my $source = join '', map { slurp_file($_) } glob 'src/{*,*/*}/*.{c,h} src/sql/{*,*/*}/*.sql';

# A code that is only compared with is not raised.
$source =~ s/[!=]=\s*ERRCODE_\w+//g;

# From C macros, PL/pgSQL condition names and literal codes to the codes.
my %code;
for (split /\n/, slurp_file("$share/errcodes.txt"))
{
	my ($code, @names) = /^(\w{5}) \s+ [EW] \s+ (\w+) \s* (\w*)/x or next;
	$code{$_} //= $code for @names;
}
my %is_standard = map { $_ => 1 } values %code;
while ($source =~ /define \s (ERRCODE_\w+) \s+ MAKE_SQLSTATE\((.*)\)/gx)
{
	my ($name, $characters) = ($1, $2);
	$code{$name} = $characters =~ s/\W//gr;
}

# These come from PostgreSQL's checks, which the source calls by name.
$code{PreventCommandIfReadOnly} = '25006';

my @raised = (
	($source =~ /RAISE SQLSTATE '(\w+)' USING/g),
	map { $code{$_} // $_ } $source =~ /\b(ERRCODE_(?!TO_)\w+|PreventCommandIfReadOnly)/gx,
	$source =~ /RAISE ([a-z_]+) USING/g);
my ($table) = slurp_file('docs/reference.md') =~ /^## Errors\n(.*)/ms;

cmp_ok(scalar @raised, '>', 50, 'the source was understood');
is( join(' ', $table =~ /^\| (\w{5}) \|/mg),
	join(' ', sort grep { !$is_standard{$_} } uniq(@raised)),
	'and the table matches');

done_testing();
