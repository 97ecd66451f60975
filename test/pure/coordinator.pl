#!/usr/bin/perl
# Checks the model exhaustively, and that it finds what each protection prevents.
use strict;
use warnings;

use Cwd qw(abs_path);
use File::Temp qw(tempdir);
use IPC::Cmd qw(run);
use Test::More;

my $model = abs_path('test/pure/coordinator.pml');
chdir tempdir(CLEANUP => 1) or BAIL_OUT("chdir: $!");

# Returns the verifier's report.
sub verify
{
	my @options = @_;
	my $output;

	for my $command (
		[ 'spin', @options, '-a', $model ],
		[qw(gcc -O2 -w -DSAFETY -DCOLLAPSE -DMEMLIM=1500 -o pan pan.c)],
		[qw(./pan -E -m1000000 -w23)])
	{
		run(command => $command, buffer => \$output) or BAIL_OUT("@{$command}: $output");
	}
	return $output;
}

my $report = verify();
like($report, qr/errors: 0/, 'no overlap, and every retry gets through');
unlike($report, qr/not completed|depth too small|out of memory/, 'in a search that is complete');
note $report =~ /(\S+ states, stored)/;

like(
	verify(qw(-DREPLY_EARLY -DNO_RETRY)),
	qr/assertion violated.*grant/,
	'a reply ahead of the standby lets grants overlap');
like(
	verify('-DNO_TOMBSTONE'),
	qr/assertion violated.*answer[.]state/,
	'a late request with no tombstone strands its owner');

chdir '/' or BAIL_OUT("chdir: $!");
done_testing();
