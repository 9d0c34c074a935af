// What the sources of JSON and XML share. Their parsers add records to one STRUCT column, which is
// then handed out as batches.
#pragma once

#include "formats/records.h"
#include "sources/text/reader.h"

typedef struct {
    const FileScan *scan;
    const Type *type; // the scan's output, then whatever else the parser needs
    Arena *arena;     // for the records
    Vector *records;
    size_t given;
    // Whether a malformed record would go unnoticed: the user chose no mode, and reads no column
    // for its text.
    bool hides_malformed;
} RecordScan;

Status record_scan_open(Ctx *ctx, const FileScan *scan, RecordScan *out);
void record_scan_close(RecordScan *scan);
// If all the records have been given, makes an empty column to add more to, and returns true.
bool record_scan_wants_more(RecordScan *scan, const Task *task);
// The next rows, with a column for each field of the type.
Batch record_scan_take(RecordScan *scan, Task *task);

// Picks the share of records that the option samplingRatio asks for, evenly, from the first on.
typedef struct {
    double ratio, credit;
} Sampler;

Status sampler_open(Ctx *ctx, SettingList options, Sampler *out);

static inline bool sampler_takes(Sampler *sampler) {
    bool takes = sampler->credit >= 0;
    sampler->credit += sampler->ratio - takes;
    return takes;
}

// The schema that the option singleVariantColumn gives a table, or NULL without it.
const Type *single_variant_schema(Ctx *ctx, const FileTable *table);
// A FileFormat's check_fields, and the same for a writer.
Status check_document_fields(Ctx *ctx, const FileTable *table);
Status check_document_types(Ctx *ctx, const char *format, FieldList fields);
// A batch as one STRUCT vector, which borrows from it.
Vector batch_as_struct(const Batch *rows, const Type *schema);
