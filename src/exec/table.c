// Turns a store into whole columns.
#include "exec/store.h"
#include "vector/gather.h"

typedef struct {
    BatchList batches;
    size_t *starts; // of each batch, among the table's rows
    bool null_row;
    Table *table;
    Arena **arenas; // one for each column
} Assembly;

static bool is_nested(const Vector *column) { return column->type->fields.count > 0; }

// Copies the values of the batches that start in the stretch.
static Status copy_values(UNUSED Task *task, void *argument, size_t start, size_t end) {
    const Assembly *assembly = argument;
    size_t first = 0;
    for (size_t high = assembly->batches.count; first < high;) {
        size_t middle = (first + high) / 2;
        first = assembly->starts[middle] < start ? middle + 1 : first;
        high = assembly->starts[middle] < start ? high : middle;
    }
    for (size_t i = first; i < assembly->batches.count && assembly->starts[i] < end; i++) {
        const Batch *batch = &assembly->batches.items[i];
        for (size_t j = 0; j < assembly->table->width; j++) {
            const Vector *column = assembly->table->columns[j];
            size_t width = is_nested(column) ? 0 : layout_width(column->type->layout);
            if (width > 0)
                memcpy((char *)column->data + assembly->starts[i] * width, batch->columns[j]->data,
                       batch->count * width);
        }
    }
    return OK;
}

static void copy_validity(const Assembly *assembly, size_t index) {
    Vector *column = assembly->table->columns[index];
    Arena *arena = assembly->arenas[index];
    for (size_t i = 0; i < assembly->batches.count; i++) {
        const Vector *part = assembly->batches.items[i].columns[index];
        if (part->validity)
            clear_bits_as(vector_writable_validity(arena, column), assembly->starts[i],
                          part->validity, 0, part->count);
    }
    if (assembly->null_row) {
        size_t width = layout_width(column->type->layout), last = column->count - 1;
        memset((char *)column->data + last * width, 0, width);
        vector_set_null(arena, column, last);
    }
}

// What cannot be cut into stretches: bits share words, and nested values have to be renumbered.
static Status finish_column(Task *task, void *argument, size_t index) {
    const Assembly *assembly = argument;
    Vector **column = &assembly->table->columns[index];
    if (!is_nested(*column)) {
        copy_validity(assembly, index);
        return OK;
    }
    const Type *type = (*column)->type;
    // It starts with no rows, since a lone part would be returned as it is.
    VectorList parts = LIST_OF(task->scratch, VectorList, vector_new(task->scratch, type, 0));
    FOR_EACH (batch, assembly->batches)
        list_push(task->scratch, &parts, batch->columns[index]);
    list_push(task->scratch, &parts,
              assembly->null_row ? vector_nulls(task->scratch, type, 1) : parts.items[0]);
    *column = (Vector *)vector_concatenate(assembly->arenas[index], type, parts);
    return OK;
}

static Status start_column(Ctx *ctx, Assembly *assembly, size_t index, const Type *type) {
    Table *table = assembly->table;
    Arena *arena = assembly->arenas[index] = arena_create_owned(ctx->pool, table->arena);
    size_t count = table->count + assembly->null_row;
    size_t size = type->fields.count > 0 ? 0 : count * layout_width(type->layout);
    void *data = arena_reserve(ctx, arena, size);
    table->columns[index] =
        NEW(arena, Vector, .type = type, .count = count, .data = data, .capacity = count);
    return data ? OK : FAILED;
}

Status table_from_store(Job *job, Store *store, TypeList types, bool null_row, Table *table) {
    Task task = job_task(job, NULL);
    if (store->row_count >= TABLE_MAX_ROWS)
        return raise_not_built(task.ctx, "Sorting or hashing over %d rows at once", TABLE_MAX_ROWS);
    TRY(store_load(job, store));
    Arena *arena = arena_create(task.ctx->pool);
    *table = (Table){arena, store->row_count, types.count, NEW_ARRAY(arena, Vector *, types.count)};
    Assembly assembly = {store->batches, NEW_ARRAY(arena, size_t, store->batches.count + 1),
                         null_row, table, NEW_ARRAY(arena, Arena *, types.count)};
    for (size_t i = 0; i < store->batches.count; i++)
        assembly.starts[i + 1] = assembly.starts[i] + store->batches.items[i].count;
    for (size_t i = 0; i < types.count; i++)
        TRY(start_column(task.ctx, &assembly, i, types.items[i]));
    store_lend(store, arena);
    TRY(job_parallel_rows(&task, table->count, copy_values, &assembly));
    if (table->count > STRETCH_ROWS)
        TRY(job_parallel(&task, types.count, finish_column, &assembly));
    else
        for (size_t i = 0; i < types.count; i++)
            TRY(finish_column(&task, &assembly, i));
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
