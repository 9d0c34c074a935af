#include "server/connect/protocol.h"

static const ProtoField fields[] = {
#define PROTO_FIELDS "server/connect/fields.def"
#include "encoding/protobuf_fields.h"
#undef PROTO_FIELDS
#define PROTO_FIELDS "server/connect/delta_fields.def"
#include "encoding/protobuf_fields.h"
};

ProtoReader *connect_reader_new(Arena *arena) {
    return NEW(arena, ProtoReader, arena, fields, COUNT_OF(fields));
}
