// The descriptions of pieces as bytes, and the types that pieces hold.
#include "cluster/shuffle.h"

const Type *shuffle_type(Arena *arena, const Type *type) {
    static const Type *const integers[] = {&type_tinyint, &type_smallint, &type_int, &type_bigint};
    if (layout_is_integer(type->layout) && type->kind != TYPE_VOID)
        return integers[type->layout];
    if (type->layout == LAYOUT_STRING)
        return &type_binary;
    if (type->fields.count == 0)
        return type;
    FieldList fields = {0};
    FOR_EACH (field, type->fields)
        list_push(
            arena, &fields,
            {arena_printf(arena, "%zu", fields.count), shuffle_type(arena, field->type), true});
    return type->kind == TYPE_ARRAY ? type_array(arena, fields.items[0].type, true)
           : type->kind == TYPE_MAP
               ? type_map(arena, fields.items[0].type, fields.items[1].type, true)
               : type_struct(arena, fields);
}

static void put_pieces(Text *out, PieceList pieces) {
    wire_put(out, pieces.count);
    FOR_EACH (piece, pieces) {
        wire_put(out, piece->id);
        wire_put_name(out, piece->path);
        wire_put(out, piece->index.place);
        wire_put(out, piece->index.size);
        wire_put(out, piece->attempt);
        wire_put(out, piece->rows);
        wire_put(out, piece->size);
        wire_put(out, piece->stored_size);
        wire_put(out, (uint64_t)(piece->partition + 1));
    }
}

static PieceList take_pieces(Wire *wire) {
    PieceList pieces = {0};
    for (size_t count = wire_take_count(wire); count > 0 && !wire->is_damaged; count--) {
        Piece piece = {wire_take(wire)};
        piece.path = wire_take_name(wire);
        piece.index.place = wire_take(wire);
        piece.index.size = wire_take(wire);
        piece.attempt = wire_take(wire);
        piece.rows = wire_take(wire);
        piece.size = wire_take(wire);
        piece.stored_size = wire_take(wire);
        piece.partition = (int64_t)wire_take_below(wire, UINT32_MAX) - 1;
        list_push(wire->ctx->arena, &pieces, piece);
    }
    return pieces;
}

void shuffle_output_encode(const ShuffleOutput *output, Text *out) {
    put_pieces(out, output->pieces);
    wire_put(out, output->first_partition);
    wire_put(out, output->partition_end);
    wire_put_vector(out, output->samples);
}

ShuffleOutput shuffle_output_decode(Wire *wire) {
    ShuffleOutput output = {take_pieces(wire)};
    output.first_partition = wire_take(wire);
    output.partition_end = wire_take(wire);
    output.samples = wire_take_vector(wire);
    wire_require(wire, !output.samples || output.samples->type->kind == TYPE_BINARY);
    return output;
}

void shuffle_source_encode(const TableSource *source, Text *out) {
    const ShuffleRead *read = shuffle_read_of(source);
    put_pieces(out, read->pieces);
    wire_put(out, read->coalesced_from);
    wire_put(out, read->coalesced_to);
    wire_put(out, read->first_partition);
    wire_put(out, read->partition_end);
    wire_put(out, read->partition_offset);
    wire_put(out, read->sorts_partitions);
    wire_put_type(out, source->schema);
    wire_put(out, source->partition_count);
}

TableSource *shuffle_source_decode(Wire *wire, PieceStore *store) {
    ShuffleRead read = {take_pieces(wire)};
    read.coalesced_from = wire_take(wire);
    read.coalesced_to = wire_take(wire);
    read.first_partition = wire_take(wire);
    read.partition_end = wire_take(wire);
    read.partition_offset = wire_take(wire);
    read.sorts_partitions = wire_take_flag(wire);
    TableSource *source = shuffle_source(wire->ctx, store, wire_take_type(wire), read);
    source->partition_count = wire_take(wire);
    return source;
}
