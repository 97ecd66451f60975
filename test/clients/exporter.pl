#!/usr/bin/perl
# The manual's query for postgres_exporter, on loopback.
use strict;
use warnings;

use Checks qw(example);
use HTTP::Tiny;
use IPC::Run qw(start);
use PostgreSQL::Test::Utils qw(append_to_file);
use Server;
use Test::More;
use Time::HiRes qw(sleep);

my $server = Server->create('main', conf => 'snowflake_id.owner = east');
my $queries = $server->basedir . '/queries.yaml';
my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();

$server->sql('CREATE ROLE watcher LOGIN');
append_to_file($queries, example('operations', 'exporter'));
local $ENV{DATA_SOURCE_NAME} = $server->connstr . ' dbname=postgres user=watcher sslmode=disable';
my $exporter = start [
	'prometheus-postgres-exporter', "--extend.query-path=$queries",
	"--web.listen-address=$address"
  ],
  '>&', $server->basedir . '/exporter.log';
END { local $? = $?; $exporter->kill_kill if $exporter }

sub scrape
{
	for (1 .. 600)
	{
		my $reply =
		  HTTP::Tiny->new(proxy => undef, http_proxy => undef)->get("http://$address/metrics");
		return { $reply->{content} =~ /^snowflake_id_(\w+)\S* (\S+)$/mg } if $reply->{success};
		sleep 0.1;
	}
	return {};
}

is_deeply(scrape(), { can_mint => 1, has_problem => 0, lead_seconds => 0, lease_seconds => '+Inf' },
	'all is well');

$server->sql("SELECT snowflake_grant_shards('east', 0, 0, now(), now() + '1 hour')");
cmp_ok(abs(scrape()->{lease_seconds} - 3500), '<=', 100, 'a lease');

$server->shift_clock(7200);
is_deeply([ @{ scrape() }{qw(can_mint has_problem)} ], [ 0, 1 ], 'that has lapsed');

$server->sql('SELECT snowflake_forget_grants()');
$server->mint(1);
$server->shift_clock(3600);
cmp_ok(abs(scrape()->{lead_seconds} - 3600), '<=', 100, 'IDs that are an hour ahead');

done_testing();
