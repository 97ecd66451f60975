#!/usr/bin/perl
# Promotion and point-in-time recovery, onto servers whose clocks are behind.
use strict;
use warnings;

use Checks qw(are_increasing example);
use Load;
use PostgreSQL::Test::Utils;
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $patient = "snowflake_id.max_wait = '30s'\n";
my $table = 'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1))';
my $insert = 'INSERT INTO posts SELECT FROM generate_series(1, 1000)';
my $rows = 'SELECT id FROM posts ORDER BY id';

subtest 'synchronous failover, with the old primary still minting' => sub {
	my $primary = Server->create(
		'primary',
		extra => ['--data-checksums'],
		conf => "${patient}wal_consistency_checking = all");
	my $standby = $primary->standby('standby', synchronous => 1, clock => -1);

	$primary->mint(1);
	$primary->sql('VACUUM FREEZE snowflake_catalog.mark');
	$primary->sql("INSERT INTO snowflake_catalog.mark VALUES (1, 'epoch', 'epoch', 0)");
	$primary->sql('SELECT snowflake_advance(now())');
	$primary->wait_for_catchup($standby);
	is( $standby->sql('TABLE snowflake_catalog.mark'),
		$primary->sql('TABLE snowflake_catalog.mark'),
		'the standby replays the mark');
	is($standby->attempt("SELECT $_"), '25006', "it refuses $_")
	  for 'next_snowflake_id(1)', 'snowflake_advance(now())';
	$standby->shift_clock(-3600);
	is($standby->sql('SELECT can_mint FROM snowflake_status()'),
		'f', 'its status answers for a promotion');
	$standby->shift_clock(-1);

	# These transactions write nothing, so only the extension can hold them up.
	my $load = Load->start(
		2,
		sub { $primary->session('postgres', "options='-c statement_timeout=500'") },
		'SELECT next_snowflake_id(1) FROM generate_series(1, 200)');
	sleep 0.5;
	is($standby->script(example('operations', 'promote')), "t|\nt", 'promoted');
	my @new = $standby->mint(1, 20_000);
	sleep 1;
	is($load->stop->errors, '57014', 'the old primary comes to a halt');
	are_increasing([ (sort { $a <=> $b } $load->ids), @new ], 'no repeat');
	unlike(slurp_file($standby->logfile), qr/inconsistent page|checksum/, 'replay was clean');
};

my $origin = Server->create('origin', has_archiving => 1, conf => $patient);
$origin->sql($table);

subtest 'asynchronous failover' => sub {
	my $standby = $origin->standby('lagging', conf => 'archive_mode = off');
	$origin->sql($insert);
	$origin->wait_for_catchup($standby);
	$standby->promote;
	my @held = $standby->sql($rows);
	$standby->rewind_clock_to($held[0]);
	are_increasing([ @held, $standby->mint(1, 100) ], 'no held ID repeats');

	$origin->shift_clock(2);
	my $lost = $origin->mint(1);
	$standby->script(example('operations', 'advance'),
		not_before => scalar $origin->sql("SELECT clock_timestamp()"));
	$standby->rewind_clock_to($lost, -0.2);
	are_increasing([ $lost, $standby->mint(1) ], 'nor, after advance, a lost one');
};

subtest 'point-in-time recovery' => sub {
	$origin->backup('base');
	$origin->shift_clock(10);
	$origin->sql($_) for $insert, "SELECT pg_create_restore_point('here')", $insert;
	my $segment = $origin->sql('SELECT pg_walfile_name(pg_switch_wal())');
	$origin->session->await("SELECT last_archived_wal >= '$segment' FROM pg_stat_archiver");

	my $restored = Server->new('restored');
	$restored->init_from_backup($origin, 'base', has_restoring => 1, standby => 0);
	$restored->append_conf('postgresql.conf',
		"archive_mode = off\nrecovery_target_name = here\nrecovery_target_action = promote");
	$restored->shift_clock(0);
	$restored->start;
	$restored->session->await('SELECT NOT pg_is_in_recovery()');

	my @held = $restored->sql($rows);
	is(scalar @held, 2000, 'recovery stopped at the target');
	$restored->rewind_clock_to($held[-1000]);
	are_increasing([ @held, $restored->mint(1, 100) ], 'no held ID repeats');
};

done_testing();
