#!/usr/bin/perl
# How long writers pause when a large database is converted by logical replication.
use strict;
use warnings;

use Bench qw(report);
use Online;
use Time::HiRes qw(time);

my $rows = $ENV{BENCH_ROWS} // 10_000_000;
my $conf = "fsync = on\nshared_buffers = 1GB\nmax_wal_size = 8GB\nwal_log_hints = off";

alarm 0;
my $move =
  Online->create('bench', map { Online::server($_, real_clock => 1, conf => $conf) } qw(old new));
my $writers = $move->load($rows)->pgbench('old', qw(-T 3600 -R 500));
my $began = time;
$move->run(qw(prepare --shard 5));
my $filled = time;

# The pause runs from just before the writers are shut out to their first commit on the copy.
my $program = $move->launch('cut-over');
$program->pump until $move->{output} =~ /Closing/;
my $closed = time;
$program->finish or die "$move->{output}\n";
$move->pgbench('new', qw(-t 1))->finish or die "the application failed on the copy\n";
my $resumed = time;
$writers->finish;

report(
	sprintf "### Converting %d rows by logical replication, under 500 transactions a second\n\n"
	  . "Filling the copy took %.0f s, and writers paused for %.2f s.\n\n",
	$rows,
	$filled - $began,
	$resumed - $closed);
