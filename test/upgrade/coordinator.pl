#!/usr/bin/perl
# Members and coordinators of different releases.
use strict;
use warnings;

use Build qw(current_version install_current install_released);
use Checks qw(are_increasing);
use Hub;
use Test::More;

my $brisk = "snowflake_id.reservation = 100ms\n";
my $join = "CALL snowflake_join('hub', 16, '1 hour')";
my $leave = "CALL snowflake_leave('hub')";
my $lease = 'SELECT lease_ends_at FROM snowflake_status()';
my %server;

# Preloading keeps a server on the library that it started with.  Each server is
# a coordinator in one database, and has a member of each coordinator in others.
sub start_release
{
	my ($name) = @_;
	my $server = $server{$name} =
	  Hub->create($name, conf => "${brisk}shared_preload_libraries = snowflake_id");
	for my $database (map { "${name}_of_$_" } qw(old new))
	{
		$server->sql("CREATE DATABASE $database");
		$server->sql('CREATE EXTENSION snowflake_id', $database);
	}
	return;
}

install_released();
start_release('old');
install_current();
start_release('new');
is( join(
		' ',
		map {
			$server{$_}->sql("SELECT extversion FROM pg_extension WHERE extname = 'snowflake_id'")
		} qw(old new)),
	"$ENV{RELEASE} " . current_version(),
	'the releases differ');

my $seconds = 0;
for my $coordinator (qw(old new))
{
	subtest "the $coordinator coordinator" => sub {
		my $hub = $server{$coordinator};
		my (%member, @ids);

		for my $release (qw(old new))
		{
			my $name = "${release}_of_$coordinator";
			$member{$name} = $hub->enrol($server{$release}, $name, $name);
			$hub->sql("SELECT snowflake_admit('$name', 'js')");
		}
		for my $turn ([qw(old new)], [qw(new old)], [qw(old new)])
		{
			my ($holder, $other) = @member{ map { "${_}_of_$coordinator" } @{$turn} };

			$holder->sql($join);
			my $before = $holder->sql($lease);
			push @ids, $holder->mint(3, 100);
			is($other->attempt($join),
				'53400', "keeps the $turn->[0] member's shards from the other");
			$seconds += 10;
			$_->shift_clock($seconds) for values %server;
			$holder->sql($join);
			is($holder->sql("SELECT ($lease) > '$before'"), 't', 'renews them');
			$holder->sql($leave);
		}
		are_increasing(\@ids, 'no repeat');
	};
}

done_testing();
