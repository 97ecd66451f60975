#!/usr/bin/perl
# Logical replication: a cut-over, and two servers that write one table.
use strict;
use warnings;

use Checks qw(are_distinct are_increasing example);
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my ($old, $new) = map {
	Server->create(
		$_,
		allows_streaming => 'logical',
		conf => "wal_writer_delay = 20ms\nsnowflake_id.max_wait = 30s")
} qw(old new);

sub subscribe
{
	my ($subscriber, $publisher, $name) = @_;
	my $connection = $publisher->connstr . ' dbname=postgres';
	$subscriber->sql("CREATE SUBSCRIPTION $name CONNECTION '$connection' PUBLICATION $name");
	return $subscriber->wait_for_subscription_sync($publisher, $name);
}

subtest 'a subscriber that lacks the extension' => sub {
	my $connection = $old->connstr . ' dbname=plain';

	for my $server ($old, $new)
	{
		$server->sql('CREATE DATABASE plain');
		$server->sql('CREATE TABLE beats (n integer)', 'plain');
	}
	$old->sql('CREATE PUBLICATION plain FOR ALL TABLES', 'plain');
	$new->sql(
		"CREATE SUBSCRIPTION plain CONNECTION '$connection' PUBLICATION plain WITH (copy_data = false)",
		'plain');

	$old->sql($_, 'plain')
	  for 'CREATE EXTENSION snowflake_id; SELECT next_snowflake_id(1)',
	  'CREATE INDEX ON snowflake_catalog.mark (floor); SELECT snowflake_repair_mark(now())';
	$old->sql('INSERT INTO beats VALUES (1)', 'plain');
	$new->session('plain')->await('TABLE beats');
	unlike(slurp_file($new->logfile),
		qr/snowflake_catalog/, 'is not halted by installing or repairing');

	my $refresh = 'ALTER SUBSCRIPTION plain REFRESH PUBLICATION';
	is($new->attempt($refresh, 'plain'), '3F000', 'but cannot refresh');
	$new->sql($_, 'plain') for 'CREATE EXTENSION snowflake_id', $refresh, 'DROP SUBSCRIPTION plain';
};

subtest 'a cut-over' => sub {
	my $insert = 'INSERT INTO posts SELECT FROM generate_series(1, 1000) RETURNING id';
	$_->sql('CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1))')
	  for $old, $new;
	my @ids = $old->sql($insert);
	$old->sql('CREATE PUBLICATION everything FOR ALL TABLES');
	subscribe($new, $old, 'everything');

	# A subscriber can be a synchronous standby, though it is sent no mark.
	$old->configure(synchronous_standby_names => 'everything');
	$old->shift_clock(5);
	push @ids, $old->sql($insert), $old->mint(1, 1000);
	$old->sql("SELECT snowflake_grant_shards('east', 1, 1, now() - interval '1 min')");
	$old->wait_for_catchup('everything');
	is($new->sql('SELECT count(*) FROM posts'), 2000, 'the rows replicate');

	is($new->attempt('SELECT next_snowflake_id(1)'),
		'55S03', 'and so do grants, which stop the subscriber');
	$new->script(example('grants', 'name'), owner => 'east');

	my $mark = $old->script(example('operations', 'read-mark'));
	$new->script(example('operations', 'advance'), not_before => $mark);
	$new->rewind_clock_to($ids[1000]);
	are_increasing([ @ids, $new->sql($insert) ], 'no ID ever returned repeats');

	$old->configure(synchronous_standby_names => '');
	$new->sql('DROP SUBSCRIPTION everything');
	$_->sql('SELECT snowflake_forget_grants()') for $old, $new;
};

# Each server publishes its own partition, so that no row returns as an echo.
subtest 'two writers' => sub {
	my %shards = (old => [ 0, 3 ], new => [ 4, 7 ]);
	for my $server ($old, $new)
	{
		my $name = $server->name;
		$server->shift_clock(10);
		$server->script(example('grants', 'name'), owner => $name);
		$server->sql(
			"SELECT snowflake_grant_shards('$name', $shards{$name}[0], $shards{$name}[1], now());
			 CREATE TABLE notes (id bigint DEFAULT next_snowflake_id(snowflake_local_shard()),
								 origin text DEFAULT '$name') PARTITION BY LIST (origin);
			 CREATE TABLE notes_old PARTITION OF notes (PRIMARY KEY (id)) FOR VALUES IN ('old');
			 CREATE TABLE notes_new PARTITION OF notes (PRIMARY KEY (id)) FOR VALUES IN ('new');
			 CREATE PUBLICATION from_$name FOR TABLE notes_$name");
	}
	subscribe($new, $old, 'from_old');
	subscribe($old, $new, 'from_new');

	my @writers = map { $_->session } ($old, $new) x 3;
	$_->start('INSERT INTO notes SELECT FROM generate_series(1, 5000)') for @writers;
	is($_->finish, 'ok', 'an insert') for @writers;
	for my $server ($old, $new)
	{
		$server->session->await('SELECT count(*) = 30000 FROM notes');
		are_distinct([ $server->sql('SELECT id FROM notes') ],
			'no key conflict on ' . $server->name);
	}
};

done_testing();
