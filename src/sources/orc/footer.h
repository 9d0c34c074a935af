// The tail of an ORC file: its types, its stripes and their statistics.
#pragma once

#include "sources/files/table.h"
#include "sources/orc/format.h"
#include "types/datetime/time_zone.h"

typedef LIST(Str) OrcMessages; // left encoded until they are needed

typedef struct OrcNode {
    OrcKind kind;
    uint32_t column; // its number, counting each node before its children
    const char *name;
    const Type *type; // of a leaf's values as they are stored; else NULL
    Str spark_type;   // what Spark meant by an integer, if more
    LIST(struct OrcNode) children;
} OrcNode;

typedef struct {
    int64_t offset, row_count;
    FileRange directory;    // its footer, which lists its streams
    OrcMessages statistics; // for each column, or none
} OrcStripe;

typedef struct {
    FileInfo file;
    Codec codec;
    size_t chunk_size;
    int32_t writer, writer_version, calendar;
    int64_t row_count;
    int64_t group_rows; // zero if there are no row indexes
    OrcNode root;       // a struct
    size_t column_count;
    OrcMessages statistics;
    LIST(OrcStripe) stripes;
} OrcFooter;

// It is shared with other threads, and lasts as long as ctx->arena.
Status orc_footer_get(Ctx *ctx, const FileTable *table, const FileInfo *file,
                      const OrcFooter **out);

// ---- The schema

Status orc_infer_type(Ctx *ctx, const OrcNode *node, const Type **out);
// These give NULL for a field that the file lacks.
Status orc_find_child(Ctx *ctx, const OrcNode *parent, const char *name, const OrcNode **out);
Status orc_find_column(Ctx *ctx, const FileTable *table, const OrcFooter *footer, size_t field,
                       const OrcNode **out);
// The type of the values that stand for those of `type` in a file: itself, or an integer.
const Type *orc_stored_type(const Type *type);
Status orc_check_fields(Ctx *ctx, FieldList fields);

// What a read is asked to do; a FileTable's `prepared`.
typedef struct {
    bool matches_by_position;
    bool assumes_proleptic; // of a file that does not name its calendar
    const TimeZone *zone;   // the machine's, on whose wall clock Spark reads timestamps
} OrcReadOptions;

static inline bool orc_is_proleptic(const OrcFooter *footer, const OrcReadOptions *options) {
    return footer->calendar == ORC_CALENDAR_UNKNOWN ? options->assumes_proleptic
                                                    : footer->calendar == ORC_CALENDAR_PROLEPTIC;
}
