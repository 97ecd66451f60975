# snowflake_convert_online, between two servers or on one, with pgbench as the application.
package Online;

use strict;
use warnings;

use Carp;
use IPC::Run qw(start);
use PostgreSQL::Test::Utils qw(append_to_file);
use Server;

my $SCHEMA = <<'SQL';
CREATE TABLE customers (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, visits integer NOT NULL DEFAULT 0);
CREATE TABLE orders (id serial PRIMARY KEY, customer_id integer, invoice serial, note text);
CREATE TABLE log (entry text) PARTITION BY LIST (entry);
CREATE TABLE log_all PARTITION OF log DEFAULT;
ALTER TABLE log_all REPLICA IDENTITY FULL;
INSERT INTO customers SELECT FROM generate_series(1, 1000);
INSERT INTO orders (customer_id, note) SELECT 1 + n % 1000, 'old' FROM generate_series(1, :rows) n;
ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers;
CREATE MATERIALIZED VIEW busiest AS SELECT id FROM customers ORDER BY visits DESC LIMIT 3;
GRANT ALL ON ALL TABLES IN SCHEMA public TO app;
GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app;
SQL

my $WORK = <<'SQL';
\set old random(1, 1000)
BEGIN;
WITH new AS (INSERT INTO customers DEFAULT VALUES RETURNING id) INSERT INTO orders (customer_id, note) SELECT id, 'new' FROM new;
UPDATE customers SET visits = visits + 1 WHERE id = :old;
DELETE FROM orders WHERE id = :old;
INSERT INTO log VALUES (:old);
COMMIT;
SQL

# Takes the options of Server->create.
sub server
{
	my ($name, %options) = @_;
	my $server = Server->create(
		$name,
		bare => 1,
		allows_streaming => 'logical',
		%options,
		conf => "wal_writer_delay = 200ms\nmax_replication_slots = 10\n" . ($options{conf} // ''));
	$server->sql('CREATE ROLE app LOGIN');
	return $server;
}

# Makes an empty database on each server, with a name that begins with the given one.
sub create
{
	my ($class, $name, $old, $new) = @_;
	my $self = bless {
		directory => PostgreSQL::Test::Utils::tempdir(),
		old => { server => $old, database => "$name old" },
		new => { server => $new, database => "$name new" }
	}, $class;

	$_->{server}->sql(qq{CREATE DATABASE "$_->{database}"}) for @{$self}{qw(old new)};
	append_to_file("$self->{directory}/work.sql", $WORK);
	return $self;
}

# Gives the old database the application's tables, with so many orders.
sub load
{
	my ($self, $rows) = @_;
	$self->sql(old => $SCHEMA =~ s/:rows/$rows/r);
	return $self;
}

# Here and below, a side is "old" or "new".
sub conninfo
{
	my ($self, $side) = @_;
	return $self->{$side}{conninfo} // $self->{$side}{server}->connstr($self->{$side}{database});
}

sub session
{
	my ($self, $side, $options) = @_;
	return Session->new($self->conninfo($side) . ' ' . ($options // ''));
}

sub sql
{
	my ($self, $side, $query) = @_;
	return $self->inspect($side)->sql($query);
}

# Like session, but this finds the old database after the cut-over has renamed it.
sub inspect
{
	my ($self, $side) = @_;
	my $name = $self->{$side}{database} =~ s/'/''/gr;
	my $server = $self->{$side}{server};
	my $renamed = $server->sql(
		"SELECT datname FROM pg_database WHERE datname = format('replaced_%s_%s', oid, '$name')");
	return $renamed ? Session->new($server->connstr($renamed)) : $self->session($side);
}

# Starts the program, and returns its IPC::Run harness.
sub launch
{
	my ($self, @arguments) = @_;
	$self->{output} = '';
	return start [
		'snowflake_convert_online', @arguments,
		map { ("--$_", $self->conninfo($_)) } qw(old new)
	  ],
	  '>&', \$self->{output};
}

# Runs the program, and returns what it printed, after "ok: " or "failed: ".
sub attempt
{
	my ($self, @arguments) = @_;
	return ($self->launch(@arguments)->finish ? 'ok: ' : 'failed: ') . $self->{output};
}

sub run
{
	my ($self, @arguments) = @_;
	$self->attempt(@arguments) =~ /^ok/ or croak "@arguments: $self->{output}";
	return $self->{output};
}

# Starts the application, and returns its IPC::Run harness.
sub pgbench
{
	my ($self, $side, @options) = @_;
	return start [
		qw(pgbench -n -M prepared -c 2), @options,
		'-f', "$self->{directory}/work.sql",
		$self->conninfo($side) . ' user=app'
	  ],
	  '>&', "$self->{directory}/$side.log";
}

# Every row of every table that the old database has.
sub rows
{
	my ($self, $side) = @_;
	my $session = $self->inspect($side);
	my @tables = $self->sql(
		old =>
		  q{SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND relpersistence = 'p' AND oid >= 16384
				 AND relnamespace::regnamespace::text <> 'snowflake_catalog'});
	return { map { $_ => scalar $session->sql("SELECT r::text FROM ONLY $_ r ORDER BY 1") }
		  @tables };
}

# All that the program could leave behind or change, outside the tables.
sub traces
{
	my ($self, $side) = @_;
	return scalar $self->sql($side => <<'SQL');
SELECT CASE WHEN datallowconn THEN datconnlimit END, ARRAY(SELECT unnest(setconfig) FROM pg_db_role_setting WHERE setdatabase = d.oid ORDER BY 1),
	ARRAY(SELECT pubname FROM pg_publication ORDER BY 1), ARRAY(SELECT slot_name FROM pg_replication_slots WHERE datoid = d.oid),
	ARRAY(SELECT subname FROM pg_subscription WHERE subdbid = d.oid), to_regnamespace('snowflake_convert_online')
FROM pg_database d WHERE datname = current_database()
SQL
}

1;
