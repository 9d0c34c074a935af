#include "sources/orc/stripe.h"

#include "encoding/protobuf.h"

int64_t orc_group_rows(const OrcFooter *footer, const OrcStripe *stripe) {
    return footer->group_rows > 0 ? footer->group_rows : MAX(stripe->row_count, 1);
}

static Status open_message(OrcDirectory *directory, FileRange range, ProtoReader *reader,
                           Proto **out) {
    Str bytes;
    TRY(orc_read_whole(directory->input, directory->arena, range, &bytes));
    *reader = (ProtoReader){directory->arena};
    *out = proto_open(reader, "", bytes);
    return check_limits(directory->input->ctx);
}

// Streams lie one after another, in the order listed.
static bool place_streams(OrcDirectory *directory, ProtoList streams) {
    int64_t offset = directory->stripe->offset, end = directory->stripe->directory.offset;
    FOR_EACH (stream, streams) {
        uint32_t kind = (uint32_t)proto_get_int32(*stream, STREAM_KIND);
        uint32_t column = (uint32_t)proto_get_int32(*stream, STREAM_COLUMN);
        int64_t size = proto_get_int64(*stream, STREAM_SIZE);
        if (size < 0 || size > end - offset || column >= directory->input->footer->column_count)
            return false;
        if (kind < ORC_STREAM_KIND_COUNT)
            directory->columns[column].streams[kind] = (FileRange){offset, size};
        offset += size;
    }
    return true;
}

Status orc_directory_read(OrcDirectory *directory, const OrcStripe *stripe) {
    const OrcFooter *footer = directory->input->footer;
    ProtoReader reader;
    Proto *message;
    arena_reset(directory->arena);
    directory->stripe = stripe;
    directory->group_rows = orc_group_rows(footer, stripe);
    directory->columns = NEW_ARRAY(directory->arena, OrcStreams, footer->column_count);
    TRY(open_message(directory, stripe->directory, &reader, &message));
    ProtoList encodings = proto_get_children(message, DIRECTORY_ENCODINGS, "");
    bool is_valid = encodings.count >= footer->column_count &&
                    place_streams(directory, proto_get_children(message, DIRECTORY_STREAMS, ""));
    for (size_t i = 0; is_valid && i < footer->column_count; i++) {
        OrcStreams *column = &directory->columns[i];
        column->encoding = (uint32_t)proto_get_int32(encodings.items[i], ENCODING_KIND);
        column->entry_count = (uint32_t)proto_get_int32(encodings.items[i], ENCODING_ENTRIES);
        is_valid = column->encoding <= (ORC_HAS_DICTIONARY | ORC_HAS_RUNS_V2) &&
                   column->entry_count < INT32_MAX;
    }
    directory->zone_id = proto_get_bytes(message, DIRECTORY_ZONE);
    return is_valid && !reader.malformed
               ? OK
               : raise_damaged_orc(directory->input, "the footer of a stripe is damaged");
}

// The items of a stream that has one for each row group.
static Status read_items(OrcDirectory *directory, FileRange range, ProtoReader *reader,
                         ProtoList *out) {
    Proto *message;
    TRY(open_message(directory, range, reader, &message));
    *out = proto_get_children(message, LIST_ITEMS, "");
    if ((int64_t)out->count <= (directory->stripe->row_count - 1) / directory->group_rows ||
        directory->input->footer->group_rows == 0)
        out->count = 0;
    return reader->malformed ? raise_damaged_orc(directory->input, "an index is damaged") : OK;
}

Status orc_index_entry(OrcDirectory *directory, const OrcNode *node, size_t group,
                       const OrcIndexEntry **out) {
    OrcStreams *column = &directory->columns[node->column];
    ProtoReader reader;
    ProtoList entries = {0};
    if (!column->has_loaded_index)
        TRY(read_items(directory, column->streams[ORC_ROW_INDEX], &reader, &entries));
    column->has_loaded_index = true;
    FOR_EACH (entry, entries)
        list_push(directory->arena, &column->index,
                  (OrcIndexEntry){proto_get_packed(*entry, INDEX_POSITIONS),
                                  proto_get_bytes(*entry, INDEX_STATISTICS)});
    *out = group < column->index.count ? &column->index.items[group] : NULL;
    return OK;
}

Status orc_bloom_filter(OrcDirectory *directory, const OrcNode *node, size_t group,
                        const Str **out) {
    OrcStreams *column = &directory->columns[node->column];
    ProtoReader reader;
    ProtoList filters = {0};
    if (!column->has_loaded_filters)
        TRY(read_items(directory, column->streams[ORC_BLOOM_FILTER], &reader, &filters));
    column->has_loaded_filters = true;
    FOR_EACH (filter, filters)
        list_push(directory->arena, &column->filters, proto_encoded(*filter));
    *out = group < column->filters.count ? &column->filters.items[group] : NULL;
    return OK;
}
