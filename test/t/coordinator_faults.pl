#!/usr/bin/perl
# A coordinator that is slow, strict, hung or failing over.
use strict;
use warnings;

use Hub;
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $member = Server->create('member');
my $join = "CALL snowflake_join('hub', 4)";
my $live = 'SELECT owner FROM snowflake_catalog.assignments WHERE NOT ended ORDER BY 1';
my $waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";

# Each member is a new database, so no subtest depends on another.
sub new_member
{
	my ($hub, $name) = @_;
	$member->sql("CREATE DATABASE $name");
	$member->sql('CREATE EXTENSION snowflake_id', $name);
	return $hub->enrol($member, $name, $name);
}

subtest 'no reply goes ahead of the standby' => sub {
	my $hub = Hub->create('replicated');
	my ($first, $second) = map { new_member($hub, $_) } qw(first second);
	my $standby = $hub->standby('standby', synchronous => 1);

	$standby->stop;
	for my $call ($join, $join, ("CALL snowflake_leave('hub')") x 2)
	{
		$first->start($call);
		$hub->session->await(
			"SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
		is($first->finish, '08006', "$call fails when the wait is cancelled");
	}
	is($first->sql('SELECT count(*) FROM snowflake_catalog.grants'), 0, 'and no grant is recorded');

	$hub->stop('immediate');
	$standby->start;
	$standby->promote;
	$_->sql("ALTER SERVER hub OPTIONS (SET port '" . $standby->port . "'); COMMIT")
	  for $first, $second;
	$_->sql($join) for $second, $first;
	is( join(' ',
			map { $_->sql('SELECT first_shard FROM snowflake_catalog.grants') } $second, $first),
		'0 4',
		'after the failover they get different shards');
	$standby->stop;
};

subtest 'a request that comes after its member has left' => sub {
	my $hub = Hub->create('late');
	my $tardy = new_member($hub, 'tardy');

	$hub->stop;
	is($tardy->attempt($join), '08001', 'the join fails');
	my $token = $tardy->sql('SELECT token FROM snowflake_catalog.memberships');
	$hub->start;
	$tardy->sql("CALL snowflake_leave('hub')");
	$hub->session_of('tardy')
	  ->sql("SELECT snowflake_catalog.assign_shards('$token', 'tardy', 4, NULL)");
	is($hub->sql($live), '', 'gets nothing');
	is($tardy->attempt($join), 'ok', 'and the owner can join again');
	$hub->stop;
};

subtest 'a join that times out leaves no backend behind' => sub {
	my $hub = Hub->create('locked');
	my $hasty = new_member($hub, 'hasty');
	my $blocker = $hub->session;

	$hasty->sql("ALTER SERVER hub OPTIONS (SET connect_timeout '2')");
	$blocker->sql('BEGIN; LOCK TABLE snowflake_catalog.assignments');
	like($hasty->attempt($join), qr/^0800[16]$/, 'the join fails') for 1, 2;
	$hub->session->await("SELECT ($waiting) = 0");
	like(slurp_file($hub->logfile), qr/due to lock timeout/,
		'its backend waited, and has given up');
	$hub->stop;
};

for my $level ('repeatable read', 'serializable')
{
	subtest "members join at once under $level" => sub {
		my $name = $level =~ s/ .*//r;
		my $hub = Hub->create($name, conf => "default_transaction_isolation = '$level'");
		my @members = map { new_member($hub, "$name$_") } 1 .. 4;
		my $blocker = $hub->session;

		$blocker->sql('BEGIN; LOCK TABLE snowflake_catalog.assignments');
		$_->start($join) for @members;
		$hub->session->await("SELECT ($waiting) = 4");
		$blocker->sql('COMMIT');
		is(join(' ', map { $_->finish } @members), 'ok ok ok ok', 'all succeed');
		$hub->stop;
	};
}

subtest 'the first of two hosts hangs' => sub {
	my ($hung, $hub) = map { Hub->create($_) } qw(hung second_host);
	my $patient = new_member($hub, 'patient');
	my $password = q{it's a \ secret};
	my $literal = $patient->sql("SELECT quote_literal(\$\$$password\$\$)");

	$hub->sql("ALTER ROLE patient PASSWORD $literal");
	$patient->sql(
		sprintf "ALTER USER MAPPING FOR CURRENT_USER SERVER hub OPTIONS (SET password %s);
		 ALTER SERVER hub OPTIONS (SET host '%s, %s', SET port '%s,%s', SET connect_timeout '4')",
		$literal, (map { $_->host } $hung, $hub), map { $_->port } $hung, $hub);
	$patient->sql("SET statement_timeout = '1h'");
	$hung->while_stopped(
		sub {
			is($patient->attempt($join), 'ok', 'the join reaches the second');
			$hub->stop;
			is($patient->attempt($join), '08001', 'and fails if that is down too');
			unlike($patient->message, qr/secret/, 'without showing the password');
		});
	$hung->stop;
};

done_testing();
