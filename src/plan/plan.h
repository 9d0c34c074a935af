// The logical plan: a tree in an arena, in which each node and expression has one parent.
#pragma once

#include "plan/expr.h"
#include "task/task.h"

typedef LIST(Plan *) PlanList;
typedef struct TableSource TableSource;
typedef struct MergeInfo MergeInfo;

// Each comment says what the node's `exprs` and `output` are. "Same" output is the first input's.
typedef enum {
    PLAN_SCAN,    // the conjuncts pushed into the source; any of scan.columns
    PLAN_VALUES,  // none; one column for each of the batches'
    PLAN_RANGE,   // none; one BIGINT
    PLAN_PROJECT, // one for each output column, which may keep the id of a column that it just
                  // names
    PLAN_FILTER,  // conjuncts, evaluated in order; same
    PLAN_JOIN,    // the condition's conjuncts; see JoinKind
    // The group keys, then EXPR_AGGREGATEs; one column for each, and a key that is a plain column
    // may keep its id. With no keys there is exactly one row. DISTINCT is keys alone.
    PLAN_AGGREGATE,
    PLAN_EXPAND, // several projections of each row, one after another, each as wide as the output
    // Partition keys, EXPR_SORT_KEYs, range keys (see FrameBound), then EXPR_WINDOWs; the input's
    // columns and one for each EXPR_WINDOW.
    PLAN_WINDOW,
    PLAN_SORT,        // EXPR_SORT_KEYs; same. Ties keep their order.
    PLAN_LIMIT,       // none; same
    PLAN_UNION,       // none; new columns, matched by position to those of each input. UNION ALL.
    PLAN_GENERATE,    // an array of structs; the input's columns, and one for each struct field
    PLAN_SAMPLE,      // none; same
    PLAN_REPARTITION, // the keys to hash, or EXPR_SORT_KEYs for ranges; same
    PLAN_WITH,        // none; the second input's. The first is computed once, for its references.
    // None; new columns, by position. The rows of the first input, then those of the second, again
    // and again until it gives none. A reference in the second reads the round before.
    PLAN_RECURSIVE,
    PLAN_REFERENCE, // none; new columns, matched by position to those of the definition
    PLAN_WRITE,     // none; none
    // The columns of the DataFrame that it marks as cached or observed, or those of a StreamMark;
    // same. The session takes it out before optimizing.
    PLAN_TAG,
    PLAN_MERGE, // see plan/merge.h; gone after the optimizer's first rule
    // What it reads of each input in turn; new columns. A plug-in's: see plan/extension.h.
    PLAN_EXTENSION,
} PlanKind;

typedef struct {
    int64_t start, end, step;
    size_t partitions;
    size_t first_partition, partition_end; // one task's share of them; both zero for all
} RangeInfo;

typedef enum {
    JOIN_INNER, // the left columns and the right ones; a cross join has no condition
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,   // the left columns
    JOIN_ANTI,   // likewise
    JOIN_MARK,   // the left columns, and a last BOOLEAN that says whether the row has a match
    JOIN_SINGLE, // as JOIN_LEFT, but a second match is SCALAR_SUBQUERY_TOO_MANY_ROWS
} JoinKind;

typedef struct {
    JoinKind kind;
    // For IN under JOIN_MARK and JOIN_ANTI: the first conjunct is the IN's comparison, and stays
    // first and whole. Where it is NULL and the others hold, a row with no match is marked NULL, or
    // dropped by JOIN_ANTI.
    bool null_aware;
    bool lateral;    // the right side reads the left's columns; gone after decorrelation
    bool build_left; // hash the left side and probe with the right; any kind may
} JoinInfo;

typedef struct {
    size_t partition_count, order_count, range_key_count;
} WindowInfo;

typedef struct {
    bool within_partitions;
    int64_t limit; // only this many first rows are kept, or -1
} SortInfo;

typedef struct {
    int64_t offset;
    int64_t count; // -1 for all
    bool from_end; // tail
} LimitInfo;

typedef struct {
    double lower, upper; // keeps the rows whose draw falls in [lower, upper)
    bool with_replacement;
    int64_t seed;
} SampleInfo;

typedef enum {
    OFFER_SAMPLE,
    OFFER_FILTERS,
    OFFER_AGGREGATES,
    OFFER_LIMIT,
    OFFER_COLUMNS,
} ScanOffer;

// What a source has taken, besides the scan's conjuncts and limit. It applies them in this order.
typedef struct {
    ScanOffer next_offer;       // no earlier one can be made any more
    const SampleInfo *sample;   // or NULL
    ExprList post_scan_filters; // those left above the scan, for printing
    ExprList group_by, aggregates;
    ExprList order; // EXPR_SORT_KEYs: the limit is of the first rows in this order
    void *state;    // the source's own, from one offer to the next and on to the scan
} ScanBuilder;

typedef struct {
    TableSource *source;
    const char *name; // the table or path, for printing
    // One for each field of the source's schema; then one for each of the builder's group keys and
    // aggregates, if it has any, and those alone are the output.
    ColumnList columns;
    int64_t limit;        // this many rows are enough, or -1
    ScanBuilder *builder; // NULL until the optimizer's last rule
} ScanInfo;

typedef enum {
    SPREAD_HASH,
    SPREAD_RANGE,
    SPREAD_ROUND_ROBIN,
    SPREAD_COALESCE,
    SPREAD_BY_ID, // the one key is the partition's number
} Spread;

typedef struct {
    Spread spread;
    size_t partitions;
    bool adapts; // small partitions are joined to their neighbours
} RepartitionInfo;

typedef struct {
    uint64_t id; // from column_new_id; a definition and its references share it
    const char *name;
    int64_t level_limit; // PLAN_RECURSIVE: more rounds are an error; -1 for no limit
    int64_t row_limit;   // likewise for rows
} SharedInfo;

typedef struct {
    const char *description;
    Sink sink;                      // is given the input's columns
    const struct WriteCodec *codec; // if workers can do the write: see sources/codec.h
} WriteInfo;

typedef struct {
    uint64_t cache_id; // or 0 for an observation, which has the rest
    const char *name;
    int64_t plan_id;
    const Plan *metrics; // one row; it reads the DataFrame through a PLAN_REFERENCE to `rows`
    SharedInfo rows;
    const struct StreamMark *mark; // with only a name: see analyzer/streams.h
} TagInfo;

typedef struct ExtensionKind ExtensionKind;

typedef struct {
    const ExtensionKind *kind;
    void *state;      // the kind's own; never changed
    IndexList widths; // how many of the expressions read each input
} ExtensionInfo;

struct Plan {
    PlanKind kind;
    PlanList inputs; // inputs and expressions stay outside the union,
    ExprList exprs;  // so that no traversal needs a case for each kind
    ColumnList output;
    double estimated_rows; // set by the optimizer; zero when unknown
    union {
        ScanInfo scan;
        BatchList values; // of flat vectors, of any length
        RangeInfo range;
        JoinInfo join;
        size_t key_count; // PLAN_AGGREGATE
        WindowInfo window;
        SortInfo sort;
        LimitInfo limit;
        bool outer; // PLAN_GENERATE: a row that generates nothing is kept, with NULLs
        SampleInfo sample;
        RepartitionInfo repartition;
        SharedInfo shared;
        WriteInfo write;
        const TagInfo *tag;
        const MergeInfo *merge;
        ExtensionInfo extension;
    };
};

static inline Plan *plan_input(const Plan *plan) { return plan->inputs.items[0]; }
static inline Plan *plan_left(const Plan *plan) { return plan->inputs.items[0]; }
static inline Plan *plan_right(const Plan *plan) { return plan->inputs.items[1]; }

// Whether a join fills that side's columns with NULLs for a row of the other that has no match.
static inline bool join_pads_left(JoinKind kind) { return kind == JOIN_RIGHT || kind == JOIN_FULL; }

static inline bool join_pads_right(JoinKind kind) {
    return kind == JOIN_LEFT || kind == JOIN_FULL || kind == JOIN_SINGLE;
}

static inline bool join_pads(JoinKind kind, size_t input) {
    return input == 0 ? join_pads_left(kind) : join_pads_right(kind);
}
static inline bool join_outputs_right(JoinKind kind) {
    return kind != JOIN_SEMI && kind != JOIN_ANTI && kind != JOIN_MARK;
}

static inline bool plan_is_join(const Plan *plan, JoinKind kind) {
    return plan->kind == PLAN_JOIN && plan->join.kind == kind && !plan->join.lateral;
}

static inline ExprList aggregate_keys(const Plan *aggregate) {
    return exprs_slice(aggregate->exprs, 0, aggregate->key_count);
}
static inline ExprList aggregate_calls(const Plan *aggregate) {
    size_t key_count = aggregate->key_count;
    return exprs_slice(aggregate->exprs, key_count, aggregate->exprs.count - key_count);
}
size_t values_row_count(const Plan *values);

ExprList exprs_of_columns(Ctx *ctx, ColumnList columns);

// A node over one input, with the same output.
Plan *plan_unary(Ctx *ctx, PlanKind kind, Plan *input);
Plan *plan_values(Ctx *ctx, ColumnList output, BatchList batches);
Plan *plan_empty(Ctx *ctx, ColumnList output);
Plan *plan_one_row(Ctx *ctx); // and no columns
Plan *plan_project(Ctx *ctx, Plan *input, ExprList exprs, ColumnList output);
Plan *plan_keep_columns(Ctx *ctx, Plan *input, ColumnList columns);
// The input's columns, and then `columns`, which hold `exprs`.
Plan *plan_append(Ctx *ctx, Plan *input, ExprList exprs, ColumnList columns);
// The input itself if its output is `columns` already.
Plan *plan_with_output(Ctx *ctx, Plan *input, ColumnList columns);
Plan *plan_filter(Ctx *ctx, Plan *input, ExprList conjuncts); // the input itself when there is none
Plan *plan_join(Ctx *ctx, JoinKind kind, Plan *left, Plan *right, ExprList conjuncts);
Plan *plan_aggregate(Ctx *ctx, Plan *input, ExprList exprs, size_t key_count, ColumnList output);
Plan *plan_distinct(Ctx *ctx, Plan *input); // keeps the ids
Plan *plan_sort(Ctx *ctx, Plan *input, ExprList keys);
Plan *plan_limit(Ctx *ctx, Plan *input, int64_t offset, int64_t count);
Plan *plan_expand(Ctx *ctx, Plan *input, ExprList exprs, ColumnList output);
Plan *plan_union(Ctx *ctx, PlanList inputs, ColumnList output);
Plan *plan_with(Ctx *ctx, SharedInfo shared, Plan *definition, Plan *body);
Plan *plan_reference(Ctx *ctx, SharedInfo shared, ColumnList output);

// Makes a project or an aggregate give one more column, and returns it.
Column plan_add_output(Ctx *ctx, Plan *plan, Expr *expr);
// Makes each of an expand's projections end with these columns of its input, as `output`.
void expand_pass_on(Ctx *ctx, Plan *expand, ColumnList columns, ColumnList output);

// Works `output` out again after the inputs changed, for the kinds that pass columns through.
void plan_refresh_output(Ctx *ctx, Plan *plan);
// A deep copy in which every column and shared definition made inside has a fresh id; the output
// corresponds by position. Types, literals and sources are shared with the original.
Status plan_copy(Ctx *ctx, const Plan *plan, Plan **out);
// The output as a STRUCT.
const Type *plan_schema(Ctx *ctx, const Plan *plan);
// The columns that a window, a generator or a mark join puts after those of its input.
size_t plan_added_count(const Plan *plan);
ColumnList plan_added_columns(const Plan *plan);

// Adds each column of an enclosing query that it reads, and that is not in `columns` yet.
void plan_collect_outer_columns(Arena *arena, const Plan *plan, ColumnList *columns);
bool plan_reads_any(const Plan *plan, ColumnList outer);
// Whether some function in it, or in one of its subqueries, has the flag.
bool plan_has_flag(const Plan *plan, FunctionFlag flag);
// Whether a node passes the test, in a subquery too. It only reads, so threads may share the plan.
// One that is too deep gets a yes, which leads to a walk that can report that.
typedef bool PlanTest(const Plan *plan);
bool plan_may_have(const Plan *plan, PlanTest *test);
bool subqueries_have_flag(ExprList exprs, FunctionFlag flag); // those among the expressions
