/*
 * misread.c
 *	  Refusing, or warning of, a read of a column with the wrong layout.
 *
 * An ID does not say which layout it has, and the wrong layout gives a wrong
 * time.  The column's default is the best evidence that we have.  If the query
 * leaves the layout out, and the column mints another than the default layout,
 * we raise an error.  If the query names a layout that differs from the
 * column's, we only warn, since the column may hold older IDs from another
 * generator.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "core/layout_text.h"
#include "datums.h"
#include "columns/facts.h"
#include "planner/guards/guards.h"
#include "planner/statement.h"

/*
 * Simplifies a call of snowflake_catalog.omitted, which is the default of each
 * layout parameter.  Returns the layout as a constant that is marked as
 * omitted, and keeps that marking wherever the planner copies it.  Returns
 * NULL for a call of any other function.
 */
Const *
misread_mark_omitted(const FuncExpr *call)
{
	Const *layout;

	if (list_length(call->args) != 1 || !IsA(linitial(call->args), Const))
		return NULL;
	layout = copyObject(linitial_node(Const, call->args));
	layout->location = LOCATION_OF_OMITTED_LAYOUT;
	return layout;
}

/*
 * Returns true only the first time that a statement reads this column with
 * this layout, so that the warning is not repeated.
 */
static bool
is_first_warning(const Column *column, const Layout *read)
{
	Statement *statement = statement_note(CurrentMemoryContext);
	Node	  *key = (Node *) makeString(psprintf(
			 "%u %d %s", column->relid, column->number, LAYOUT_TEXT(read)));

	if (list_member(statement->warnings, key))
		return false;
	statement->warnings = lappend(statement->warnings, key);
	return true;
}

static void
check_column(const Column *column, const Node *argument, bool reads_time)
{
	const Const *layout = (const Const *) argument;
	Minting		 minting = column_minting(column->relid, column->number);
	Layout		 harmless = minting.layout;
	Layout		 read;

	if (!IsA(layout, Const) || layout->constisnull)
		return;
	read = DatumGetLayout(layout->constvalue);

	/* The epoch does not matter for reading a shard or a sequence number. */
	if (!reads_time)
		harmless.epoch_ms = read.epoch_ms;
	if (!minting.knows_layout || layout_pack(&harmless) == layout_pack(&read))
		return;

	/* Only warn during a restore, which turns check_function_bodies off. */
	if (layout->location == LOCATION_OF_OMITTED_LAYOUT &&
		check_function_bodies)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg(
				"column \"%s\" of table \"%s\" is read with no layout, but its IDs have layout \"%s\"",
				get_attname(column->relid, column->number, false),
				get_rel_name(column->relid), LAYOUT_TEXT(&minting.layout)),
			errhint("Pass '%s' as the last argument.",
					LAYOUT_TEXT(&minting.layout)));
	if (is_first_warning(column, &read))
		ereport(
			WARNING,
			errmsg(
				"column \"%s\" of table \"%s\" is read with layout \"%s\", but its default mints \"%s\"",
				get_attname(column->relid, column->number, false),
				get_rel_name(column->relid), LAYOUT_TEXT(&read),
				LAYOUT_TEXT(&minting.layout)),
			errhint("Pass '%s' as the last argument.",
					LAYOUT_TEXT(&minting.layout)));
}

void
misread_check_id(Source id, const Node *layout, bool reads_time)
{
	ListCell *cell;

	foreach (cell, columns_of(id))
		check_column(lfirst(cell), layout, reads_time);
}

/* Checks a call whose first argument is an ID and whose last is its layout. */
void
misread_check_call(Source source)
{
	FuncExpr *call = (FuncExpr *) source.expression;

	misread_check_id(source_beside(source, linitial(call->args)),
					 llast(function_arguments(call)),
					 call->funcresulttype != INT4OID);
}
