# Joins files of src/sql into a script.
#
#   awk -v version=1.3 -f assemble.awk FILE...                the script for CREATE EXTENSION
#   awk -v version=1.3 -v from=1.1 -f assemble.awk FILE...    the update from an earlier version
#   awk -v version=1.3 -v plain=full -f assemble.awk FILE...  the plain edition, or its "core"
#
# With plain=uninstall, only the last file is written.  The files before it are
# read only to list their routines.
#
# An update replaces every routine, and repeats its COMMENT and ALTER FUNCTION.
# Any other statement must run only once.  That goes for privileges too, since
# setting them again would undo users' changes.  So in the C edition, each such
# statement stands in a paragraph that begins with one of these markers:
#
#   -- @since 1.3    in a new installation, and in updates from before 1.3
#   -- @from 1.0     only in the update from 1.0, to mend what that release left
#   -- @always       in every script
#
# A paragraph ends at a blank line.
#
# GRANT and REVOKE statements are moved after the epilogue, because it revokes
# the privileges that new objects got by default.  Only native_installer.sql
# comes after them.
#
# "@routines@" is replaced by a list of the script's public routines.  "@version@"
# and "@plain@" are replaced by the variables of those names.
#
# Migration tools take a question mark, or a colon before a word, for a parameter
# of their own.  So the plain edition spells them <q> and <colon>, and its epilogue
# changes them back.
#
# Input that breaks these rules causes an error, and then nothing is written.

function refuse(reason) {
	printf "%s:%d: %s\n", FILENAME, FNR, reason >"/dev/stderr"
	refused = 1
	exit 1
}

function ordinal(number,    parts) {
	split(number, parts, ".")
	return parts[1] * 1000 + parts[2]
}

function routine_name(text) {
	sub(/^(CREATE (FUNCTION|PROCEDURE)|DROP FUNCTION IF EXISTS) /, "", text)
	sub(/[(;].*/, "", text)
	return text
}

function check_first_line() {
	if (/^CREATE (FUNCTION|PROCEDURE) /) {
		if (marker ~ /since|from/)
			refuse("some scripts would miss this routine: end the " marker " paragraph before it with a blank line")
		created[routine_name($0)] = 1
	} else if (/^DROP FUNCTION IF EXISTS /) {
		if (!/^DROP FUNCTION IF EXISTS [a-z0-9_.]+;$/)
			refuse("drop one routine to a line, by its name alone")
		if (routine_name($0) in created)
			refuse("this drops a routine that is in use: give the new routine another name")
	} else if (/^(GRANT|REVOKE) / && plain)
		refuse("the plain edition sets its privileges in plain/privileges.sql")
	else if (/^(GRANT|REVOKE) / && !/;$/)
		refuse("a GRANT or REVOKE must be on one line")
	else if (marker == "" && !plain && !/^(COMMENT ON |ALTER FUNCTION )/)
		refuse("this statement would run again in every update: begin its paragraph with \"-- @since " version "\"")
}

# Works out whether the statement goes on after this line.  A statement ends with
# a semicolon at the end of a line, outside any routine's body.  The plain
# edition's prologue is the exception: it ends with the opening quote of the
# string that holds all the other statements.
function follow_statement(    line) {
	line = $0
	if (gsub(/\$\$/, "", line) % 2 == 1)
		in_quotes = !in_quotes
	if (!in_quotes && /^BEGIN ATOMIC$/)
		in_atomic = 1
	else if (/^END;$/)
		in_atomic = 0
	in_statement = in_quotes || in_atomic || !/(;|\$script\$)$/
}

function hide_parameters(    hidden) {
	gsub(/\?/, "<q>")
	while (match($0, /[^:A-Za-z0-9_]:[A-Za-z0-9_]/)) {
		hidden = hidden substr($0, 1, RSTART) "<colon>"
		$0 = substr($0, RSTART + 2)
	}
	$0 = hidden $0
}

# Adds a public routine to the list, taking its signature from COMMENT ON FUNCTION.
# The signature may span several lines, so this is called for each of them.
function note_routine() {
	signature = signature $0
	if (signature !~ /\) +IS /)
		return
	sub(/^COMMENT ON FUNCTION /, "", signature)
	sub(/ +IS .*/, "", signature)
	gsub(/\( +/, "(", signature)
	routines = routines (routines == "" ? "" : ",\n        ") "'" signature "'"
	signature = ""
}

FNR == 1 && FILENAME ~ /native_installer/ { script = script "\n" privileges; privileges = "" }

FNR == 1 {
	if (in_statement)
		refuse("the file before this one ends inside a statement")
	script = plain == "uninstall" ? "" : script "\n"
}

/^[ \t]*$/ && in_statement && marker ~ /since|from/ {
	refuse("a blank line would cut this " marker " statement in two")
}

FNR == 1 || /^[ \t]*$/ && !in_statement { marker = ""; left_out = 0 }

/^-- *@/ {
	if (in_statement || !/^-- @(always|(since|from) [0-9]+\.[0-9]+)$/ || ordinal($3) > ordinal(version))
		refuse("expected \"-- @always\", or \"-- @since\" or \"-- @from\" and a version up to " version \
			", before a statement")
	marker = $2
	left_out = marker == "@from" ? $3 "" != from "" : marker == "@since" && from != "" && ordinal($3) <= ordinal(from)
	next
}

{ begins = !in_statement && !/^[ \t]*(--|\\|$)/ }
begins { check_first_line() }
begins || in_statement { follow_statement() }
left_out { next }

begins && /^(GRANT|REVOKE) / { privileges = privileges $0 "\n"; next }

/^COMMENT ON FUNCTION @extschema@/ || signature != "" { note_routine() }

plain { hide_parameters() }

# In the plain edition minting needs a subtransaction, which no part of a parallel plan may start.
plain { sub(/VOLATILE PARALLEL RESTRICTED/, "VOLATILE") }

begins && (from != "" || plain) && /^CREATE (FUNCTION|PROCEDURE) / { sub(/^CREATE/, "CREATE OR REPLACE") }
{ script = script $0 "\n" }

END {
	if (in_statement && !refused)
		refuse("the file ends inside a statement")
	if (refused)
		exit 1
	gsub(/@routines@/, routines, script)
	gsub(/@version@/, version, script)
	gsub(/@plain@/, plain, script)
	printf "-- Generated from the files in src.  Edit those instead.\n%s\n%s", script, privileges
}
