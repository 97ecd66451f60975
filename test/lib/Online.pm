# The manual's procedure for converting with no long lock, under pgbench.
package Online;

use strict;
use warnings;

use Checks qw(example);
use IPC::Run qw(start);
use Plain qw(shell);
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

# Two servers, of which the old one has so many orders.
sub create
{
	my ($class, $rows, $conf) = @_;
	my $self = bless { directory => PostgreSQL::Test::Utils::tempdir() }, $class;

	for my $name (qw(old new))
	{
		$self->{$name} = Server->create(
			$name,
			bare => 1,
			real_clock => 1,
			allows_streaming => 'logical',
			conf => "wal_writer_delay = 200ms\nmax_replication_slots = 10\n" . ($conf // ''));
		$self->{$name}->sql('CREATE ROLE app LOGIN');
	}
	$self->{old}->script($SCHEMA, rows => $rows);
	append_to_file("$self->{directory}/work.sql", $WORK);
	return $self;
}

# Runs blocks of the manual.  Dies if one fails.
sub follow
{
	my ($self, @steps) = @_;
	return shell(
		join("\n", "cd $self->{directory}", map { example('convert-online', $_) } @steps),
		OLD => $self->{old}->connstr('postgres'),
		NEW => $self->{new}->connstr('postgres'));
}

# Starts the application on "old" or "new", and returns its IPC::Run harness.
sub pgbench
{
	my ($self, $name, @options) = @_;
	return start [
		qw(pgbench -n -M prepared -c 2), @options,
		'-f', "$self->{directory}/work.sql",
		$self->{$name}->connstr('postgres') . ' user=app'
	  ],
	  '>&', "$self->{directory}/$name.log";
}

1;
