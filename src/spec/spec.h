// The spec: a relation or a command as a front end saw it, with nothing looked up yet.
//
// Specs live in an arena and are read-only once built, so a node may have several parents and a
// view may be analyzed many times. Origins point into the SQL text, which must live as long.
#pragma once

#include "base/settings.h"
#include "spec/expr.h"

typedef struct SpecCommand SpecCommand; // see spec/command.h
typedef struct SpecMerge SpecMerge;

// Each comment says what the node's `exprs` are. There is one input unless it says otherwise.
typedef enum {
    // ---- No input
    SPEC_SQL,            // the values of parameters: SPEC_EXPR_NAMED_ARGUMENTs for the named ones
    SPEC_ONE_ROW,        // none; what a SELECT without FROM reads
    SPEC_TABLE,          // none; a table, a view, a CTE, or format.`path`
    SPEC_READ,           // none
    SPEC_LOCAL,          // none
    SPEC_RANGE,          // none
    SPEC_VALUES,         // a SPEC_EXPR_ROW for each row
    SPEC_TABLE_FUNCTION, // the arguments
    SPEC_PLAN,           // none; analysed already

    // ---- What SQL and DataFrames share
    SPEC_PROJECT,   // the select list; with an aggregate function in it, an aggregate without keys
    SPEC_FILTER,    // the condition
    SPEC_AGGREGATE, // the keys, then the select list
    SPEC_HAVING,    // the condition; the input is a SPEC_AGGREGATE
    SPEC_DISTINCT,  // none
    SPEC_SORT,      // SPEC_EXPR_SORT_KEYs
    SPEC_LIMIT,     // the count; none for LIMIT ALL, which lifts a recursive CTE's row limit
    SPEC_OFFSET,    // the count
    SPEC_TAIL,      // the count
    SPEC_JOIN,      // the condition, if there is one; two inputs
    SPEC_UNION,     // none; two or more inputs, to be combined from left to right
    SPEC_INTERSECT, // none; two inputs
    SPEC_EXCEPT,    // none; two inputs
    SPEC_ALIAS,     // none; gives the input a table name
    SPEC_TO_DF,     // none; renames every column, by position, as t(a, b) does
    // None. The inputs are a SPEC_DEFINITION for each common table expression, and last the body.
    SPEC_WITH,
    SPEC_DEFINITION,  // none; a list of column names is a SPEC_TO_DF below it
    SPEC_GENERATE,    // the generator's call: LATERAL VIEW
    SPEC_PIVOT,       // none
    SPEC_UNPIVOT,     // none
    SPEC_SAMPLE,      // none
    SPEC_REPARTITION, // the keys: plain to hash, or SPEC_EXPR_SORT_KEYs for ranges; maybe none
    SPEC_HINT,        // the parameters
    // None. Passes its input's columns on, but what is above cannot reach below it for a column
    // that was left out, or for an aggregate. It separates the steps of a query with |>.
    SPEC_PIPE,

    // ---- DataFrames
    SPEC_WITH_COLUMNS, // SPEC_EXPR_ALIASes, each replacing the column of its name or added last
    SPEC_RENAME,       // none
    SPEC_DROP,         // the columns to drop, beside those in `names`; unknown ones are ignored
    SPEC_TO_SCHEMA,    // none
    SPEC_DEDUPLICATE,  // none; by the columns in `names`, or by all if there is none
    // These three apply to the columns in `names`, or to all if there is none.
    SPEC_FILL_NULLS, // one literal, for the columns whose type it suits; or one for each name
    SPEC_DROP_NULLS, // maybe an INT literal: how many of them must have a value; otherwise all must
    SPEC_REPLACE,    // literals: an old value, its new one, and so on
    SPEC_SUMMARY,    // none; a row for each statistic in `names`, such as mean or 25%
    SPEC_STATISTIC,  // the columns; one row with one column
    SPEC_TRANSPOSE,  // the column whose values name the new columns; none for the first
    SPEC_OBSERVE,    // the metrics
    // The left side's time, the right side's, the condition, and maybe the tolerance; two inputs.
    SPEC_AS_OF_JOIN,
    SPEC_PYTHON_MAP, // none; two inputs for a cogroup
    // None. The first input is the root. It names the others by their plan ids, from a subquery,
    // or by their SPEC_ALIAS, from SQL.
    SPEC_WITH_RELATIONS,

    // ---- Streams
    SPEC_STREAM,             // none; its input, a SPEC_READ or a SPEC_TABLE, is read as it grows
    SPEC_WATERMARK,          // the column of event times; `text` is the delay
    SPEC_DEDUPLICATE_RECENT, // as SPEC_DEDUPLICATE, among rows within the watermark's delay

    // The condition, if there is one. The inputs are the target and any source. See spec/merge.h.
    SPEC_MERGE,

    SPEC_COMMAND, // see spec/command.h
} SpecKind;

typedef struct {
    SpecName name;
    SettingList options;
    SpecExpr *version, *timestamp; // AS OF; or NULL
} SpecTable;

typedef struct {
    const char *format; // NULL for the default
    NameList paths;
    SettingList options;
    SpecType schema; // optional
} SpecRead;

typedef struct {
    const Type *type;  // a struct: the batches' columns. NULL when only `schema` is known.
    BatchList batches; // of flat vectors
    SpecType schema;   // optional: the names and types that the user asked for
} SpecLocal;

typedef struct {
    SpecName name;
    NameList columns;             // new names for its columns, if any
    const PythonFunction *python; // as in SpecCall
} SpecTableFunction;

typedef struct {
    const PythonFunction *function;
    bool groups;          // it is given groups, and not partitions
    SpecExprList keys[2]; // for each input
    // For applyInPandasWithState; otherwise `timeout` is NULL.
    SpecType state;
    const char *timeout, *output_mode;
} SpecPythonMap;

typedef struct {
    size_t key_count;
    bool by_all; // GROUP BY ALL; it means a column named `all` if there is one
} SpecAggregate;

typedef struct {
    bool within_partitions;
    bool by_all; // ORDER BY ALL: there is one key, the column `all`, which may not exist
} SpecSort;

typedef struct {
    JoinKind kind; // JOIN_INNER up to JOIN_ANTI
    bool cross;    // CROSS JOIN was spelled out
    bool natural;
    bool lateral; // the right side may read the left's columns
    NameList using_columns;
} SpecJoin;

typedef enum { AS_OF_BACKWARD, AS_OF_FORWARD, AS_OF_NEAREST } AsOfDirection;

typedef struct {
    SpecJoin join;
    AsOfDirection direction;
    bool allows_equal;
} SpecAsOfJoin;

typedef struct {
    bool all;
    bool by_name, allow_missing_columns; // UNION
} SpecSetOperation;

typedef struct {
    const char *name;
    NameList qualifier;      // SPEC_ALIAS: the parts before the name; usually none
    int64_t recursion_limit; // SPEC_DEFINITION: MAX RECURSION LEVEL, or 0
} SpecNamed;

typedef struct {
    bool outer;
    const char *table_name;
    NameList columns; // none for the generator's own names
} SpecGenerate;

typedef struct {
    bool has_keys; // otherwise the keys are all the columns that nothing here mentions
    SpecExprList keys;
    SpecExpr *column;    // a SPEC_EXPR_ROW for several
    SpecExprList values; // maybe aliased; none when they are to be found in the data
    SpecExprList aggregates;
} SpecPivot;

typedef struct {
    bool has_ids; // otherwise they are all the columns that are not among the values
    SpecExprList ids;
    bool has_values; // otherwise each column that is not among the ids is one
    // A SPEC_EXPR_ROW of columns for each output row, inside a SPEC_EXPR_ALIAS if it was named.
    SpecExprList values;
    const char *name_column;
    NameList value_columns;
    bool exclude_nulls;
} SpecUnpivot;

typedef struct {
    SampleInfo draw;
    bool has_seed;
    bool sorts_first; // so that the parts of a randomSplit see the rows in one order
} SpecSample;

typedef enum { STATISTIC_COVARIANCE, STATISTIC_CORRELATION, STATISTIC_QUANTILES } StatisticKind;

typedef struct {
    StatisticKind kind;
    LIST(double) probabilities; // of the quantiles
    double relative_error;
} SpecStatistic;

typedef struct {
    bool has_count;
    int64_t count;
    bool coalesce; // only merges partitions
    bool by_id;    // the one key is the partition's number
} SpecRepartition;

typedef struct {
    NameList from, to; // unknown names are ignored
} SpecRename;

// The pipe operator that a node stands for, where that changes the rules.
typedef enum {
    SPEC_PIPE_NONE,
    SPEC_PIPE_SELECT,    // SPEC_PROJECT, for SELECT and EXTEND: no aggregate functions
    SPEC_PIPE_SET,       // SPEC_WITH_COLUMNS: the one column must exist, and aliases stay in view
    SPEC_PIPE_WHERE,     // SPEC_FILTER: no aggregate functions
    SPEC_PIPE_AGGREGATE, // SPEC_AGGREGATE: see `aggregate`
} SpecPipeRole;

struct Spec {
    SpecKind kind;
    SpecList inputs;
    SpecExprList exprs;
    Origin origin;
    PlanId plan_id;
    uint64_t digest; // of a DataFrame: a hash of how its front end spelled it. See Lineage.
    SpecPipeRole pipe;
    union {
        const char *text; // SPEC_SQL: the statement. SPEC_HINT and SPEC_OBSERVE: the name.
        SpecTable table;
        SpecRead read;
        SpecLocal local;
        RangeInfo range; // `partitions` is 0 for the default
        SpecTableFunction function;
        SpecPythonMap python;
        // An integer literal among the keys or sort keys may be an ordinal: the analyzer decides.
        // Under SPEC_PIPE_AGGREGATE the output is the keys and then the select list, in which each
        // item must aggregate; a key may be aliased, and an ordinal counts the input's columns.
        SpecAggregate aggregate;
        SpecSort sort;
        SpecJoin join;
        SpecSetOperation set;
        SpecAsOfJoin as_of;
        const Plan *plan;
        SpecNamed named; // SPEC_ALIAS and SPEC_DEFINITION
        NameList names;  // SPEC_VALUES (if given), SPEC_TO_DF, and those that mention it
        bool recursive;  // SPEC_WITH
        SpecGenerate generate;
        SpecPivot pivot;
        SpecUnpivot unpivot;
        SpecSample sample;
        SpecStatistic statistic;
        SpecRepartition repartition;
        SpecRename rename;
        SpecType schema; // SPEC_TO_SCHEMA
        SpecMerge *merge;
        SpecCommand *command;
    };
};

// The table name that Spark gives a subquery in FROM which has none.
#define SPEC_ANONYMOUS_SUBQUERY "__auto_generated_subquery_name"

static inline Spec *spec_input(const Spec *spec) { return spec->inputs.items[0]; }

// A format's short name, such as csv for com.databricks.spark.csv. Any other, or NULL, stays.
const char *spec_format(const char *given);

Spec *spec_leaf(Arena *arena, SpecKind kind);
Spec *spec_table(Arena *arena, SpecName name);
Spec *spec_plan(Arena *arena, const struct Plan *plan); // one that is analysed already
// These take the origin of their first input.
Spec *spec_unary(Arena *arena, SpecKind kind, Spec *input, SpecExprList exprs);
Spec *spec_binary(Arena *arena, SpecKind kind, Spec *left, Spec *right);
Spec *spec_with_alias(Arena *arena, Spec *input, const char *name);
Spec *spec_sql(Arena *arena, const char *text); // without parameters
