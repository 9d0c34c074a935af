// Arrow IPC as a file format. It reads files, which Feather also is, and streams. It writes files.
#include "functions/cast.h"
#include "sources/arrow/index.h"
#include "sources/formats.h"
#include "vector/arrow/ipc.h"

static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    *out = NULL;
    FOR_EACH (file, table->files) {
        ArrowIndex *index;
        ArrowColumn root;
        if (file->info.size == 0)
            continue;
        if (arrow_index_get(ctx, table, &file->info, &index) == OK &&
            arrow_index_schema(ctx, index, &root) == OK) {
            *out = root.field.type;
            return OK;
        }
        if (blame_file(ctx, file->info.path) != OK && !file_table_ignores_error(ctx, table))
            return FAILED;
    }
    return OK;
}

// A piece has the batches that begin in it. A stream is all in its first piece.
static Status cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out) {
    ArrowIndex *index;
    if (arrow_index_get(ctx, table, &split.file->info, &index) != OK)
        return blame_file(ctx, split.file->info.path);
    split.detail = index;
    if (!index->is_stream) {
        file_piece_cut(ctx->arena, split, FILE_PIECE_BYTES, out);
    } else if (split.start == 0) {
        split.end = split.file->info.size;
        list_push(ctx->arena, out, split);
    }
    return OK;
}

// ---- Scanning

typedef struct {
    Ctx *ctx;
    const FileScan *request;
    const FilePiece *piece;
    File file;
    Arena *file_arena, *batch_arena;
    ArrowColumn root;
    ptrdiff_t *places; // among the file's columns, for each output; -1 if it lacks one
    bool *is_wanted;
    size_t next_block, next_row;
    Batch rows;
} Scan;

static Status scan_open(Task *task, const FileScan *request, void **out) {
    Ctx *ctx = task->ctx;
    *out = NEW(ctx->arena, Scan, ctx, request, .file_arena = arena_create(ctx->pool),
               .batch_arena = arena_create(ctx->pool));
    return OK;
}

// Arrow's readers allocate from their context's arena, so the worker's is swapped for a while.
static Status in_arena(Scan *scan, Arena *arena, Status (*step)(Scan *)) {
    Ctx *ctx = scan->ctx;
    Arena *own = ctx->arena;
    ctx->arena = arena;
    Status status = step(scan);
    ctx->arena = own;
    return status == OK ? OK : blame_file(ctx, scan->piece->file->info.path);
}

static Status read_message(Scan *scan, ArrowBlock block) {
    Ctx *ctx = scan->ctx;
    FlatBuffer metadata;
    Str body;
    TRY(arrow_block_read(ctx, &scan->file, block, &metadata, &body));
    FlatTable message = flat_root(&metadata), header = flat_table(message, ARROW_MESSAGE_HEADER);
    int64_t kind = flat_integer(message, ARROW_MESSAGE_KIND, 1, 0);
    if (kind == ARROW_HEADER_RECORD_BATCH)
        return arrow_read_record_batch(ctx, &scan->root, scan->is_wanted, header, body,
                                       &scan->rows);
    if (kind != ARROW_HEADER_DICTIONARY)
        return raise_damaged_arrow(ctx, "a message is neither a record batch nor a dictionary");
    ctx->arena = scan->file_arena;
    return arrow_read_dictionary(ctx, &scan->root, header, body);
}

static Status read_file_start(Scan *scan) {
    Ctx *ctx = scan->ctx;
    const ArrowIndex *index = scan->piece->detail;
    IndexList output = scan->request->output;
    TRY(file_open_listed(ctx, &scan->piece->file->info, &scan->file));
    TRY(arrow_index_schema(ctx, index, &scan->root));
    scan->places = NEW_ARRAY(ctx->arena, ptrdiff_t, output.count);
    scan->is_wanted = NEW_ARRAY(ctx->arena, bool, scan->root.child_count);
    for (size_t i = 0; i < output.count; i++) {
        const char *name = scan->request->table->data_fields.items[output.items[i]].name;
        if ((scan->places[i] = fields_find(ctx, scan->root.field.type->fields, name)) >= 0)
            scan->is_wanted[scan->places[i]] = true;
    }
    FOR_EACH (block, index->dictionaries)
        TRY(read_message(scan, *block));
    return OK;
}

static Status scan_begin(void *state, const FilePiece *piece) {
    Scan *scan = state;
    bool is_same_file = scan->piece && scan->piece->file == piece->file;
    scan->piece = piece;
    if (!is_same_file) {
        file_close(&scan->file);
        arena_reset(scan->file_arena);
        if (in_arena(scan, scan->file_arena, read_file_start) != OK) {
            scan->piece = NULL;
            return FAILED;
        }
    }
    scan->next_block = scan->next_row = scan->rows.count = 0;
    return OK;
}

// A block whose offset is out of range goes to the nearest piece, which then reports it.
static Status read_next_batch(Scan *scan) {
    const FilePiece *piece = scan->piece;
    ArrowBlockList blocks = ((const ArrowIndex *)piece->detail)->batches;
    scan->next_row = scan->rows.count = 0;
    while (scan->rows.count == 0 && scan->next_block < blocks.count) {
        ArrowBlock block = blocks.items[scan->next_block++];
        int64_t offset = MIN(MAX(block.offset, 0), piece->file->info.size - 1);
        if (offset >= piece->start && offset < piece->end) {
            arena_reset(scan->ctx->arena = scan->batch_arena);
            TRY(read_message(scan, block));
        }
    }
    return OK;
}

static Status output_column(Scan *scan, Arena *arena, size_t index, size_t count,
                            const Vector **out) {
    size_t place = scan->request->output.items[index];
    const Field *field = &scan->request->table->data_fields.items[place];
    if (scan->places[index] < 0) {
        const Vector *fill = file_table_fill(scan->request->table, place);
        *out = vector_repeat(arena, fill ? fill : literal_null(arena, field->type), 0, count);
        return OK;
    }
    *out = vector_slice(arena, scan->rows.columns[scan->places[index]], scan->next_row, count);
    const Type *stored = (*out)->type;
    if (type_same(stored, field->type)) {
        *out = vector_retype(arena, *out, field->type);
        return OK;
    }
    // A cast would match a struct's fields by position.
    if (type_contains(stored, TYPE_STRUCT) || !cast_is_allowed(stored, field->type, MODE_ANSI))
        return raise_unreadable(scan->ctx, scan->file.info.path,
                                arena_printf(arena, "its column `%s` is %s, not %s", field->name,
                                             type_sql(arena, stored),
                                             type_sql(arena, field->type)));
    return cast_vector(scan->ctx, arena, *out, field->type, MODE_ANSI, out);
}

static Status scan_next(void *state, Task *task, Batch *out) {
    Scan *scan = state;
    if (scan->next_row == scan->rows.count)
        TRY(in_arena(scan, scan->batch_arena, read_next_batch));
    size_t count = MIN(scan->rows.count - scan->next_row, job_batch_rows(task->job));
    *out = batch_new(task->scratch, scan->request->output.count, count, NULL);
    for (size_t i = 0; count > 0 && i < out->width; i++)
        TRY(output_column(scan, task->scratch, i, count, &out->columns[i]));
    scan->next_row += count;
    return OK;
}

static void scan_close(void *state) {
    Scan *scan = state;
    file_close(&scan->file);
    arena_release(scan->file_arena);
    arena_release(scan->batch_arena);
}

// ---- Writing

static const ArrowOptions written_as = {.time_zone = "UTC"};

static Status prepare_layout(Ctx *ctx, SettingList options, FileLayout *layout) {
    ArrowWriter *writer;
    Text header = {ctx->arena};
    TRY(options_refuse(ctx, options, "compression", "none uncompressed"));
    TRY(arrow_writer_new(ctx, layout->schema, written_as, &writer));
    arrow_writer_add_file_header(writer, &header);
    *layout = (FileLayout){layout->schema, ".arrow", text_str(&header), writer};
    return OK;
}

static Status gather_rows(Ctx *ctx, const Type *schema, BatchList rows, ArrowWriter **out) {
    TRY(arrow_writer_new(ctx, schema, written_as, out));
    FOR_EACH (batch, rows)
        TRY(arrow_writer_append(*out, batch));
    return OK;
}

static Status encode(Ctx *ctx, Arena *arena, const FileLayout *layout, BatchList rows,
                     EncodedBlock *out) {
    Ctx of_block = *ctx;
    of_block.arena = arena;
    ArrowWriter *writer;
    if (gather_rows(&of_block, layout->schema, rows, &writer) != OK) {
        ctx->error = of_block.error;
        return FAILED;
    }
    Text bytes = {arena};
    ArrowBlock block = arrow_writer_add_record_batch(writer, &bytes);
    *out = (EncodedBlock){text_str(&bytes), arena_copy(ctx->arena, &block, sizeof block)};
    return OK;
}

static void add_footer(Text *out, const FileLayout *layout, EncodedBlockList encoded) {
    ArrowBlockList blocks = {0};
    FOR_EACH (written, encoded) {
        ArrowBlock block = *(const ArrowBlock *)written->summary;
        block.offset = written->offset;
        list_push(out->arena, &blocks, block);
    }
    arrow_writer_add_file_footer(layout->prepared, blocks, out);
}

static const FileEncoder encoder = {prepare_layout, encode, add_footer};

const FileFormat arrow_format = {
    .name = "arrow",
    .encoder = &encoder,
    .infer_schema = infer_schema,
    .cut = cut,
    .open = scan_open,
    .begin = scan_begin,
    .next = scan_next,
    .close = scan_close,
};
