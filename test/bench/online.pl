#!/usr/bin/perl
# How long writers pause when a large database is converted by logical replication.
use strict;
use warnings;

use Bench qw(report);
use Online;
use Time::HiRes qw(time);

my $rows = $ENV{BENCH_ROWS} // 10_000_000;

alarm 0;
my $move = Online->create($rows,
	"fsync = on\nshared_buffers = 1GB\nmax_wal_size = 8GB\nwal_log_hints = off");
my $writers = $move->pgbench('old', qw(-T 3600 -R 500));
my $began = time;
$move->follow(qw(prepare fill check));
my $filled = time;

# The pause runs from just before the writers are shut out to their first commit on the copy.
$move->follow('cut-over');
$move->pgbench('new', qw(-t 1))->finish or die "the application failed on the copy\n";
my $resumed = time;
$writers->finish;

report(
	sprintf "### Converting %d rows by logical replication, under 500 transactions a second\n\n"
	  . "Filling the copy took %.0f s, and writers paused for %.2f s.\n\n",
	$rows,
	$filled - $began,
	$resumed - $filled);
