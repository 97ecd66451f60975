/*
 * hypothetical_paths.c
 *	  Asking PostgreSQL which scans it would plan with an altered index, or
 *	  with further join clauses.
 *
 * PostgreSQL's code for matching clauses to indexes is private, and can be run
 * only as a whole, by create_index_paths.  So we alter the relation, run that
 * function, and then put the relation back as it was.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "optimizer/paths.h"

#include "planner/speedups/speedups.h"

/* Returns a column's position among an index's sort keys, or -1. */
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
 * Returns the IndexPaths, including partial paths, that PostgreSQL would make
 * if the index looked like "disguise" and the relation also had
 * "join_clauses".  If that list is empty, we hide the relation's own join
 * clauses too.  The caller must correct each path before adding it to the
 * relation.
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
