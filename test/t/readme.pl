#!/usr/bin/perl
# The README's statements print what it shows, in both editions.
use strict;
use warnings;

use Checks qw(example);
use Plain qw(create_plain);
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1);
my $readme = slurp_file('README.md');
my @tasks = $readme =~ /<!--[ ]test:[ ](\w+)[ ]-->\n```sql\n([^`]*)```\n```text\n([^`]*)```/gx;

is( scalar(() = $readme =~ /^```sql$/gm),
	1 + @tasks / 3,
	'each block but the first shows its output');

$server->freeze_clock('2027-03-14 09:26:53.589');
$server->restart;
create_plain($server, 'plain');
$server->sql(example('README', 'example'));
$server->sql(example('README', 'example') =~ s/CREATE EXTENSION.*//r, 'plain');

while (my ($name, $statements, $shown) = splice @tasks, 0, 3)
{
	for my $database (qw(postgres plain))
	{
		my $output = $server->script(
			"\\pset format aligned\n\\pset tuples_only off\n\\pset footer off\n$statements",
			database => $database);
		is($output =~ s/[ ]+$//gmr =~ s/\n*\z/\n/r, $shown, "$name, in $database");
	}
}

done_testing();
