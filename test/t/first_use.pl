#!/usr/bin/perl
# The first call reads each table once, waits for none, and gets past a timeout.
use strict;
use warnings;

use Checks qw(are_increasing);
use Plain qw(create_plain);
use Server;
use Test::More;

# With this lead, the C edition follows an ID that it believes, as the plain one does.
my $server = Server->create('main', conf => <<'CONF');
client_min_messages = error
max_locks_per_transaction = 400
snowflake_id.max_lead = 2d
CONF
my $databases = 0;
my $database;

# Each database has a shard of its own, since a shard that runs ahead does so for the whole server.
sub unused
{
	my ($edition, @tables) = @_;

	$database = 'db' . ++$databases;
	if ($edition eq 'plain')
	{
		create_plain($server, $database);
	}
	else
	{
		$server->sql("CREATE DATABASE $database");
		$server->sql('CREATE EXTENSION snowflake_id', $database);
	}
	my $options = ($edition eq 'plain' ? 'user=owner' : '') . ' options=-clock_timeout=20s';
	my $connect = sub { $server->session($database, $options) };
	$connect->()->sql(
		join ';',
		map { "CREATE TABLE $_ (id bigint PRIMARY KEY DEFAULT next_snowflake_id($databases))" }
		  @tables);
	return $connect;
}

sub store
{
	my ($session, $table, $ahead) = @_;
	return $session->sql(
		"INSERT INTO $table VALUES (snowflake_encode(now() + '$ahead', $databases, 0)) RETURNING id"
	);
}

sub insert
{
	my ($session, $table) = @_;
	return $session->sql("INSERT INTO $table DEFAULT VALUES RETURNING id");
}

sub is_within
{
	my ($session, $id, $ahead, $name) = @_;
	return is($session->sql("SELECT snowflake_timestamp($id) < now() + '$ahead'"), 't', $name);
}

sub later_rows
{
	my ($edition) = @_;
	my $connect = unused($edition, 'a');
	my $session = $connect->();

	insert($session, 'a');
	store($session, 'a', '1 day');
	$session->sql('SELECT pg_sleep(0.6)');
	is_within($session, insert($_, 'a'),
		'1 min', 'a row that is stored after the first call is not believed')
	  for $session, $connect->();
	return;
}

sub locked_tables
{
	my ($edition) = @_;
	my $connect = unused($edition, qw(a b));
	my ($one, $two) = map { $connect->() } 1, 2;

	$one->sql('BEGIN; TRUNCATE a');
	$two->sql('BEGIN; TRUNCATE b');
	$one->start('INSERT INTO a DEFAULT VALUES; COMMIT');
	$two->start('INSERT INTO b DEFAULT VALUES; COMMIT');
	is($one->finish . ' ' . $two->finish, 'ok ok', 'two sessions each truncate and fill a table');

	for my $lock ('LOCK b', 'REINDEX TABLE b')
	{
		$connect = unused($edition, qw(a b c d));
		($one, $two) = map { $connect->() } 1, 2;
		my $restored = store($two, 'b', '1 hour');
		$two->sql("BEGIN; $lock; LOCK d");
		insert($one, 'a');
		store($one, $_, '1 day') for qw(a c);
		is_within($one, insert($connect->(), 'a'),
			'1 min', "behind $lock, no other table is read twice");
		$two->sql('COMMIT');
		my $id = insert($one, 'b');
		are_increasing([ $restored, $id ], 'that table is read before it takes a row');
		is_within($one, $id, '2 hours', 'and only that table');
		$two->sql('DROP TABLE b, d');
		is_within($one, insert($connect->(), 'a'), '2 hours', 'which ends the reading');
	}

	$connect = unused($edition, qw(a b));
	($one, $two) = map { $connect->() } 1, 2;
	my $restored = store($two, 'b', '1 hour');
	$two->sql('BEGIN; LOCK b');
	insert($one, 'a');
	$server->restart('immediate');
	are_increasing([ $restored, insert($connect->(), 'b') ],
		'a skipped table is remembered after a crash');

	# The default is evaluated before the insert waits for the index.
	if ($edition eq 'native')
	{
		$connect = unused($edition, 'a');
		($one, $two) = map { $connect->() } 1, 2;
		$restored = store($two, 'a', '1 hour');
		$two->sql('BEGIN; ALTER INDEX a_pkey SET TABLESPACE pg_default');
		$server->await_wait($one->start('INSERT INTO a DEFAULT VALUES RETURNING id'), 'relation');
		$two->sql('COMMIT');
		$one->finish;
		are_increasing([ $restored, $one->rows ],
			"a statement's own table is read while its index is locked");
	}

	# The second session's request keeps all new locks out.
	$connect = unused($edition, 'a');
	($one, $two) = map { $connect->() } 1, 2;
	$restored = store($one, 'a', '1 hour');
	$one->sql('BEGIN; LOCK a IN ROW EXCLUSIVE MODE');
	$server->await_wait($two->start('BEGIN; LOCK a; COMMIT'), 'relation');
	are_increasing([ $restored, insert($one, 'a') ],
		"a statement's own table is read while others queue for it");
	$one->sql('COMMIT');
	$two->finish;
	return;
}

# There are more of these than the C edition can list, or the plain one's filter can tell apart.
sub many_locked_tables
{
	my ($edition) = @_;
	my @tables = map { "t$_" } 1 .. 300;
	my $connect = unused($edition, @tables, 'a');
	my ($one, $two) = map { $connect->() } 1, 2;
	my $restored = store($two, 't299', '1 hour');

	$two->sql('BEGIN; LOCK ' . join ', ', @tables);
	insert($one, 'a');
	$two->sql('COMMIT');
	return are_increasing([ $restored, insert($connect->(), 'a') ],
		'none of many skipped tables is forgotten');
}

# Each attempt has a new connection, and far less time than the reading takes.
sub timeouts
{
	my ($edition) = @_;
	my @tables = map { "t$_" } 1 .. 400;
	my $connect = unused($edition, @tables, 'a');
	my $session = $connect->();

	$session->sql(
		"CREATE TABLE large (LIKE a INCLUDING DEFAULTS); INSERT INTO large SELECT generate_series(1, 1500000);"
		  . join '',
		map { "INSERT INTO $_ VALUES (1);" } @tables);
	my $restored = store($session, 'large', '1 hour');
	my $state = '57014';
	for (my $attempt = 0; $attempt < 200 && $state eq '57014'; $attempt++)
	{
		$session = $connect->();
		$session->sql('SELECT snowflake_timestamp(1); SET statement_timeout = 40');
		$state = $session->attempt('INSERT INTO a DEFAULT VALUES RETURNING id');
	}
	is($state, 'ok', 'an insert succeeds in the end under a short timeout');
	return are_increasing([ $restored, $session->rows ], 'with every table read');
}

for my $edition (qw(native plain))
{
	subtest "the $edition edition" => sub {
		$_->($edition) for \&later_rows, \&locked_tables, \&many_locked_tables, \&timeouts;
	};
}

subtest 'a partition is trusted no more than its table' => sub {
	my $session = unused('native', 'a')->();

	$session->sql(<<'SQL');
CREATE TABLE events (LIKE a INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE rest PARTITION OF events DEFAULT;
GRANT INSERT ON events TO PUBLIC;
SQL
	store($session, 'events', '10 days');
	is_within($session, insert($session, 'a'), '1 min', 'which others can write');
};

done_testing();
