// Keeping rows: a Store collects batches from many workers, and a Table has them in whole columns.
#pragma once

#include "exec/operator.h"

typedef struct {
    size_t worker_count;
    struct Shelf *shelves; // one for each worker
    Arena *arena;
    // After store_seal: every batch, in order.
    BatchList batches;
    size_t row_count;
} Store;

Store store_new(Job *job);
void Store_cleanup(Store *store); // may be called early, and again
// Keeps a copy. Workers may call it at the same time.
void store_add(Store *store, size_t worker, const Batch *batch);
void store_seal(Store *store);
// Runs `input` into the store and seals it. With `extras`, their values follow the input's columns.
Status store_fill(Job *job, Operator *self, Operator *input, ExprList extras, Store *store);

// Pushes batches of any length into a stage, in order.
Status batches_run(Job *job, BatchList batches, Metrics *metrics, Stage *into);

typedef struct {
    Arena *arena;
    size_t count, width;
    Vector **columns; // flat
} Table;

enum { TABLE_MAX_ROWS = INT32_MAX };

// Empties a sealed store into a table with these column types. With `null_row`, each column has one
// more row than the table, which is NULL.
Status table_from_store(Job *job, Store *store, TypeList types, bool null_row, Table *table);
void Table_cleanup(Table *table);
// The types of what store_fill keeps.
TypeList stored_types(Arena *arena, ColumnList columns, ExprList extras);
