#!/usr/bin/perl
# What snowflake_status reports beyond the clock, and the manual's remedies.
use strict;
use warnings;

use Checks qw(example);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $server =
  Server->create('main', conf => "max_prepared_transactions = 2\nsnowflake_id.owner = east");
my $mint = 'SELECT next_snowflake_id(1)';
my $grant = "SELECT snowflake_grant_shards('east', 0, 9, now())";

$server->sql('CREATE ROLE watcher LOGIN');

# As a role with no privileges, and with a limit that turns a hang into a failure.
sub status
{
	return
	  scalar $server->session('postgres', 'user=watcher options=-cstatement_timeout=30s')
	  ->sql(example('operations', 'monitor'));
}

# The manual gives these remedies in words.
my %IN_WORDS = (
	'end-prepared' => "ROLLBACK PREPARED :'name'",
	'undo-grants' => 'ALTER TABLE snowflake_catalog.grants SET LOGGED, DROP COLUMN note',
	'drop-standby' => "ALTER SYSTEM SET synchronous_standby_names = ''; SELECT pg_reload_conf()");

sub is_cured_by
{
	my ($remedy, %variables) = @_;
	$server->script($IN_WORDS{$remedy} // example('repairs', $remedy), %variables);
	$server->session->await('SELECT problem IS NULL FROM snowflake_status()');
	return is($server->attempt($mint), 'ok', "the remedy $remedy works");
}

subtest 'a lock' => sub {
	my %blocked = (
		$grant => 'f\|t\|.*mark',
		'LOCK snowflake_catalog.mark' => 'f\|\|.*mark',
		'LOCK snowflake_catalog.grants' => 'f\|\|.*grants');
	for my $statement (sort keys %blocked)
	{
		my $holder = $server->session;
		my $pid = $holder->pid;
		$holder->sql("BEGIN; $statement");
		like(status(), qr/^$blocked{$statement}, from process $pid\|$/, $statement);
		is_cured_by('end-holder', pid => $pid);
	}

	my ($reader, $waiter) = map { $server->session } 1, 2;
	my ($reading, $waiting) = map { $_->pid } $reader, $waiter;
	$reader->sql('BEGIN; TABLE snowflake_catalog.mark; ANALYZE');
	is(status(), 't|t||', 'a reader and ANALYZE are no problem');
	$server->await_wait($waiter->start('VACUUM FULL snowflake_catalog.mark'), 'relation');
	like(
		status(),
		qr/process $waiting, which waits for process $reading\|$/,
		'until another queues');
	is_cured_by('end-holder', pid => $reading);
	$waiter->finish;

	$waiter->sql('BEGIN; REINDEX TABLE snowflake_catalog.grants');
	is(status() . $server->attempt("SET lock_timeout = '5s'; $mint"), 't|t||ok', 'REINDEX is none');
	$waiter->sql('COMMIT');
};

subtest 'a prepared transaction' => sub {
	$server->sql("BEGIN; $grant; PREPARE TRANSACTION 'it''s late'");
	like(status(), qr/^f.*prepared transaction 'it''s late'/, 'is named');
	$server->restart;
	like(status(), qr/^f.*prepared transaction 'it''s late'/, 'after a restart too');
	is_cured_by('end-prepared', name => "it's late");
};

subtest 'damaged grants' => sub {
	my $alter = 'ALTER TABLE snowflake_catalog.grants';

	$server->sql($grant);
	$server->sql($_) for "$alter SET UNLOGGED", "$alter ADD note text";
	like(status(), qr/^f\|f\|the table of grants is missing or damaged: .*unlogged/,
		'are reported');
	is($server->attempt($mint), '55S04', 'and refused');
	is_cured_by('undo-grants');
	is($server->attempt('SELECT next_snowflake_id(10)'), '55S03', 'the grants hold again');

	$server->sql("$alter RENAME TO gone");
	like(status(), qr/^f\|f\|the table of grants .*does not exist/, 'so is a missing table');
	$server->sql('ALTER TABLE snowflake_catalog.gone RENAME TO grants');
};

subtest 'weakened triggers' => sub {
	my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
	my $replica = $server->session('postgres', 'options=-csession_replication_role=replica');
	my $minter = $server->session;
	my $end_grants = 'UPDATE snowflake_catalog.grants SET valid_until = now()';

	$server->command_ok([ qw(pg_dump --data-only --disable-triggers -f), $dump ], 'dump');
	$server->sql('SELECT snowflake_forget_grants()');
	$server->script(slurp_file($dump));
	like(status(), qr/^t\|t\|the triggers .* weakened/, 'are reported');

	$minter->sql("SET snowflake_id.reservation = '1h'; $mint");
	$replica->sql($end_grants);
	$server->shift_clock(1);
	is($minter->attempt($mint), '55S03', 'a grant that ends unannounced is still obeyed');

	$server->sql(
		'SELECT snowflake_forget_grants(); DROP TRIGGER end_permits_on_truncate ON snowflake_catalog.grants'
	);
	is_cured_by('repair-triggers');
	is($replica->attempt('UPDATE snowflake_catalog.mark SET mark = floor'),
		'42809', 'the mark is guarded again');
};

subtest 'a role with no privileges that queues for a lock' => sub {
	my ($reader, $queued) = map { $server->session('postgres', 'user=watcher') } 1, 2;

	$reader->sql('BEGIN; TABLE snowflake_catalog.mark');
	$queued->start('CREATE RULE stall AS ON INSERT TO snowflake_catalog.mark DO NOTHING');
	$server->await_wait($queued, 'relation');
	my ($pid) = status() =~ /^f[|].*blocked by a lock.* process (\d+), which waits/;
	is($pid, $queued->pid, 'is named');
	is_cured_by('end-holder', pid => $pid);
};

subtest 'a synchronous standby' => sub {
	my $standby = $server->standby('standby', synchronous => 1);

	$server->session->await('SELECT problem IS NULL FROM snowflake_status()');
	$standby->while_stopped(
		sub { like(status(), qr/^f\|t\|no synchronous standby has answered/, 'that hangs') });
	$standby->stop;
	like(status(), qr/^f\|t\|no synchronous standby has answered/, 'that is down');
	is_cured_by('drop-standby');
};

subtest 'a long wait after a restart' => sub {
	$server->restart;
	like(status(), qr/^f\|t\|minting must wait \d{7} ms for the clock to reach the mark/,
		'is reported');
	is_cured_by('lead-on');
};

subtest 'a local shard that defaults need' => sub {
	my $primary = Server->create('primary', conf => 'snowflake_id.shard = 3');
	my $standby = $primary->standby('unset', conf => 'snowflake_id.shard = -1');
	my $monitor = example('operations', 'monitor');

	for my $user (
		'CREATE TABLE app.t (id bigint DEFAULT next_snowflake_id())',
		"CREATE TABLE app.t (id bigint DEFAULT next_snowflake_id(snowflake_local_shard(), 'js'))",
		'CREATE DOMAIN app.id AS bigint DEFAULT next_snowflake_id(); CREATE TABLE app.t (id app.id)',
		'CREATE FUNCTION app.f() RETURNS bigint RETURN next_snowflake_id(); CREATE TABLE app.t (id bigint DEFAULT app.f())'
	  )
	{
		$primary->sql(
			'DROP SCHEMA IF EXISTS app CASCADE; CREATE SCHEMA app; CREATE TABLE app.c (id bigint DEFAULT next_snowflake_id(5))'
		);
		$primary->wait_for_catchup($standby);
		is($standby->sql($monitor), 't|t||', 'a constant shard needs none');
		$primary->sql($user);
		$primary->wait_for_catchup($standby);
		like($standby->sql($monitor), qr/^f[|]f[|]defaults need a local shard/, $user);
	}
	is($primary->sql($monitor), 't|t||', 'all is well where it is set');
};

subtest 'IDs that run ahead' => sub {
	my $leading = Server->create('leading',
		conf => "snowflake_id.max_lead = '2h'\nsnowflake_id.reservation = '5min'");
	my $monitor = example('operations', 'monitor');

	$leading->mint(1);
	$leading->shift_clock(-30);
	is($leading->sql($monitor),
		't|t||', 'neither half a minute nor a long reservation is a problem');
	$leading->shift_clock(-3600);
	like($leading->sql($monitor), qr/^t[|]t[|]IDs are 3[56]\d\d s ahead of the clock/,
		'an hour is');
};

subtest 'a shard that a default cannot use' => sub {
	my $unfit =
	  Server->create('unfit', conf => "snowflake_id.shard = 16\nsnowflake_id.owner = 'a'");
	my $reports =
	  'SELECT can_mint, s.problem, c.problem FROM snowflake_status() s, snowflake_columns() c';

	$unfit->sql(
		"CREATE TABLE posts (id bigint DEFAULT next_snowflake_id(snowflake_local_shard(), 'js'))");
	like(
		$unfit->sql($reports),
		qr/^f[|](local shard 16 is out of range: the last is 15).*[|]\1$/,
		'is reported if it is too high');
	$unfit->sql("SELECT snowflake_grant_shards('a', 0, 3, now())");
	is($unfit->sql($reports), 't||', 'until it fits');
	is( $unfit->attempt("SELECT snowflake_backdated_id('posts', 'id', now(), $_, 'js')"),
		$_ < 4 ? '22023' : 'ok',
		"backdating on shard $_") for 0 .. 4;
	$unfit->sql("ALTER TABLE posts ALTER id SET DEFAULT next_snowflake_id(5, 'js')");
	like(
		$unfit->sql($reports),
		qr/^f[|](shard 5 is not granted to owner "a").*[|]\1$/,
		'and if it is not granted');
};

done_testing();
