# One connection to a test server.
package Session;

use strict;
use warnings;

use Carp;
use DBD::Pg qw(:async);
use DBI;
use Time::HiRes qw(sleep);

sub new
{
	my ($class, $connection_string) = @_;
	my $handle = DBI->connect(
		"dbi:Pg:$connection_string",
		undef, undef,
		{
			PrintError => 0,
			PrintWarn => 1,
			RaiseError => 0,
			AutoInactiveDestroy => 1,
			pg_bool_tf => 1,
			pg_expand_array => 0
		}) or croak(DBI->errstr);
	return bless { handle => $handle }, $class;
}

sub pid
{
	my ($self) = @_;
	return $self->{handle}{pg_pid};
}

# Sends a query, and returns at once.
sub start
{
	my ($self, $query) = @_;
	$self->{running} = 1;
	$self->{notices} = [];
	$self->{statement} =
	  $self->{handle}->prepare($query, { pg_direct => 1, pg_async => PG_ASYNC });
	$self->{sent} = $self->{statement}->execute;
	return $self;
}

# A test that dies must not hang on a query that is still running.
sub DESTROY
{
	my ($self) = @_;
	$_->{InactiveDestroy} = 1 for grep { $_ && $self->{running} } @{$self}{qw(statement handle)};
	return;
}

sub is_done
{
	my ($self) = @_;
	local $SIG{__WARN__} = sub { push @{ $self->{notices} }, @_ };
	return $self->{statement}->pg_ready;
}

# Waits for the query, and returns 'ok' or its SQLSTATE.
sub finish
{
	my ($self) = @_;
	my $statement = $self->{statement};

	local $SIG{__WARN__} = sub { push @{ $self->{notices} }, @_ };
	my $ok = $self->{sent} && $statement->pg_result;
	$self->{running} = 0;
	my $state = $ok ? 'ok' : $self->{handle}->state || '08006';
	$self->{message} = $self->{handle}->errstr // '';
	$self->{rows} =
	  $ok && $statement->{NUM_OF_FIELDS} ? $statement->fetchall_arrayref : [];
	return $state;
}

# What the last query left: its rows as psql -At shows them, its error, and
# its warnings.
sub rows
{
	my ($self) = @_;
	return map {
		join '|',
		  map { $_ // '' }
		  @{$_}
	} @{ $self->{rows} };
}

sub message
{
	my ($self) = @_;
	return $self->{message};
}

sub notices
{
	my ($self) = @_;
	return @{ $self->{notices} };
}

sub attempt
{
	my ($self, $query) = @_;
	return $self->start($query)->finish;
}

# Runs a query that must succeed.  Returns its rows, or in scalar context all
# of them as one string.
sub sql
{
	my ($self, $query) = @_;
	$self->attempt($query) eq 'ok' or croak "$query: $self->{message}";
	return wantarray ? $self->rows : join "\n", $self->rows;
}

sub mint
{
	my ($self, $shard, $count) = @_;
	return $self->sql(
		"SELECT next_snowflake_id($shard) FROM generate_series(1, " . ($count // 1) . ')');
}

# Repeats a query until it returns something other than false or null.
sub await
{
	my ($self, $query) = @_;
	for (1 .. 3000)
	{
		return
		  if $self->attempt($query) eq 'ok'
		  && grep { $_ ne 'f' && $_ ne '' } $self->rows;
		sleep 0.02;
	}
	croak "timed out waiting for $query: $self->{message}";
}

1;
