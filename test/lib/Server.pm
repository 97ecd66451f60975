# A real server with the extension, whose wall clock is steered from outside.
package Server;

use strict;
use warnings;

use parent 'PostgreSQL::Test::Cluster';

use Carp;
use Fcntl qw(O_CREAT O_WRONLY);
use PostgreSQL::Test::Utils qw(slurp_file);
use Session;
use Time::HiRes qw(time);
use Time::Piece;

# A test that hangs is killed, rather than holding up the rest.
alarm 480;

# Nothing but the extension may flush its WAL, or a crash would prove little.
my $SETTINGS = <<'CONF';
autovacuum = off
log_statement = none
max_connections = 40
restart_after_crash = on
shared_buffers = 16MB
timezone = UTC
wal_receiver_timeout = 0
wal_retrieve_retry_interval = 50ms
wal_sender_timeout = 0
wal_writer_delay = 10s
CONF

# Options: conf, clock (an offset in seconds), real_clock, bare (no CREATE
# EXTENSION), and those of init.
sub create
{
	my ($class, $name, %options) = @_;
	my $self = $class->new($name, install_path => $options{install_path});

	$self->init(allows_streaming => 1, %options);
	$self->append_conf('postgresql.conf', $SETTINGS . ($options{conf} // ''));

	# On a version newer than the tested ones, this is how they come to be tested.
	$self->append_conf('postgresql.conf', 'snowflake_id.enable_rewrites = on')
	  if $self->pg_version->major > 19;
	$self->shift_clock($options{clock} // 0) if !$options{real_clock};
	$self->start;
	$self->sql('CREATE EXTENSION snowflake_id') if !$options{bare};
	return $self;
}

# A streaming standby.  Options: conf, clock, real_clock, synchronous.
sub standby
{
	my ($self, $name, %options) = @_;
	my $standby = Server->new($name);

	$self->backup($name);
	$standby->init_from_backup($self, $name, has_streaming => 1);

	# That copy drops the files' modes, and the server refuses a key that others can read.
	chmod 0600, glob $standby->data_dir . '/*.key';
	$standby->append_conf('postgresql.conf', $options{conf} // '');
	$standby->append_conf('postgresql.auto.conf', "synchronous_standby_names = ''");
	$standby->shift_clock($options{clock} // 0) if !$options{real_clock};
	$standby->start;
	if ($options{synchronous})
	{
		$self->configure(synchronous_standby_names => $name);
		$self->await_synchronous($standby);
	}
	return $standby;
}

sub await_synchronous
{
	my ($self, $standby) = @_;
	return $self->session->await(
		"SELECT sync_state = 'sync' AND state = 'streaming' FROM pg_stat_replication WHERE application_name = '"
		  . $standby->name
		  . "'");
}

sub start
{
	my ($self, @options) = @_;
	local $ENV{LD_PRELOAD} = -e $self->clock_file ? $ENV{STEERED_CLOCK_LIBRARY} : '';
	local $ENV{STEERED_CLOCK} = $self->clock_file;
	return $self->SUPER::start(@options);
}

sub restart
{
	my ($self, $mode) = @_;
	$self->stop($mode);
	return $self->start;
}

# Kills one backend, and waits for the server to recover from that.
sub kill_backend
{
	my ($self, $session) = @_;
	my $offset = -s $self->logfile;

	kill 'KILL', $session->pid;
	$self->wait_for_log(qr/ready to accept connections/, $offset);
	return;
}

# Suspends every process of the server, and returns them.
sub suspend
{
	my ($self) = @_;
	my ($postmaster) = slurp_file($self->data_dir . '/postmaster.pid') =~ /(\d+)/;

	kill 'STOP', $postmaster;
	my @children = split ' ', slurp_file("/proc/$postmaster/task/$postmaster/children");
	kill 'STOP', @children;
	return (@children, $postmaster);
}

# Calls $work with every process of the server suspended.
sub while_stopped
{
	my ($self, $work) = @_;
	my @processes = $self->suspend;
	my $ok = eval { $work->(); 1 };
	kill 'CONT', @processes;
	croak $@ if !$ok;
	return;
}

sub clock_file
{
	my ($self) = @_;
	return $self->basedir . '/clock';
}

# In place, since the server has the file mapped.  See steered_clock.c.
sub write_clock
{
	my ($self, $microseconds) = @_;
	sysopen my $file, $self->clock_file, O_WRONLY | O_CREAT or croak "open: $!";
	syswrite $file, pack 'q', $microseconds;
	close $file or croak "close: $!";
	return;
}

# Lets the clock run at so many seconds from real time.
sub shift_clock
{
	my ($self, $seconds) = @_;
	return $self->write_clock($seconds * 1e6);
}

# Lets the clock run on from so many seconds after the time in an ID.
sub rewind_clock_to
{
	my ($self, $id, $seconds) = @_;
	return $self->shift_clock(1_735_689_600 + ($id >> 23) / 1000 + ($seconds // 0) - time);
}

# Stops the clock half way through a millisecond, given in UTC.
sub freeze_clock
{
	my ($self, $time) = @_;
	my ($seconds, $milliseconds) = split /[.]/, $time;
	return $self->write_clock(
		Time::Piece->strptime($seconds, '%Y-%m-%d %H:%M:%S')->epoch * 1e6 +
		  $milliseconds * 1000 +
		  500);
}

sub session
{
	my ($self, $database, $options) = @_;
	return Session->new(
		sprintf 'host=%s port=%s dbname=%s %s',
		$self->host, $self->port,
		$database // 'postgres',
		$options // '');
}

sub sql
{
	my ($self, $query, $database) = @_;
	return $self->session($database)->sql($query);
}

sub attempt
{
	my ($self, $query, $database) = @_;
	return $self->session($database)->attempt($query);
}

sub mint
{
	my ($self, @arguments) = @_;
	return $self->session->mint(@arguments);
}

# Runs a psql script with variables.  Settings that it reloads are in force for
# new sessions by the time it returns.
sub script
{
	my ($self, $script, %variables) = @_;
	my $loaded_at = 'SELECT pg_conf_load_time()';
	my $before = $self->sql($loaded_at);
	my $output = $self->safe_psql($variables{database} // 'postgres',
		$script, extra_params => [ map { "--set=$_=$variables{$_}" } keys %variables ]);

	$self->session->await("$loaded_at <> '$before'")
	  if $script =~ /pg_reload_conf/;
	return $output;
}

sub configure
{
	my ($self, $name, $value) = @_;
	return $self->script(
		"LOAD 'snowflake_id'; ALTER SYSTEM SET $name = '$value'; SELECT pg_reload_conf();");
}

# Waits until a session sleeps in the extension, or on a lock.
sub await_wait
{
	my ($self, $session, $event) = @_;
	$event = 'Extension' if $event =~ /^Snowflake/ && $self->pg_version < 17;
	return $self->session->await(
		"SELECT wait_event = '$event' FROM pg_stat_activity WHERE pid = " . $session->pid);
}

sub cancel
{
	my ($self, $session) = @_;
	$self->sql('SELECT pg_cancel_backend(' . $session->pid . ')');
	return $session->finish;
}

# Compiles a module of test/lib, and returns the path to load it by.
sub build_module
{
	my ($self, $name) = @_;
	my $module = $self->basedir . "/$name.so";
	my ($headers) =
	  PostgreSQL::Test::Utils::run_command([ $ENV{BUILD_PG_CONFIG}, '--includedir-server' ]);

	# Above the tree lies the stand-in for xlocale.h that some builds' headers need.
	PostgreSQL::Test::Utils::system_or_bail(
		qw(gcc -shared -fPIC -D_GNU_SOURCE -idirafter .. -isystem),
		$headers, qq{-DMODULE_PATH="$module"}, '-o', $module, "test/lib/$name.c");
	return $module;
}

1;
