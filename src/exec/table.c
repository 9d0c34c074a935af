// Turns a store into whole columns.
#include "exec/store.h"

enum { PARALLEL_ROWS = 64 * 1024 };

typedef struct {
    const Store *store;
    TypeList types;
    bool null_row;
    Table *table;
    Arena **arenas; // one for each column
} Assembly;

static Status assemble_column(Task *task, void *argument, size_t index) {
    const Assembly *assembly = argument;
    const Type *type = assembly->types.items[index];
    size_t size = assembly->store->row_count * layout_width(type->layout);
    if (pool_used(task->ctx->pool) + size > pool_limit(task->ctx->pool))
        return raise_out_of_memory(task->ctx, size);
    VectorList parts = {0};
    FOR_EACH (batch, assembly->store->batches)
        list_push(task->scratch, &parts, batch->columns[index]);
    list_push(task->scratch, &parts, vector_nulls(task->scratch, type, assembly->null_row));
    if (parts.count == 1) // a lone part would be returned as it is
        list_push(task->scratch, &parts, vector_new(task->scratch, type, 0));
    assembly->table->columns[index] =
        (Vector *)vector_concatenate(assembly->arenas[index], type, parts);
    return OK;
}

Status table_from_store(Job *job, Store *store, TypeList types, bool null_row, Table *table) {
    Task task = job_task(job, NULL);
    if (store->row_count >= TABLE_MAX_ROWS)
        return raise_not_built(task.ctx, "Sorting or hashing over %d rows at once", TABLE_MAX_ROWS);
    TRY(store_load(job, store));
    Arena *arena = arena_create(task.ctx->pool);
    *table = (Table){arena, store->row_count, types.count, NEW_ARRAY(arena, Vector *, types.count)};
    Assembly assembly = {store, types, null_row, table, NEW_ARRAY(arena, Arena *, types.count)};
    for (size_t i = 0; i < types.count; i++) {
        assembly.arenas[i] = arena_create(task.ctx->pool);
        arena_depend_on(arena, assembly.arenas[i]);
        arena_release(assembly.arenas[i]);
    }
    store_lend(store, arena);
    if (store->row_count > PARALLEL_ROWS)
        TRY(job_parallel(&task, types.count, assemble_column, &assembly));
    else
        for (size_t i = 0; i < types.count; i++)
            TRY(assemble_column(&task, &assembly, i));
    Store_cleanup(store);
    return OK;
}

void Table_cleanup(Table *table) {
    arena_release(table->arena);
    *table = (Table){0};
}

TypeList stored_types(Arena *arena, ColumnList columns, ExprList extras) {
    TypeList types = {0};
    FOR_EACH (column, columns)
        list_push(arena, &types, column->type);
    FOR_EACH (extra, extras)
        list_push(arena, &types, (*extra)->type);
    return types;
}
