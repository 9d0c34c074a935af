// A run of joins that may be done in any order, as relations and the conditions between them.
#pragma once

#include "optimizer/cost/estimate.h"

enum { MOST_RELATIONS = 64, MOST_KEY_CLASSES = 64 };

typedef uint64_t RelationSet;

typedef struct {
    Plan *plan;
    double rows, width, cost;
    // The right side of a left, semi, anti or mark join is attached: it is joined by that very
    // node, alone and on the right, to any set that has the relations that its condition reads.
    Plan *attachment;
    RelationSet needs;
    double growth;             // what that join multiplies the rows by
    bool has_keys;             // or else it takes nested loops
    uint64_t filtered_classes; // those on which a run-time filter reaches a scan in it
} Relation;

typedef struct {
    size_t relation;
    Column column;
    ColumnEstimate estimate;
} KeyMember;

// Columns that the joins make equal, at most one from each relation.
typedef struct {
    LIST(KeyMember) members;
    RelationSet relations;
} KeyClass;

// Any other conjunct.
typedef struct {
    Expr *conjunct;
    RelationSet relations;
    double selectivity;
    bool is_key;
} Predicate;

typedef struct {
    Ctx *ctx;
    LIST(Relation) relations;
    LIST(KeyClass) classes;
    LIST(Predicate) predicates;
    RelationSet attached;
} JoinGraph;

// Whether the node belongs to such a run: a join that can move, or a filter or picking project
// over one.
bool join_graph_includes(const Plan *plan);

// Takes the run at `root` apart. Its nodes must be estimated, and its inputs final.
Status join_graph_build(Estimator *estimator, Plan *root, JoinGraph *out);

// A way to join a set of relations.
typedef struct JoinTree {
    RelationSet relations;
    const struct JoinTree *left, *right; // NULL for one relation
    bool build_left;
    bool has_keys;
    uint64_t filtered_classes;
    double rows, width, cost;
} JoinTree;

// join_search.c: the cheapest way that it can find to join them all.
Status join_search(const JoinGraph *graph, const JoinTree **out);

static inline size_t first_relation(RelationSet set) { return (size_t)__builtin_ctzll(set); }
static inline bool set_contains(RelationSet set, RelationSet part) { return (part & ~set) == 0; }
