# Databases that have the plain SQL edition, and an owner with no other rights.
package Plain;

use strict;
use warnings;

use Carp;
use Checks qw(example);
use Exporter qw(import);
use IPC::Run qw(run);

our @EXPORT_OK = qw(create_plain owned_database owner_url shell);

sub owner_url
{
	my ($server, $database) = @_;
	return $server->connstr($database) . ' user=owner';
}

# Runs a script from the manual with these variables, and returns its output.
sub shell
{
	my ($script, %variables) = @_;
	my $output;
	local @ENV{ keys %variables } = values %variables;
	run([ qw(sh -e -c), $script ], '<', \'', '>&', \$output) or croak $output;
	return $output;
}

sub owned_database
{
	my ($server, $database) = @_;
	$server->attempt('CREATE ROLE owner LOGIN');
	$server->sql("CREATE DATABASE $database OWNER owner");
	return $server->session($database, 'user=owner');
}

# Returns the owner's session.
sub create_plain
{
	my ($server, $database) = @_;
	my $session = owned_database($server, $database);
	shell(example('plain', 'install'), DATABASE_URL => owner_url($server, $database));
	return $session;
}

1;
