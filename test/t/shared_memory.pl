#!/usr/bin/perl
# Shared memory that is scarce, or that remembers a database which is gone.
use strict;
use warnings;

use Checks qw(are_increasing);
use Server;
use Test::More;

subtest 'a database that is made again with the same OID' => sub {
	my $server = Server->create('again', bare => 1, conf => "snowflake_id.max_lead = '1min'");
	plan skip_all => 'an OID can be chosen from PostgreSQL 15 on' if $server->pg_version < 15;
	my $create = 'CREATE DATABASE app TEMPLATE template1 OID 70000';

	$server->sql('CREATE EXTENSION snowflake_id', 'template1');
	$server->sql($create);
	$server->freeze_clock('2030-01-01 00:00:00.000');
	$server->restart;
	$server->session('app')->mint(1);
	$server->sql($_) for 'DROP DATABASE app WITH (FORCE)', $create;

	# The old database's mark covers these IDs, and the new one's must not stay in memory.
	my ($writer) =
	  $server->sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'");
	kill 'STOP', $writer;
	my @ids = $server->session('app')->mint(1, 100);
	my $offset = -s $server->logfile;
	kill 'KILL', $writer;
	$server->wait_for_log(qr/ready to accept connections/, $offset);
	are_increasing([ @ids, $server->session('app')->mint(1, 100) ],
		'relies on no mark of the old one');
};

subtest 'spare memory that is used up' => sub {
	my $server = Server->create('scarce', real_clock => 1);
	my $module = $server->build_module('take_spare_memory');
	my $mint = 'SELECT next_snowflake_id(1)';

	$server->restart;
	my $session = $server->session;
	$session->sql("LOAD '$module'");
	is($session->attempt($mint), '53200', 'before the first ID, it stops minting');
	like(
		$session->message,
		qr/Restart the server.*shared_preload_libraries/,
		'the error names the remedy');
	like(
		$session->sql('SELECT can_mint, problem FROM snowflake_status()'),
		qr/^f[|].*Restart.*shared_preload_libraries/,
		'and so does the status');
	$session->sql('BEGIN; SELECT snowflake_status()');
	is($server->attempt('SELECT count(*) FROM pg_shmem_allocations'),
		'ok', 'which leaves no lock held');
	$session->sql('COMMIT');
	is($session->attempt("SET statement_timeout = '50ms'; SELECT pg_sleep(30)"),
		'57014', 'the connection can still be interrupted');

	$server->restart;
	$server->sql("SELECT snowflake_status(); LOAD '$module'");
	is($server->attempt($mint), 'ok', 'after the first use, the recent marks need none');

	$server->append_conf('postgresql.conf', 'shared_preload_libraries = snowflake_id');
	$server->restart;
	$server->sql("LOAD '$module'");
	is($server->attempt($mint), 'ok', 'with preloading, nothing does');
};

done_testing();
