# An application in a folder of test/clients, with a database of its own.
package Client;

use strict;
use warnings;

use Carp;
use Checks qw(example);
use File::Temp;
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file system_or_bail);
use Test::More;

# The manual's wrapper mints in this layout, whose IDs are too large for a double.
my $LAYOUT = 'classic';

my %NO_TELEMETRY = (CHECKPOINT_DISABLE => 1, DO_NOT_TRACK => 1);

# The database gets the extension and the manual's wrapper.  Options: database
# (if not named for the folder), and bare (the application installs those).
sub new
{
	my ($class, $server, $folder, %options) = @_;
	my $self = bless {
		server => $server,
		folder => File::Temp->newdir(DIR => 'test/clients'),
		database => $options{database} // $folder
	}, $class;

	# Tests edit their files and run side by side, so each works in a copy.  It lies
	# beside the original, where Node.js finds the same modules.
	system_or_bail(qw(cp -R), "test/clients/$folder/.", "$self->{folder}");
	$server->sql("CREATE DATABASE $self->{database}");
	$self->sql('CREATE EXTENSION snowflake_id; ' . example('clients', 'wrapper'))
	  if !$options{bare};
	return $self;
}

sub sql
{
	my ($self, $query) = @_;
	return $self->{server}->sql($query, $self->{database});
}

# Runs a command in the folder.  Returns whether it succeeded, its output and its errors.
sub attempt
{
	my ($self, @command) = @_;
	my ($output, $errors);
	local %ENV = (
		%ENV, %NO_TELEMETRY,
		PATH => "$ENV{CLIENT_BINDIR}:$ENV{TESTDIR}/test/clients/node_modules/.bin:$ENV{PATH}",
		PGHOST => $self->{server}->host,
		PGPORT => $self->{server}->port,
		PGUSER => scalar getpwuid $<,
		PGDATABASE => $self->{database},
		NO_COLOR => 1,

		# These programs end before Java's optimizing compiler repays its time.
		JAVA_TOOL_OPTIONS => '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',

		# Compiled Python could outlive an edit that is made within the same second.
		PYTHONDONTWRITEBYTECODE => 1);

	# Through env, because IPC::Run would remember where it first found a program.
	my $succeeded =
	  IPC::Run::run([ 'env', "--chdir=$self->{folder}", @command ], \undef, \$output, \$errors);
	return ($succeeded, $output, $errors);
}

# Runs a command that must succeed, and returns its output.
sub run
{
	my ($self, @command) = @_;
	my ($succeeded, $output, $errors) = $self->attempt(@command);
	return $succeeded ? $output : croak "@command: $output$errors";
}

# Runs a command that must fail, and returns all that it printed.
sub failure
{
	my ($self, @command) = @_;
	my ($succeeded, $output, $errors) = $self->attempt(@command);
	return $succeeded ? croak "@command did not fail: $output" : $output . $errors;
}

sub save
{
	my ($self, $file, $text) = @_;
	unlink "$self->{folder}/$file";
	return append_to_file("$self->{folder}/$file", $text);
}

sub contents
{
	my ($self, $file) = @_;
	return slurp_file("$self->{folder}/$file");
}

# Returns what $work does while a file has $new in place of $old.  This is how
# a test takes a recipe's protection out.
sub edited
{
	my ($self, $file, $old, $new, $work) = @_;
	my $original = $self->contents($file);

	croak "$file lacks $old" if index($original, $old) < 0;
	$self->save($file, $original =~ s/\Q$old\E/$new/gr);
	my $result = $work->();
	$self->save($file, $original);
	return $result;
}

# Runs a program that inserts a user and 2,000 photos.  It prints "user photo
# caption" for each as its insert reported them, and again as a nested read did.
# Returns the number of lines that differ from what the server holds.
sub misreadings
{
	my ($self, @command) = @_;

	$self->sql('TRUNCATE users, photos');
	my @printed = split /\n/, $self->run(@command);
	my @stored =
	  ($self->sql("SELECT concat_ws(' ', user_id, id, caption) FROM photos ORDER BY id")) x 2;
	croak "@command printed " . @printed . ' lines for ' . @stored / 2 . ' photos'
	  if @printed != 4000 || @stored != 4000;
	return scalar grep { $printed[$_] ne $stored[$_] } 0 .. $#stored;
}

# How many users and photos have an ID that shard 5 minted during this test.
sub minted
{
	my ($self) = @_;
	return scalar $self->sql(<<"SQL");
SELECT count(*) FROM (SELECT id FROM users UNION ALL SELECT id FROM photos) ids, snowflake_decode(id, '$LAYOUT')
WHERE shard = 5 AND generated_at BETWEEN pg_postmaster_start_time() AND now()
SQL
}

sub reads_exactly
{
	my ($self, $name, @command) = @_;
	is($self->misreadings(@command), 0, "$name: a bulk insert and a nested read are exact");
	return is($self->minted, 2001, 'and the rows have Snowflake IDs');
}

# Runs a program that makes a photo before its user is saved, and prints "user photo".
sub keeps_parent
{
	my ($self, $name, @command) = @_;

	$self->sql('TRUNCATE users, photos');
	my $printed = $self->run(@command);
	return is(
		$printed,
		$self->sql("SELECT user_id || ' ' || id FROM photos WHERE least(user_id, id) > 2 ^ 53")
		  . "\n",
		"$name: a child that is made before its parent is saved gets the parent's ID");
}

# The manual's tables, for a tool that makes none itself.  $key is the type of their keys.
sub create_tables
{
	my ($self, $key) = @_;
	$key //= 'bigint DEFAULT next_id()';
	return $self->sql(<<"SQL");
CREATE TABLE users (id $key PRIMARY KEY, name text NOT NULL);
CREATE TABLE photos (id $key PRIMARY KEY, user_id bigint NOT NULL REFERENCES users, caption text NOT NULL);
SQL
}

# Counts the statements that insert photos, in the sequence "inserts".
sub count_inserts
{
	my ($self) = @_;
	return $self->sql(<<'SQL');
CREATE SEQUENCE inserts;
CREATE FUNCTION count_insert() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM nextval('inserts'); RETURN NULL; END$$;
CREATE TRIGGER counted AFTER INSERT ON photos EXECUTE FUNCTION count_insert();
SQL
}

# Converts both tables' keys as the manual does.
sub convert
{
	my ($self) = @_;
	$self->sql(example('clients', 'convert') =~ s/\bphotos\b/$_/gr) for qw(users photos);
	return;
}

# Gives both tables the manual's default that feeds lastval() and currval().
sub feed_lastval
{
	my ($self) = @_;
	$self->sql(example('clients', 'lastval') =~ s/\bphotos/$_/gr) for qw(users photos);
	return;
}

1;
