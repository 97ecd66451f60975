#!/usr/bin/perl
# Real drivers and ORMs, and the snippets of docs/clients.md.
use strict;
use warnings;

use Checks qw(example);
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $server = Server->create('main');
local @ENV{qw(PGHOST PGPORT PGUSER)} = ($server->host, $server->port, scalar getpwuid $<);

# A client prints what it believes it stored; the server must agree to the digit.
sub reads_exact_ids
{
	my ($database, @command) = @_;
	my ($output, $errors);

	$server->sql("CREATE DATABASE $database");
	$server->sql('CREATE EXTENSION snowflake_id', $database) if $database ne 'activerecord';
	ok(IPC::Run::run(\@command, '>', \$output, '2>', \$errors), "$database runs") or diag $errors;

	my @stored = $server->sql(
		"SELECT id || ' ' || body FROM posts WHERE snowflake_shard(id) = 5 AND id > 2 ^ 53 ORDER BY id",
		$database);
	is(scalar @stored, 2001, 'its rows have Snowflake IDs');
	return is_deeply([ split /\n/, $output ], \@stored, 'which it read back exactly');
}

# Debian's packages belong to Debian's interpreter.
my $python = '/usr/bin/python3';
reads_exact_ids('psycopg', $python, 'test/clients/with_psycopg.py', 'dbname=psycopg');
reads_exact_ids($_, $python, "test/clients/with_$_.py") for qw(django sqlalchemy);
reads_exact_ids('activerecord', 'ruby', 'test/clients/with_activerecord.rb');
reads_exact_ids('node', 'node', 'test/clients/with_node.mjs');

subtest 'through PgBouncer in transaction mode' => sub {
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my $file = $server->basedir . '/pgbouncer.ini';
	append_to_file($file, <<"INI");
[databases]
pooled = host=$ENV{PGHOST} port=$ENV{PGPORT} user=$ENV{PGUSER}
[pgbouncer]
unix_socket_dir = $ENV{PGHOST}
listen_port = $port
auth_type = any
pool_mode = transaction
server_lifetime = 0
INI
	my $pooler = IPC::Run::start([ 'pgbouncer', $file ], '>&', "$ENV{TESTLOGDIR}/pgbouncer.log");
	for (1 .. 300)
	{
		sleep 0.1 if !-e "$ENV{PGHOST}/.s.PGSQL.$port";
	}
	reads_exact_ids('pooled', $python, 'test/clients/with_psycopg.py', "dbname=pooled port=$port");
	$pooler->kill_kill;
};

subtest 'the manual quotes these programs' => sub {
	my %quotes = slurp_file('docs/clients.md') =~ /<!--[ ]from:[ ](\S+)[ ]-->\n```\w+\n(.*?)```/gsx;
	is(scalar keys %quotes, 5, 'all of them');
	cmp_ok(index(slurp_file("test/clients/$_") =~ s/^[ ]+//gmr, $quotes{$_} =~ s/^[ ]+//gmr),
		'>=', 0, $_)
	  for sort keys %quotes;
};

subtest 'routing and paging' => sub {
	my $session = $server->session;
	$session->sql(
		'CREATE TABLE users (id bigint PRIMARY KEY);
		 CREATE TABLE photos (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1), user_id bigint REFERENCES users)'
	);
	$server->script(
		join "\n",
		map {
				"\\set account_number $_\n"
			  . example('clients', 'colocate')
			  . 'SELECT pg_sleep(0.002);'
		} 1 .. 50);
	is( $session->sql(
			'SELECT bool_and(snowflake_shard(id) = snowflake_shard(user_id)), count(DISTINCT snowflake_shard(id)) > 10 FROM photos'
		),
		't|t',
		'rows follow their user');
	is( $session->sql(
			'SELECT count(DISTINCT id % 16), count(DISTINCT snowflake_shard_for(id, 16)) > 10 FROM users'
		),
		'1|t',
		'id % n is skewed, and the hash is not');

	my @seen = ('9223372036854775807');
	push @seen, split /\n/, $server->script(example('clients', 'page'), last_seen => $seen[-1])
	  for 1 .. 3;
	is_deeply(
		[ @seen[ 1 .. $#seen ] ],
		[ $session->sql('SELECT id FROM photos ORDER BY id DESC') ],
		'pages cover every row once');

	my $slow = $session->sql('BEGIN; INSERT INTO photos DEFAULT VALUES RETURNING id');
	my $cursor = $server->sql('INSERT INTO photos DEFAULT VALUES RETURNING id');
	$session->sql('COMMIT');
	cmp_ok($slow, '<', $cursor, 'a later commit can land below a feed\'s cursor');
};

done_testing();
