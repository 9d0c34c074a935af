#include "streaming/operators/stateful.h"

const EventTime *event_time_of(EventTimeList times, ColumnId column) {
    FOR_EACH (time, times)
        if (time->column == column)
            return time;
    return NULL;
}

Status find_event_time(Ctx *ctx, ColumnList columns, EventTimeList times, ptrdiff_t *out) {
    *out = -1;
    FOR_EACH (column, columns) {
        if (!event_time_of(times, column->id))
            continue;
        if (*out >= 0)
            return raise_not_streamable(ctx,
                                        "More than one event time columns are available: `%s` and "
                                        "`%s`. Keep at most one before a stateful operator.",
                                        columns.items[*out].name, column->name);
        *out = column - columns.items;
    }
    return OK;
}

Selection rows_on_time(Ctx *ctx, Stateful *self, const Batch *rows, ptrdiff_t time) {
    uint32_t *kept = selection_buffer(ctx->arena, rows->count);
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++)
        if (time < 0 || event_time_at(rows->columns[time], row) > self->late_by)
            kept[count++] = (uint32_t)row;
    self->counts.dropped += (int64_t)(rows->count - count);
    return (Selection){kept, count};
}

Status check_state_keys(Ctx *ctx, ColumnList keys) {
    FOR_EACH (key, keys)
        if (type_has_collation(key->type))
            return raise_error(ctx, E_STATE_STORE_UNSUPPORTED_OPERATION_BINARY_INEQUALITY,
                               "A stream cannot keep state by `%s`, which is %s. Use a key that "
                               "compares as bytes, such as lower(...) COLLATE UTF8_BINARY.",
                               key->name, type_sql(ctx->arena, key->type));
    return OK;
}

Status raise_output_mode(Ctx *ctx, OutputMode mode, const char *operation) {
    static const char *const names[] = {"append", "update", "complete"};
    return raise_error(ctx, E_STREAMING_OUTPUT_MODE__UNSUPPORTED_OPERATION,
                       "Invalid streaming output mode: %s. This output mode is not supported for "
                       "%s on streaming DataFrames/DataSets.",
                       names[mode], operation);
}
