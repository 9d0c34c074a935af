// The analysis of each kind of relation. Each function analyses its own inputs.
#pragma once

#include "analyzer/scope.h"

typedef Status Analysis(const Analyzer *analyzer, const Spec *spec, Resolved **out);

Analysis analyze; // any kind

Analysis analyze_table, analyze_read;                                    // table.c
Analysis analyze_local, analyze_range;                                   // local.c
Analysis analyze_values;                                                 // values.c
Analysis analyze_table_function, analyze_lateral_view;                   // generate.c
Analysis analyze_project;                                                // select.c
Analysis analyze_with_columns;                                           // with_columns.c
Analysis analyze_aggregate, analyze_having;                              // group_by.c
Analysis analyze_filter, analyze_sort;                                   // filter_sort.c
Analysis analyze_limit, analyze_sample;                                  // limit.c
Analysis analyze_repartition, analyze_hint;                              // repartition.c
Analysis analyze_join;                                                   // join.c
Analysis analyze_union, analyze_intersect_except;                        // set_operation.c
Analysis analyze_distinct, analyze_deduplicate;                          // distinct.c
Analysis analyze_with;                                                   // cte.c
Analysis analyze_pivot, analyze_unpivot;                                 // pivot.c, unpivot.c
Analysis analyze_to_df, analyze_rename, analyze_drop, analyze_to_schema; // columns.c
Analysis analyze_fill_nulls, analyze_drop_nulls, analyze_replace;        // missing_values.c
Analysis analyze_summary, analyze_statistic;                             // statistics.c
Analysis analyze_python_map;                                             // python_map.c
Analysis analyze_transpose;                                              // transpose.c
Analysis analyze_as_of_join;                                             // as_of_join.c
Analysis analyze_merge;                                                  // merge.c
Analysis analyze_table_changes;                                          // table_changes.c
Analysis analyze_observe;                                                // tags.c
Analysis analyze_stream, analyze_watermark;                              // streams.c

// Marks the relation if the session has it cached.
void tag_if_cached(const Analyzer *analyzer, const Spec *spec, Resolved *resolved);

// Runs a query now, apart from the statement, and gives its first rows in the order of its first
// column. It is for the relations whose columns depend on data, such as `owner`.
Status collect_first_rows(const Analyzer *analyzer, const Spec *owner, Spec *query, int64_t most,
                          Batch *out);
void note_fleeting(const Analyzer *analyzer); // see Environment.is_fleeting

// ---- extensions.c

Status expand_extension_table(const Scope *scope, const ExtensionSource *function, const char *name,
                              SpecExprList specs, Resolved **out);

// ---- known.c

// Leaves `out` NULL unless this is the statement's known relation.
Status take_up_known(const Analyzer *analyzer, const Spec *spec, Resolved **out);

// ---- table.c

Status source_options_of(Ctx *ctx, const SpecRead *read, SourceOptions *out);

// ---- view.c

// The context for stored SQL, which sees nothing of the query that uses it.
Analyzer analyzer_for_stored(const Analyzer *analyzer, const Expansion *expansion,
                             const char *database, const NameList *visible_temporaries);
bool expansion_includes(const Expansion *expansion, const char *name);
Status expand_view(const Analyzer *analyzer, const Relation *view, Plan **out);

// ---- local.c

Plan *build_range(Ctx *ctx, RangeInfo range);

// ---- streams.c

// As plan_is_streaming, for a plan that may read the statement's CTEs.
bool reads_stream(const Analyzer *analyzer, const Plan *plan);
// The relation without the columns that were dropped or replaced. An event time among them would
// still make rows late.
Resolved *stateful_input(Ctx *ctx, const Resolved *input);

// ---- join.c

// The join, still without its condition, and the names of its columns.
Resolved *join_sides(Ctx *ctx, JoinKind kind, const Resolved *left, const Resolved *right);
Status resolve_join_condition(const Analyzer *analyzer, const SpecExpr *spec, const Resolved *left,
                              const Resolved *right, ExprList *conjuncts);
// Adds a test of equality for each name, as USING does, and gives the columns of each side.
Status equate_named_columns(const Analyzer *analyzer, const Resolved *join, NameList names,
                            AttributeList keys[2], ExprList *conjuncts);

// ---- listings.c

// collations() or sql_keywords(); NULL for any other name.
Plan *build_listing(Ctx *ctx, const char *name);

// ---- values.c

// The wider common type, or NULL; unlike in CASE or UNION, no string meets another type.
const Type *wider_without_strings(Ctx *ctx, TypeList types);

// ---- filter_sort.c

// Resolves a condition or sort key over scope->input, which it makes output what that reads.
Status resolve_above(const Scope *scope, const SpecExpr *spec, Expr **out);
Status build_filter(Ctx *ctx, Plan *input, Expr *condition, Plan **out);
// Whether `spec` is an integer literal that `setting` makes a position in the select list.
bool spec_is_ordinal(const Ctx *ctx, const SpecExpr *spec, const char *setting, int64_t *position);

// ---- distinct.c

// Fails if rows of these columns cannot be compared whole.
Status check_set_columns(Ctx *ctx, ColumnList columns);

// ---- columns.c

// The value with the fields of its structs in the order of `shape`'s. Those it lacks are NULL.
Status arrange_fields(Ctx *ctx, Expr *value, const Type *shape, Expr **out);
ptrdiff_t field_position(const Ctx *ctx, const Type *type, const char *name); // or -1
Resolved *rename_columns(Ctx *ctx, const Resolved *input, NameList names);

// ---- cte.c

// Leaves `out` NULL when no CTE in view has the name.
Status reference_cte(const Analyzer *analyzer, const char *name, Resolved **out);
// The recursive CTE whose anchor and step this union holds, or NULL.
Cte *find_recursion(const Analyzer *analyzer, const Spec *union_spec);
// Analyses the last input of that union. If it reads the CTE, `out` is the recursion and `step` is
// NULL; otherwise the union is an ordinary one, and `step` is its last input.
Status analyze_recursion(const Analyzer *analyzer, Cte *cte, const Resolved *anchor,
                         Resolved **step, Resolved **out);
// Fails if the relation reads the CTE that it is part of, which `what` may not.
Status refuse_recursive(Ctx *ctx, const Resolved *resolved, const char *what);
// Puts the statement's CTEs in the finished plan: in place if used once, and otherwise on top.
Status attach_definitions(Ctx *ctx, const Statement *statement, Plan **plan);
