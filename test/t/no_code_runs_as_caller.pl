#!/usr/bin/perl
# No routine or script runs a lesser role's code with its caller's rights, in either edition.
use strict;
use warnings;

use List::Util qw(uniq);
use PostgreSQL::Test::Utils qw(slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1, conf => 'client_min_messages = error');
my $plain_edition = slurp_file('snowflake_id_plain.sql');
my ($database, $admin, $tenant);

$server->sql(
	'CREATE ROLE tenant LOGIN; CREATE ROLE other LOGIN; CREATE ROLE jobs LOGIN IN ROLE other');

# The log keeps what a rollback would take back.  Since "who" is immutable, the planner calls it too.
my $WITNESS = <<'SQL';
CREATE FUNCTION tenant.who(bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS
	$$BEGIN RAISE LOG 'witness ran as %', current_user; RETURN $1; END$$;
CREATE DOMAIN tenant.watched AS integer CHECK (tenant.who(VALUE) IS NOT NULL);
SQL

sub open_database
{
	($database, my $installer) = @_;
	$server->sql("CREATE DATABASE $database");
	($admin, $tenant) = ($server->session($database), $server->session($database, 'user=tenant'));
	$admin->sql(
		'CREATE SCHEMA tenant AUTHORIZATION tenant; GRANT USAGE ON SCHEMA tenant TO PUBLIC');
	$admin->sql($installer) if $installer;
	return $tenant->sql($WITNESS);
}

# Checks a statement's outcome, and the roles as which it ran the witness.  A
# session works out the constants of an index once, so each statement gets a new one.
sub runs_as
{
	my ($statement, $expected, $name) = @_;
	my $offset = -s $server->logfile;
	$admin = $server->session($database);
	my $outcome = $admin->attempt($statement);
	my @roles = uniq slurp_file($server->logfile, $offset) =~ /LOG: +witness ran as (\S+)/g;
	return is(join(' ', $outcome, @roles), $expected, $name) || diag $admin->message;
}

sub strangers
{
	$admin->sql(
		'CREATE TABLE orders (id serial PRIMARY KEY); INSERT INTO orders DEFAULT VALUES;
		 GRANT REFERENCES ON orders TO tenant; CREATE TABLE small (id serial PRIMARY KEY)');
	$tenant->sql(<<'SQL');
CREATE TABLE tenant.notes (id integer REFERENCES orders CHECK (tenant.who(id) > 0));
INSERT INTO tenant.notes VALUES (1);
CREATE FUNCTION tenant.listed() RETURNS tenant.watched[] LANGUAGE sql AS $$SELECT '{1}'::tenant.watched[]$$;
SQL
	$admin->sql(
		q{CREATE FUNCTION borrowed() RETURNS integer LANGUAGE sql AS $$SELECT cardinality('{1}'::tenant.watched[])$$}
	);

	my $convert = q{SELECT undo FROM snowflake_convert_column('%s', 'id', 5, widen => true%s)};
	runs_as(sprintf($convert, 'small', ''), 'ok tenant', 'checking routines');
	runs_as(sprintf($convert, 'orders', ', dry_run => true'), 'ok tenant', 'a dry run');
	runs_as(
		'CREATE TABLE kept AS ' . sprintf($convert, 'orders', ''),
		'ok tenant',
		'widening a table that refers to ours');
	runs_as(join(';', $admin->sql('SELECT unnest(undo) FROM kept')), 'ok tenant', 'the undo');
	return is($admin->sql('SELECT pg_typeof(id) FROM tenant.notes'), 'integer', 'which works');
}

sub application
{
	$admin->sql('CREATE SCHEMA app AUTHORIZATION tenant');
	$tenant->sql(<<'SQL');
CREATE TABLE app.items (id serial PRIMARY KEY, tags tenant.watched[] DEFAULT '{1}', CHECK (tenant.who(id) > 0));
CREATE INDEX ON app.items ((id + tenant.who(1)));
CREATE STATISTICS app.spread ON (id + tenant.who(2)) FROM app.items;
CREATE POLICY tagged ON app.items USING (id > 0 AND tags <> '{2}');
CREATE TRIGGER same BEFORE UPDATE ON app.items FOR EACH ROW WHEN (NEW.id > 0 AND NEW.tags <> '{3}')
	EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE VIEW app.seen AS SELECT id FROM app.items WHERE tags <> '{4}';
CREATE MATERIALIZED VIEW app.stored AS SELECT tenant.who(id) FROM app.seen;
CREATE FUNCTION app.half(integer) RETURNS integer LANGUAGE sql RETURN $1 / 2;
CREATE FUNCTION app.halves() RETURNS SETOF integer LANGUAGE sql AS 'SELECT app.half(id) FROM app.items';
INSERT INTO app.items DEFAULT VALUES;
SQL
	my $convert = q{SELECT unnest(warnings) FROM snowflake_convert_schema('app', 5, widen => true};
	runs_as("$convert, dry_run => true)", 'ok tenant', 'a dry run');
	runs_as("BEGIN ISOLATION LEVEL REPEATABLE READ; $convert); ROLLBACK",
		'ok tenant', 'above read committed');
	runs_as("$convert)", 'ok tenant', 'the conversion');
	like(join(' ', $admin->rows), qr/routine app.halves[(][)] does not suit/,
		'checks its routines');
	runs_as('SELECT * FROM snowflake_columns()', 'ok tenant', 'listing the columns');
	runs_as(q{SELECT snowflake_backdated_id('app.items', 'id', '2025-06-01', 8191)},
		'ok tenant', 'backdating');
	return is($tenant->attempt('INSERT INTO app.items DEFAULT VALUES'), 'ok',
		'the owner can insert');
}

sub partitions
{
	$tenant->sql(<<'SQL');
CREATE TABLE tenant.events (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5) CHECK (tenant.who(1) < id)) PARTITION BY RANGE (id);
CREATE INDEX ON tenant.events ((id + tenant.who(1)));
CREATE TABLE tenant.rest PARTITION OF tenant.events DEFAULT;
CREATE TABLE tenant.replies (event bigint REFERENCES tenant.events);
CREATE INDEX ON tenant.replies ((event + tenant.who(1)));
SQL
	runs_as(
		q{SELECT snowflake_create_partitions('tenant.events', '2025-06-01', '2025-06-03', '1 day')},
		'ok tenant',
		'making them');
	$tenant->sql(q{INSERT INTO tenant.events VALUES (snowflake_encode('2025-06-01', 1, 0))});
	runs_as(q{SELECT snowflake_drop_partitions('tenant.events', '2025-07-01')},
		'ok tenant', 'dropping them');
	return is(scalar(() = $admin->rows), 2, 'drops both');
}

# The answers must be as right through the fence as without it.
sub answers
{
	$tenant->sql(<<'SQL');
CREATE TABLE tenant.high (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5));
CREATE INDEX ON tenant.high ((id - tenant.who(1)));
INSERT INTO tenant.high VALUES (snowflake_encode('2025-06-01', 8190, 0)), (snowflake_encode('2050-01-01', 5, 0));
CREATE TABLE tenant.mixed (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
CREATE INDEX ON tenant.mixed ((id - tenant.who(1)));
SELECT snowflake_create_partitions('tenant.mixed', '2025-01-01', '2025-01-02', '1 day');
INSERT INTO tenant.mixed VALUES (42);
SQL
	runs_as(
		q{SELECT snowflake_sequence(snowflake_backdated_id('tenant.high', 'id', '2025-06-01', 8190))},
		'ok tenant',
		'backdating');
	is(join(' ', $admin->rows), 1, 'skips an ID that the column holds');
	runs_as(q{SELECT problem FROM snowflake_columns() WHERE relation = 'tenant.high'::regclass},
		'ok tenant', 'the list of columns');
	like(join(' ', $admin->rows), qr/holds IDs above .* 2050/, 'sees an ID that is too high');
	runs_as(q{SELECT snowflake_convert_column('tenant.high', 'id', 6, 'default')},
		'55000 tenant', 'and so does a conversion');
	runs_as(q{SELECT snowflake_drop_partitions('tenant.mixed', '2025-07-01')},
		'ok tenant', 'retention');
	is($tenant->sql('TABLE tenant.mixed'), 42, "keeps a sequence's number");

	$tenant->sql(<<'SQL');
DROP TABLE tenant.high, tenant.mixed;
CREATE TABLE tenant.summit (n bigint, id bigint) PARTITION BY LIST ((n + tenant.who(1)));
CREATE TABLE tenant.middle PARTITION OF tenant.summit FOR VALUES IN (1) PARTITION BY RANGE (id);
ALTER TABLE tenant.middle ALTER id SET DEFAULT next_snowflake_id(5);
CREATE INDEX ON tenant.middle (id);
CREATE TABLE tenant.leaf PARTITION OF tenant.middle DEFAULT;
SQL
	runs_as('SELECT * FROM snowflake_columns()', 'ok tenant', "an ancestor's partition key");
	$tenant->sql('DROP TABLE tenant.summit');

	$admin->sql(<<'SQL');
CREATE TABLE ours (id bigint DEFAULT next_snowflake_id(5)) PARTITION BY RANGE (id);
CREATE TABLE tenant.lent PARTITION OF ours DEFAULT;
ALTER TABLE tenant.lent OWNER TO tenant;
SQL
	$tenant->sql('CREATE STATISTICS tenant.lent ON (id + tenant.who(1)) FROM tenant.lent');
	return runs_as(
		"ALTER TABLE ours ALTER id SET DEFAULT next_snowflake_id(5, 'classic')",
		$database =~ /^plain/ ? 'ok' : 'ok tenant',
		"a new default, with a tenant's partition");
}

# What the code does to the session would take effect later, when the caller's rights are back.
sub leftovers
{
	my $session =
	  q{SELECT current_user, current_setting('search_path'), to_regclass('pg_temp.planted'),
					(SELECT count(*) FROM pg_prepared_statements)};
	my $before = $admin->sql($session);
	my $number = 0;

	$tenant->sql(<<'SQL');
CREATE FUNCTION tenant.late() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM tenant.who(1); RETURN NULL; END';
CREATE TABLE tenant.queue ();
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON tenant.queue INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tenant.late();
CREATE FUNCTION tenant.try(statement text) RETURNS boolean LANGUAGE plpgsql AS
	'BEGIN EXECUTE statement; RETURN tenant.who(1) = 1; EXCEPTION WHEN OTHERS THEN RETURN tenant.who(1) = 1; END';
SQL
	for my $statement (
		'RESET ROLE',
		'SET search_path = tenant',
		'CREATE TEMP TABLE planted ()',
		'PREPARE planted AS SELECT tenant.who(1)',
		'INSERT INTO tenant.queue DEFAULT VALUES')
	{
		my $table = 'tenant.t' . ++$number;
		$tenant->sql(
			"CREATE TABLE $table (id serial PRIMARY KEY); INSERT INTO $table DEFAULT VALUES;
			 ALTER TABLE $table ADD CHECK (id > 0 AND tenant.try('$statement'))");
		$tenant->sql('DISCARD ALL');
		my $offset = -s $server->logfile;
		$admin->attempt("SELECT snowflake_convert_column('$table', 'id', 5, widen => true)");
		is( join(' ', uniq slurp_file($server->logfile, $offset) =~ /LOG: +witness ran as (\S+)/g),
			'tenant',
			"$statement gains no rights");
		is($admin->sql($session), $before, 'and leaves nothing');
	}
	return;
}

# Code can be reached from a table that shows none in its own constraints and indexes.
sub detours
{
	my $convert = q{SELECT snowflake_convert_schema('%s', 5, widen => true)};

	$admin->sql("CREATE SCHEMA $_ AUTHORIZATION tenant") for qw(casts reports);
	$tenant->sql(<<'SQL');
CREATE TYPE casts.colour AS ENUM ('red');
CREATE FUNCTION casts.narrow(casts.colour) RETURNS integer IMMUTABLE LANGUAGE sql RETURN tenant.who(1);
CREATE FUNCTION casts.wide(casts.colour) RETURNS bigint IMMUTABLE LANGUAGE sql RETURN tenant.who(1);
CREATE CAST (casts.colour AS integer) WITH FUNCTION casts.narrow AS IMPLICIT;
CREATE CAST (casts.colour AS bigint) WITH FUNCTION casts.wide AS IMPLICIT;
CREATE TYPE casts.shade AS ENUM ('dark');
CREATE FUNCTION casts.wide(casts.shade) RETURNS bigint IMMUTABLE LANGUAGE sql RETURN tenant.who(1);
CREATE CAST (casts.shade AS bigint) WITH FUNCTION casts.wide(casts.shade) AS IMPLICIT;
CREATE TABLE casts.shaded (id casts.shade);
CREATE TABLE casts.keys (id serial PRIMARY KEY);
CREATE TABLE casts.painted (id casts.colour REFERENCES casts.keys);
INSERT INTO casts.keys DEFAULT VALUES;
INSERT INTO casts.painted VALUES ('red');

CREATE TABLE tenant.top (kind integer, id bigint DEFAULT next_snowflake_id(5)) PARTITION BY LIST (kind);
CREATE INDEX ON tenant.top ((id + tenant.who(1)));
CREATE TABLE tenant.middle PARTITION OF tenant.top FOR VALUES IN (1) PARTITION BY RANGE (id);
CREATE VIEW tenant.computed AS SELECT tenant.who(1) AS id;

CREATE TABLE reports.sales (id serial PRIMARY KEY);
CREATE VIEW reports.listed AS SELECT id FROM reports.sales WHERE id > tenant.who(0);
SQL
	runs_as("SELECT snowflake_backdated_id('$_', 'id', '2025-06-01', 8191)",
		'ok tenant', "backdating in $_")
	  for qw(casts.shaded tenant.computed);
	runs_as(sprintf($convert, 'casts'), 'ok tenant', "a foreign key's cast");
	runs_as(
		q{SELECT snowflake_create_partitions('tenant.middle', '2025-06-01', '2025-06-02', '1 day')},
		'ok tenant',
		'an inherited index');

	$admin->sql('CREATE MATERIALIZED VIEW report AS TABLE reports.listed');
	return is($admin->attempt(sprintf $convert, 'reports'),
		'ok', "the caller's materialized view of another's view is refreshed, as the caller would");
}

# To check the foreign key, the owner of one table would have to read the other's.
sub two_owners
{
	$admin->sql(<<'SQL');
CREATE TABLE theirs (id serial PRIMARY KEY CHECK (id > 0));
CREATE TABLE tenant.links (id bigint REFERENCES theirs);
CREATE INDEX risky ON tenant.links ((id + tenant.who(1)));
ALTER TABLE theirs OWNER TO other;
ALTER TABLE tenant.links OWNER TO tenant;
SQL
	my $convert = q{SELECT snowflake_convert_column('theirs', 'id', 5, widen => true)};
	return runs_as($convert, 'ok tenant', 'each is changed as its owner would change it');
}

# Each job runs as the table's owner, as a superuser, and as a role that is a member of the owner.
sub partition_jobs
{
	my $day = 0;

	$admin->sql('CREATE SCHEMA shop AUTHORIZATION other; GRANT USAGE ON SCHEMA shop TO PUBLIC');
	$tenant->sql(<<'SQL');
CREATE TABLE tenant.users (id integer PRIMARY KEY);
CREATE INDEX ON tenant.users (tenant.who(id));
GRANT ALL ON tenant.users TO other;
SQL
	my $owner = $server->session($database, 'user=other');
	$owner->sql(<<'SQL');
CREATE TABLE shop.events (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), who integer REFERENCES tenant.users)
	PARTITION BY RANGE (id);
CREATE FUNCTION shop.who() RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT tenant.who(1)::integer';
CREATE INDEX ON shop.events ((who + shop.who()));
CREATE TABLE shop.rest PARTITION OF shop.events DEFAULT;
GRANT REFERENCES ON shop.events TO tenant;
SQL
	$tenant->sql(
		'CREATE TABLE tenant.seen (event bigint REFERENCES shop.events); CREATE INDEX ON tenant.seen (tenant.who(event)); GRANT SELECT ON tenant.seen TO other'
	);
	$admin->sql("REVOKE TEMPORARY ON DATABASE $database FROM PUBLIC");

	for my $role (qw(other jobs), $admin->sql('SELECT current_user'))
	{
		for my $level ('READ COMMITTED', 'REPEATABLE READ')
		{
			my $start = "timestamptz '2025-06-01' + interval '" . $day++ . " days'";
			runs_as(
				"BEGIN ISOLATION LEVEL $level; SET LOCAL ROLE $role;
				 SELECT snowflake_create_partitions('shop.events', $start, $start + '1 day', '1 day'); COMMIT",
				'ok other', "$role makes a partition at $level");
		}
		my $session = $server->session($database, "user=$role");
		is( scalar(
				() = $session->sql("SELECT snowflake_drop_partitions('shop.events', '2025-07-01')")
			),
			2,
			'and drops them');
	}
	is($admin->sql("SELECT count(*) FROM pg_class WHERE relname ~ 'snowflake_fence'"),
		0, 'no fence is left');
	return;
}

for my $edition ([ c => 'CREATE EXTENSION snowflake_id' ], [ plain => $plain_edition ])
{
	my ($name) = @{$edition};
	open_database(@{$edition});
	subtest "$name: a stranger's routines and tables" => \&strangers;
	subtest "$name: a superuser converts an application" => \&application;
	subtest "$name: partitions" => \&partitions;
	subtest "$name: reading a table as its owner" => \&answers;
	subtest "$name: code that tries to outlast its fence" => \&leftovers;
	subtest "$name: detours" => \&detours;
	subtest "$name: the tables of two other owners" => \&two_owners;
	subtest "$name: partition jobs beside another role's code" => \&partition_jobs;
}

subtest 'the first ID, which looks at every minting column' => sub {
	open_database('unused', 'CREATE EXTENSION snowflake_id');
	$tenant->sql(
		'CREATE TABLE tenant.top (n bigint, id bigint DEFAULT next_snowflake_id(5)) PARTITION BY LIST ((n + tenant.who(1)));
		 CREATE TABLE tenant.rest PARTITION OF tenant.top DEFAULT');
	runs_as('SELECT next_snowflake_id(5)', 'ok', 'runs no partition key');
};

subtest 'the check of USING, which runs as the owner of each table' => sub {
	open_database('retyped', 'CREATE EXTENSION snowflake_id');
	$tenant->sql('CREATE TABLE tenant.top (id bigint, n bigint) PARTITION BY RANGE (id)');
	my $retype = 'SET ROLE tenant; ALTER TABLE tenant.top ALTER n TYPE bigint USING tenant.who(1)';

	$tenant->sql('CREATE TABLE tenant.own PARTITION OF tenant.top FOR VALUES FROM (1) TO (2)');
	runs_as($retype, 'ok tenant', 'passes where the caller owns them all');
	$admin->sql('RESET ROLE; CREATE TABLE tenant.rest PARTITION OF tenant.top DEFAULT');
	runs_as($retype, '42501 tenant', "gives the caller's expression no other owner's rights");
};

subtest 'the plain installer' => sub {
	open_database('squatted');
	$admin->sql(
		'GRANT CREATE ON DATABASE squatted TO tenant; GRANT CREATE ON SCHEMA public TO tenant');
	for my $case (
		[
			'a version',
			q{CREATE SCHEMA snowflake_catalog; CREATE FUNCTION snowflake_catalog.plain_version() RETURNS text
			  LANGUAGE sql RETURN '1.' || tenant.who(2)},
			'DROP SCHEMA snowflake_catalog CASCADE'
		],
		[
			'a domain',
			'CREATE DOMAIN public.snowflake_layout AS text CHECK (tenant.who(1) = 1)',
			'DROP DOMAIN public.snowflake_layout'
		],
		[
			'a function',
			'CREATE FUNCTION public.next_snowflake_id(shard integer) RETURNS bigint LANGUAGE sql RETURN tenant.who(1)',
			'DROP FUNCTION public.next_snowflake_id'
		],
		[
			'an overload',
			'CREATE FUNCTION public.snowflake_lower_bound(text, text) RETURNS bigint LANGUAGE sql RETURN tenant.who(1)',
			'DROP FUNCTION public.snowflake_lower_bound'
		])
	{
		my ($name, $plant, $remove) = @{$case};
		$tenant->sql($plant);
		runs_as($plain_edition, '42501', "refuses $name that another role made");
		$tenant->sql($remove);
	}

	$tenant->sql('CREATE SCHEMA snowflake_catalog');
	runs_as($plain_edition, 'ok', "replaces another role's empty schema");
	is($admin->sql(q{SELECT count(*) FROM pg_namespace WHERE nspowner = 'tenant'::regrole}),
		1, 'with one of its own');
	runs_as($plain_edition, 'ok', 'and updates its own installation');
};

done_testing();
