// The interface between the engine and anything that can be scanned as a table.
#pragma once

#include "formats/options.h"
#include "plan/plan.h"
#include "sources/key_filter.h"
#include "task/thread_pool.h"

typedef struct {
    const Vector *minimum, *maximum; // literals that bound the values, or NULL
    bool bounds_are_exact;           // some row holds each of them
    int64_t null_count;              // exact, or -1
    double distinct_count;           // an estimate, or 0
    bool ascending;                  // the values appear to rise through the table; only a hint
} ColumnStatistics;

typedef struct {
    double row_count;
    bool row_count_is_exact;
} TableStatistics;

// A source's answer to an offer.
typedef enum {
    PUSHDOWN_REFUSED,
    PUSHDOWN_HINT,  // the source may do part of the work, and the operator stays above the scan
    PUSHDOWN_EXACT, // the source does all of it
} Pushdown;

// A filter from a join or a top-N, on one of the scan's columns. It is always a hint.
typedef struct {
    ColumnId column;
    const KeyFilter *filter; // a join's is complete by the time that the scan starts
} RuntimeFilter;

typedef LIST(RuntimeFilter) RuntimeFilterList;

typedef struct {
    const Plan *plan;  // the PLAN_SCAN, with all that was taken
    ColumnList output; // the columns to produce, in order; there may be none
    RuntimeFilterList runtime_filters;
} ScanRequest;

// Some of a source's rows, for one task of a cluster.
typedef struct {
    TableSource *source;  // with the same schema; its batches have the whole source's partitions
    double size;          // in bytes, roughly
    size_t partition_end; // one past the last that it has rows of
} SourceShare;

typedef LIST(SourceShare) SourceShareList;

typedef struct {
    size_t count;          // about this many, or a multiple of it
    int64_t largest_size;  // that a share should have
    int64_t smallest_size; // that is worth a task
    bool whole_partitions; // none of Spark's partitions may lie in two shares
} ShareRequest;

typedef struct {
    const char *format;
    // All but `scan` are optional. A source is shared by queries and threads, so none changes it.
    Status (*table_statistics)(Ctx *ctx, TableSource *source, TableStatistics *out);
    Status (*column_statistics)(Ctx *ctx, TableSource *source, size_t field, ColumnStatistics *out);
    // A few thousand rows of these fields, in ctx->arena, to estimate what a filter keeps.
    Status (*read_sample)(Ctx *ctx, TableSource *source, IndexList fields, Batch *out);

    // The offers, in the order in which they are made. The scan and its builder hold what was taken
    // so far. Expressions read the scan's columns, are deterministic and hold no subquery.
    bool (*offer_sample)(Ctx *ctx, const Plan *scan, SampleInfo sample);
    // The answers begin as refusals. A conjunct may guard the later ones, so one that can fail may
    // be taken only if all before it are taken exactly.
    Status (*offer_filters)(Ctx *ctx, const Plan *scan, ExprList conjuncts, Pushdown *answers);
    // PUSHDOWN_HINT says that a group could come in several rows. The first step of each aggregate
    // is then offered in its place.
    Pushdown (*offer_aggregates)(Ctx *ctx, const Plan *scan, ExprList keys, ExprList aggregates);
    // `order` is empty for a plain limit. PUSHDOWN_EXACT promises the first rows, in that order.
    Pushdown (*offer_limit)(Ctx *ctx, const Plan *scan, ExprList order, int64_t count);
    // Every source gives only the columns that are asked for. If it says yes here, the type of this
    // field's column may also lose struct fields, at any depth.
    bool (*offer_fields)(Ctx *ctx, const Plan *scan, size_t field);

    // Whether another source with this same function is sure to give the same rows.
    bool (*equals)(const TableSource *source, const TableSource *other);
    Status (*scan)(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out);

    // For a cluster; without these the scan runs on the driver. `divide` gives shares whose rows,
    // in order, are the scan's, or none if this scan cannot travel. `encode` writes one of those:
    // see sources/codec.h.
    Status (*divide)(Ctx *ctx, const Plan *scan, ShareRequest request, SourceShareList *out);
    Status (*encode)(Ctx *ctx, const TableSource *share, Text *out);
} TableSourceOps;

// The first member of each format's own struct. It lives in the arena of the query that opened it.
struct TableSource {
    const TableSourceOps *ops;
    const Type *schema;         // a STRUCT
    NameList partition_columns; // those of its columns that come from the names of folders
    const char *name;           // for plans, if it has one that is no path
    size_t partition_count;     // Spark's, with the empty ones; zero when unknown
};

// What the sources of one engine share, such as parsed file footers.
typedef struct SourceCache SourceCache;
SourceCache *source_cache_new(MemoryPool *pool, ThreadPool *threads);
void source_cache_free(SourceCache *cache);

typedef struct {
    const char *folder;
    SettingList values; // as text, one for each partition column; NULL is NULL
} SourcePartition;

typedef struct {
    const char *format;  // in any letter case
    NameList paths;      // files, folders or globs
    SettingList options; // keys in any letter case
    const Type *schema;  // NULL to take it from the files
    // For a table in a catalog, which has a schema. Its folders need not exist.
    // If it has partition columns, which are its last, it has `partitions` in place of `paths`.
    bool is_table;
    NameList partition_columns;
    LIST(SourcePartition) partitions;
    // None, or for each column the literal that it has in a file which lacks it; NULL for NULL.
    VectorList fills;
} SourceOptions;

// An EXTENSION_SOURCE, or an EXTENSION_TABLE_FUNCTION, which alone has arguments: literals.
typedef struct ExtensionSource ExtensionSource;

struct ExtensionSource {
    Status (*open)(Ctx *ctx, const ExtensionSource *self, const SourceOptions *options,
                   VectorList arguments, TableSource **out);
};

// Whether its tables are in a database, and so have no path.
static inline bool format_is_database(const char *format) {
    return format && name_equal_ignoring_case(format, "jdbc");
}

// Spark takes a file system's settings among the options too. Here they are only the session's.
Status refuse_storage_options(Ctx *ctx, const char *path, SettingList options);
// Fails unless Spark has a format of that name, whether or not it can be read here.
Status source_check_format(Ctx *ctx, const char *format);
Status source_open(Ctx *ctx, SourceCache *cache, const SourceOptions *options, TableSource **out);
// A PLAN_SCAN of all its columns.
Plan *source_plan(Ctx *ctx, TableSource *source, const char *name);
