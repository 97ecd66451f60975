#!/usr/bin/perl
# With plpgsql_check, a conversion names the PL/pgSQL routines that it breaks.
use strict;
use warnings;

use Checks qw(example);
use Plain qw(create_plain shell);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1, conf => 'client_min_messages = warning');

my $SCHEMA = <<'SQL';
CREATE TABLE tags (id serial PRIMARY KEY, uses integer DEFAULT 0);
CREATE TABLE notes (id serial PRIMARY KEY, tag integer REFERENCES tags);
CREATE FUNCTION bump(k integer) RETURNS void LANGUAGE plpgsql AS 'BEGIN UPDATE tags SET uses = uses + 1 WHERE id = k; END';
CREATE FUNCTION on_note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM bump(NEW.tag); RETURN NULL; END';
CREATE FUNCTION on_notes() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM bump(tag) FROM added; RETURN NULL; END';
CREATE FUNCTION sound() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM FROM tags WHERE id = NEW.tag; RETURN NULL; END';
CREATE FUNCTION dynamic() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN EXECUTE TG_ARGV[0] USING NEW.id; RETURN NULL; END$$;
CREATE FUNCTION narrowing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM NEW.id::int; RETURN NULL; END';
CREATE TRIGGER on_note AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION on_note();
CREATE TRIGGER on_notes AFTER INSERT ON notes REFERENCING NEW TABLE AS added EXECUTE FUNCTION on_notes();
CREATE TRIGGER sound AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION sound();
CREATE TRIGGER dynamic AFTER INSERT ON tags FOR EACH ROW EXECUTE FUNCTION dynamic('SELECT $1');
CREATE TRIGGER narrowing AFTER INSERT ON tags FOR EACH ROW EXECUTE FUNCTION narrowing();
CREATE FUNCTION newest() RETURNS bigint LANGUAGE plpgsql AS 'DECLARE n integer; BEGIN SELECT max(id) INTO n FROM tags; RETURN n; END';
CREATE FUNCTION typed() RETURNS bigint LANGUAGE plpgsql AS 'DECLARE n tags.id%TYPE; BEGIN SELECT max(id) INTO n FROM tags; RETURN n; END';
CREATE FUNCTION broken() RETURNS void LANGUAGE plpgsql AS 'BEGIN PERFORM nothing FROM tags; END';
SQL

sub names_the_right_ones
{
	my ($warnings) = @_;
	is( join(' ', $warnings =~ /routine public[.](\w+)\S* does not suit/g),
		'newest on_note on_notes',
		'the broken routines are named');
	like($warnings, qr/on_note[(].* bump[(]bigint[)] does not exist/, "in the server's words");
	like($warnings, qr/not checked in full.*: public.dynamic[(][)]$/m, 'and so is dynamic SQL');
	like($warnings, qr/cast to a narrow.*: public.narrowing[(][)]$/m, 'a cast');
	like($warnings, qr/take or return.*: public.bump[(]integer[)]$/m, 'and a narrow argument');
	return unlike($warnings, qr/plpgsql_check/, 'with no advice to install it');
}

subtest 'the rehearsal in the manual' => sub {
	$server->sql($SCHEMA);
	names_the_right_ones(
		shell(
			example('adopting', 'rehearse'),
			DATABASE_URL => $server->connstr('postgres'),
			PGHOST => $server->host,
			PGPORT => $server->port));
	is($server->sql("SELECT pg_typeof((NULL::tags).id)"), 'integer', 'the original is untouched');
};

subtest 'the plain edition, as an owner with no other rights' => sub {
	my $owner = create_plain($server, 'plain');
	my $convert =
	  "SELECT unnest(warnings) FROM snowflake_convert_schema('public', 5, widen => true";

	$server->sql(
		'CREATE SCHEMA "My tools"; GRANT USAGE ON SCHEMA "My tools" TO owner; CREATE EXTENSION plpgsql_check SCHEMA "My tools"',
		'plain');
	$owner->sql("$SCHEMA SELECT typed()");
	like(
		$owner->sql("$convert, dry_run => true)"),
		qr/not checked in full.*on_note[(][)]/,
		'a dry run checks nothing, and says so');
	names_the_right_ones(scalar $owner->sql("$convert)"));
	is($owner->attempt('INSERT INTO notes DEFAULT VALUES'), '42883', 'an insert does fail');
	is($owner->sql("SELECT proconfig FROM pg_proc WHERE proname = 'typed'"),
		'', 'checking changed no routine');
};

done_testing();
