#!/usr/bin/perl
# Rows that outlive the mark, or the plain edition's position.
use strict;
use warnings;

use Checks qw(are_increasing);
use Plain qw(create_plain);
use Server;
use Test::More;

my $server = Server->create('main', conf => 'client_min_messages = error');
my $databases = 0;

$server->sql('CREATE ROLE app LOGIN');

# A database in which nothing has been minted, on a shard that no other has used.
sub unused
{
	my ($edition) = @_;
	my $name = 'db' . ++$databases;

	if ($edition eq 'plain')
	{
		create_plain($server, $name);
	}
	else
	{
		$server->sql("CREATE DATABASE $name");
		$server->sql('CREATE EXTENSION snowflake_id', $name);
	}
	my $session = $server->session($name);
	$session->sql(
		'GRANT ALL ON SCHEMA public TO PUBLIC' . ($edition eq 'plain' ? '; SET ROLE owner' : ''));
	return $session;
}

# Makes a table as a restore would, with one ID so far ahead of the clock.
sub restore
{
	my ($session, $definition, $ahead, $layout) = @_;
	$layout //= 'default';
	$session->sql($definition =~ s/MINT/next_snowflake_id($databases, '$layout')/r);
	return $session->sql(
		"INSERT INTO posts VALUES (snowflake_encode(clock_timestamp() + '$ahead', $databases, 7, '$layout')) RETURNING id"
	);
}

my $INSERT = 'INSERT INTO posts DEFAULT VALUES RETURNING id';
my $IS_TIMELY = "SELECT snowflake_timestamp(next_snowflake_id(99)) < clock_timestamp() + '1 s'";
my %tables = (
	'a primary key' => 'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT MINT)',
	'no index' => 'CREATE TABLE posts (id bigint DEFAULT MINT)',
	'a domain' =>
	  'CREATE DOMAIN key AS bigint DEFAULT MINT; CREATE TABLE posts (id key); CREATE INDEX ON posts (id DESC)',
	'partitions' =>
	  'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT MINT) PARTITION BY RANGE (id);
		CREATE TABLE early PARTITION OF posts FOR VALUES FROM (0) TO (100); INSERT INTO posts VALUES (5);
		CREATE TABLE rest (id bigint NOT NULL); ALTER TABLE posts ATTACH PARTITION rest DEFAULT',
	'a far higher number too' =>
	  'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT MINT); INSERT INTO posts VALUES (9e18)');

for my $edition (qw(native plain))
{
	subtest "the $edition edition" => sub {
		for my $case (sort keys %tables)
		{
			my $session = unused($edition);
			are_increasing([ restore($session, $tables{$case}, '400 ms'), $session->sql($INSERT) ],
				"starts past the rows of a table with $case");
		}

		my $session = unused($edition);
		$server->configure('snowflake_id.max_lead', '2h');
		my $newest = restore($session, $tables{'no index'}, '1 hour', 'classic');
		$session->sql('SELECT snowflake_advance(now())');
		are_increasing([ $newest, $session->sql($INSERT) ],
			'and of another layout, far ahead, after an advance');
		$server->configure('snowflake_id.max_lead', 0);
		$server->restart;

		$session = unused($edition);
		$session->sql('SET ROLE app');
		restore($session, $tables{'a primary key'} . '; GRANT ALL ON posts TO PUBLIC', '1 hour');
		is($session->sql($IS_TIMELY), 't', 'but no ordinary role can take it far ahead');

		$session = unused($edition);
		restore($session, $tables{'no index'} =~ s/TABLE/TEMP TABLE/r, '1 min');
		is($session->sql($IS_TIMELY), 't', 'nor can a temporary table');

		$session = unused($edition);
		$session->sql(
			"SET ROLE app; CREATE FUNCTION trap() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS
			 'BEGIN RETURN 1 / (current_user = ''app'')::integer; END'");
		restore(
			$session,
			$tables{'no index'}
			  . '; CREATE INDEX ON posts ((id + trap())); GRANT ALL ON posts TO PUBLIC',
			'0');
		is($server->attempt('SELECT next_snowflake_id(99)', "db$databases"),
			'ok', "it runs no owner's code");

		$session = unused($edition);
		$session->sql(
			"CREATE TABLE posts (n integer PRIMARY KEY, body text); INSERT INTO posts VALUES (1, 'x')"
		);
		is( $session->attempt(
				'ALTER TABLE posts ALTER n TYPE bigint, ALTER n SET DEFAULT next_snowflake_id(99), ADD id bigint DEFAULT next_snowflake_id(99)'
			),
			'ok',
			'and reads no table that is half altered');

		$session = unused($edition);
		$session->sql(
			"CREATE TABLE parent (id bigint DEFAULT next_snowflake_id(99)); CREATE TABLE child (n bigint, id bigint);
			 ALTER TABLE child INHERIT parent; INSERT INTO child VALUES (2000000000, 1)");
		is($session->attempt('ALTER TABLE child ALTER n TYPE text USING next_snowflake_id(99)'),
			'ok', 'nor such a child');

		$session = unused($edition);
		$session->sql(
			"CREATE TABLE late (id bigint DEFAULT next_snowflake_id(99, 'epoch=2200-01-01')); INSERT INTO late VALUES (-1)"
		);
		restore(
			$session,
			$tables{'no index'}
			  . "; INSERT INTO posts VALUES (snowflake_lower_bound(now() + '1 year'))",
			'1 day');
		is($session->sql($IS_TIMELY), 't', 'numbers that were not minted are passed over');

		$session = unused($edition);
		$session->sql('SET ROLE app; SET check_function_bodies = off');
		$session->sql(
			"CREATE FUNCTION f0() RETURNS bigint LANGUAGE sql AS 'SELECT sum(1) OVER (ROWS UNBOUNDED FOLLOWING)'"
		);
		$session->sql(
			sprintf "CREATE FUNCTION f$_() RETURNS bigint LANGUAGE sql AS 'SELECT coalesce(%s)'",
			join ', ', ('f' . ($_ - 1) . '()') x 400)
		  for 1 .. 3;
		$session->sql('CREATE TABLE hostile (id bigint DEFAULT f3())');
		is($session->sql($IS_TIMELY), 't', 'and so is a default that is faulty or endless');
	};
}

subtest 'a table that others can write' => sub {
	my $session = unused('native');

	restore($session, $tables{'no index'} . '; GRANT INSERT ON posts TO app', '1 hour');
	is($session->sql($IS_TIMELY), 't', 'cannot stop minting for long');

	$session = unused('native');
	restore($session, $tables{'no index'}, '1 hour');
	is($session->attempt($INSERT), '55S01', "but the owner's own table is believed");
};

subtest 'the plain edition after a script has reset every sequence' => sub {
	my $session = unused('plain');
	my @ids = restore($session, $tables{'a primary key'}, '1 hour');

	for my $reset (
		'ALTER SEQUENCE snowflake_catalog.last_position RESTART',
		"SELECT setval('snowflake_catalog.last_position', 1)")
	{
		push @ids, $session->sql($INSERT);
		$session->sql($reset);
	}
	are_increasing([ @ids, $session->sql($INSERT) ], 'goes on above its rows');

	my $problem = 'SELECT problem FROM snowflake_columns()';
	like(
		$session->sql($problem),
		qr/^IDs are 3\d+ s ahead of the clock$/,
		'reports that it is ahead');
	is($session->attempt('SET LOCAL ROLE app; SELECT snowflake_reset_mark()'),
		'42501', 'lets no other role reset it');
	is($session->sql("SELECT snowflake_reset_mark() @> snowflake_timestamp($ids[-1])"),
		't', 'tells which IDs a reset puts at risk');
	is($session->sql($IS_TIMELY), 't', 'and then follows the clock');
	like($session->sql($problem), qr/^it holds IDs above/, 'with only the rows at risk to report');
};

subtest 'a shard that another database has taken far ahead' => sub {
	my ($ours, $theirs) = map { unused('native') } 1, 2;
	my $mint = 'SELECT next_snowflake_id(7)';

	$server->configure('snowflake_id.max_lead', -1);
	$_->sql("SELECT snowflake_advance(now() + '5 years', force => true)") for $ours, $theirs;
	is($_->attempt($mint), 'ok', 'is shared while both are ahead') for $ours, $theirs;
	$ours->sql('SELECT snowflake_reset_mark()');
	$theirs->sql($mint);
	is($ours->attempt($mint), '55S01', 'is not followed after a reset');
	like(
		$ours->sql('SELECT problem FROM snowflake_status()'),
		qr/^another database has minted shard 7/,
		'as the status says');
	is($ours->sql($IS_TIMELY), 't', 'while other shards work');

	$server->configure('snowflake_id.max_lead', 0);
	is($ours->attempt($mint), '55S01', 'nor with no lead');
	unlike($ours->message, qr/max_lead/, 'and the hint suggests none');
	$server->restart;
	is($server->attempt($mint, 'db' . ($databases - 1)), 'ok', 'a restart cures it');
};

done_testing();
