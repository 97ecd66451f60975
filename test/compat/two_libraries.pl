#!/usr/bin/perl
# "make install" and the update on a running server, with and without preloading.
use strict;
use warnings;

use Build qw(current_version install_current install_next install_released make);
use Checks qw(are_distinct are_increasing);
use Fixture qw(contents use_extension);
use Load;
use Plans qw(create_plan_tables plans_are_helped);
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $release = $ENV{RELEASE};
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

	$old->sql('ALTER EXTENSION snowflake_id UPDATE');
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

sub meets_unknown_layout
{
	my ($old, $new) = @_;

	$new->sql("CREATE TABLE foreign_layout AS SELECT 'sonyflake'::snowflake_layout AS layout");
	is($old->attempt('SELECT next_snowflake_id(1, layout) FROM foreign_layout'),
		'55S01', '1.0 cannot mint with a layout that it does not know');
	is($old->attempt('SELECT snowflake_decode(314948827708654619, layout) FROM foreign_layout'),
		'22003', 'nor read with it');
	return;
}

subtest 'loaded on demand' => sub {
	my $server = released_server('on_demand', '');
	my $old = $server->session;
	use_extension($old, $release);
	my $old_load = Load->start(2, sub { $server->session }, $insert);

	install_current();
	my $new = $server->session;
	are_increasing([ map { ($old->mint(5, 3), $new->mint(5, 3)) } 1 .. 300 ],
		'the two libraries take turns on one shard');
	is(release_in($old) . ' ' . release_in($new), "$release current", 'and they are two');
	update_under_load($server, $old, $old_load, Load->start(2, sub { $server->session }, $insert));

	is($old->sql("SELECT snowflake_to_text(62, 'base62')"), '00000000010', 'it has base62');
	meets_unknown_layout($old, $new) if $release eq '1.0';

	# Each must wait for the other's change of grants, and then obey it.
	my $shard = 0;
	for my $pair ([ $old, $new ], [ $new, $old ])
	{
		my ($changer, $minter) = @{$pair};
		my $name = release_in($minter);

		$minter->mint(++$shard);
		$changer->sql('BEGIN; DELETE FROM snowflake_catalog.grants WHERE first_shard = 0');
		$minter->start("SELECT next_snowflake_id($shard)");
		$server->await_wait($minter, 'relation');
		$changer->sql('COMMIT');
		is($minter->finish, '55S03', "$name obeys the other's change of grants");
		$changer->sql("SELECT snowflake_grant_shards('east', 0, 5, now())");
	}

	# A backend of 1.0 could misread the table even while the prolonging of a grant commits.
	$new->sql(
		'BEGIN; UPDATE snowflake_catalog.grants SET valid_until = valid_until WHERE first_shard = 0'
	);
	$server->await_wait($old->start('SELECT next_snowflake_id(5)'), 'relation');
	$new->sql('COMMIT');
	is($old->finish, 'ok', "$release is kept out while a lease is extended");

	my @ids = map { $_->mint(5, 1000) } $old, $new, $old;
	$server->restart('immediate');
	$server->rewind_clock_to($ids[0], -0.1);
	are_increasing([ @ids, $server->mint(5) ], 'their shared mark outlasts a crash');
};

subtest "a connection that has loaded $release but not yet minted" => sub {
	my $server = released_server('quiet', '');
	my $old = $server->session;
	$old->sql('SELECT snowflake_to_text(1)');
	install_current();
	my $new = $server->session;
	$new->sql($_)
	  for "SELECT snowflake_grant_shards('east', 0, 0, now())",
	  'BEGIN; UPDATE snowflake_catalog.grants SET valid_until = valid_until';
	$server->await_wait($old->start('SELECT next_snowflake_id(0)'), 'relation');
	$new->sql('COMMIT');
	is($old->finish, 'ok', 'is kept out while a lease is extended, too');
};

subtest 'preloaded' => sub {
	my $server = released_server('preloaded', 'shared_preload_libraries = snowflake_id');
	use_extension($server->session, $release);
	my $load = Load->start(2, sub { $server->session }, $insert, reconnect => 10);

	install_current();
	my $session = $server->session;
	is(release_in($session), $release, "even a new connection holds $release");
	update_under_load($server, $session, $load);

	create_plan_tables($session);
	plans_are_helped(sub { $server->session });
};

subtest 'the current release is skipped' => sub {
	my $server = released_server('skipping', '');
	my $old = $server->session;
	use_extension($old, $release);

	my $next = install_next();
	is($old->attempt('ALTER EXTENSION snowflake_id UPDATE'), '55000', 'the update is refused');
	like($old->message, qr/HINT: .* reconnect, [ ] or [ ] restart/x, 'with the remedy');
	is($old->sql($version), $release, 'and changes nothing');

	my $new = $server->session;
	is($new->sql("ALTER EXTENSION snowflake_id UPDATE; $version"),
		'99.0', 'a new connection runs it');
	are_increasing(
		[ map { ($old->mint(5, 3), $new->mint(5, 3)) } 1 .. 100 ],
		'one that did not reconnect still repeats no ID');
	make($next, 'uninstall');
};

done_testing();
