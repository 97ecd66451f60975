/*
 * first_use.c
 *	  Starting a mark that was never used past the IDs that the tables hold.
 *
 * Rows can outlive their mark: in a dump of some tables, on a logical
 * subscriber, or when the extension is dropped and made again.  Their IDs may
 * be ahead of our clock, and would then be minted once more.  So the first
 * call under a mark reads every table that mints, and raises the floor past
 * the IDs in it.
 *
 * Each table is read only once, by whichever backend comes to it first.  A row
 * that is stored afterwards is no sign of a lost mark, and to believe one with
 * a future time would stop all minting.  Backends share their progress, so a
 * call that is cancelled leaves less to do for the next.
 *
 * We wait for no lock.  A table that another transaction has locked is
 * skipped, and minting begins without it.  Every call then tries that table
 * again, so it is read before a statement that names it can mint a row.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "columns/facts.h"
#include "generator/first_use.h"
#include "generator/progress.h"
#include "generator/stored_ids.h"

/* The tables that, as far as this backend knows, nobody has read yet. */
typedef struct UnreadTables
{
	Oid			  mark;
	ProgressClaim claim;
	List		 *tables; /* as list_tables returns them */
} UnreadTables;

static UnreadTables	 unread;
static MemoryContext unread_context;

static int
compare_tables(const ListCell *a, const ListCell *b)
{
	Oid left = ((MintingColumn *) lfirst(a))->relid;
	Oid right = ((MintingColumn *) lfirst(b))->relid;

	return (left > right) - (left < right);
}

/* A child holds its parent's IDs, though it may have no default of its own. */
static List *
with_descendants(List *columns, const MintingColumn *parent)
{
	char	 *name = get_attname(parent->relid, parent->number, true);
	ListCell *cell;

	foreach (cell, name != NULL ?
					   find_all_inheritors(parent->relid, NoLock, NULL) :
					   NIL)
	{
		MintingColumn *column = palloc(sizeof(MintingColumn));

		*column = (MintingColumn){lfirst_oid(cell),
								  get_attnum(lfirst_oid(cell), name),
								  parent->minting};
		columns = lappend(columns, column);
	}
	return columns;
}

/* Returns a List of MintingColumns for each table, in the order of OIDs. */
static List *
list_tables(void)
{
	List	 *columns = NIL;
	List	 *tables = NIL;
	Oid		  last = InvalidOid;
	ListCell *cell;

	foreach (cell, minting_columns())
	{
		MintingColumn *column = lfirst(cell);

		if (column->minting.knows_layout &&
			layout_can_mint(&column->minting.layout))
			columns = with_descendants(columns, column);
	}
	list_sort(columns, compare_tables);
	foreach (cell, columns)
	{
		MintingColumn *column = lfirst(cell);

		if (tables == NIL || column->relid != last)
			tables = lappend(tables, NIL);
		llast(tables) = lappend(llast(tables), column);
		last = column->relid;
	}
	return tables;
}

static void
forget_tables(void)
{
	unread = (UnreadTables){0};
	if (unread_context == NULL)
		unread_context = AllocSetContextCreate(TopMemoryContext,
											   "snowflake_id unread tables",
											   ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(unread_context);
}

/*
 * Holds back the statement's timeout, and returns its deadline or 0.  Without
 * this, a slow step would start over in each call, and no call with that
 * timeout could ever succeed.  A cancel is not held back.
 */
static TimestampTz
hold_timeout(void)
{
	if (!get_timeout_active(STATEMENT_TIMEOUT))
		return 0;
	disable_timeout(STATEMENT_TIMEOUT, true);
	return get_timeout_finish_time(STATEMENT_TIMEOUT);
}

/* The statement gets so many microseconds more than it had. */
static void
resume_timeout(TimestampTz deadline, int64 extension)
{
	if (deadline != 0)
		enable_timeout_at(STATEMENT_TIMEOUT, deadline + extension);
}

/*
 * Returns false if the mark turns out to have no unread tables.  Each backend
 * must list the tables anew, so that does not count towards the timeout.
 */
static bool
begin_reading(void)
{
	TimestampTz	  began = GetCurrentTimestamp();
	TimestampTz	  deadline;
	MarkSummary	  summary;
	Scope		  mark = mark_identify(&summary);
	MemoryContext caller;

	forget_tables();
	if (summary.tables_were_read)
		return false;
	caller = MemoryContextSwitchTo(unread_context);
	deadline = hold_timeout();
	PG_TRY();
	{
		unread =
			(UnreadTables){mark.table, progress_claim(&mark), list_tables()};
	}
	PG_FINALLY();
	{
		resume_timeout(deadline, GetCurrentTimestamp() - began);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return true;
}

/* Returns false if the table cannot be read just now. */
static bool
read_table(Oid table, List *columns)
{
	int64 end_ms;

	if (progress_has_read(unread.claim, table))
		return true;
	if (!stored_ids_find_end(columns, &end_ms))
		return false;

	/* Another backend may have been quicker, and have stored a row since. */
	if (end_ms > 0 && !progress_has_read(unread.claim, table))
		mark_note_reading(end_ms, true);
	return true;
}

/* Reads what can be read, and returns whether that was anything. */
static bool
read_unlocked_tables(void)
{
	int		  count = list_length(unread.tables);
	Oid		  last_skipped = InvalidOid;
	ListCell *cell;

	foreach (cell, unread.tables)
	{
		Oid			table = ((MintingColumn *) linitial(lfirst(cell)))->relid;
		TimestampTz deadline = hold_timeout();
		volatile bool was_read = false;

		PG_TRY();
		{
			was_read = read_table(table, lfirst(cell));
			progress_note(unread.claim, table, was_read, last_skipped);
		}
		PG_FINALLY();
		{
			resume_timeout(deadline, 0);
		}
		PG_END_TRY();

		if (was_read)
			unread.tables = foreach_delete_current(unread.tables, cell);
		else
			last_skipped = table;
		CHECK_FOR_INTERRUPTS();
	}

	/* A table that is made from now on has a higher OID, and is not read. */
	progress_note(unread.claim, PG_UINT32_MAX, true, last_skipped);
	return list_length(unread.tables) < count;
}

/*
 * Reads the tables that are unread under this mark, unless they are locked.
 * Returns whether the mark may have changed.  The caller must not have the
 * mark locked, and its next reservation makes the change durable.
 */
bool
first_use_read_tables(Oid mark)
{
	bool has_read_any;

	if ((unread.mark != mark || !progress_is_held(unread.claim)) &&
		!begin_reading())
		return true;
	has_read_any = read_unlocked_tables();
	if (unread.tables != NIL)
		return has_read_any;

	mark_note_reading(0, false);
	progress_release(unread.claim);
	forget_tables();
	return true;
}
