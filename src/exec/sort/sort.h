// Sorting rows by any keys, and the operators that do so.
#pragma once

#include "exec/store.h"
#include "vector/compare.h"

// The rows 0 to `count` - 1 of flat key columns, in order, as uint32_t in `rows`. Ties keep their
// order. Between pipelines it uses all workers.
Status sort_rows(Task *task, const Vector *const *keys, const SortOrder *orders, size_t width,
                 size_t count, Buffer *rows);

// A word for each row of a key from key_normalize. A row with a higher one sorts earlier.
const uint64_t *sort_scores(Arena *arena, const Vector *key, SortOrder order);

// Where the values of some expressions are in a batch of the input's columns and then `extras`.
typedef struct {
    ExprList extras; // those that are not plain columns
    size_t width;
    size_t *positions;
    SortOrder *orders; // ascending, for one that is not an EXPR_SORT_KEY
} SortKeys;

SortKeys sort_keys_locate(Arena *arena, ExprList keys, ColumnList input);

// Pushes the table's columns at `positions` into a stage, in the order of `rows`.
typedef struct {
    const Table *table;
    const size_t *positions;
    size_t width;
    const uint32_t *rows;
    size_t count;
    const Vector *partitions; // INT, rising along `rows`; or NULL for one partition
} SortedRows;

Status sorted_rows_run(Job *job, SortedRows sorted, Metrics *metrics, Stage *into);

// What to do with a store of any size.
typedef struct {
    SortKeys keys;
    TypeList types;          // of the store's columns
    const size_t *positions; // of those to give
    size_t width;
    bool within_partitions;
    size_t limit; // counts down as rows are given
    Metrics *metrics;
    Stage *into;
} Sorting;

// Empties the store into the stage, in order.
Status sort_store(Job *job, Store *store, Sorting *sorting);

// Whether a PLAN_SORT keeps so few rows that operator_top is the better one.
bool sort_suits_top(const Plan *plan);
