#!/usr/bin/perl
# "make install" and the update on a running server, with and without preloading.
use strict;
use warnings;

use Build qw(current_version install_current install_released);
use Checks qw(are_distinct are_increasing);
use Fixture qw(use_extension);
use Load;
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $release = $ENV{RELEASE};
my $needs_restart = $release < 1.2;
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'snowflake_id'";
my $update = 'ALTER EXTENSION snowflake_id UPDATE';
my $insert = 'INSERT INTO posts SELECT FROM generate_series(1, 200) RETURNING id';

# Installing unlinks the file that older backends have mapped.
sub release_in
{
	my ($session) = @_;
	my ($deleted) = slurp_file('/proc/' . $session->pid . '/maps') =~ m{/snowflake_id[.]so(.*)$}m;
	return $deleted ? $release : 'current';
}

sub released_server
{
	my ($name, $conf) = @_;

	install_released();
	my $server = Server->create($name,
		conf => "snowflake_id.owner = east\nsnowflake_id.reservation = 50ms\n$conf");
	$server->sql('CREATE ROLE app');
	return $server;
}

# The manual's steps, after the files are installed and the pools have reconnected.
sub update_under_load
{
	my ($server, @loads) = @_;
	my $session = $server->session;

	# A writer to this table may be in a function whose language the update changes.
	if ($release eq '1.1' || $release eq '1.2')
	{
		my $writer = $server->session;
		$writer->sql('BEGIN; DELETE FROM posts WHERE false');
		$server->await_wait($session->start($update), 'relation');
		$writer->sql('COMMIT');
		is($session->finish, 'ok', 'the update waits for writers that use a text format');
	}
	$session->sql($update);
	is($session->sql($version), current_version(), 'a new connection runs the update');
	await_inserts($session);
	is($_->stop->errors, '', 'no insert fails') for @loads;
	return map { $_->ids } @loads;
}

sub await_inserts
{
	my ($session) = @_;
	my $rows = $session->sql('SELECT count(*) FROM posts');
	return $session->await("SELECT count(*) > $rows + 20000 FROM posts");
}

sub refuses_update
{
	my ($session) = @_;
	is($session->attempt($update),
		'55000', "a connection that holds $release is refused the update");
	return like($session->message, qr/HINT:.*reconnect/, 'with the remedy');
}

# Each must wait for the other's change of grants, and then obey it.
sub share_safely
{
	my ($server, $old, $new) = @_;
	my $shard = 0;

	are_increasing([ map { ($old->mint(5, 3), $new->mint(5, 3)) } 1 .. 300 ],
		'the two libraries take turns on one shard');
	is(release_in($old) . ' ' . release_in($new), "$release current", 'and they are two');
	for my $pair ([ $old, $new ], [ $new, $old ])
	{
		my ($changer, $minter) = @{$pair};
		my $name = release_in($minter);

		$minter->mint(++$shard);
		$changer->sql('BEGIN; DELETE FROM snowflake_catalog.grants WHERE first_shard = 0');
		$server->await_wait($minter->start("SELECT next_snowflake_id($shard)"), 'relation');
		$changer->sql('COMMIT');
		is($minter->finish, '55S03', "$name obeys the other's change of grants");

		$changer->sql("SELECT snowflake_grant_shards('east', 0, 5, now())");
		$changer->sql(
			'BEGIN; UPDATE snowflake_catalog.grants SET valid_until = valid_until WHERE first_shard = 0'
		);
		$server->await_wait($minter->start('SELECT next_snowflake_id(5)'), 'relation');
		$changer->sql('COMMIT');
		is($minter->finish, 'ok', 'and is kept out while a lease is extended');
	}

	my @ids = map { $_->mint(5, 1000) } $old, $new, $old;
	$server->restart('immediate');
	$server->rewind_clock_to($ids[0], -0.1);
	return are_increasing([ @ids, $server->mint(5) ], 'their shared mark outlasts a crash');
}

subtest 'the old library made the shared memory' => sub {
	my $server = released_server('on_demand', '');
	my $old = $server->session;
	use_extension($old, $release);
	my $old_load = Load->start(2, sub { $server->session }, $insert);

	install_current();
	my $new = $server->session;
	if ($needs_restart)
	{
		is($new->attempt($_), '55000', "the new one refuses $_")
		  for $insert, 'SELECT snowflake_forget_grants()';
		like($new->message, qr/HINT:\s+Restart the server/, 'with the remedy');
		like($new->sql('SELECT can_mint, problem FROM health'),
			qr/^f[|].*Restart/, 'as does the status');
		is($old_load->stop->errors, '', 'the old one goes on');
		$server->restart;
		are_distinct([ $old_load->ids, $server->sql($insert) ],
			'and after a restart, so does the new');
		return;
	}
	my $new_load = Load->start(2, sub { $server->session }, $insert);
	refuses_update($old);
	await_inserts($new);
	is($old_load->stop->errors, '', 'the old library goes on beside the new one');
	my @ids = ($old_load->ids, update_under_load($server, $new_load));

	# It should have reconnected, and the catalog now names symbols that its library lacks.
	push @ids, $old->rows if $old->attempt($insert) eq 'ok';
	are_distinct([ @ids, $new->sql($insert) ], 'no repeat');
};

for my $maker (qw(old new))
{
	subtest "both mint in the memory that the $maker library made" => sub {
		plan skip_all => 'the new library refuses it' if $needs_restart && $maker eq 'old';
		my $server = released_server("made_by_$maker", '');
		$server->restart;
		my $old = $server->session;
		$old->sql($maker eq 'old' ? 'SELECT snowflake_status()' : 'SELECT snowflake_to_text(1)');

		install_current();
		my $new = $server->session;
		$new->sql(
			"SELECT snowflake_grant_shards('east', 0, 5, now()), snowflake_grant_shards('west', 8, 9, now())"
		);
		share_safely($server, $old, $new);
	};
}

subtest "a connection that has loaded only the old planner's library" => sub {
	plan skip_all => 'release 1.0 had none' if $release eq '1.0';
	my $server = released_server('planner', '');
	$server->restart;
	my $session = $server->session;
	$session->sql('EXPLAIN SELECT next_snowflake_id(5)');

	install_current();
	are_increasing([ $session->mint(5, 3) ], 'mints with the new one');
};

subtest 'preloaded' => sub {
	my $server = released_server('preloaded', 'shared_preload_libraries = snowflake_id');
	use_extension($server->session, $release);
	my $load = Load->start(2, sub { $server->session }, $insert, reconnect => 10);

	install_current();
	my $session = $server->session;
	is(release_in($session), $release, "even a new connection holds $release");
	is($session->attempt('CREATE INDEX ON posts ((id + 1)); ' . $insert),
		'ok', 'and can load the new library by its other names');
	refuses_update($session);
	await_inserts($session);
	is($load->stop->errors, '', 'no insert fails before the restart');
	$server->restart;
	are_distinct(
		[
			$load->ids,
			update_under_load($server, Load->start(2, sub { $server->session }, $insert))
		],
		'no repeat');
};

done_testing();
