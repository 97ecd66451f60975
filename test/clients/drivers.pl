#!/usr/bin/perl
# The drivers that need no more than a column default, and PgBouncer.
use strict;
use warnings;

use lib 'test/clients';

use Checks qw(are_distinct);
use Client;
use IPC::Run;
use Load;
use Plain qw(create_plain);
use PostgreSQL::Test::Utils qw(append_to_file);
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $server = Server->create('main');

# A client prints what it believes it stored; the server must agree to the digit.
sub reads_exact_ids
{
	my ($database, @command) = @_;
	my $app = Client->new($server, 'drivers', database => $database);
	my $output = $app->run(@command);
	my @stored = $app->sql(
		"SELECT id || ' ' || body FROM posts WHERE snowflake_shard(id) = 5 AND id > 2 ^ 53 ORDER BY id"
	);
	is(scalar @stored, 2001, "$database: the rows have Snowflake IDs");
	return is_deeply([ split /\n/, $output ], \@stored, 'which it read back exactly');
}

reads_exact_ids('psycopg', qw(python with_psycopg.py));
reads_exact_ids('node', qw(node with_node.mjs));

subtest 'through PgBouncer in transaction mode' => sub {
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my ($host, $user) = ($server->host, scalar getpwuid $<);
	my $file = $server->basedir . '/pgbouncer.ini';
	append_to_file($file, <<"INI");
[databases]
plain = host=$host port=@{[ $server->port ]} user=$user pool_size=2
pooled = host=$host port=@{[ $server->port ]} user=$user
[pgbouncer]
unix_socket_dir = $host
listen_port = $port
auth_type = any
pool_mode = transaction
server_lifetime = 0
INI
	my $pooler = IPC::Run::start([ 'pgbouncer', $file ], '>&', "$ENV{TESTLOGDIR}/pgbouncer.log");
	for (1 .. 300)
	{
		sleep 0.1 if !-e "$host/.s.PGSQL.$port";
	}
	reads_exact_ids('pooled', 'env', "PGPORT=$port", qw(python with_psycopg.py));

	create_plain($server, 'plain');
	my $load = Load->start(
		6,
		sub { Session->new("host=$host port=$port dbname=plain") },
		'SELECT next_snowflake_id(5) FROM generate_series(1, 50)');
	sleep 1;
	is($load->stop->errors, '', 'the plain edition serves more clients than connections');
	are_distinct([ $load->ids ], 'with distinct IDs');
	$pooler->kill_kill;
};

done_testing();
