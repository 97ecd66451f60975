/*
 * hypothetical_paths.c
 *	  Asking PostgreSQL what scans an index would allow, if things were
 *	  otherwise.
 *
 * Its code for matching clauses to indexes is private, and can be run only as
 * a whole, by create_index_paths.  So we run that on a relation that we have
 * altered, and then put the relation back as it was.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "optimizer/paths.h"

#include "planner/speedups/speedups.h"

/* The place of a column among the keys that an index sorts by, or -1. */
int
index_find_column(const IndexOptInfo *index, const Var *id)
{
	for (int i = 0; index->sortopfamily != NULL && i < index->nkeycolumns; i++)
	{
		if (index->indexkeys[i] == id->varattno &&
			index->sortopfamily[i] == btree_family_of(INT8OID))
			return i;
	}
	return -1;
}

/*
 * The IndexPaths, partial ones included, that there would be if the index were
 * like "disguise", and the relation had these join clauses too.  With none,
 * the relation is taken to have no joins at all.  The caller must correct each
 * path before it adds it to the relation.
 */
List *
hypothetical_paths(PlannerInfo *root, IndexOptInfo *index,
				   IndexOptInfo disguise, List *join_clauses)
{
	RelOptInfo *rel = index->rel;
	RelOptInfo	original = *rel;
	List	   *paths;
	ListCell   *cell;

	disguise.amhasgetbitmap = false;
	rel->indexlist = list_make1(&disguise);
	rel->pathlist = rel->partial_pathlist = rel->ppilist = NIL;
	rel->joininfo = join_clauses != NIL ?
						list_concat_copy(rel->joininfo, join_clauses) :
						NIL;
	rel->has_eclass_joins &= join_clauses != NIL;

	create_index_paths(root, rel);
	paths = list_concat(rel->pathlist, rel->partial_pathlist);
	*rel = original;

	foreach (cell, paths)
		lfirst_node(IndexPath, cell)->indexinfo = index;
	return paths;
}
