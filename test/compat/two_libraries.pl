#!/usr/bin/perl
# "make install" and the update on a running server, with and without preloading.
use strict;
use warnings;

use Build qw(current_version install_current install_released);
use Checks qw(are_distinct are_increasing);
use Fixture qw(contents use_extension);
use Load;
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $release = $ENV{RELEASE};
my $needs_restart = $release < 1.2;
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'snowflake_id'";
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

# The update comes from a connection that holds the old library, as a pooled one would.
sub update_under_load
{
	my ($server, $old, @loads) = @_;

	# A writer to this table may be in a function whose language the update changes.
	my $writer = $server->session;
	$writer->sql('BEGIN; DELETE FROM posts WHERE false');
	$server->await_wait($old->start('ALTER EXTENSION snowflake_id UPDATE'), 'relation');
	$writer->sql('COMMIT');
	is($old->finish, 'ok', 'the update waits for writers that use a text format');
	is($old->sql($version), current_version(), "a connection that holds $release runs the update");
	my $rows = $old->sql('SELECT count(*) FROM posts');
	$old->await("SELECT count(*) > $rows + 50000 FROM posts");
	is($_->stop->errors, '', 'no insert fails') for @loads;
	are_distinct([ map { $_->ids } @loads ], 'no repeat');

	is($old->attempt($_), 'ok', "it can still $_")
	  for $insert, 'TABLE health', "CALL snowflake_release_shards(6, 7)",
	  "SELECT snowflake_grant_shards('east', 20, 21, now())", 'SELECT next_snowflake_ids(20, 3)';
	is_deeply(contents($old), contents($server->session), 'and reads what a new one reads');
	return;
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
	update_under_load($server, $old, $old_load, Load->start(2, sub { $server->session }, $insert));
	share_safely($server, $old, $new);
};

subtest 'the new library made it' => sub {
	my $server = released_server('quiet', '');
	$server->restart;
	my $old = $server->session;
	$old->sql('SELECT snowflake_to_text(1)');

	install_current();
	my $new = $server->session;
	$new->sql(
		"SELECT snowflake_grant_shards('east', 0, 5, now()), snowflake_grant_shards('west', 8, 9, now())"
	);
	share_safely($server, $old, $new);
};

subtest 'preloaded' => sub {
	my $server = released_server('preloaded', 'shared_preload_libraries = snowflake_id');
	use_extension($server->session, $release);
	my $load = Load->start(2, sub { $server->session }, $insert, reconnect => 10);

	install_current();
	my $session = $server->session;
	is(release_in($session), $release, "even a new connection holds $release");
	return update_under_load($server, $session, $load) if !$needs_restart;
	is($load->stop->errors, '', 'and no insert fails before the restart');
};

done_testing();
