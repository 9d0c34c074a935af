// The steps that a decoder is made of: compile.c chooses them, and decode.c has their code.
#pragma once

#include "formats/avro/values.h"

typedef Status AvroRead(const AvroDecoder *step, AvroInput *input, Vector *column, size_t row);

enum { NO_FIELD = -1 };

struct AvroDecoder {
    AvroRead *read;
    const AvroSchema *written, *wanted;
    // A record's are in the order written, and then its defaults; a union has one for each branch.
    LIST(AvroDecoder) parts;
    ptrdiff_t field;    // which of a struct's this step fills, if it is a part of one
    const char *name;   // of its column, for messages
    Str text;           // a default's encoding, or why the step fails
    const Str *symbols; // `data` is NULL for one that the wanted schema lacks
    int64_t unit;       // microseconds in one unit of a timestamp
    Calendar *calendar;
};

AvroRead avro_read_nothing, avro_read_failure, avro_read_skipping, avro_read_default;
AvroRead avro_read_boolean, avro_read_small, avro_read_int, avro_read_long;
AvroRead avro_read_float, avro_read_double, avro_read_widened;
AvroRead avro_read_string, avro_read_fixed, avro_read_symbol, avro_read_decimal;
AvroRead avro_read_date, avro_read_timestamp, avro_read_day_of_millis;
AvroRead avro_read_record, avro_read_union, avro_read_array, avro_read_map;
