# Puts a standby at a distance, by holding back what it says to its primary.
package Relay;

use strict;
use warnings;

use Carp;
use IO::Select;
use IO::Socket::UNIX;
use List::Util qw(max);
use POSIX qw(_exit);
use Time::HiRes qw(time);

# Restarts the standby behind a relay, and waits until it is synchronous again.
sub start
{
	my ($class, $primary, $standby, $seconds) = @_;
	my $path = $primary->host . '/.s.PGSQL.1';

	$standby->stop('fast') if -e $standby->data_dir . '/postmaster.pid';
	unlink $path;
	my $listener = IO::Socket::UNIX->new(Local => $path, Listen => 1) or croak "listen: $!";
	my $pid = fork // croak "fork: $!";
	if ($pid == 0)
	{
		alarm 3600;
		relay(scalar $listener->accept,
			IO::Socket::UNIX->new(Peer => $primary->host . '/.s.PGSQL.' . $primary->port),
			$seconds);

		# No END blocks: they would stop the parent's servers.
		_exit(0);
	}
	$standby->append_conf('postgresql.conf', sprintf "primary_conninfo = 'host=%s port=1'",
		$primary->host);
	$standby->start;
	$primary->await_synchronous($standby);
	return bless { pid => $pid, standby => $standby }, $class;
}

# Ends when either side hangs up.
sub relay
{
	my ($standby, $primary, $seconds) = @_;
	my $sockets = IO::Select->new($standby, $primary);
	my @held;

	while (1)
	{
		for my $socket ($sockets->can_read(@held ? max(0, $held[0][0] - time) : undef))
		{
			sysread $socket, my $data, 1 << 20 or return;
			if ($socket == $primary) { print {$standby} $data or return }
			else { push @held, [ time + $seconds, $data ] }
		}
		print {$primary} (shift @held)->[1] while @held && $held[0][0] <= time;
	}
	return;
}

sub stop
{
	my ($self) = @_;
	$self->{standby}->stop;
	return waitpid $self->{pid}, 0;
}

1;
