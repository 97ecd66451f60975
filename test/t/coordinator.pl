#!/usr/bin/perl
# Members that get their shards from a coordinator.
use strict;
use warnings;
use feature qw(state);

use Checks qw(are_increasing example);
use Hub;
use Server;
use Test::More;

my $mint = 'SELECT next_snowflake_id(snowflake_local_shard())';
my $live =
  'SELECT owner, first_shard, last_shard FROM snowflake_catalog.assignments WHERE NOT ended ORDER BY 2';
my $token = 'SELECT token FROM snowflake_catalog.memberships';

# Runs a subtest on new servers: a coordinator with a pool of 16 shards, and two
# members that are admitted but have not joined.
sub with_servers
{
	my ($name, $test) = @_;
	state $round = 0;

	$round++;
	my $hub = Hub->create("hub$round");
	my @members =
	  map { Server->create("$_$round", conf => 'snowflake_id.reservation = 100ms') } qw(east west);
	my @sessions =
	  ($hub->enrol($members[0], 'postgres', 'east'), $hub->enrol($members[1], 'postgres', 'west'));
	$hub->sql("SELECT snowflake_admit('$_', 'js')") for qw(east west);

	subtest $name => $test, $hub, @members, @sessions;
	$_->stop for $hub, @members;
	return;
}

with_servers 'join and leave' => sub {
	my ($hub, $east, $west, $in_east, $in_west) = @_;

	$west->shift_clock(-0.5);
	$east->script(example('grants', 'join')) for 1, 2;
	is($hub->sql($live), 'east|0|15', 'joining twice is joining once');
	is($in_east->sql('SELECT can_mint, owner, lease_ends_at FROM snowflake_status()'),
		't|east|', 'with no lease');
	is($in_west->attempt("CALL snowflake_join('hub', 1)"), '53400', 'the pool is used up');
	is($in_east->attempt($_), '55000', "refused: $_")
	  for "CALL snowflake_join('hub', 8)", "CALL snowflake_join('hub', 16, '1 s')",
	  'CALL snowflake_release_shards(0, 3)';

	my $stale = $in_east->sql($token);
	is($hub->session_of('west')->attempt("SELECT snowflake_catalog.$_"),
		'42501', "another member cannot call $_")
	  for "return_shards('$stale', now())", "assign_shards('$stale', 'east', 16, NULL)";
	is($hub->session_of('west')->attempt('DELETE FROM snowflake_catalog.assignments'),
		'42501', 'nor write');
	$hub->sql("CREATE ROLE stranger LOGIN PASSWORD 'secret of stranger'");
	is( $hub->session_of('stranger')
		  ->attempt("SELECT snowflake_catalog.assign_shards(gen_random_uuid(), 'x', 1, NULL)"),
		'42501', 'nor can a role that was not admitted join');

	# East is ahead of the coordinator, so only its own word protects its IDs.
	$east->shift_clock(1);
	my @ids = $in_east->mint(3, 1000);
	$east->script(example('grants', 'leave')) for 1, 2;
	$in_west->sql("CALL snowflake_join('hub', 16)");
	$west->rewind_clock_to($ids[0], -0.1);
	are_increasing([ @ids, $in_west->mint(3, 1000) ], 'the next owner starts above');
	is($in_east->attempt($mint), '55S03', 'the last one has stopped');
	$in_west->sql("CALL snowflake_leave('hub')");
	$_->shift_clock(5) for $hub, $east, $west;

	$in_east->sql("CALL snowflake_join('hub', 16)");
	is( $hub->session_of('east')
		  ->sql("SELECT ended FROM snowflake_catalog.assign_shards('$stale', 'east', 16, NULL)"),
		't', 'a stale token cannot renew');
	$hub->session_of('east')->sql("SELECT snowflake_catalog.return_shards('$stale', now())");
	is($hub->sql($live), 'east|0|15', 'nor release');

	$west->sql(
		'ALTER USER MAPPING FOR CURRENT_USER SERVER hub OPTIONS (SET user \'east\', SET password \'secret of east\')'
	);
	my $twin = $west->session('postgres', 'options=-csnowflake_id.owner=east');
	is($twin->attempt("CALL snowflake_join('hub', 16)"),
		'55006', 'a second database cannot take the name');
	$west->sql(
		'ALTER USER MAPPING FOR CURRENT_USER SERVER hub OPTIONS (SET user \'west\', SET password \'secret of west\')'
	);

	$hub->script(example('grants', 'evict'), owner => 'east', stopped_at => 'now');
	is($hub->sql($live), '', 'eviction frees the shards');
	$in_east->sql($_) for "CALL snowflake_join('hub', 2)", "CALL snowflake_leave('hub')";
	is( $in_east->sql(
			"SELECT count(*) FROM snowflake_catalog.grants WHERE valid_until = 'infinity'"),
		0,
		'and ends the grant once the member hears of it');
};

with_servers 'a lost reply leaks nothing' => sub {
	my ($hub, $east, $west, $in_east, $in_west) = @_;

	my $blocker = $east->session;
	$blocker->sql('BEGIN; LOCK TABLE snowflake_catalog.grants IN SHARE MODE');
	$in_east->start("CALL snowflake_join('hub', 4)");
	$east->await_wait($in_east, 'relation');
	my $assigned = $hub->sql($live);
	like($assigned, qr/^east/, 'the coordinator has committed');
	$east->restart('immediate');

	$in_east = $east->session;
	$in_east->sql("CALL snowflake_join('hub', 4)");
	is($hub->sql($live), $assigned, 'the retry gets the same shards');

	$hub->stop;
	is($in_east->attempt("CALL snowflake_leave('hub')"), '08001', 'a leave is cut short');
	$hub->start;
	$in_east->sql("CALL snowflake_join('hub', 2)");
	is( $hub->sql(
			'SELECT sum(last_shard - first_shard + 1) FROM snowflake_catalog.assignments WHERE NOT ended'
		),
		2,
		'the next join completes it');
};

with_servers 'a lease holder is stopped past its lease, and resumes in the past' => sub {
	my ($hub, $east, $west, $in_east, $in_west) = @_;

	$in_east->sql("CALL snowflake_join('hub', 16, '1 hour')");
	my @ids = $in_east->mint(3, 1000);
	my @new;
	$east->while_stopped(
		sub {
			$_->shift_clock(3900) for $hub, $west;
			$in_west->sql("CALL snowflake_join('hub', 16, '1 hour')");
			@new = $in_west->mint(3, 1000);
			$east->rewind_clock_to($ids[-1], 30);
		});
	push @ids, $in_east->mint(3, 1000);
	$east->rewind_clock_to($new[0]);
	is($in_east->attempt('SELECT next_snowflake_id(3)'),
		'55S03', 'it cannot mint in the new owner\'s time');
	are_increasing([ @ids, @new ], 'no repeat');
	is($in_east->attempt("CALL snowflake_join('hub', 16, '1 hour')"), '53400', 'nor renew');

	# As if the coordinator had lost its history, and gave the token other shards.
	$in_east->sql(
		"UPDATE snowflake_catalog.memberships SET token = (SELECT id FROM snowflake_catalog.grants ORDER BY valid_until DESC LIMIT 1)"
	);
	$hub->sql(
		"DELETE FROM snowflake_catalog.assignments WHERE ended; SELECT snowflake_admit('east', first_shard => 500)"
	);
	is($in_east->attempt("CALL snowflake_join('hub', 16, '1 hour')"),
		'55000', 'a forgetful coordinator is noticed');
	is($in_east->attempt('SELECT next_snowflake_id(3)'), '55S03', 'and extends nothing');
	$in_east->sql($_) for "CALL snowflake_leave('hub')", "CALL snowflake_join('hub', 16)";
	is($in_east->sql('SELECT snowflake_local_shard() >= 500'),
		't', 'leaving and joining is the remedy');
};

with_servers 'with the coordinator down' => sub {
	my ($hub, $east, $west, $in_east, $in_west) = @_;

	my $renew = "CALL snowflake_join('hub', 16, '1 hour')";
	$in_west->sql($renew);
	is( $in_west->sql(
			"SELECT lease_ends_at - clock BETWEEN '55 min' AND '61 min' FROM snowflake_status()"),
		't',
		'the status shows the lease');

	my $blocker = $hub->session;
	$blocker->sql('BEGIN; LOCK TABLE snowflake_catalog.assignments');

	# One limit covers connecting and the reply, and a busy machine may need more to connect.
	my $state;
	for my $seconds (2, 8, 32)
	{
		$in_west->sql("ALTER SERVER hub OPTIONS (SET connect_timeout '$seconds')");
		last if ($state = $in_west->attempt($renew)) ne '08001';
	}
	is($state, '08006', 'no reply is an error in time');
	$hub->while_stopped(sub { is($in_west->attempt($renew), '08001', 'so is no connection') });
	like($in_west->message, qr/could not reach coordinator "hub"/, 'a clear one');
	$hub->stop;
	is($in_west->attempt($renew), '08001', 'and a refused connection');

	is($in_west->attempt($mint), 'ok', 'minting goes on');
	$_->shift_clock(3900) for $hub, $west;
	is($in_west->attempt($mint), '55S03', 'until the lease ends');
	$hub->start;
	$in_west->sql($_) for "ALTER SERVER hub OPTIONS (SET connect_timeout '60')", $renew;
	is($in_west->attempt($mint), 'ok', 'and recovers');
};

with_servers 'many members, none a superuser, join at once' => sub {
	my ($hub, $east, $west, $in_east, $in_west) = @_;

	$east->sql('CREATE ROLE app LOGIN');
	my @members;
	for my $name (map { "member$_" } 1 .. 8)
	{
		$east->sql("CREATE DATABASE $name OWNER app");
		$hub->enrol($east, $name, $name)->sql(
			"CREATE EXTENSION snowflake_id;
			 GRANT USAGE ON FOREIGN SERVER hub TO app;
			 CREATE USER MAPPING FOR app SERVER hub OPTIONS (user '$name', password 'secret of $name')"
		);
		push @members, $east->session($name, 'user=app');
	}
	$_->start("CALL snowflake_join('hub', 10)") for @members;
	is($_->finish, 'ok', 'a join') for @members;
	is( join(
			' ',
			sort { $a <=> $b }
			  map {
				$_->sql(
					'SELECT generate_series(first_shard, last_shard) FROM snowflake_catalog.grants')
			  } @members),
		join(' ', 0 .. 79),
		'their ranges are disjoint');

	my $own = $hub->enrol($hub, 'postgres', 'hub');
	$own->sql("CALL snowflake_join('hub', 1)");
	is($own->sql("SELECT snowflake_shard(($mint))"), 80, 'a coordinator can be its own member');
};

done_testing();
