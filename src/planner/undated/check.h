/*
 * check.h
 *	  The checks that a plan makes of rows with undated numbers.
 */
#ifndef SNOWFLAKE_CHECK_H
#define SNOWFLAKE_CHECK_H

#include "fmgr.h"

#include "compat.h"
#include "planner/undated/readings.h"

/*
 * Each kind says when a check refuses an undated row.  "Late" means the latest
 * time that the row could really have; see the README.
 */
typedef enum CheckKind
{
	CHECK_READ,	   /* a read picks it, but would not if it were late */
	CHECK_CHANGE,  /* the same for a statement that changes data */
	CHECK_VALUE,   /* a value would differ if it were late */
	CHECK_BRANCH,  /* the same, for a condition that chooses an action */
	CHECK_SUMMAND, /* as CHECK_VALUE, but a null time's value passes */
	CHECK_KEY,	  /* as CHECK_SUMMAND, but returns false and does not refuse */
	CHECK_GROUP,  /* always; it is reached only if a CHECK_KEY has failed */
	CHECK_ROLLUP, /* the same, in a statement that only adds rows */
	CHECK_IN_PASSING, /* always; it returns a dated subject as its result */
	CHECK_COLUMN	  /* any row, if the column holds an undated number */
} CheckKind;

/*
 * A check is a call of snowflake_catalog.check_time.  Its arguments are a
 * constant, the subject of a Reading, and the other inputs of the expression
 * that is checked.
 *
 * The constant holds three things: the column's name, this struct, and the
 * expression as text.  The name ends with a zero byte, so EXPLAIN shows only
 * the name.
 *
 * In the expression, $1 stands for the call's second argument, $2 for its
 * third, and so on.  Further parameters follow those.  Each stands for the
 * subject in one of the places where its time is read, so that judge.c can
 * substitute another time there.
 */
typedef struct CheckHeader
{
	CheckKind  kind;
	Oid		   relid;
	AttrNumber number;
	Oid		   reader; /* the owner of the view that reads it, or InvalidOid */
	Layout	   layout;
	bool	   subject_is_time;
	bool	   subject_is_array; /* of times */
	bool	   subject_is_fixed; /* it is the same array for every row */
	bool	   may_be_cursor; /* the limit may be an undated row's own time */
	bool	   is_computed;	  /* the time is not just plainly compared */
	bool	   is_decided;	  /* the expression names the first dated ID */
	int		   readings;	  /* in how many places the time is read */
} CheckHeader;

/* check.c */
extern List *checks_of_condition(Source condition, CheckKind kind,
								 List *restrictions);
extern List *checks_of_value(Source value, CheckKind kind);
extern Node *check_of_subject(const Reading *reading, CheckKind kind);
extern Node *check_of_column(const Reading *reading, CheckKind kind);
extern Node *check_in_passing(const Reading *reading);
extern Expr *check_is_dated(const Reading *reading);
extern Node *check_unless_dated(Node *check, const Reading *reading);
extern Expr *check_boolean_test(Expr *value, BoolTestType type);
extern bool	 condition_keeps_out(const Node *condition, const Node *id);
extern Expr *checks_after(List *conditions, List *checks);

/* bypass.c */
extern Node *bypass_check(Node *check, Source whole, const Node *part);

/* correlated.c */
extern List *checks_of_correlated(Source whole, CheckKind kind);

/* refusal.c */
extern RAISES_ERROR refuse_undated(const CheckHeader *header);

/* remote.c */
extern bool remote_find_least(const CheckHeader *column, int64 from, int64 to,
							  int64 *least);

/* subqueries.c */
extern bool	 subquery_is_decided(Source whole, const SubPlan *plan);
extern bool	 expression_is_volatile(Source level, void *expression);
extern List *checks_of_subquery_tests(Source expression, CheckKind kind);

/* judge.c */
extern Datum judge_row(FunctionCallInfo fcinfo);

#endif /* SNOWFLAKE_CHECK_H */
