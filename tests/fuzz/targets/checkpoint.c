// The files of a stream's checkpoint. An input is frames without their checksums, which would stop
// nearly every change: a length and that many bytes, again and again. An empty one ends a file.
#include "../fuzz.h"

#include "sources/files/log.h"
#include "sources/rate.h"
#include "storage/storage.h"
#include "streaming/checkpoint.h"

static const char *const file_names[] = {"metadata", "origins", "commits/0", "commits/1",
                                         "offsets/2"};

static Status write_file(Ctx *ctx, const char *path, ByteReader *input) {
    AUTO(FrameWriter) writer = frames_create(ctx, path);
    for (Str frame; (frame = bytes_take_string(input)).length > 0;) {
        text_append(&writer.frame, frame);
        TRY(frames_end_frame(&writer));
    }
    return frames_publish(&writer);
}

// A rate source under a limit, which has one store.
static Plan *stream_plan(Ctx *ctx) {
    StreamMark mark = {STREAM_SOURCE, .source.format = "rate"};
    Plan *scan = source_plan(ctx, rate_table(ctx, (RateRows){0}), "rate");
    return plan_limit(ctx, plan_with_mark(ctx, scan, mark, (ExprList){0}), 0, 5);
}

static void load_rows(Ctx *ctx, const StateStore *store) {
    Arena *arena = ctx->arena;
    const Type *pair = type_struct(
        arena, LIST_OF(arena, FieldList, {"a", &type_double, true}, {"b", &type_string, true}));
    ColumnList columns = LIST_OF(
        arena, ColumnList, column_new("n", &type_bigint, true),
        column_new("m", type_map(arena, &type_int, type_array(arena, pair, true), true), true));
    for (const StateEntry *entry = store->oldest; entry; entry = entry->newer) {
        Batch rows = rows_new(ctx, columns);
        Text saved = {arena};
        FUZZ_CHECK(state_find(store, entry_key(entry)));
        if (fuzz_succeeded(ctx, rows_append_saved(ctx, &rows, entry_value(entry))))
            row_save(&saved, &rows, 0);
    }
}

FUZZ_TARGET(checkpoint) {
    Ctx *ctx = query_context(query);
    const char *folder = path_join(ctx, fuzz_folder(), "checkpoint");
    FUZZ_CHECK(storage_remove(ctx, folder) == OK);
    size_t variant = fuzz_choose(&input, 3);
    if (variant == 2) {
        fuzz_write_file(ctx, "checkpoint/" FILE_LOG_FOLDER "/0", input);
        fuzz_succeeded(ctx, file_log_read(ctx, folder, &(FileInfoList){0}));
        return;
    }
    ByteReader frames = {input};
    if (variant == 1)
        fuzz_write_file(ctx, "checkpoint/metadata", input);
    for (size_t i = 0; variant == 0 && i < COUNT_OF(file_names) && !frames.is_short; i++)
        FUZZ_CHECK(write_file(ctx, path_join(ctx, folder, file_names[i]), &frames) == OK);
    Dataflow *flow;
    FUZZ_CHECK(dataflow_new(ctx, stream_plan(ctx), OUTPUT_APPEND, &flow) == OK);
    if (fuzz_succeeded(ctx, checkpoint_open(ctx, folder, flow, NEW(ctx->arena, StreamPosition),
                                            &(Checkpoint *){0})))
        load_rows(ctx, flow->stores.items[0]);
}
