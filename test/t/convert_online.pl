#!/usr/bin/perl
# Converting a copy by logical replication, as the manual says, while the application writes.
use strict;
use warnings;

use Online;
use Test::More;

my $move = Online->create(20_000);
my ($old, $new) = @{$move}{qw(old new)};

sub failure
{
	my (@steps) = @_;
	return eval { $move->follow(@steps); 'none' } // $@;
}

sub rows_of
{
	my ($server) = @_;
	return [ map { scalar $server->sql("SELECT r::text FROM $_ r ORDER BY 1") }
		  qw(customers orders log) ];
}

$old->sql('CREATE TABLE keyless (n integer); CREATE UNLOGGED TABLE cache (id integer PRIMARY KEY)');
like(
	failure('prepare'),
	qr/cannot be replicated: keyless, cache/,
	'tables that cannot replicate stop it');
is($old->attempt('UPDATE keyless SET n = 1; DROP TABLE keyless, cache'),
	'ok', 'before anything is published');

my $writers = $move->pgbench('old', qw(-T 300 -R 300));
$move->follow(qw(prepare fill check));

$new->sql('INSERT INTO orders (id) VALUES (9000000000000000000)');
like(failure('check'), qr/would not sort above those in orders/, 'an ID that is too high stops it');
$new->sql('DELETE FROM orders WHERE id = 9000000000000000000');

my $logged = $old->sql('SELECT count(*) FROM log');
$old->session->await("SELECT count(*) > $logged + 50 FROM log");
$move->follow('cut-over');
$writers->finish;
is_deeply(rows_of($new), rows_of($old), 'every row has arrived');
like(
	eval { $old->session('postgres', 'user=app') } // $@,
	qr/too many connections/,
	'the old database is closed');

ok($move->pgbench('new', qw(-t 50))->finish, 'the application runs on the new one');
is($new->sql('SELECT count(*), min(snowflake_shard(customer_id)) FROM orders WHERE id > 2 ^ 40'),
	'100|5', 'with new IDs');
is($new->sql('SELECT count(*) - count(DISTINCT invoice) FROM orders'),
	0, 'a sequence that stays goes on');
is($new->sql('SELECT count(*) FROM busiest'), 3, 'and a materialized view has rows');

$move->follow(qw(clean-up back));
$old->session->await('SELECT count(*) = 0 FROM pg_replication_slots');
ok($move->pgbench('old', qw(-t 5))->finish, 'the way back opens the old database');

done_testing();
