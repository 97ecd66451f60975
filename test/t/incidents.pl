#!/usr/bin/perl
# Clock incidents and a damaged mark, put right with the manual's own SQL.
use strict;
use warnings;

use Checks qw(are_increasing example);
use Server;
use Test::More;

my $DAY = 86_400;
my $server = Server->create('main');
my $mint = 'SELECT next_snowflake_id(1)';
my $rows = 'TABLE snowflake_catalog.mark';

sub follow
{
	my ($name) = @_;
	return $server->script(example($name eq 'monitor' ? 'operations' : 'repairs', $name));
}

subtest 'a clock a year ahead' => sub {
	$server->shift_clock(365 * $DAY);
	is($server->attempt($mint), '55S02', 'is refused, even on the first call');
	$server->shift_clock(0);
	my @ids = $server->mint(1);
	my $before = $server->sql($rows);

	$server->shift_clock(365 * $DAY);
	is($server->attempt($mint), '55S02', 'and later');
	like(follow('monitor'), qr/^f\|t\|the clock has leapt/, 'status says so');
	is($server->sql($rows), $before, 'the mark is not spoiled');

	$server->shift_clock(-365 * $DAY);
	is($server->attempt($mint), '55S01', 'a year behind is refused too');
	$server->shift_clock(0);
	are_increasing([ @ids, $server->mint(1) ], 'minting goes on afterwards');
	is(follow('monitor'), 't|t||', 'and all is well');

	$server->shift_clock(-365 * $DAY);
	$server->restart;
	is($server->attempt($mint), '55S01', 'starting a year behind');
	$server->shift_clock(2);
	is($server->attempt($mint), 'ok', 'the correction is no leap');
};

subtest 'a clock a day ahead, then corrected' => sub {
	$server->sql('CREATE DATABASE other');
	$server->sql('CREATE EXTENSION snowflake_id', 'other');
	$server->sql('CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1))');
	my $session = $server->session;
	my $other = $server->session('other');

	$server->shift_clock($DAY);
	my @ids = $session->sql('INSERT INTO posts DEFAULT VALUES RETURNING id');
	$server->shift_clock(2);
	is($session->attempt($mint), '55S01', 'the shard that was used refuses');
	is($session->attempt('SELECT next_snowflake_id(2)'), 'ok', 'others go on');
	like(follow('monitor'), qr/^f\|f\|.*shard 1; a restart would/, 'status warns');

	follow('lead-on');
	push @ids, $server->mint(1, 3000);
	$server->restart;
	push @ids, $server->mint(1, 3000);
	are_increasing(\@ids, 'max_lead mints ahead, across a restart too');
	like(follow('monitor'), qr/^t\|t\|IDs are \d{5} s ahead/, 'status tells only of the lead');

	follow('lead-off');
	is($server->attempt('SELECT next_snowflake_id(3)'), '55S01', 'without it');

	($session, $other) = ($server->session, $server->session('other'));

	# The clock is later put back by however long the steps between take.
	$other->sql("SET snowflake_id.max_wait = '1min'");
	my @others = $other->mint(4, 100);
	is(follow('reset'), 1, 'the reset returns a range with the future row');
	is($session->sql('SELECT snowflake_timestamp(next_snowflake_id(1)) <= clock_timestamp()'),
		't', 'and minting is back in the present');
	is(follow('monitor'), 't|t||', 'for good');
	$session->sql('DELETE FROM posts WHERE snowflake_timestamp(id) > clock_timestamp()');

	# The slots are empty now, and the other database still holds its permit.
	$session->mint(4);
	$server->rewind_clock_to($others[0]);
	are_increasing([ @others, $other->mint(4, 100) ], 'which stays safe');
	$server->shift_clock(10);
};

subtest 'a missing or damaged mark' => sub {
	my $unguard = 'ALTER TABLE snowflake_catalog.mark DISABLE TRIGGER ALL';
	my $alter = 'ALTER TABLE snowflake_catalog.mark';
	my $session = $server->session;
	my @damage = (
		"$unguard; DELETE FROM snowflake_catalog.mark",
		"$unguard; UPDATE snowflake_catalog.mark SET mark = 'infinity'",
		"$alter ALTER floor DROP NOT NULL; INSERT INTO snowflake_catalog.mark VALUES (1, NULL, now(), 0)",
		"$alter SET UNLOGGED",
		"$alter ADD note text",
		'CREATE INDEX ON snowflake_catalog.mark (floor)',
		"$alter ADD PRIMARY KEY (incarnation)",
		"$alter DROP mark",
		"$alter ALTER mark TYPE text");
	push @damage,
	  "CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler; $alter SET ACCESS METHOD other"
	  if $server->pg_version >= 15;

	my @ids = $session->mint(1);
	for my $damage (@damage)
	{
		$server->sql($damage);
		is($session->attempt($mint), '55S04', $damage);
		like(follow('monitor'), qr/^f\|f\|the mark is missing/, 'status');
		follow('repair');
		push @ids, $session->mint(1);
	}
	$server->restart('immediate');
	$server->rewind_clock_to($ids[-1]);
	are_increasing([ @ids, $server->mint(1) ], 'each repair gave a sound mark');
	is($server->attempt('DELETE FROM snowflake_catalog.mark'), '42809', 'which is guarded again');

	is($server->attempt("$alter RENAME TO gone; $mint"), '55S04', 'no table');
	is($server->attempt("$alter ALTER reserved_ms TYPE bigint USING reserved_ms + 0; $mint"),
		'55S04', 'no reservation in a file that a rollback would discard');

	$server->sql($unguard);
	$session = $server->session;
	$session->sql('BEGIN; UPDATE snowflake_catalog.mark SET mark = mark');
	is($server->attempt($mint), '55S04', 'nor under a pending UPDATE');
	$session->sql('ROLLBACK');
};

subtest 'a leap that is real' => sub {
	$server->shift_clock(40 * $DAY);
	is($server->attempt($mint), '55S02', 'is refused');
	$server->configure('snowflake_id.max_jump', -1);
	is($server->attempt($mint), 'ok', 'until the operator agrees');
	$server->configure('snowflake_id.max_jump', '1min');
	$server->shift_clock(40 * $DAY + 30);
	is($server->attempt($mint), 'ok', 'and is not held against it afterwards');
};

done_testing();
