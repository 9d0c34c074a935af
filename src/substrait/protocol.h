// Typed access to the fields in fields.def. For SCALAR(FetchRel, count, 4, int64) there are
//
//     FetchRel_count                     the number, for proto_has and PROTO_NESTED
//     get_FetchRel_count(message)
//     put_FetchRel_count(out, value)     for a repeated one, one at a time; not for messages
//
// and VALUE(SetOp, SET_OP, UNION_ALL, 6) is SetOp_UNION_ALL.
#pragma once

#include "encoding/protobuf.h"

#define STANDARD_URN_PREFIX "extension:io.substrait:functions_"
#define SPARK_URN "extension:firesteel:functions_spark"

ProtoReader *substrait_reader_new(Arena *arena);

// Between a Plan's binary form and protobuf's JSON form of it.
Status substrait_from_json(Ctx *ctx, Str json, Str *out);
Status substrait_to_json(Ctx *ctx, Str binary, Str *out);

// An enumeration's value as the specification spells it, for errors.
const char *substrait_value_name(Arena *arena, const char *enumeration, int32_t value);

#define PROTO_TYPE_uint32 uint32_t
#define proto_get_uint32 (uint32_t) proto_get_int32
#define proto_put_uint32 proto_put_int64
#define PROTO_TYPE_text Str
#define proto_get_text proto_get_bytes
#define proto_put_text proto_put_bytes

#define GET(field, number, Result, ...)                                                            \
    enum { field = (number) };                                                                     \
    static inline Result get_##field(Proto *message) { return __VA_ARGS__; }
#define PUT_ONE(field, Value, put)                                                                 \
    static inline void put_##field(Text *out, Value value) { put(out, field, value); }

#define SCALAR(Message, field, number, type)                                                       \
    GET(Message##_##field, number, PROTO_TYPE_##type, proto_get_##type(message, number))           \
    PUT_ONE(Message##_##field, PROTO_TYPE_##type, proto_put_##type)
#define ENUM(Message, field, number, Enumeration) SCALAR(Message, field, number, int32)
#define NAMES(Message, field, number)                                                              \
    GET(Message##_##field, number, NameList, proto_get_names(message, number))                     \
    PUT_ONE(Message##_##field, const char *, proto_put_name)
#define INDEXES(Message, field, number)                                                            \
    GET(Message##_##field, number, IndexList, proto_get_indexes(message, number))                  \
    PUT_ONE(Message##_##field, uint32_t, proto_put_uint32)
#define CHILD(Message, field, number, Child)                                                       \
    GET(Message##_##field, number, Proto *, proto_get_child(message, number, #Child))
#define CHILDREN(Message, field, number, Child)                                                    \
    GET(Message##_##field, number, ProtoList, proto_get_children(message, number, #Child))
#define IGNORED(Message, field, number)
#define REFUSED(Message, field, number) enum { Message##_##field = (number) };
#define VALUE(Enumeration, prefix, name, number) enum { Enumeration##_##name = (number) };
#include "substrait/fields.def"
#undef GET
#undef PUT_ONE
#undef SCALAR
#undef ENUM
#undef NAMES
#undef INDEXES
#undef CHILD
#undef CHILDREN
#undef IGNORED
#undef REFUSED
#undef VALUE
