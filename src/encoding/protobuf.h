// Protocol Buffers on the wire, without generated code.
//
// Reading cannot fail: a malformed or absent field reads as its default, and NULL stands for an
// absent message. The reader remembers what was malformed and which fields nobody asked for, and
// proto_check reports both. So a field that we do not understand is never dropped in silence.
#pragma once

#include "base/context.h"

typedef struct Proto Proto; // one message, indexed
typedef LIST(Proto *) ProtoList;

typedef enum { PROTO_HANDLED, PROTO_IGNORED, PROTO_REFUSED } ProtoTreatment;

typedef struct {
    const char *message, *name;
    uint32_t number;
    ProtoTreatment treatment;
} ProtoField;

// `ProtoReader reader = {arena, fields, COUNT_OF(fields)};`
typedef struct {
    Arena *arena;
    const ProtoField *fields; // the protocol's
    size_t field_count;
    ProtoList messages;
    const char *malformed; // the name of the first message that was
} ProtoReader;

// The message borrows `bytes`. `name` is its type's, as in the protocol's fields.
Proto *proto_open(ProtoReader *reader, const char *name, Str bytes);
// Fails if a message was malformed.
Status proto_check_syntax(Ctx *ctx, const ProtoReader *reader);
// Fails too if a message has a field that was not read, unless the protocol ignores that field.
Status proto_check(Ctx *ctx, const ProtoReader *reader);
// Refuses a message that has none of the alternatives we know, naming the one that it has.
Status proto_refuse(Ctx *ctx, const Proto *message);

bool proto_has(const Proto *message, uint32_t number);
Str proto_encoded(const Proto *message); // the whole of it
// A hash of the fields that have been read, at any depth. It is computed only once.
uint64_t proto_digest(Proto *message);

bool proto_get_bool(Proto *message, uint32_t number);
int32_t proto_get_int32(Proto *message, uint32_t number); // enumerations too
int64_t proto_get_int64(Proto *message, uint32_t number);
int64_t proto_get_fixed64(Proto *message, uint32_t number);
float proto_get_float(Proto *message, uint32_t number);
double proto_get_double(Proto *message, uint32_t number);
Str proto_get_bytes(Proto *message, uint32_t number);
// A string as a C string, never NULL. One that holds a zero byte is malformed.
const char *proto_get_name(Proto *message, uint32_t number);
NameList proto_get_names(Proto *message, uint32_t number);
Proto *proto_get_child(Proto *message, uint32_t number, const char *name);
ProtoList proto_get_children(Proto *message, uint32_t number, const char *name);
// A repeated 32-bit integer, packed or not. A negative one comes as its 32 bits.
IndexList proto_get_indexes(Proto *message, uint32_t number);

void proto_put_bool(Text *out, uint32_t number, bool value);
void proto_put_int32(Text *out, uint32_t number, int32_t value);
void proto_put_int64(Text *out, uint32_t number, int64_t value);
void proto_put_fixed64(Text *out, uint32_t number, int64_t value);
void proto_put_float(Text *out, uint32_t number, float value);
void proto_put_double(Text *out, uint32_t number, double value);
void proto_put_bytes(Text *out, uint32_t number, Str value);
void proto_put_name(Text *out, uint32_t number, const char *value);
void proto_put_empty(Text *out, uint32_t number); // a message with no fields

// `PROTO_NESTED (out, number) { ... }` makes what the block writes a message or bytes field.
#define PROTO_NESTED(out, number) PROTO_NESTED_AS(out, number, PROTO_JOIN(start_, __COUNTER__))
#define PROTO_NESTED_AS(out, number, start)                                                        \
    for (size_t start = proto_begin(out, number); start > 0; proto_end(out, start), start = 0)
#define PROTO_JOIN(prefix, count) PROTO_PASTE(prefix, count)
#define PROTO_PASTE(prefix, count) prefix##count
size_t proto_begin(Text *out, uint32_t number);
void proto_end(Text *out, size_t start);

// The C type of each kind of scalar, for the accessors that a protocol makes from its fields.
#define PROTO_TYPE_bool bool
#define PROTO_TYPE_int32 int32_t
#define PROTO_TYPE_int64 int64_t
#define PROTO_TYPE_fixed64 int64_t
#define PROTO_TYPE_float float
#define PROTO_TYPE_double double
#define PROTO_TYPE_bytes Str
#define PROTO_TYPE_name const char *
// A repeated number, as the bytes of all its values.
#define PROTO_TYPE_packed Str
#define proto_get_packed proto_get_bytes
#define proto_put_packed proto_put_bytes
