# Clients that query without pause in processes of their own, and keep every
# ID that they see, committed or not.
package Load;

use strict;
use warnings;

use Carp;
use POSIX qw(_exit);
use PostgreSQL::Test::Utils;
use Storable qw(nstore retrieve);
use Time::HiRes qw(sleep time);

# $connect returns a Session.  $query is SQL, or code that returns it.  Options:
#   seconds    after which the clients stop by themselves
#   digest     turns the rows of an answer into what is kept
#   reconnect  after so many queries
#   pause      seconds after an error
# Returns once every client has had an answer.
sub start
{
	my ($class, $clients, $connect, $query, %options) = @_;
	my $self = bless {
		directory => PostgreSQL::Test::Utils::tempdir(),
		seconds => 120,
		pause => 0.02,
		digest => sub { @_ },
		%options
	}, $class;

	for (1 .. $clients)
	{
		my $seed = rand 2**31;
		my $pid = fork // croak "fork: $!";
		if ($pid == 0)
		{
			srand $seed;

			# No END blocks: they would stop the parent's servers.
			_exit(eval { $self->run_client($connect, $query); 1 } ? 0 : 1);
		}
		push @{ $self->{pids} }, $pid;
	}
	for my $pid (@{ $self->{pids} })
	{
		sleep 0.01 while !-e "$self->{directory}/$pid";
	}
	return $self;
}

sub run_client
{
	my ($self, $connect, $query) = @_;
	my $file = "$self->{directory}/$$";
	my $deadline = time + $self->{seconds};
	my ($session, $queries, @ids, %errors);

	while (!-e "$self->{directory}/stop" && time < $deadline)
	{
		undef $session if $self->{reconnect} && ++$queries % $self->{reconnect} == 0;
		$session //= eval { $connect->() };
		my $state = $session ? $session->attempt(ref $query ? $query->() : $query) : '08001';
		if ($state eq 'ok')
		{
			push @ids, $self->{digest}->($session->rows);
		}
		else
		{
			$errors{$state}++;
			undef $session if $state !~ /^55S/;
			sleep $self->{pause};
		}
		append_to_file($file, '') if !-e $file;
	}
	nstore([ \@ids, \%errors ], $file);
	return;
}

sub stop
{
	my ($self) = @_;
	append_to_file("$self->{directory}/stop", '');
	for my $pid (@{ $self->{pids} })
	{
		waitpid $pid, 0;
		my ($ids, $errors) = @{ retrieve("$self->{directory}/$pid") };
		push @{ $self->{ids} }, $ids;
		$self->{errors}{$_} = 1 for keys %{$errors};
	}
	return $self;
}

# One list for each client, in the order seen.
sub ids_by_client
{
	my ($self) = @_;
	return @{ $self->{ids} };
}

sub ids
{
	my ($self) = @_;
	return map { @{$_} } $self->ids_by_client;
}

# The SQLSTATEs seen, as one string.
sub errors
{
	my ($self) = @_;
	return join ' ', sort keys %{ $self->{errors} };
}

1;
