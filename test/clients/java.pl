#!/usr/bin/perl
# JDBC, EclipseLink and Hibernate, with and without the manual's recipes.
use strict;
use warnings;

use lib 'test/clients';

use Client;
use Server;
use Test::More;

# The driver cannot use a Unix socket.
my $server = Server->create('main', real_clock => 1, conf => "listen_addresses = '127.0.0.1'");
my $app = Client->new($server, 'java');
my $url = sprintf 'jdbc:postgresql://127.0.0.1:%d/java?user=%s', $server->port, scalar getpwuid $<;
my @jdbc = (qw(java Jdbc.java), $url);
local $ENV{CLASSPATH} = ".:$ENV{CLASSPATH}";

$app->create_tables;
$app->reads_exactly('JDBC', @jdbc);

sub fails_with
{
	my ($old, $new, $error, $name) = @_;
	return like($app->edited('Jdbc.java', $old, $new, sub { $app->failure(@jdbc) }), $error, $name);
}

fails_with(
	'setInt(1, 5)',
	'setLong(1, 5)',
	qr/[(]bigint, snowflake_layout[)] does not exist/,
	'a shard cannot be a long');
fails_with(
	'?::snowflake_layout', '?',
	qr/[(]integer, character varying[)] does not exist/, 'a layout needs its cast');
fails_with(
	'select.setLong(1, ',
	'select.setString(1, "" + ',
	qr/does not exist: bigint = character varying/,
	'an ID cannot be a string');
fails_with('keys.getLong', 'keys.getInt', qr/Bad value for type int/, 'nor be read as an int');

$app->run(qw(javac -proc:none Jpa.java));
like($app->failure(qw(java Jpa), $url), qr/lastval is not yet defined/,
	'EclipseLink reads lastval');
$app->feed_lastval;
$app->reads_exactly('EclipseLink, with the default that feeds it', qw(java Jpa), $url);

# With this option the driver sends a batch as a few statements, which a trigger can count.
subtest 'Hibernate' => sub {
	local $ENV{CLASSPATH} = ".:$ENV{HIBERNATE_CLASSPATH}";
	my $inserts = sub {
		$app->sql("SELECT setval('inserts', 1)");
		$app->reads_exactly(
			'Hibernate',
			qw(java --add-opens java.base/java.lang=ALL-UNNAMED Hibernate),
			"$url&reWriteBatchedInserts=true");
		return $app->sql('SELECT last_value - 1 FROM inserts');
	};

	$app->sql('DROP TABLE users, photos');
	$app->create_tables;
	$app->count_inserts;
	$app->run(qw(javac -proc:none Hibernate.java));
	cmp_ok($inserts->(), '<', 100, 'the inserts are batched');
	is($app->edited('META-INF/persistence.xml', 'value="500"', 'value="0"', $inserts),
		2000, 'but not without the setting');
};

done_testing();
