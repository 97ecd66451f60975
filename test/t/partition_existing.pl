#!/usr/bin/perl
# The manual's recipe for partitioning an existing table, in both editions.
use strict;
use warnings;

use Checks qw(example);
use Plain qw(create_plain owned_database owner_url);
use Server;
use Test::More;

my $server =
  Server->create('main', bare => 1, conf => "wal_level = logical\nclient_min_messages = error");
my %step = map { $_ => example('partition-existing', $_) } qw(check bound swap moves);
my $insert = "INSERT INTO orders (tenant) VALUES ('app') RETURNING tableoid::regclass";
my $kind = "SELECT relkind FROM pg_class WHERE oid = 'orders'::regclass";

$server->sql('CREATE ROLE app LOGIN');

# Runs a script as the owner would at the prompt, going on after an error.  Returns the errors.
sub type_in
{
	my ($database, $script) = @_;
	my (undef, undef, $errors) = $server->psql(
		$database, $script,
		connstr => owner_url($server, $database),
		on_error_stop => 0);
	return $errors;
}

sub bare_table
{
	my ($owner, $database, $layout) = @_;
	$owner->sql($_)
	  for
	  'CREATE TABLE orders (id bigserial PRIMARY KEY, tenant text CHECK (tenant <> \'\'), size integer GENERATED ALWAYS AS (length(tenant)) STORED)',
	  'CREATE UNIQUE INDEX ON orders (tenant, id)', $insert,
	  "SELECT snowflake_convert_column('orders', 'id', 5, '$layout')", $insert;

	is(type_in($database, join '', @step{qw(check bound swap)}), '', 'nothing stops it');
	is($owner->sql($insert), 'orders_old', 'the old table takes rows until its bound');
	like(
		$owner->sql(
			"INSERT INTO orders VALUES (snowflake_lower_bound(now() + interval '2 days', '$layout')) RETURNING tableoid::regclass"
		),
		qr/^orders_p\d{8}$/,
		'and then a new partition does');
	is($owner->sql('SELECT count(*) FROM orders'), 4, 'no row is lost');
	is( $owner->attempt(
			"INSERT INTO orders (tenant) VALUES ('app') ON CONFLICT ON CONSTRAINT orders_pkey DO NOTHING"
		),
		'ok',
		'and the key keeps its name');
	$owner->sql('DROP TABLE orders');
	return;
}

sub table_in_use
{
	my ($owner, $database) = @_;
	$owner->sql(<<'SQL');
CREATE TABLE customers (id integer PRIMARY KEY);
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), tenant text, number serial,
	customer_id integer REFERENCES customers, code text UNIQUE);
CREATE TABLE items (order_id bigint REFERENCES orders);
CREATE TABLE audited (id bigint);
CREATE FUNCTION audit() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN INSERT INTO audited VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION audit();
CREATE VIEW order_counts AS SELECT customer_id, count(*) FROM orders GROUP BY 1;
CREATE PUBLICATION changes FOR TABLE orders;
GRANT SELECT, INSERT ON orders TO app;
GRANT USAGE ON orders_number_seq TO app;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (tenant = current_user);
INSERT INTO orders (tenant) VALUES ('app'), ('another');
INSERT INTO items SELECT id FROM orders;
SQL
	my $errors = type_in($database, $step{check});
	like($errors, qr/Left behind: .*\Q$_/, "the check names $_")
	  for 'policy own', 'row-level security', 'publication changes', 'SELECT granted to app',
	  'trigger audit',
	  'order_counts', 'foreign key orders_customer_id_fkey', 'foreign key items_order_id_fkey',
	  'sequence public.orders_number_seq', 'index orders_code_key';
	$owner->sql('ALTER TABLE orders DROP code');

	my $attempt = sub {
		my ($moves) = @_;
		$owner->sql('ALTER TABLE orders DROP CONSTRAINT IF EXISTS below_bound');
		return type_in($database,
			$step{check} =~ s/^CALL.*//mr . $step{bound} . $step{swap} =~
			  s/^-- Your statements.*/$moves/mr);
	};
	like(
		$attempt->($step{moves} =~ s/^$_.*//mr),
		qr/Left behind: [{]"[^,]*"[}]/,
		"the swap stops without $_")
	  for 'ALTER TABLE orders ENABLE', 'CREATE POLICY', 'ALTER PUBLICATION changes SET',
	  'CREATE OR REPLACE VIEW';
	$owner->sql('ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO PUBLIC');
	like(
		$attempt->($step{moves}),
		qr/Added: [{]"DELETE granted to PUBLIC"[}]/,
		'or with a privilege too many');
	$owner->sql('ALTER DEFAULT PRIVILEGES REVOKE DELETE ON TABLES FROM PUBLIC');
	is($owner->sql($kind), 'r', 'and each time changes nothing');

	$server->sql("SELECT pg_create_logical_replication_slot('$database', 'pgoutput')", $database);
	is($attempt->($step{moves}), '', 'with every move, it goes through');
	is($owner->sql($kind), 'p', 'and the table is partitioned');

	my $app = $server->session($database, 'user=app');
	my $later = $app->sql(
		"INSERT INTO orders VALUES (snowflake_lower_bound(now() + interval '3 days'), 'app') RETURNING id"
	);
	is($app->sql('SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM orders_old)'),
		'2|1', 'a tenant sees only its own rows');
	is($owner->sql('SELECT (SELECT count(*) FROM audited), (SELECT count FROM order_counts)'),
		'3|3', 'the trigger and the view see new rows');
	is($owner->attempt("INSERT INTO items VALUES ($later)"),
		'ok', 'a foreign key accepts a new row');
	is($owner->attempt($_), '23503', "and refuses $_")
	  for 'INSERT INTO items VALUES (1)', 'DELETE FROM orders_old',
	  "DELETE FROM orders WHERE id = $later", 'UPDATE orders SET customer_id = 1';
	like(
		$server->sql(
			"SELECT string_agg(encode(data, 'escape'), '') FROM pg_logical_slot_get_binary_changes(
				'$database', NULL, NULL, 'proto_version', '1', 'publication_names', 'changes')", $database),
		qr/public\\000orders\\000 .* $later/sx,
		'new rows are published under the old name');
	return;
}

my %owner = (native => owned_database($server, 'native'), plain => create_plain($server, 'plain'));
$owner{native}->sql('CREATE EXTENSION snowflake_id');
for my $edition (sort keys %owner)
{
	subtest "$edition: a bare table, in layout $_", \&bare_table, $owner{$edition}, $edition, $_
	  for qw(default js epoch=2015-01-01);
	subtest "$edition: a table in use", \&table_in_use, $owner{$edition}, $edition;
}

done_testing();
