#include "streaming/rows.h"

#include "vector/compare.h"

Batch rows_new(Ctx *ctx, ColumnList columns) {
    Batch rows = batch_new(ctx->arena, columns.count, 0, NULL);
    for (size_t i = 0; i < columns.count; i++)
        rows.columns[i] = vector_new(ctx->arena, columns.items[i].type, 0);
    return rows;
}

void rows_append(Ctx *ctx, Batch *rows, const Batch *from, const uint32_t *picked, size_t count) {
    for (size_t i = 0; count > 0 && i < rows->width; i++) {
        if (picked)
            vector_append_rows(ctx->arena, (Vector *)rows->columns[i], from->columns[i], picked,
                               count);
        else
            vector_append_range(ctx->arena, (Vector *)rows->columns[i], from->columns[i], 0, count);
    }
    rows->count += count;
}

Status rows_append_saved(Ctx *ctx, Batch *rows, Str saved) {
    ByteReader in = {saved};
    row_load(ctx->arena, &in, rows);
    if (in.is_short || in.rest.length > 0)
        return raise_error(ctx, E_STATE_STORE_VALUE_ROW_FORMAT_VALIDATION_FAILURE,
                           "A row of the stream's state does not have the columns that it should.");
    return rows->count % BATCH_ROWS == 0 ? check_limits(ctx) : OK;
}

const View *rows_keys(Ctx *ctx, const Batch *rows, IndexList columns) {
    const Vector **keys = RAW_ARRAY(ctx->arena, const Vector *, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        keys[i] = rows->columns[columns.items[i]];
    return vector_encode_keys(ctx->arena, keys, NULL, columns.count, rows->count);
}

Plan *rows_plan(Ctx *ctx, ColumnList columns, Batch rows) {
    Batch typed = batch_new(ctx->arena, columns.count, rows.count, NULL);
    for (size_t i = 0; rows.count > 0 && i < columns.count; i++)
        typed.columns[i] = vector_retype(ctx->arena, rows.columns[i], columns.items[i].type);
    return rows.count > 0 ? plan_values(ctx, columns, LIST_OF(ctx->arena, BatchList, typed))
                          : plan_empty(ctx, columns);
}

const char *columns_signature(Ctx *ctx, ColumnList columns) {
    NameList types = {0};
    FOR_EACH (column, columns)
        list_push(ctx->arena, &types, type_name(ctx->arena, column->type));
    return arena_printf(ctx->arena, "(%s)", names_join(ctx->arena, types, ", "));
}
