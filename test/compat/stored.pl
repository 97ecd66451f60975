#!/usr/bin/perl
# A data directory and a dump that an earlier release wrote.
use strict;
use warnings;

use Build qw(install_current install_released);
use Checks qw(are_increasing);
use Fixture qw(contents definitions use_extension);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $named = 'snowflake_id.owner = east';

install_released();
my $old = Server->create('old', conf => $named);
$old->sql('CREATE ROLE app');
use_extension($old->session, $ENV{RELEASE});
my $stored = contents($old->session);
my @stored_ids = $old->sql('SELECT id FROM events ORDER BY id');
$old->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'dump');
my @all_ids = (@stored_ids, $old->mint(5, 1000));
$old->stop('immediate');

install_current();
$old->start;
$old->rewind_clock_to($all_ids[-1], -0.2);
are_increasing([ @all_ids, $old->mint(5) ], 'no repeat after its crash');
is_deeply(contents($old->session), $stored, 'the data directory opens whole');
$old->sql('ALTER EXTENSION snowflake_id UPDATE');
is_deeply(contents($old->session), $stored, 'and stays so through the update');

my $new = Server->create('new', bare => 1, conf => $named);
$new->sql('CREATE ROLE app');
$new->command_ok([ qw(pg_restore -e -d postgres), $dump ], 'restore');
$new->rewind_clock_to($stored_ids[-1], -0.2);
are_increasing([ @stored_ids, $new->mint(5) ], 'no repeat after the restore');
is_deeply(contents($new->session), $stored, 'the dump opens whole');
is_deeply(definitions($new, 'postgres'), definitions($old, 'postgres'), 'with the same objects');

done_testing();
