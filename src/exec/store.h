// Keeping rows: a Store collects batches from many workers, and a Table has them in whole columns.
#pragma once

#include "exec/operator.h"
#include "exec/spill/file.h"

typedef LIST(SpillBlock) SpillBlockList;

typedef struct {
    MemoryPool *pool;
    size_t worker_count;
    struct Shelf *shelves; // one for each worker
    Arena *arena;
    SpillFile *file; // NULL if it stays in memory
    bool never_fits;
    size_t promised; // of the pool
    // After store_seal: every batch, in order. One that is on disk has a block and no columns.
    BatchList batches;
    SpillBlockList blocks;
    size_t row_count, size_in_memory, size_on_disk;
} Store;

Store store_new(Job *job);
// Its rows go to disk when memory is short.
Store store_new_spilling(Job *job, Metrics *metrics);
void Store_cleanup(Store *store); // may be called early, and again

// ---- Filling. Workers may add at the same time.

Status store_keep(Task *task, Store *store, const Batch *batch);  // wherever there is room
Status store_spill(Task *task, Store *store, const Batch *batch); // on disk; of any length
void store_seal(Store *store);
Sink store_sink(Store *store); // finishing it seals the store
// operator_run_sink, with the values of `extras` after the input's columns.
Status operator_run_extended(Job *job, Operator *self, Operator *input, ExprList extras, Sink sink);
// That, into the store.
Status store_fill(Job *job, Operator *self, Operator *input, ExprList extras, Store *store);

// ---- Sealed stores

// These push batches of any length into a stage, in order.
Status store_run(Job *job, const Store *store, Metrics *metrics, Stage *into);
Status batches_run(Job *job, BatchList batches, Metrics *metrics, Stage *into);
// The same for a scan, which wants the columns at `positions`.
Source store_source(Arena *arena, const Store *store, const IndexList *positions);
// One batch, which may be in the task's scratch arena.
Status store_batch(Task *task, const Store *store, size_t index, Batch *out);
// Keeps only `count` rows, after the first `skipped`.
Status store_cut(Job *job, Store *store, size_t skipped, size_t count);
// Whether there is memory to make a table of it, and to sort or index that. If so, the memory is
// promised until the store goes. If not, store_piece_count says how finely to divide it.
bool store_claim_memory(Store *store);
size_t store_piece_count(const Store *store);
// Borrows batches from `first` on: at least one, and about as many as need `most_size` of memory.
Store store_slice(const Store *store, size_t first, size_t most_size);
// Brings every batch into the job's pool.
Status store_load(Job *job, Store *store);
// Keeps the strings and nested values alive for as long as `borrower`.
void store_lend(const Store *store, Arena *borrower);

// ---- Tables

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
