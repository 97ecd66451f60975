#!/usr/bin/perl
# The assembler refuses SQL from which it would make a broken script.
use strict;
use warnings;

use IPC::Run qw(run);
use Test::More;

my $routine =
  "CREATE FUNCTION s.f() RETURNS void LANGUAGE plpgsql AS \$\$\nBEGIN\n\n    NULL;\nEND\n\$\$;\n";

# Returns the script, and the complaint.
sub assemble
{
	my ($source, @variables) = @_;
	my ($script, $complaint);
	my $ok = run [
		'awk', (map { ('-v', $_) } 'version=1.2', @variables),
		'-f', 'src/sql/script/assemble.awk'
	  ],
	  \$source, \$script, \$complaint;
	return ($script, $ok ? '' : $complaint);
}

my @faults = (
	[ 'blank line', "-- \@since 1.0\nCREATE TABLE t (\n\n    a integer);\n" ],
	[ 'blank line', "-- \@since 1.0\nDO \$\$\nBEGIN\n    NULL;\n \nEND\n\$\$;\n" ],
	[ 'on one line', "-- \@since 1.2\nGRANT SELECT ON t\n    TO PUBLIC;\n" ],
	[ 'on one line', "-- \@since 1.2\nREVOKE SELECT ON t\nFROM PUBLIC;\n" ],
	[ 'run again', "CREATE TABLE t ();\n" ],
	[ 'run again', "${routine}GRANT EXECUTE ON FUNCTION s.f TO PUBLIC;\n" ],
	[ 'run again', "-- \@since 1.0\nCREATE TABLE t ();\n\nINSERT INTO t DEFAULT VALUES;\n" ],
	[ 'would miss', "-- \@since 1.0\nCREATE TABLE t ();\n$routine" ],
	[ 'in use', "$routine\nDROP FUNCTION IF EXISTS s.f;\n" ],
	[ 'by its name alone', "$routine\nDROP FUNCTION IF EXISTS s.g, s.f;\n" ],
	[ 'a version up to 1.2', "-- \@since 1.3\nCREATE TABLE t ();\n" ],
	[ 'a version up to 1.2', "-- \@sinse 1.2\nCREATE TABLE t ();\n" ],
	[ 'inside a statement', "-- \@since 1.2\nCREATE TABLE t ()\n" ]);

for my $fault (@faults)
{
	my ($reason, $source) = @{$fault};
	for my $from ('', '1.1')
	{
		my ($script, $complaint) = assemble($source, "from=$from");
		like($complaint, qr/:\d+: .*\Q$reason/, "refused: $reason");
		is($script, '', 'and nothing is written');
	}
}

my ($update) = assemble(<<"SQL", 'from=1.1');
-- \@since 1.1
CREATE TABLE old ();
GRANT SELECT ON old TO PUBLIC;

-- \@since 1.2
CREATE TABLE new ();
GRANT SELECT ON new TO PUBLIC;

-- \@from 1.0
SELECT 10;

-- \@from 1.1
SELECT 11;

-- \@always
SELECT 1;

$routine
SQL
is( join(';', $update =~ /^((?:CREATE|GRANT|SELECT) [^(;]*)/mg),
	'CREATE TABLE new ;SELECT 11;SELECT 1;CREATE OR REPLACE FUNCTION s.f;GRANT SELECT ON new TO PUBLIC',
	'an update has what is new, every routine, and the privileges last');
unlike((assemble("-- \@from 1.0\nSELECT 10;\n"))[0], qr/SELECT/,
	'a fresh install mends no release');

done_testing();
