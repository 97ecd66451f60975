/*
 * mark.h
 *	  The table snowflake_catalog.mark.
 */
#ifndef SNOWFLAKE_MARK_H
#define SNOWFLAKE_MARK_H

#include "access/xlogdefs.h"
#include "storage/itemptr.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"

#include "core/reserve.h"

/* Reservations do not block each other.  The buffer lock orders them. */
#define MARK_RESERVE_LOCK RowExclusiveLock

/*
 * Blocks reservations, but not pg_dump.  tables_freeze_mark takes this lock.
 */
#define MARK_FREEZE_LOCK ShareRowExclusiveLock

/* A mark, and the WAL that must be durable before anyone relies on it. */
typedef struct Reservation
{
	int64	   mark_ms;
	XLogRecPtr lsn;
} Reservation;

/*
 * Identifies the row that a mark was written to, so that we notice if another
 * row takes its place.  OIDs alone are not enough.  A database that is created
 * again from a template can have the OID of a dropped database, and the same
 * table with an older mark.
 */
typedef struct MarkOrigin
{
	TransactionId	database_xmin; /* of its row in pg_database */
	Oid				file;
	ItemPointerData place;
	TransactionId	row_xmin;
} MarkOrigin;

/*
 * A reservation is valid only within the scope that it was made in.  Whatever
 * lowers a mark changes one of these fields.
 */
typedef struct Scope
{
	Oid		   database;
	Oid		   table;
	uint64	   generation;
	MarkOrigin origin;
} Scope;

typedef struct Reservations
{
	Reservation durable; /* the highest that has been seen durable */
	Reservation pending; /* the next to become durable, if it is higher */
} Reservations;

static inline bool
scope_equals(const Scope *a, const Scope *b)
{
	return a->database == b->database && a->table == b->table &&
		   a->generation == b->generation &&
		   a->origin.database_xmin == b->origin.database_xmin &&
		   a->origin.file == b->origin.file &&
		   memcmp(&a->origin.place, &b->origin.place,
				  sizeof(ItemPointerData)) == 0 &&
		   a->origin.row_xmin == b->origin.row_xmin;
}

extern void		   mark_require_table(Relation table);
extern Relation	   mark_open(LOCKMODE lockmode);
extern const char *mark_inspect(Relation table, int64 incarnation,
								MarkSummary *summary);
extern MarkSummary mark_read(Relation table, int64 incarnation);
extern Reservation mark_reserve(Relation table, int64 incarnation, int64 ms,
								int64 distance_ms, MarkSummary *summary,
								MarkOrigin *origin);
extern Scope	   mark_identify(MarkSummary *summary);
extern XLogRecPtr  mark_raise_floor(Relation table, int64 floor_ms);
extern void		   mark_note_reading(int64 floor_ms, bool has_unread_tables);
extern XLogRecPtr  mark_lower(Relation table, int64 ms);

#endif /* SNOWFLAKE_MARK_H */
