// Thrift's compact protocol, read and written field by field.
#pragma once

#include "base/text.h"

typedef enum {
    THRIFT_TRUE = 1,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
} ThriftType;

// ---- Reading. Bad input sets `failed` and reads as zeros from then on, so check once at the end.

typedef struct {
    const uint8_t *next, *end;
    bool failed;
} ThriftReader;

typedef struct {
    int id;
    ThriftType type;
    bool unread;
} ThriftField;

// Steps through a struct, skipping the fields that the caller does not read:
//     for (ThriftField field = {0}; thrift_next_field(reader, &field);)
bool thrift_next_field(ThriftReader *reader, ThriftField *field);

// Each of these fails if the field has another type.
bool thrift_read_bool(ThriftReader *reader, ThriftField *field);
int64_t thrift_read_integer(ThriftReader *reader, ThriftField *field);
int32_t thrift_read_size(ThriftReader *reader,
                         ThriftField *field); // fails if negative or too large
Str thrift_read_binary(ThriftReader *reader, ThriftField *field);
// The caller goes on to step through the struct, or through each of the list's.
void thrift_enter_struct(ThriftReader *reader, ThriftField *field);
size_t thrift_enter_struct_list(ThriftReader *reader, ThriftField *field);
// For a list of scalars, each of which is then read with `item` as its field.
size_t thrift_enter_list(ThriftReader *reader, ThriftField *field, ThriftField *item);
bool thrift_read_listed_bool(ThriftReader *reader, ThriftField *item);

// The integers that the protocol is made of, which Parquet's encodings use too.
uint64_t thrift_read_varint(ThriftReader *reader);
int64_t thrift_read_zigzag(ThriftReader *reader);

// ---- Writing

enum { THRIFT_MAX_DEPTH = 32 };

// `ThriftWriter writer = {&text};` Fields go in order of id. An id of 0 writes a bare value: a
// list's element, or the outermost struct.
typedef struct {
    Text *out;
    int depth;
    int last_id[THRIFT_MAX_DEPTH];
} ThriftWriter;

void thrift_write_bool(ThriftWriter *writer, int id, bool value);
void thrift_write_byte(ThriftWriter *writer, int id, int8_t value);
void thrift_write_i32(ThriftWriter *writer, int id, int32_t value);
void thrift_write_i64(ThriftWriter *writer, int id, int64_t value);
void thrift_write_binary(ThriftWriter *writer, int id, Str value);
void thrift_begin_list(ThriftWriter *writer, int id, ThriftType element, size_t count);
void thrift_begin_struct(ThriftWriter *writer, int id);
void thrift_end_struct(ThriftWriter *writer);
// A union whose member is a struct without fields.
void thrift_write_empty_member(ThriftWriter *writer, int id, int member);
