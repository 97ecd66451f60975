/*
 * first_use.c
 *	  Starting a mark that was never used past the IDs that the tables hold.
 *
 * Rows can outlive their mark: in a dump of some tables, on a logical
 * subscriber, or when the extension is dropped and created again.  Their IDs
 * may be ahead of our clock, and we would then mint those IDs a second time.
 * So the first call under a new mark reads every table that mints, and raises
 * the floor past the IDs that it finds.
 *
 * Each table is read only once, by whichever backend reaches it first.  A row
 * that is stored afterwards is no sign of a lost mark, and if we trusted such
 * a row with a future time, all minting would stop.  Backends share their
 * progress, so a call that is cancelled leaves less for the next call to do.
 *
 * We never wait for a table's lock.  A table that another transaction has
 * locked is skipped, and minting begins without it.  Every call then tries
 * that table again.  So the table is read before a statement that names it can
 * mint a row.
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

/*
 * Appends the parent's column, and the same column of each descendant.  A
 * child table holds its parent's IDs even if it has no default of its own.
 */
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

/* Returns the tables to read in OID order, each a List of MintingColumns. */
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
 * Suspends statement_timeout, and returns its deadline, or 0 if it has none.
 * Otherwise a step that takes longer than the timeout would start over in each
 * call, and no call could ever succeed.  A cancel still interrupts us.
 */
static TimestampTz
hold_timeout(void)
{
	if (!get_timeout_active(STATEMENT_TIMEOUT))
		return 0;
	disable_timeout(STATEMENT_TIMEOUT, true);
	return get_timeout_finish_time(STATEMENT_TIMEOUT);
}

/* Resumes statement_timeout, with its deadline "extension" us later. */
static void
resume_timeout(TimestampTz deadline, int64 extension)
{
	if (deadline != 0)
		enable_timeout_at(STATEMENT_TIMEOUT, deadline + extension);
}

/*
 * Lists the tables in "unread", and claims the mark's shared progress.
 * Returns false instead if the mark turns out to have no unread tables.
 *
 * Every backend has to make this list for itself, so the time that it takes
 * does not count towards statement_timeout.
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

/*
 * Raises the floor past one table's IDs, unless the table has been read
 * already.  Returns false if the table cannot be read just now.
 */
static bool
read_table(Oid table, List *columns)
{
	int64 end_ms;

	if (progress_has_read(unread.claim, table))
		return true;
	if (!stored_ids_find_end(columns, &end_ms))
		return false;

	/*
	 * Check again: another backend may have finished this table first, and we
	 * may have seen a row that was stored since then.
	 */
	if (end_ms > 0 && !progress_has_read(unread.claim, table))
		mark_note_reading(end_ms, true);
	return true;
}

/* Reads each unread table that it can.  Returns true if it finished any. */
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

	/* Count all higher OIDs as read, so that we read no table made later. */
	progress_note(unread.claim, PG_UINT32_MAX, true, last_skipped);
	return list_length(unread.tables) < count;
}

/*
 * Reads the tables that are still unread under this mark, except those that
 * are locked.  Returns true if the mark may have changed.
 *
 * The caller must not have the mark locked.  The caller's next reservation
 * makes the change durable.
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
