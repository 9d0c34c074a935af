#include "server/connect/protocol.h"

static const ProtoField fields[] = {
#define SCALAR(Message, field, number, type) {#Message, #field, number, PROTO_HANDLED},
#define NAMES(Message, field, number) {#Message, #field, number, PROTO_HANDLED},
#define CHILD(Message, field, number, Child) {#Message, #field, number, PROTO_HANDLED},
#define CHILDREN(Message, field, number, Child) {#Message, #field, number, PROTO_HANDLED},
#define IGNORED(Message, field, number) {#Message, #field, number, PROTO_IGNORED},
#define REFUSED(Message, field, number) {#Message, #field, number, PROTO_REFUSED},
#include "server/connect/fields.def"
};

ProtoReader *connect_reader_new(Arena *arena) {
    return NEW(arena, ProtoReader, arena, fields, COUNT_OF(fields));
}
