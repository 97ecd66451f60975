#!/usr/bin/perl
# Hibernate and EclipseLink, with a child that is persisted before its parent, and with a key of 32 bits.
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
my @eclipselink = (qw(java -classpath), ".:$ENV{CLASSPATH}", 'ChildFirst', $url, 'gallery');
my @hibernate = (
	qw(java --add-opens java.base/java.lang=ALL-UNNAMED -classpath),
	".:$ENV{HIBERNATE_CLASSPATH}", 'ChildFirst', $url, 'hibernate');

sub compile
{
	return $app->run(qw(javac -proc:none Jpa.java ChildFirst.java));
}

# With no constraint, a lost or wrong reference raises no error.
$app->create_tables;
$app->sql('ALTER TABLE photos DROP user_id, ADD user_id bigint');
compile();
$app->keeps_parent('Hibernate', @hibernate);
$app->feed_lastval;
$app->keeps_parent('EclipseLink', @eclipselink);

$app->edited('Jpa.java', 'Long id', 'Integer id', \&compile);
like($app->failure(@hibernate), qr/Bad value for type int/, 'Hibernate refuses an Integer');
$app->sql('TRUNCATE users, photos');
$app->run(@eclipselink);
is($app->sql('SELECT user_id = users.id::bit(32)::integer FROM users, photos'),
	't', 'EclipseLink cuts the ID to 32 bits, and stores that in the child');

my $assigned = sprintf 'photo.id = %sL; manager.persist(photo); photo.user.id = %sL;',
  $app->sql('SELECT next_id() FROM generate_series(1, 2)');
$app->save('Jpa.java', $app->contents('Jpa.java') =~ s/ \@GeneratedValue.*//gr);
$app->edited('ChildFirst.java', 'manager.persist(photo);', $assigned, \&compile);
$app->keeps_parent('Hibernate, with a bare @Id', @hibernate);

done_testing();
