// What is in view at a place in a query, and the resolution of expressions there.
//
// Aggregates, window calls and generators are computed by nodes of their own. Resolving one hands
// it to the scope's Aggregation or Select, and leaves a reference to its column in the expression.
#pragma once

#include "analyzer/resolved.h"

typedef struct Cte Cte;
typedef struct Scope Scope;
typedef struct Select Select;

// What the whole of one statement shares.
typedef struct {
    PlanList definitions;    // a PLAN_WITH, without its body, for each CTE that stands on its own
    size_t recursive_reads;  // references to recursive CTEs from their own definitions
    size_t expression_depth; // right now
    bool has_no_plan;        // it is an expression, with nowhere to put definitions
    KnownRelation known;     // until it is taken up
} Statement;

// A subquery's link to the query around it. As in Spark, it sees one level out and no further.
typedef struct {
    const Scope *outer;
    ColumnList references; // each use of an outer column, in order
} Correlation;

// Names that stand for expressions: a lambda's parameters, or those of a function in SQL.
typedef struct Parameters {
    AttributeList names;
    ExprList values;
    const struct Parameters *outer;
} Parameters;

// The views and SQL functions being expanded, innermost first.
typedef struct Expansion {
    const char *name;
    const struct Expansion *outer;
} Expansion;

// The context of a relation. A part of the query that sees other things takes a changed copy.
typedef struct {
    Ctx *ctx;
    const Environment *environment;
    Statement *statement;
    Cte *ctes; // innermost first
    Correlation *correlation;
    const Parameters *function_parameters;
    const Expansion *expansion;
    SpecList references; // of the enclosing SPEC_WITH_RELATIONS
    const char *database;
    const char *collation; // the default, or NULL
    const NameList *visible_temporaries;
    bool is_nested;  // in a CTE's definition or a subquery expression
    bool is_limited; // under a LIMIT, which lifts the row limit of recursive CTEs
} Analyzer;

typedef enum {
    CLAUSE_OTHER,
    CLAUSE_SELECT,
    CLAUSE_WHERE,
    CLAUSE_HAVING,
    CLAUSE_JOIN,
    CLAUSE_GROUP_BY,
    CLAUSE_ORDER_BY,
    CLAUSE_GENERATOR,
    CLAUSE_VALUES,
} Clause;

// What was written after a call. When the function is a rewrite, it goes to the aggregates inside.
typedef struct {
    bool distinct;
    const Expr *filter;
    const struct WindowSpec *window;
} Modifiers;

// The context of an expression. Its parts take changed copies too.
struct Scope {
    Ctx *ctx;
    const Analyzer *analyzer;
    Clause clause;
    const Resolved *input; // may be NULL
    const Parameters *parameters;
    Aggregation *aggregation;  // takes the aggregates; NULL where there may be none
    Select *select;            // takes the window calls, and has the aliases so far
    const SpecExpr *generator; // the one call that may be a generator
    Modifiers modifiers;
    // Where these names start in the SQL text. They turned out not to be group keys.
    IndexList not_keys;
    bool skips_input; // ORDER BY looks only below it
    bool in_aggregate, in_window, in_lambda;
    bool in_rewrite; // such as BETWEEN, whose comparisons Spark does not pad
};

// An expression in a select list, or one that a star stands for.
typedef struct {
    Expr *value;
    const char *name;
    const Attribute *attribute; // if it is just that column
    bool is_foreign;            // it is, or is in, an outer column, a parameter or a variable
    const char *metadata;       // of the column, field or alias that it is
} Named;

typedef LIST(Named) NamedList;

static inline Scope scope_of(const Analyzer *analyzer, Clause clause, const Resolved *input) {
    return (Scope){.ctx = analyzer->ctx, .analyzer = analyzer, .clause = clause, .input = input};
}

// ---- expression.c

Status resolve_expr(const Scope *scope, const SpecExpr *spec, Expr **out);
// With the name that it gets as a column. Aliases are the caller's to take off.
Status resolve_named(const Scope *scope, const SpecExpr *spec, Named *out);
// Adds each, with stars expanded, under its alias or else the name of resolve_named.
Status resolve_named_list(const Scope *scope, SpecExprList specs, NamedList *out);
Status resolve_list(const Scope *scope, SpecExprList specs, ExprList *out);
// SPEC_EXPR_TEXT parsed, and anything else as it is.
Status spec_unwrap_text(Ctx *ctx, const SpecExpr *spec, const SpecExpr **out);
Status resolve_name(const Analyzer *analyzer, SpecName name, NameList *out);
Status resolve_type(Ctx *ctx, SpecType type, const Type **out);
Expr *build_string(Ctx *ctx, const char *text);
// The struct of these values, labelled named_struct(...).
Status build_struct(Ctx *ctx, NamedList fields, Expr **out);
// IF(condition, chosen, NULL)
Expr *build_value_or_null(Ctx *ctx, Expr *condition, Expr *chosen);
// Converts a value, in an explicit mode, under its own label.
Status build_cast(Ctx *ctx, Expr *value, const Type *to, EvalMode mode, Expr **out);
Status check_sort_key(Ctx *ctx, const Expr *key);
// a, b, c
const char *labels_joined(Ctx *ctx, ExprList exprs);
const char *label_with_alias(Ctx *ctx, const Expr *value, const char *name); // a + 1 AS b

// ---- special_forms.c: the functions that evaluate their arguments lazily, or need their names

// Leaves `out` NULL when `name` is not one of them.
Status resolve_special_form(const Scope *scope, const char *name, const SpecExpr *call, Expr **out);
Status resolve_case(const Scope *scope, const SpecExpr *spec, Expr **out);
Status resolve_row(const Scope *scope, const SpecExpr *spec, Expr **out);

// ---- names.c

// A match for the first parts of a name. The rest name fields.
typedef struct {
    const Attribute *attribute; // NULL when there is none
    size_t parts_used;
} Match;

Status match_attribute(Ctx *ctx, AttributeList attributes, NameList parts, Match *out);
// In the attributes and then the hidden ones, or by the plan id if that is present.
Status match_column(Ctx *ctx, const Resolved *resolved, PlanId plan_id, NameList parts, Match *out);
const Resolved *find_by_plan_id(const Resolved *resolved, PlanId plan_id); // NULL if there is none
// What df["*"] stands for: each column of that DataFrame, as `resolved` gives it. `out` is NULL
// unless all of them are still there.
Status match_dataframe(Ctx *ctx, const Resolved *resolved, PlanId plan_id,
                       const AttributeList **out);
bool qualifier_ends_with(const Ctx *ctx, NameList qualifier, NameList suffix);
Status resolve_column(const Scope *scope, const SpecExpr *spec, Named *out);
// A reference to a column of the enclosing query, where Spark allows one.
Status resolve_outer_attribute(const Scope *scope, const Attribute *attribute, Expr **out);
Status raise_unresolved_column(Ctx *ctx, NameList parts, AttributeList candidates);
const char *name_dotted(Ctx *ctx, NameList parts); // a.b

// ---- star.c

bool spec_is_star(const SpecExpr *spec); // or a regular expression for columns
Status expand_star(const Scope *scope, const SpecExpr *spec, NamedList *out);

// ---- extract.c

Status extract_value(Ctx *ctx, Expr *container, Expr *key, Expr **out);
Status extract_by_name(Ctx *ctx, Expr *container, const char *name, Expr **out);
NamedList extract_all_fields(Ctx *ctx, const Expr *value);
// A struct of these fields, which is NULL where `original` is.
Status rebuild_struct(Ctx *ctx, Expr *original, NamedList fields, Expr **out);
Status resolve_update_field(const Scope *scope, const SpecExpr *spec, Expr **out);

// ---- call.c

Status resolve_call(const Scope *scope, const SpecExpr *spec, Expr **out);
// Whether the function may be followed by OVER.
Status call_takes_window(const Analyzer *analyzer, const SpecExpr *call, bool *out);
// The lower-case name of the built-in generator that `spec` calls, or NULL.
Status find_generator(const Analyzer *analyzer, const SpecExpr *spec, const char **name);

// ---- rewrite.c

// As bind_call, but the function may be a rewrite.
Status build_call(const Analyzer *analyzer, const char *name, ExprList arguments, Expr **out);
// Resolves SQL of our own, in which names stand for copies of the arguments.
Status resolve_template(const Scope *scope, const char *text, NamedList arguments, Expr **out);

// ---- char_padding.c

// Changes the arguments, if the function is a comparison with a CHAR column.
Status pad_compared_chars(const Scope *scope, const char *function, ExprList values);

// ---- sql_function.c

Status find_sql_function(const Analyzer *analyzer, NameList name, bool is_built_in,
                         SqlFunction *out);
Status expand_scalar_function(const Scope *scope, const SqlFunction *function,
                              SpecExprList arguments, Expr **out);
Status expand_table_function(const Scope *scope, const SqlFunction *function,
                             SpecExprList arguments, Resolved **out);

// ---- subquery.c

Status resolve_subquery(const Scope *scope, const SpecExpr *spec, Expr **out);
// The query that a SPEC_EXPR_SUBQUERY or SPEC_EXPR_TABLE_ARGUMENT holds or names.
Status find_subquery_spec(const Analyzer *analyzer, const SpecExpr *spec, const Spec **out);
Status build_scalar_subquery(Ctx *ctx, Plan *plan, Expr **out);
// Fails if the relation reads the enclosing query, which `what` may not.
Status refuse_correlated(Ctx *ctx, const Resolved *resolved, const char *what);
