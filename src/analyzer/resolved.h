// A relation that has been analysed: its plan, and the names by which its columns are known.
#pragma once

#include "analyzer/analyzer.h"
#include "base/hash.h"

// A column as a name can find it.
typedef struct {
    Column column;
    NameList qualifier; // of the table: its alias, or its name in full
    uint64_t name_hash; // ignores letter case
    // To df["a"], attributes with one identity are one column, though the plan may have had to
    // compute it anew. It starts as the column's id.
    ColumnId identity;
} Attribute;

typedef LIST(const Attribute *) AttributeList;

typedef struct Aggregation Aggregation;

// Made once a wide relation has been searched often: see resolved_candidates.
typedef struct {
    AttributeList covered;
    Map by_hash; // an AttributeList for each name_hash
    size_t searches;
} NameIndex;

struct Resolved {
    // Its output holds every attribute, but in any order and maybe among other columns.
    Plan *plan;
    AttributeList attributes; // what * stands for; a column may be there twice
    AttributeList hidden;     // the keys that USING merged, which only a qualified name finds
    AttributeList implicit;   // a time window: a name finds it, but * does not, nor anything above
    NameIndex index;

    // ORDER BY and a DataFrame's filter may read what a projection left out. They look in `below`,
    // and so on down, and they may add aggregates to `aggregation`.
    const Resolved *below;
    Aggregation *aggregation;
    Plan *deduplication; // the aggregate of a dropDuplicates that stands above `below`

    PlanId plan_id;
    const Resolved *inputs[2]; // where df["a"] looks for the plan id of df

    bool is_correlated; // it reads a column of the enclosing query
    bool is_recursive;  // it reads the recursive CTE that it is part of
};

uint64_t attribute_name_hash(const char *name);
const Attribute *attribute_new(Ctx *ctx, Column column, NameList qualifier);
// The same attribute, held by another column or by the same one with other properties.
const Attribute *attribute_with_column(Ctx *ctx, const Attribute *attribute, Column column);
bool attributes_have(AttributeList attributes, ColumnId id);
const char *metadata_when_renamed(Column column);
// By the session's rule for letter case.
bool names_match(const Ctx *ctx, const char *a, const char *b);

// All the plan's columns, unqualified.
Resolved *resolved_new(Ctx *ctx, Plan *plan);
// The same columns and names as `input`, for an operator such as a filter.
Resolved *resolved_over(Ctx *ctx, const Resolved *input, Plan *plan);
// Among its attributes, at least those that are named like some part.
AttributeList resolved_candidates(Ctx *ctx, const Resolved *resolved, NameList parts);
// Closes it to the ways of reading a column that is not among its attributes.
void resolved_seal(Resolved *resolved);
// Puts its columns under a table name.
void resolved_qualify(Ctx *ctx, Resolved *resolved, NameList qualifier);
// The plan, with just the attributes as its output, in order. A repeated one gets a new id.
Plan *resolved_plan(Ctx *ctx, const Resolved *resolved);
ExprList resolved_values(Ctx *ctx, const Resolved *resolved);    // a reference to each attribute
ColumnList resolved_columns(Ctx *ctx, const Resolved *resolved); // of the attributes, once each
// A projection of `input`. A value that is a plain column under its own name keeps its attribute.
Resolved *resolved_project(Ctx *ctx, const Resolved *input, ExprList values, NameList names);

// Carries a column up from where some projection left it out, if it is there to be found.
Status plan_expose(Ctx *ctx, Plan *plan, ColumnId id);
Status plan_expose_for(Ctx *ctx, Plan *plan, const Expr *expr); // each column that it reads
// Adds to an aggregate the value that an attribute of its input has in the first row of each group.
Status plan_expose_first(Ctx *ctx, Plan *aggregate, const Attribute **attribute);
// Computes one more column over the plan, in its top projection if that can be done.
Status plan_add_column(Ctx *ctx, Plan **plan, Expr *value, Column column);
// Whether plan_add_column would need no new node.
bool plan_can_absorb(Ctx *ctx, const Plan *plan, const Expr *value);
