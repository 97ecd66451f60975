# A coordinator, and members set up as the manual says.
package Hub;

use strict;
use warnings;

use parent 'Server';

use Checks qw(example);

sub create
{
	my ($class, @arguments) = @_;
	my $self = $class->SUPER::create(@arguments);
	my $user = getpwuid $<;

	# dblink insists on a password for callers who are no superusers.
	unlink $self->data_dir . '/pg_hba.conf';
	$self->append_conf('pg_hba.conf',
		"local all,replication $user trust\nlocal all all scram-sha-256");
	$self->script('SELECT pg_reload_conf()');
	return $self;
}

# Gives a database a role here and a foreign server there, both under $name.
sub enrol
{
	my ($self, $server, $database, $name) = @_;
	my %login = (member => $name, password => "secret of $name");

	$self->script(example('grants', 'admit'), %login);
	$server->sql("ALTER DATABASE $database SET snowflake_id.owner = $name");
	$server->script(
		example('grants', 'describe'), %login,
		database => $database,
		host => $self->host,
		port => $self->port,
		dbname => 'postgres');

	# The manual's limit is too short for a test machine under load.
	$server->sql("ALTER SERVER hub OPTIONS (SET connect_timeout '60')", $database);
	return $server->session($database);
}

# A connection as a member's role.
sub session_of
{
	my ($self, $name) = @_;
	return $self->session('postgres', "user=$name password='secret of $name'");
}

1;
