# Joins the files of src/sql into a script.
#
#   awk -f assemble.awk FILE...               the script for CREATE EXTENSION
#   awk -v from=1.0 -f assemble.awk FILE...   the update from that version
#   awk -v plain=1 -f assemble.awk FILE...    the plain SQL edition
#
# An update replaces every routine and its comment.  Any other statement must
# run only once, so it stands in a paragraph that begins "-- @since VERSION",
# and an update from that version or a later one leaves the paragraph out.
# That goes for privileges too: setting them again would undo users' changes.
#
# GRANT and REVOKE, one to a line, move to the end of the script, because
# epilogue.sql strips new objects of the privileges that they were born with.

function ordinal(version,    parts) {
	split(version, parts, ".")
	return parts[1] * 1000 + parts[2]
}

BEGIN { print "-- Generated from the files in src.  Edit those instead." }

FNR == 1 { print "" }
FNR == 1 || /^$/ { applied = 0 }
/^-- @since / { applied = from != "" && ordinal($3) <= ordinal(from); next }
applied { next }

/^(GRANT|REVOKE) / { privileges = privileges $0 "\n"; next }

# In the plain edition minting needs a subtransaction, which no part of a parallel plan may start.
plain { sub(/VOLATILE PARALLEL RESTRICTED/, "VOLATILE") }

from != "" && /^CREATE (FUNCTION|PROCEDURE) / { sub(/^CREATE/, "CREATE OR REPLACE") }
{ print }

END { printf "\n%s", privileges }
