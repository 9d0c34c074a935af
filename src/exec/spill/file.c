#include "exec/spill/file.h"

#include "base/hash.h"
#include "base/settings.h"
#include "encoding/compression.h"
#include "exec/spill/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT = 16 };

struct SpillFile {
    pthread_mutex_t mutex;
    int descriptor; // or -1
    uint64_t size;
    const Type **types;
    Metrics *metrics;
};

// ---- A vector as bytes: its heading, validity, values and children, each part aligned

typedef struct {
    uint64_t count, has_validity;
} Heading;

static void put_padding(Text *out) {
    static const char zeros[ALIGNMENT];
    text_append(out, (Str){zeros, -out->length % ALIGNMENT});
}

static void put_part(Text *out, const void *bytes, size_t size) {
    text_append(out, (Str){bytes, size});
    put_padding(out);
}

static const void *take_part(const char **next, size_t size) {
    const char *part = *next;
    *next += round_up(size, ALIGNMENT);
    return part;
}

static void put_strings(Text *out, const Vector *vector) {
    const View *views = vector->data;
    uint32_t *lengths = RAW_ARRAY(out->arena, uint32_t, vector->count);
    for (size_t i = 0; i < vector->count; i++)
        lengths[i] = vector_is_valid(vector, i) ? views[i].length : 0;
    put_part(out, lengths, vector->count * sizeof *lengths);
    for (size_t i = 0; i < vector->count; i++)
        text_append(out, (Str){view_str(&views[i]).data, lengths[i]});
    put_padding(out);
}

static View *take_strings(Arena *arena, const char **next, size_t count) {
    const uint32_t *lengths = take_part(next, count * sizeof *lengths);
    View *views = RAW_ARRAY(arena, View, count);
    size_t size = 0;
    for (size_t i = 0; i < count; size += lengths[i++])
        views[i] = view_of((Str){*next + size, lengths[i]});
    take_part(next, size);
    return views;
}

static void put_vector(Text *out, const Vector *vector) {
    put_part(out, &(Heading){vector->count, vector->validity != NULL}, sizeof(Heading));
    if (vector->validity)
        put_part(out, vector->validity, bitmap_words(vector->count) * sizeof(uint64_t));
    if (vector->type->layout == LAYOUT_STRING)
        put_strings(out, vector);
    else
        put_part(out, vector->data, vector->count * layout_width(vector->type->layout));
    for (size_t i = 0; i < vector->type->fields.count; i++)
        put_vector(out, vector->children[i]);
}

static Vector *take_vector(Arena *arena, const char **next, const Type *type) {
    const Heading *heading = take_part(next, sizeof *heading);
    size_t count = heading->count;
    Vector *vector = NEW(arena, Vector, .type = type, .count = count, .capacity = count);
    if (heading->has_validity)
        vector->validity = (uint64_t *)take_part(next, bitmap_words(count) * sizeof(uint64_t));
    vector->data = type->layout == LAYOUT_STRING
                       ? take_strings(arena, next, count)
                       : (void *)take_part(next, count * layout_width(type->layout));
    vector->children = RAW_ARRAY(arena, Vector *, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++)
        vector->children[i] = take_vector(arena, next, type->fields.items[i].type);
    return vector;
}

// A nested vector may use few of its children's rows, and copying drops the others.
static Str batch_bytes(Arena *arena, const Batch *batch) {
    Text bytes = {arena};
    put_part(&bytes, &(Heading){batch->width}, sizeof(Heading));
    for (size_t i = 0; i < batch->width; i++) {
        const Vector *column = batch->columns[i];
        put_vector(&bytes, column->type->fields.count > 0 ? vector_copy(arena, column)
                                                          : vector_flatten(arena, column));
    }
    return text_str(&bytes);
}

// ---- The file

const char *spill_folder(Ctx *ctx) {
    const char *folder = setting_text(ctx, "spark.local.dir");
    folder = folder ? folder : getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static Status raise_unusable(Ctx *ctx, const char *problem) {
    return raise_error(ctx, E_TASK_WRITE_FAILED,
                       "The query does not fit in memory, and cannot spill to %s: %s. Set "
                       "spark.local.dir to another folder, or raise --memory-limit.",
                       spill_folder(ctx), problem);
}

Status spill_open(Ctx *ctx, int *descriptor) {
    *descriptor = open(spill_folder(ctx), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (*descriptor < 0 && errno == EOPNOTSUPP) {
        char *path = (char *)arena_printf(ctx->arena, "%s/firesteel-XXXXXX", spill_folder(ctx));
        if ((*descriptor = mkostemp(path, O_CLOEXEC)) >= 0)
            unlink(path);
    }
    return *descriptor < 0 ? raise_unusable(ctx, strerror(errno)) : OK;
}

static void spill_file_close(void *object) {
    SpillFile *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->types);
}

SpillFile *spill_file_new(Arena *arena, Metrics *metrics) {
    SpillFile *file = NEW(arena, SpillFile, PTHREAD_MUTEX_INITIALIZER, -1, .metrics = metrics);
    arena_defer(arena, spill_file_close, file);
    return file;
}

static Status place_block(Ctx *ctx, SpillFile *file, const Batch *batch, SpillBlock *block) {
    LOCKED(&file->mutex);
    if (file->descriptor < 0) {
        TRY(spill_open(ctx, &file->descriptor));
        file->types = heap_allocate(batch->width * sizeof *file->types);
        for (size_t i = 0; i < batch->width; i++)
            file->types[i] = batch->columns[i]->type;
    }
    block->offset = file->size;
    file->size += block->size;
    if (file->metrics)
        file->metrics->spilled += block->size;
    return OK;
}

static Status transfer(Ctx *ctx, const SpillFile *file, SpillBlock block, char *bytes,
                       bool writes) {
    for (size_t done = 0; done < block.size;) {
        off_t offset = (off_t)(block.offset + done);
        ssize_t moved = writes ? pwrite(file->descriptor, bytes + done, block.size - done, offset)
                               : pread(file->descriptor, bytes + done, block.size - done, offset);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return raise_unusable(ctx, moved == 0 ? "the file is cut short" : strerror(errno));
        done += (size_t)MAX(moved, 0);
    }
    return OK;
}

Status spill_write(Task *task, SpillFile *file, const Batch *batch, SpillBlock *out) {
    ArenaMark mark = arena_mark(task->scratch);
    AUTO(Buffer) memory = {0};
    Str plain = batch_bytes(task->scratch, batch), packed;
    TRY(compress_block(task->ctx, &(Compressor){0}, CODEC_LZ4_RAW, plain, &memory, &packed));
    *out = (SpillBlock){0, hash_bytes(packed), packed.length, plain.length};
    TRY(place_block(task->ctx, file, batch, out));
    TRY(transfer(task->ctx, file, *out, (char *)packed.data, true));
    arena_rewind(task->scratch, mark);
    return OK;
}

// The checksum was kept in memory, so the lengths inside a block that matches it are our own.
Status spill_read(Task *task, SpillFile *file, SpillBlock block, Batch *batch) {
    char *bytes = arena_reserve(task->ctx, task->scratch, block.size);
    char *plain = bytes ? arena_reserve(task->ctx, task->scratch, block.plain_size) : NULL;
    if (!plain)
        return FAILED;
    TRY(transfer(task->ctx, file, block, bytes, false));
    Str packed = {bytes, block.size};
    if (hash_bytes(packed) != block.checksum ||
        !decompress_block(&(Compressor){0}, CODEC_LZ4_RAW, packed, plain, block.plain_size))
        return raise_unusable(task->ctx, "what was written there has changed");
    const char *next = plain;
    batch->width = ((const Heading *)take_part(&next, sizeof(Heading)))->count;
    batch->columns = RAW_ARRAY(task->scratch, const Vector *, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        batch->columns[i] = take_vector(task->scratch, &next, file->types[i]);
    return OK;
}
