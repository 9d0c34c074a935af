// What a read or a write of Parquet is asked to do. As in Spark, a key that begins with `parquet.`
// may be an option or a setting, the latter with or without `spark.hadoop.` before it.
#pragma once

#include "formats/calendar.h"
#include "formats/options.h"
#include "sources/parquet/format.h"

typedef struct {
    Calendar plain, int96;
} Calendars;

static inline Calendar *calendar_of(Calendars *calendars, const SchemaElement *leaf) {
    return leaf->physical == PHYSICAL_INT96 ? &calendars->int96 : &calendars->plain;
}

typedef struct {
    Calendars calendars; // for files that do not say which they use
    bool uses_page_index, uses_bloom_filters;
    bool verifies_own_files, verifies_other_files; // by their pages' checksums
} ReadOptions;

Status read_options_parse(Ctx *ctx, SettingList options, ReadOptions *out);

typedef struct {
    SettingList properties;
    Codec codec;
    const char *extension;
    Calendars calendars;
    int64_t page_bytes, page_entries, dictionary_bytes;
    bool has_checksums, has_field_ids, has_legacy_layout;
} EncoderOptions;

Status write_options_parse(Ctx *ctx, SettingList options, EncoderOptions *out);

typedef struct {
    bool has_dictionary, has_bloom_filter;
    int64_t expected_distinct; // or 0, to size the filter by each chunk's values
    int64_t bloom_bytes;       // at most
    double false_positive_share;
} ColumnOptions;

// A key may end in `#` and the dotted path of the one column that it is for.
Status column_options_parse(Ctx *ctx, const EncoderOptions *options, NameList path,
                            ColumnOptions *out);
