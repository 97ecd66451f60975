#!/usr/bin/perl
# PDO, and the manual's default for clients that read lastval() or currval().
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

my $server = Server->create('main', real_clock => 1);
my $app = Client->new($server, 'php');

$app->create_tables('serial');
$app->sql("ALTER TABLE $_ ALTER id TYPE bigint") for qw(users photos);
$app->convert;
$app->reads_exactly('PDO, with RETURNING', qw(php pdo.php returning));
like($app->failure(qw(php pdo.php lastval)), qr/55000.*lastval/, 'lastval fails');

$app->sql('ALTER TABLE users ADD serial_number serial');
is($app->misreadings(qw(php pdo.php lastval)), 2000, 'or, after any nextval, is wrong in silence');

$app->feed_lastval;
$app->reads_exactly("PDO, with the default that feeds $_", qw(php pdo.php), $_)
  for qw(lastval currval);

my $LAST_IS_OURS = 'SELECT lastval() = max(id) FROM users';
my $insert = "INSERT INTO users (name) VALUES ('another')";
is($app->sql("$insert; $LAST_IS_OURS"), 'f', 'a later serial column still takes lastval');
$app->sql('ALTER TABLE users DROP serial_number');
is($app->sql("$insert; $LAST_IS_OURS"), 't', 'which is right without one');

$app->count_inserts;
is($app->misreadings(qw(php pdo.php lastval)),
	2000, 'a trigger that calls nextval takes lastval too');

# The division fails, and with it pgbench, if a session is told another's ID.
$app->save('race.sql', <<'SQL');
INSERT INTO users (name) VALUES ('racer') RETURNING id \gset
SELECT 1 / (lastval() = :id AND currval('users_last_id') = :id)::integer;
SQL
like(
	$app->run(qw(pgbench --no-vacuum --client 4 --jobs 4 --transactions 1000 --file race.sql)),
	qr{processed: 4000/4000},
	'concurrent sessions each read their own ID');

$app->sql(
	'CREATE ROLE writer; GRANT INSERT ON users TO writer; GRANT USAGE ON users_last_id TO writer');
is($server->attempt("SET ROLE writer; $insert", 'php'),
	'42501', 'USAGE on the sequence is not enough');
$app->sql(
	'REVOKE USAGE ON users_last_id FROM writer; GRANT SELECT, UPDATE ON users_last_id TO writer');
is($server->attempt("SET ROLE writer; $insert; SELECT lastval()", 'php'),
	'ok', 'SELECT and UPDATE are');

is($app->sql("SELECT pg_get_serial_sequence('users', 'id') IS NULL"),
	't', "a client that asks for the column's sequence does not get this one");

done_testing();
