#include "sources/lake/data_write.h"

#include "sources/lake/stored_fields.h"
#include "sources/parquet/plain.h"
#include "sources/parquet/whole_file.h"
#include "sources/parquet/write/encoder.h"
#include "sources/write/sink.h"
#include "vector/compare.h"

typedef struct {
    WriteRequest request;
    DataWrite write;
    Arena *arena; // for the results, since the workers' own go with their job
    WrittenFileList *files;
    Text *report; // on a worker
} Writing;

static const WriteCodec codec;
static void report_files(const Writing *writing);

// ---- Checking rows

static bool may_break_promise(const Field *field, const Vector *values) {
    if (!field->nullable && vector_may_have_nulls(values))
        return true;
    const Vector *flat = values->dictionary ? values->dictionary : values;
    for (size_t i = 0; type_is_nested(field->type) && i < field->type->fields.count; i++)
        if (may_break_promise(&field->type->fields.items[i], flat->children[i]))
            return true;
    return false;
}

// The path of a field that is NULL in these rows and may not be; or NULL.
static const char *find_null(Arena *arena, const Field *field, const Vector *values, Span rows) {
    for (uint32_t row = rows.start; row < rows.start + rows.length; row++) {
        bool is_valid = vector_is_valid(values, row);
        if (!is_valid && !field->nullable)
            return field->name;
        if (!is_valid || !type_is_nested(field->type))
            continue;
        Span inner = field->type->kind == TYPE_STRUCT ? (Span){row, 1} : vector_span(values, row);
        for (size_t i = 0; i < field->type->fields.count; i++) {
            const char *path =
                find_null(arena, &field->type->fields.items[i], values->children[i], inner);
            if (path)
                return arena_printf(arena, "%s.%s", field->name, path);
        }
    }
    return NULL;
}

static Status check_rows(Task *task, const void *owner, const Batch *batch) {
    const DataWrite *write = &((const Writing *)owner)->write;
    for (size_t i = 0; write->required && i < write->required->fields.count; i++) {
        const Field *field = &write->required->fields.items[i];
        if (!may_break_promise(field, batch->columns[i]))
            continue;
        const char *path =
            find_null(task->scratch, field, vector_flatten(task->scratch, batch->columns[i]),
                      (Span){0, (uint32_t)batch->count});
        if (path)
            return raise_as(task->ctx, EXCEPTION_RUNTIME, write->null_violation,
                            "NOT NULL constraint violated for column: %s.", path);
    }
    FOR_EACH (check, write->checks) {
        const Vector *messages = vector_flatten(task->scratch, batch->columns[check->input]);
        for (size_t row = 0; row < batch->count; row++)
            if (vector_is_valid(messages, row))
                return raise_error(task->ctx, check->condition, "%.*s",
                                   STR_ARGUMENTS(vector_string(messages, row)));
    }
    return OK;
}

// ---- Describing files

// NULL if the leaf is not reached through structs alone.
static const Field *field_of_leaf(const Type *schema, const OutputLeaf *leaf) {
    const Field *field = NULL;
    FOR_EACH (step, leaf->steps) {
        if (schema->kind != TYPE_STRUCT)
            return NULL;
        field = &schema->fields.items[step->child];
        schema = field->type;
    }
    return field;
}

static const ParquetField *leaf_as_read(const ParquetField *field, const OutputLeaf *leaf) {
    FOR_EACH (step, leaf->steps)
        field = &field->children.items[step->child];
    return field;
}

static void widen(Arena *arena, const Vector **bound, const Vector *value, int direction) {
    if (!*bound || vector_compare(value, 0, *bound, 0) * direction > 0)
        *bound = vector_copy(arena, value);
}

static void summarize(Arena *arena, const ParquetField *leaf, EncodedBlockList blocks,
                      WrittenColumn *column) {
    bool is_bounded = leaf->type && leaf->type->kind == column->field->type->kind &&
                      !column->field->type->collation;
    FOR_EACH (block, blocks) {
        const ChunkSummary *chunk = &((const GroupSummary *)block->summary)->chunks[leaf->column];
        column->null_count += chunk->null_count;
        column->size += chunk->stored_size;
        if (!is_bounded || chunk->null_count == chunk->value_count)
            continue;
        const Vector *minimum = plain_decode_literal(arena, leaf, chunk->minimum);
        const Vector *maximum = plain_decode_literal(arena, leaf, chunk->maximum);
        if ((is_bounded = minimum && maximum)) {
            widen(arena, &column->minimum, minimum, -1);
            widen(arena, &column->maximum, maximum, 1);
        }
    }
    if (!is_bounded)
        column->minimum = column->maximum = NULL;
}

static Status describe_files(Ctx *ctx, const void *owner, FinishedFileList finished) {
    const Writing *writing = owner;
    const FileLayout *file_layout = &writing->request.layout;
    const ParquetLayout *layout = file_layout->prepared;
    Arena *arena = writing->arena;
    ParquetField root;
    if (!parquet_schema_build(arena, layout->elements, &root, &(size_t){0}))
        return raise_not_built(ctx, "Writing columns that are nested so deeply");
    FOR_EACH (done, finished) {
        WrittenFile file = {name_copy(arena, done->path), done->size, (int64_t)done->row_count,
                            batch_copy(arena, &done->keys)};
        FOR_EACH (leaf, layout->leaves) {
            WrittenColumn column = {leaf->path, field_of_leaf(file_layout->schema, leaf)};
            if (!column.field)
                continue;
            summarize(arena, leaf_as_read(&root, leaf), done->blocks, &column);
            list_push(arena, &file.columns, column);
        }
        list_push(arena, writing->files, file);
    }
    if (writing->report)
        report_files(writing);
    return OK;
}

// ---- Planning

Status data_write_plan(Ctx *ctx, const DataWrite *write, Plan *input, WrittenFileList *files,
                       Plan **out) {
    Writing *writing = NEW(ctx->arena, Writing, .write = *write,
                           .arena = arena_create_owned(ctx->pool, ctx->arena), .files = files);
    *files = (WrittenFileList){0};
    WriteRequest *request = &writing->request;
    *request = (WriteRequest){.target = write_target_in_place(ctx, write->folder, write->key_names),
                              .encoder = &parquet_encoder,
                              .layout.schema = stored_type_as_written(ctx, write->stored),
                              .data_inputs = write->stored_inputs,
                              .partition_inputs = write->key_inputs,
                              .joins_partitions = write->joins_partitions,
                              .owner = writing,
                              .check = check_rows,
                              .take_files = describe_files};
    TRY(write_row_limit(ctx, write->options, &request->most_file_rows));
    if (write->most_file_rows > 0)
        request->most_file_rows = MIN(request->most_file_rows, write->most_file_rows);
    TRY(parquet_prepare_standard(ctx, write->options, &request->layout));
    *out = NEW(ctx->arena, Plan, .kind = PLAN_WRITE, .inputs = LIST_OF(ctx->arena, PlanList, input),
               .write = {arena_printf(ctx->arena, "data files %s", write->folder),
                         write_sink_new(ctx, request), &codec});
    return OK;
}

void data_files_discard(const Ctx *ctx, WrittenFileList files) {
    Ctx tidying = *ctx;
    FileInfoList unwanted = {0};
    tidying.canceled = NULL;
    FOR_EACH (file, files)
        list_push(ctx->arena, &unwanted, (FileInfo){file->path});
    Status removed UNUSED = storage_remove_files(&tidying, unwanted);
}

// ---- On a cluster. Each attempt at a task names its files anew, so only reported ones count.

static Status encode_write(UNUSED Ctx *ctx, void *shared, Text *out) {
    const DataWrite *write = &((const Writing *)write_sink_request(shared)->owner)->write;
    wire_put_name(out, "data files");
    wire_put_name(out, write->folder);
    wire_put_settings(out, write->options);
    wire_put_type(out, write->stored);
    wire_put_indexes(out, write->stored_inputs);
    wire_put_indexes(out, write->key_inputs);
    wire_put_names(out, write->key_names);
    wire_put_type(out, write->required);
    wire_put(out, write->null_violation);
    wire_put(out, write->checks.count);
    FOR_EACH (check, write->checks) {
        wire_put(out, check->input);
        wire_put(out, check->condition);
    }
    wire_put(out, write->joins_partitions);
    wire_put(out, write->most_file_rows);
    return OK;
}

Status data_write_decode(Wire *wire, Text *report, Sink *out) {
    Ctx *ctx = wire->ctx;
    DataWrite write = {wire_take_text(wire)};
    write.options = wire_take_settings(wire);
    write.stored = wire_take_type(wire);
    write.stored_inputs = wire_take_indexes(wire, SIZE_MAX);
    write.key_inputs = wire_take_indexes(wire, SIZE_MAX);
    write.key_names = wire_take_names(wire);
    write.required = wire_take_optional_type(wire);
    write.null_violation = (Condition)wire_take(wire);
    for (size_t count = wire_take_count(wire); count > 0; count--) {
        size_t input = wire_take(wire);
        list_push(ctx->arena, &write.checks, {input, (Condition)wire_take(wire)});
    }
    write.joins_partitions = wire_take_flag(wire);
    write.most_file_rows = wire_take(wire);
    Plan *plan;
    TRY(wire_check(wire));
    TRY(data_write_plan(ctx, &write, NULL, NEW_ARRAY(ctx->arena, WrittenFileList, 1), &plan));
    *out = plan->write.sink;
    ((Writing *)write_sink_request(out->shared)->owner)->report = report;
    return OK;
}

static void report_files(const Writing *writing) {
    Text *out = writing->report;
    wire_put(out, writing->files->count);
    FOR_EACH (file, *writing->files) {
        wire_put_name(out, file->path);
        wire_put(out, (uint64_t)file->size);
        wire_put(out, (uint64_t)file->row_count);
        wire_put_batch(out, &file->keys);
        FOR_EACH (column, file->columns) {
            wire_put_vector(out, column->minimum);
            wire_put_vector(out, column->maximum);
            wire_put(out, (uint64_t)column->null_count);
            wire_put(out, (uint64_t)column->size);
        }
    }
}

static WrittenFile take_file(Wire *wire, const FileLayout *layout) {
    WrittenFile file = {wire_take_text(wire)};
    file.size = (int64_t)wire_take(wire);
    file.row_count = (int64_t)wire_take(wire);
    file.keys = wire_take_batch(wire);
    FOR_EACH (leaf, ((const ParquetLayout *)layout->prepared)->leaves) {
        WrittenColumn column = {leaf->path, field_of_leaf(layout->schema, leaf)};
        if (!column.field)
            continue;
        column.minimum = wire_take_vector(wire);
        column.maximum = wire_take_vector(wire);
        column.null_count = (int64_t)wire_take(wire);
        column.size = (int64_t)wire_take(wire);
        list_push(wire->ctx->arena, &file.columns, column);
    }
    return file;
}

static Status take_reports(Ctx *ctx, void *shared, StrList reports) {
    const Writing *writing = write_sink_request(shared)->owner;
    Ctx lasting = {.arena = writing->arena, .pool = ctx->pool};
    FOR_EACH (report, reports) {
        Wire wire = {&lasting, *report};
        for (size_t count = wire_take_count(&wire); count > 0 && !wire.is_damaged; count--)
            list_push(writing->arena, writing->files, take_file(&wire, &writing->request.layout));
        TRY(wire_check(&(Wire){ctx, .is_damaged = wire.is_damaged}));
    }
    return OK;
}

static const WriteCodec codec = {encode_write, take_reports};
