// Deletion vectors: the rows of a data file that no longer count.
#include "base/uuid.h"
#include "sources/delta/internal.h"
#include "storage/whole_files.h"

#include <libdeflate.h>

enum { MAGIC = 1681511377, FILE_VERSION = 1, UUID_IN_Z85 = 20 };

// ---- Z85, of rfc.zeromq.org/spec/32

static const char z85_digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 ".-:+=^!/*?&<>()[]{}@%$#";

static void add_big_endian(Text *out, uint32_t value) {
    value = __builtin_bswap32(value);
    text_append(out, (Str){(const char *)&value, sizeof value});
}

static bool z85_decode(const char *text, Text *out) {
    size_t length = strlen(text);
    for (size_t start = 0; start + 5 <= length; start += 5) {
        // No word begins with #. Some writers put one for each byte that the last word lacks.
        size_t lacking = MIN(strspn(text + start, "#"), sizeof(uint32_t) - 1);
        uint32_t word = 0;
        for (size_t i = start + lacking; i < start + 5; i++) {
            const char *digit = strchr(z85_digits, text[i]);
            if (!digit)
                return false;
            word = word * 85 + (uint32_t)(digit - z85_digits);
        }
        add_big_endian(out, word << 8 * lacking);
    }
    return length % 5 == 0;
}

static const char *z85_of_new_uuid(Arena *arena) {
    char uuid[UUID_SIZE];
    Text text = {arena};
    uuid_parse(str_of(uuid_new(arena)), uuid);
    for (size_t start = 0; start < UUID_SIZE; start += sizeof(uint32_t))
        for (uint32_t unit = 85 * 85 * 85 * 85; unit > 0; unit /= 85)
            text_push(&text, z85_digits[load_big_32(uuid + start) / unit % 85]);
    return text_finish(&text);
}

// ---- Reading

static Status raise_bad_vector(Ctx *ctx, Condition condition, const char *place,
                               const char *problem) {
    return raise_error(ctx, condition, "A deletion vector of %s %s.", place, problem);
}

Status deletion_vector_path(Ctx *ctx, const char *root, const DeletionVector *vector,
                            const char **out) {
    *out = NULL;
    if (strcmp(vector->storage, "i") == 0)
        return OK;
    if (strcmp(vector->storage, "p") == 0)
        return delta_resolve_uri(ctx, root, vector->location, out);
    size_t length = strlen(vector->location);
    Text uuid = {ctx->arena}, path = {ctx->arena};
    if (strcmp(vector->storage, "u") != 0 || length < UUID_IN_Z85 ||
        !z85_decode(vector->location + length - UUID_IN_Z85, &uuid))
        return raise_bad_vector(ctx, E_DELTA_STATE_RECOVER_ERROR, root, "does not say where it is");
    text_printf(&path, "%s/%.*s/deletion_vector_", root, (int)(length - UUID_IN_Z85),
                vector->location);
    text_add_uuid(&path, uuid.data);
    text_add(&path, ".bin");
    return path_resolve(ctx, text_finish(&path), out);
}

// In a file, its size comes before it and its checksum after.
static Status read_stored(Ctx *ctx, const char *path, const DeletionVector *vector, Buffer *memory,
                          Str *out) {
    AUTO(File) file = {0};
    TRY(file_open(ctx, path, &file));
    int64_t offset = MAX(vector->offset, 0), framing = 2 * sizeof(uint32_t);
    if (offset > file.info.size || vector->size > file.info.size - offset - framing)
        return raise_bad_vector(ctx, E_DELTA_DELETION_VECTOR_SIZE_MISMATCH, path, "is cut off");
    size_t size = (size_t)vector->size;
    TRY(buffer_reserve(ctx, memory, size + (size_t)framing, 0));
    TRY(file_read(ctx, &file, offset, size + (size_t)framing, memory->data));
    *out = (Str){(const char *)memory->data + sizeof(uint32_t), size};
    if (load_big_32(memory->data) != size)
        return raise_bad_vector(ctx, E_DELTA_DELETION_VECTOR_SIZE_MISMATCH, path,
                                "has another size than the log says");
    if (load_big_32(out->data + size) != libdeflate_crc32(0, out->data, size))
        return raise_bad_vector(ctx, E_DELTA_DELETION_VECTOR_CHECKSUM_MISMATCH, path,
                                "fails its checksum");
    return OK;
}

Status delta_find_deleted(Ctx *ctx, const LakeTable *table, const LakeFile *file, RowSet *rows) {
    const DeletionVector *vector = ((const DeltaFile *)file->entry)->deleted;
    AUTO(Buffer) memory = {0};
    Text inlined = {ctx->arena};
    Str bytes = {0};
    const char *path;
    TRY(deletion_vector_path(ctx, table->location, vector, &path));
    if (path)
        TRY(read_stored(ctx, path, vector, &memory, &bytes));
    else if (z85_decode(vector->location, &inlined))
        bytes = text_str(&inlined);
    if (bytes.length < sizeof(uint32_t) || load_32(bytes.data) != MAGIC ||
        !row_set_decode(str_slice(bytes, sizeof(uint32_t), bytes.length), *rows))
        return raise_bad_vector(ctx, E_DELTA_STATE_RECOVER_ERROR, file->path, "is damaged");
    if (row_set_count(*rows) != (size_t)vector->cardinality)
        return raise_bad_vector(ctx, E_DELTA_DELETION_VECTOR_CARDINALITY_MISMATCH, file->path,
                                "has another number of rows than the log says");
    return OK;
}

// ---- Writing

Status deletion_vectors_write(Ctx *ctx, const char *root, LakeFileList files, DeletionVector *out) {
    const char *location = z85_of_new_uuid(ctx->arena), *path;
    Text bytes = {ctx->arena}, bitmap = {ctx->arena};
    text_push(&bytes, FILE_VERSION);
    for (size_t i = 0; i < files.count; i++) {
        bitmap.length = 0;
        add_big_endian(&bitmap, __builtin_bswap32(MAGIC));
        row_set_encode(&bitmap, *files.items[i].skipped);
        if (bytes.length + bitmap.length > INT32_MAX)
            return raise_not_built(ctx, "Writing more than 2 GB of deletion vectors at once");
        out[i] = (DeletionVector){"u", location, (int64_t)bytes.length, (int64_t)bitmap.length,
                                  (int64_t)row_set_count(*files.items[i].skipped)};
        add_big_endian(&bytes, (uint32_t)bitmap.length);
        text_append(&bytes, text_str(&bitmap));
        add_big_endian(&bytes, libdeflate_crc32(0, bitmap.data, bitmap.length));
    }
    TRY(deletion_vector_path(ctx, root, out, &path));
    return storage_put(ctx, path, text_str(&bytes));
}
