/*
 * compat.h
 *	  Every difference between the supported PostgreSQL versions.
 */
#ifndef SNOWFLAKE_COMPAT_H
#define SNOWFLAKE_COMPAT_H

#include "access/xlog.h"
#include "fmgr.h"
#include "replication/walsender_private.h"
#include "utils/guc.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM < 140000
#error "snowflake_id needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#define GetFlushRecPtr(timeline) GetFlushRecPtr()
#ifndef DLSUFFIX
#define DLSUFFIX ".so"
#endif
#endif

#if PG_VERSION_NUM < 160000
#define rd_firstRelfilelocatorSubid rd_firstRelfilenodeSubid

/* We hide our symbols as version 16 does, so we must export entry points. */
#if defined(__GNUC__) && !defined(WIN32)
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif
extern PGDLLEXPORT void _PG_init(void);
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

#define make_range_compat(...) make_range(__VA_ARGS__)
#define make_restrictinfo_at(root, clause, security_level) \
	make_restrictinfo(root, clause, true, false, false, security_level, NULL, \
					  NULL, NULL)
#else
#define SQL_FUNCTION(name) PG_FUNCTION_INFO_V1(name)
#define make_range_compat(...) make_range(__VA_ARGS__, NULL)
#define make_restrictinfo_at(root, clause, security_level) \
	make_restrictinfo(root, clause, true, false, false, false, \
					  security_level, NULL, NULL, NULL)
#define pg_proc_aclcheck(...) object_aclcheck(ProcedureRelationId, __VA_ARGS__)
#endif

#if PG_VERSION_NUM < 170000
#define WaitEventExtensionNew(name) PG_WAIT_EXTENSION
#endif

#define DBLINK_CONNECTS_ASYNCHRONOUSLY (PG_VERSION_NUM >= 160000)

/* Minor releases before November 2024 lack the flag. */
#ifndef GUC_ALLOW_IN_PARALLEL
#define GUC_ALLOW_IN_PARALLEL 0
#endif

/*
 * The speed-ups rest on details of the planner that any major version may
 * change.  Raise this only after the checks in planner/README.
 */
#define PLANNER_IS_TESTED (PG_VERSION_NUM < 200000)

#define MEMOIZE_SEES_PLACEHOLDERS (PG_VERSION_NUM >= 180000)

/* These versions have a bug that loses updates; see planner/README. */
#define RECHECK_SPOILS_PRUNING (PG_VERSION_NUM >= 180000)

/*
 * The members of an equivalence class that may belong to a relation.  From
 * version 18 on, a partition's members are kept in a separate list.
 */
#if PG_VERSION_NUM < 180000
#define eclass_members_for(class, rel) ((class)->ec_members)
#else
#define eclass_members_for(class, rel) \
	(!IS_OTHER_REL(rel) ? (class)->ec_members : \
	 (int) (rel)->relid < (class)->ec_childmembers_size ? \
						  (class)->ec_childmembers[(rel)->relid] : \
						  NIL)
#endif

/* The hook that runs as the planner builds each relation of a query. */
#if PG_VERSION_NUM < 190000
#define build_simple_rel_hook get_relation_info_hook
#define build_simple_rel_hook_type get_relation_info_hook_type
#define BUILD_SIMPLE_REL_PARAMETERS \
	PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel
#define BUILD_SIMPLE_REL_ARGUMENTS root, relid, inherited, rel
#else
#define BUILD_SIMPLE_REL_PARAMETERS \
	PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte
#define BUILD_SIMPLE_REL_ARGUMENTS root, rel, rte
#endif

#if PG_VERSION_NUM < 150000
#define foreign_key_columns(tuple, count, own, other) \
	DeconstructFkConstraintRow(tuple, count, own, other, NULL, NULL, NULL)
#else
#define foreign_key_columns(tuple, count, own, other) \
	DeconstructFkConstraintRow(tuple, count, own, other, NULL, NULL, NULL, \
							   NULL, NULL)
#endif

#if PG_VERSION_NUM < 170000
#define is_set_expression(command) false
#define RestrictSearchPath() ((void) 0)
#else
#define is_set_expression(command) ((command)->subtype == AT_SetExpression)
#endif

#if PG_VERSION_NUM < 180000
#define expand_virtual_columns(expression, table) (expression)
#else
#define expand_virtual_columns(expression, table) \
	expand_generated_columns_in_expr(expression, table, 1)
#endif

#if PG_VERSION_NUM < 190000
#define forgo_eager_aggregation(root) ((void) 0)
#else
#define forgo_eager_aggregation(root) ((root)->agg_clause_list = NIL)
#endif

/*
 * The role whose rights a query uses for a table, or InvalidOid.  The second
 * macro gives a query the one table that a ParseState has, and sets that role.
 */
#if PG_VERSION_NUM < 160000
#define check_as_user_of(query, rte) ((rte)->checkAsUser)
#define set_only_table(query, state, role) \
	((query)->rtable = (state)->p_rtable, \
	 linitial_node(RangeTblEntry, (query)->rtable)->checkAsUser = (role))
#else
#define check_as_user_of(query, rte) \
	((rte)->perminfoindex == 0 ? \
		 InvalidOid : \
		 getRTEPermissionInfo((query)->rteperminfos, rte)->checkAsUser)
#define set_only_table(query, state, role) \
	((query)->rtable = (state)->p_rtable, \
	 (query)->rteperminfos = (state)->p_rteperminfos, \
	 linitial_node(RTEPermissionInfo, (query)->rteperminfos)->checkAsUser = \
		 (role))
#endif

#if PG_VERSION_NUM < 190000
#define pg_plan_query_compat(query) pg_plan_query(query, "", 0, NULL)
#else
#define pg_plan_query_compat(query) pg_plan_query(query, "", 0, NULL, NULL)
#endif

#if PG_VERSION_NUM < 170000
#define is_merge_action_call(node) false
#else
#define is_merge_action_call(node) IsA(node, MergeSupportFunc)
#endif

#define HAS_MERGE (PG_VERSION_NUM >= 150000)

#if HAS_MERGE
#define is_merge_statement(node) IsA(node, MergeStmt)
#else
#define is_merge_statement(node) false
#endif

/* Whether an action of MERGE is for matched or for unmatched rows. */
#if PG_VERSION_NUM < 170000
#define merge_match_of(action) ((action)->matched)
#else
#define merge_match_of(action) ((action)->matchKind)
#endif

/* Scans with no instrumentation, no flags and no ordering operators. */
#if PG_VERSION_NUM < 180000
#define index_beginscan_compat(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, nkeys, 0)
#elif PG_VERSION_NUM < 190000
#define index_beginscan_compat(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0)
#else
#define index_beginscan_compat(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0, SO_NONE)
#endif
#if PG_VERSION_NUM < 190000
#define table_beginscan_compat(table, snapshot) \
	table_beginscan(table, snapshot, 0, NULL)
#else
#define table_beginscan_compat(table, snapshot) \
	table_beginscan(table, snapshot, 0, NULL, SO_NONE)
#endif

/* The type of the argument that tells a callback which syscache changed. */
#if PG_VERSION_NUM < 190000
#define SysCacheId int
#else
#define SysCacheId SysCacheIdentifier
#endif

/* PostgreSQL 18.6 renames the macro. */
#ifdef pg_always_inline
#define ALWAYS_INLINE pg_always_inline
#else
#define ALWAYS_INLINE pg_attribute_always_inline
#endif

#if PG_VERSION_NUM < 170000
#define locks_share_transaction(a, b) \
	((a)->backend == (b)->backend && (a)->lxid == (b)->lxid)
#else
#define locks_share_transaction(a, b) \
	VirtualTransactionIdEquals((a)->vxid, (b)->vxid)
#endif

/*
 * Declares a function that only raises an error.  PostgreSQL's own spelling of
 * "noreturn" varies between versions.
 */
#define RAISES_ERROR _Noreturn pg_attribute_cold void

/*
 * The minor releases of May 2025 replaced WalSndCtl's bool
 * sync_standbys_defined with flags.  As a bool, 1 means that there are
 * synchronous standbys; as flags, it means that there are none.  We may be
 * built against one side of that change and run on the other.  So
 * version_has_standby_flags must be given the running server's version.
 */
#ifndef SYNC_STANDBY_INIT
#define sync_standbys_status sync_standbys_defined
#define SYNC_STANDBY_INIT (1 << 0)
#define SYNC_STANDBY_DEFINED (1 << 1)
#endif

static inline bool
version_has_standby_flags(long version)
{
	static const long first_releases[] = {140018, 150013, 160009, 170005};

	return version >= 180000 ||
		   version >= first_releases[version / 10000 - 14];
}

#endif /* SNOWFLAKE_COMPAT_H */
