#include "sources/orc/footer.h"

#include "encoding/protobuf.h"
#include "encoding/varint.h"
#include "sources/files/schemas.h"
#include "sources/orc/stream.h"
#include "sources/source_cache.h"

enum { MOST_POSTSCRIPT_SIZE = 255, EXPECTED_TAIL_SIZE = 64 << 10, USUAL_CHUNK_SIZE = 256 << 10 };
enum { OLD_DECIMAL_SCALE = 10 }; // for the first files, whose decimals had no type

#define MOST_STRIPE_ROWS (INT64_C(1) << 40)

typedef struct {
    Ctx *ctx;
    Arena *arena; // the footer's; the messages have their own
    OrcFooter *footer;
    OrcInput *input;
    ProtoReader messages;
    ProtoList nodes;
} Loader;

static Status raise_damaged(const Loader *loader, const char *problem) {
    return raise_bad_footer(loader->ctx, &loader->footer->file, problem);
}

// ---- Types

static const Type *leaf_type(Arena *arena, OrcKind kind, Proto *message) {
    static const Type *const types[ORC_KIND_COUNT] = {
        [ORC_BOOLEAN] = &type_boolean,     [ORC_BYTE] = &type_tinyint,
        [ORC_SHORT] = &type_smallint,      [ORC_INT] = &type_int,
        [ORC_LONG] = &type_bigint,         [ORC_FLOAT] = &type_float,
        [ORC_DOUBLE] = &type_double,       [ORC_STRING] = &type_string,
        [ORC_BINARY] = &type_binary,       [ORC_DATE] = &type_date,
        [ORC_VARCHAR] = &type_string,      [ORC_CHAR] = &type_string,
        [ORC_TIMESTAMP] = &type_timestamp, [ORC_INSTANT] = &type_timestamp};
    if (kind != ORC_DECIMAL)
        return types[kind];
    int32_t precision = proto_get_int32(message, NODE_PRECISION);
    int32_t scale = proto_get_int32(message, NODE_SCALE);
    if (precision == 0)
        return type_decimal(arena, DECIMAL_MAX_PRECISION, OLD_DECIMAL_SCALE);
    return scale >= 0 && scale <= precision && precision <= DECIMAL_MAX_PRECISION
               ? type_decimal(arena, precision, scale)
               : NULL;
}

static bool is_well_formed(const OrcNode *node, size_t name_count) {
    switch (node->kind) {
    case ORC_LIST: return node->children.count == 1;
    case ORC_MAP: return node->children.count == 2;
    case ORC_STRUCT: return node->children.count == name_count;
    case ORC_UNION: return true;
    default: return node->type && node->children.count == 0;
    }
}

static Status read_node(Loader *loader, uint64_t column, OrcNode *out) {
    TRY(check_limits(loader->ctx));
    if (column != loader->footer->column_count++ || column >= loader->nodes.count)
        return raise_damaged(loader, "its types do not form a tree");
    Proto *message = loader->nodes.items[column];
    uint32_t kind = (uint32_t)proto_get_int32(message, NODE_KIND);
    if (kind >= ORC_KIND_COUNT)
        return raise_damaged(loader, "it has a kind of type that is not known");
    *out = (OrcNode){kind, (uint32_t)column, out->name, leaf_type(loader->arena, kind, message)};
    ProtoList attributes = proto_get_children(message, NODE_ATTRIBUTES, "StringPair");
    FOR_EACH (attribute, attributes)
        if (str_equal(proto_get_bytes(*attribute, PAIR_KEY), STR(ORC_SPARK_TYPE_KEY)))
            out->spark_type = proto_get_bytes(*attribute, PAIR_VALUE);
    NameList names = proto_get_names(message, NODE_NAMES);
    Str rest = proto_get_packed(message, NODE_CHILDREN);
    for (size_t i = 0; varint_take_from(&rest, &column); i++) {
        OrcNode child = {.name = i < names.count ? name_copy(loader->arena, names.items[i])
                                                 : out->name};
        TRY(read_node(loader, column, &child));
        list_push(loader->arena, &out->children, child);
    }
    return is_well_formed(out, names.count) ? OK : raise_damaged(loader, "a type is malformed");
}

// ---- Stripes

static OrcMessages column_messages(const Loader *loader, Proto *owner, uint32_t number) {
    ProtoList columns = proto_get_children(owner, number, "ColumnStatistics");
    OrcMessages messages = {0};
    for (size_t i = 0; columns.count == loader->footer->column_count && i < columns.count; i++)
        list_push(loader->arena, &messages, proto_encoded(columns.items[i]));
    return messages;
}

// Moves `offset` on by a size in the message, unless that passes `end`.
static bool advance(Proto *message, uint32_t number, int64_t end, int64_t *offset) {
    int64_t size = proto_get_int64(message, number);
    if (size < 0 || size > end - *offset)
        return false;
    *offset += size;
    return true;
}

static Status read_stripes(Loader *loader, Proto *message, Proto *metadata, int64_t end) {
    OrcFooter *footer = loader->footer;
    ProtoList stripes = proto_get_children(message, FOOTER_STRIPES, "StripeInformation");
    ProtoList statistics = proto_get_children(metadata, LIST_ITEMS, "StripeStatistics");
    for (size_t i = 0; i < stripes.count; i++) {
        Proto *own = stripes.items[i];
        OrcStripe stripe = {.row_count = proto_get_int64(own, STRIPE_ROWS)};
        FileRange *directory = &stripe.directory;
        bool fits = advance(own, STRIPE_OFFSET, end, &stripe.offset);
        directory->offset = stripe.offset;
        if (!fits || !advance(own, STRIPE_INDEX_SIZE, end, &directory->offset) ||
            !advance(own, STRIPE_DATA_SIZE, end, &directory->offset) ||
            !advance(own, STRIPE_FOOTER_SIZE, end - directory->offset, &directory->size) ||
            directory->size == 0 || stripe.row_count < 0 || stripe.row_count > MOST_STRIPE_ROWS)
            return raise_damaged(loader, "a stripe does not fit the file");
        if (statistics.count == stripes.count)
            stripe.statistics = column_messages(loader, statistics.items[i], LIST_ITEMS);
        footer->row_count += stripe.row_count;
        list_push(loader->arena, &footer->stripes, stripe);
    }
    return footer->row_count == proto_get_int64(message, FOOTER_ROWS)
               ? OK
               : raise_damaged(loader, "its stripes do not add up to its rows");
}

// ---- The tail

// Gives where the postscript begins.
static Status read_postscript(Loader *loader, Proto **out, int64_t *start) {
    OrcFooter *footer = loader->footer;
    const File *file = &loader->input->file;
    size_t size = (size_t)MIN(footer->file.size, MOST_POSTSCRIPT_SIZE + 1);
    if (size <= ORC_MAGIC.length)
        return raise_damaged(loader, "it is too short to be an ORC file");
    char *tail = arena_bytes(loader->messages.arena, size), head[3];
    TRY(file_read(loader->ctx, file, footer->file.size - (int64_t)size, size, tail));
    size_t length = MIN((uint8_t)tail[size - 1], size - 1);
    *start = footer->file.size - 1 - (int64_t)length;
    *out = proto_open(&loader->messages, "PostScript", (Str){tail + size - 1 - length, length});
    Str magic = proto_get_bytes(*out, POSTSCRIPT_MAGIC);
    if (magic.length == 0 && proto_has(*out, POSTSCRIPT_FOOTER_SIZE)) { // as Hive 0.11 wrote it
        TRY(file_read(loader->ctx, file, 0, sizeof head, head));
        magic = (Str){head, sizeof head};
    }
    if (!str_equal(magic, ORC_MAGIC))
        return raise_damaged(loader, "it is cut off, or is not an ORC file");
    uint64_t codec = (uint64_t)proto_get_int64(*out, POSTSCRIPT_CODEC);
    uint64_t chunk_size = (uint64_t)proto_get_int64(*out, POSTSCRIPT_CHUNK_SIZE);
    Str version = proto_get_packed(*out, POSTSCRIPT_VERSION);
    if (codec >= COUNT_OF(orc_codecs) || (version.length > 0 && version.data[0] != 0))
        return raise_damaged(loader, "it has a codec or a version that is not known");
    footer->codec = orc_codecs[codec];
    footer->chunk_size =
        chunk_size > 0 ? MIN(chunk_size, ORC_MOST_CHUNK_SIZE + 1) : USUAL_CHUNK_SIZE;
    footer->writer_version = proto_get_int32(*out, POSTSCRIPT_WRITER_VERSION);
    return OK;
}

// The section that ends at `offset`, which moves back to its start.
static Status read_section(Loader *loader, Proto *postscript, uint32_t size_field, int64_t *offset,
                           Proto **out) {
    FileRange range = {0};
    Str bytes;
    if (!advance(postscript, size_field, *offset, &range.size))
        return raise_damaged(loader, "its stated length does not fit the file");
    range.offset = *offset -= range.size;
    if (orc_read_whole(loader->input, loader->arena, range, &bytes) != OK)
        return loader->ctx->error.condition == E_FAILED_READ_FILE__NO_HINT
                   ? raise_damaged(loader, "it cannot be read or decompressed")
                   : FAILED;
    *out = proto_open(&loader->messages, "Footer", bytes);
    return OK;
}

static Status read_tail(Loader *loader) {
    OrcFooter *footer = loader->footer;
    Proto *postscript, *message, *metadata;
    int64_t offset = MAX(footer->file.size - EXPECTED_TAIL_SIZE, 0);
    FileRange tail = {offset, footer->file.size - offset};
    file_expect(&loader->input->file, (FileRangeList){&tail, 1, 1}, true);
    TRY(read_postscript(loader, &postscript, &offset));
    TRY(read_section(loader, postscript, POSTSCRIPT_FOOTER_SIZE, &offset, &message));
    TRY(read_section(loader, postscript, POSTSCRIPT_METADATA_SIZE, &offset, &metadata));
    if (proto_has(message, FOOTER_ENCRYPTION))
        return raise_not_built(loader->ctx, "Reading the encrypted ORC file %s", footer->file.path);
    footer->writer = proto_get_int32(message, FOOTER_WRITER);
    footer->calendar = proto_get_int32(message, FOOTER_CALENDAR);
    footer->group_rows = (uint32_t)proto_get_int32(message, FOOTER_GROUP_ROWS);
    footer->root.name = "";
    loader->nodes = proto_get_children(message, FOOTER_TYPES, "Type");
    TRY(read_node(loader, 0, &footer->root));
    if (footer->root.kind != ORC_STRUCT)
        return raise_damaged(loader, "its rows are not structs");
    footer->statistics = column_messages(loader, message, FOOTER_STATISTICS);
    TRY(read_stripes(loader, message, metadata, offset));
    return loader->messages.malformed ? raise_damaged(loader, "it is damaged")
                                      : check_limits(loader->ctx);
}

static Status load(Ctx *ctx, Arena *arena, const FileInfo *file, void **out) {
    OrcFooter *footer = *out = NEW(arena, OrcFooter, *file);
    footer->file.path = name_copy(arena, file->path);
    AUTO(OrcInput) input = {ctx};
    TRY(orc_input_open(&input, footer));
    Loader loader = {ctx, arena, footer, &input, {arena_create(ctx->pool)}};
    Status status = read_tail(&loader);
    arena_release(loader.messages.arena);
    return status;
}

Status orc_footer_get(Ctx *ctx, const FileTable *table, const FileInfo *file,
                      const OrcFooter **out) {
    void *footer;
    TRY(source_cache_get(ctx, table->cache, file, load, &footer));
    *out = footer;
    return OK;
}
