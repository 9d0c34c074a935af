// One select list while it is analysed: its items, and the nodes that must come before them.
//
// The nodes are put together in this order: aggregate, HAVING, generators, windows, projection.
#pragma once

#include "analyzer/scope.h"
#include "analyzer/select/new_nulls.h"
#include "base/hash.h"

// ---- aggregation.c

typedef struct {
    Expr *call; // an EXPR_AGGREGATE
    uint64_t hash;
    Column column;
} AggregateCall;

// grouping() or grouping_id(), which must wait until the keys are known.
typedef struct {
    ExprList arguments;
    bool is_id;
    Column column;
} GroupingCall;

typedef LIST(IndexList) GroupingSets; // each holds positions among the keys

struct Aggregation {
    const Resolved *input;
    LIST(AggregateCall) calls;
    Map hashes, columns; // those of the calls, as sets
    LIST(GroupingCall) grouping_calls;
    // From aggregation_build on.
    Plan *plan;
    ExprList keys; // over the input; they stand for the first columns of the plan
    ColumnList key_reads;
    ColumnList input_columns;
    bool has_sets; // then the plan's next column is the grouping id
    Map new_nulls; // see new_nulls.h
};

// Gives the aggregate to whichever query it belongs to, and returns a reference to its column.
Status scope_add_aggregate(const Scope *scope, Expr *call, Expr **out);
Status resolve_grouping_call(const Scope *scope, ExprList arguments, bool is_id, Expr **out);
Status raise_no_grouping_sets(Ctx *ctx);
Status aggregation_add(Ctx *ctx, Aggregation *aggregation, Expr *call, Expr **out);
bool aggregation_is_read_by(const Aggregation *aggregation, const Expr *expr);
// The position of an expression among the keys, or -1.
ptrdiff_t key_position(ExprList keys, const Expr *expr);
// Makes the plan. Aggregates may still be added afterwards. `sets` is NULL for a plain GROUP BY.
Status aggregation_build(Ctx *ctx, Aggregation *aggregation, ExprList keys,
                         const GroupingSets *sets);
// The keys that are plain columns, by their names in the input.
Resolved *aggregation_visible_keys(Ctx *ctx, const Aggregation *aggregation);
// Restricts an aggregate to the rows for which `condition` holds.
void aggregate_add_filter(Ctx *ctx, Expr *call, Expr *condition);

// ---- grouped.c

// Makes an expression over the input into one over the plan's output. `ungrouped` is set to a part
// of it that reads the input outside any key, a column or a subquery, or else to NULL.
Status aggregation_rewrite(Ctx *ctx, const Aggregation *aggregation, Expr **expr,
                           const Expr **ungrouped);
// The same for all of a select list, in which no such part may be left.
Status select_rewrite_grouped(Select *select);

// ---- window.c

// OVER (...), resolved but for its frame, which depends on the function.
typedef struct WindowSpec {
    const SpecWindow *spec;
    ExprList partition, order;
} WindowSpec;

typedef struct {
    Expr *call;    // an EXPR_WINDOW
    ExprList keys; // as in PLAN_WINDOW
    WindowInfo counts;
    Column column;
} WindowCall;

typedef LIST(WindowCall) WindowCallList;

Status resolve_window(const Scope *scope, const SpecExpr *spec, Expr **out);
// Makes a bound aggregate or window function into a call over the window, and hands it to the
// scope's select list. `out` refers to its column.
Status scope_add_window(const Scope *scope, const WindowSpec *window, Expr *call, Expr **out);
// The OVER clause as it appears in a column's name, for a function with no frame of its own.
Status window_label(const Scope *scope, const WindowSpec *window, const char **out);
void build_windows(Ctx *ctx, WindowCallList calls, Plan **plan);

// ---- generate.c

typedef struct {
    Expr *call;
    bool outer;
    ColumnList columns;
} GeneratorCall;

// `name` is from find_generator. `aliases` rename its columns; a wrong count raises `mismatch`.
Status resolve_generator(const Scope *scope, const SpecExpr *spec, const char *name,
                         NameList aliases, Condition mismatch, GeneratorCall *out);
Plan *build_generate(Ctx *ctx, Plan *input, const GeneratorCall *generator);

// ---- time_window.c

// window() or session_window(). It becomes a column of the select list's input.
typedef struct {
    Expr *call; // NULL when there is none
    Column column;
    bool is_session;
} TimeWindow;

bool spec_is_time_window(const SpecExpr *spec);
Status resolve_time_window(const Scope *scope, const SpecExpr *spec, Expr **out);
// If a session window is among the keys, makes it span the whole of each session.
Status merge_sessions(Select *select, ExprList keys);

// ---- select.c

typedef struct {
    Expr *value;
    const Attribute *attribute; // of the output column
    const SpecExpr *spec;       // without its alias; NULL for what a star stands for
    bool is_alias;              // it was given a name, by which later items may refer to it
    bool is_generated;
    bool is_read;     // by a later item
    bool is_computed; // the plan has its column
} Item;

typedef LIST(Item) ItemList;

struct Select {
    Resolved *input;
    Scope scope;
    TimeWindow time_window;
    Aggregation aggregation;
    ItemList items;
    LIST(GeneratorCall) generators;
    WindowCallList windows;
    bool has_star;
};

// Whether it only passes a column on.
static inline bool item_is_plain(const Item *item) {
    return expr_is_column(item->value, item->attribute->column.id);
}

static inline bool select_aggregates(const Select *select) {
    return select->aggregation.calls.count > 0 || select->aggregation.grouping_calls.count > 0;
}

Select *select_new(const Analyzer *analyzer, Resolved *input);
Status select_add(Select *select, const SpecExpr *spec);
void select_add_named(Select *select, Named named);
// The value of the item with this name, for a later item or for GROUP BY; `out` is NULL if none.
Status select_find_alias(const Scope *scope, const char *name, Expr **out);
// The same for a column that an earlier item generates.
Status select_find_generated(const Scope *scope, const char *name, Expr **out);
bool select_item_is_read_by(const Select *select, const Expr *expr);
bool select_window_is_read_by(const Select *select, const Expr *expr);
// Makes the plan, with an aggregate if `aggregation` has been built. `having` may be NULL.
Status select_finish(Select *select, const SpecExpr *having, Resolved **out);

// The same where there is no GROUP BY, so that any aggregate in the list is one without keys.
Status select_finish_ungrouped(Select *select, const Spec *spec, Resolved **out);
// The part of that which puts those nodes on top of the plan.
Status select_build_generators_and_windows(Select *select, Plan **plan);
