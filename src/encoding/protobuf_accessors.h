// Makes typed accessors from the list of fields in the file that PROTO_FIELDS names. It is included
// once for each protocol. For SCALAR(Limit, limit, 2, int32) there are
//
//     Limit_limit                        the number, for proto_has and PROTO_NESTED
//     get_Limit_limit(message)
//     put_Limit_limit(out, value)        for a repeated string, one at a time; not for messages
#include "encoding/protobuf.h"

#define GETTER(Message, field, number, Result, ...)                                                \
    enum { Message##_##field = (number) };                                                         \
    static inline Result get_##Message##_##field(Proto *message) { return __VA_ARGS__; }
#define PUTTER(Message, field, number, Value, put)                                                 \
    static inline void put_##Message##_##field(Text *out, Value value) { put(out, number, value); }

#define SCALAR(Message, field, number, type)                                                       \
    GETTER(Message, field, number, PROTO_TYPE_##type, proto_get_##type(message, number))           \
    PUTTER(Message, field, number, PROTO_TYPE_##type, proto_put_##type)
#define NAMES(Message, field, number)                                                              \
    GETTER(Message, field, number, NameList, proto_get_names(message, number))                     \
    PUTTER(Message, field, number, const char *, proto_put_name)
#define CHILD(Message, field, number, Child)                                                       \
    GETTER(Message, field, number, Proto *, proto_get_child(message, number, #Child))
#define CHILDREN(Message, field, number, Child)                                                    \
    GETTER(Message, field, number, ProtoList, proto_get_children(message, number, #Child))
#define IGNORED(Message, field, number)
#define REFUSED(Message, field, number)
#include PROTO_FIELDS
#undef GETTER
#undef PUTTER
#undef SCALAR
#undef NAMES
#undef CHILD
#undef CHILDREN
#undef IGNORED
#undef REFUSED
#undef PROTO_FIELDS
