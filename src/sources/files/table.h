// A table made of files, whatever their format. This layer lists the files, discovers and prunes
// Hive partitions, adds the partition columns, and deals the files out to Spark's partitions. A
// FileFormat sees only the data columns of one file at a time.
#pragma once

#include "sources/source.h"
#include "sources/write/encoder.h"
#include "storage/storage.h"

typedef struct FileFormat FileFormat;

typedef struct {
    FileInfo info;
    size_t partition; // its row of the table's partition values
} TableFile;

typedef LIST(TableFile) TableFileList;

typedef enum { POSITION_NONE, POSITION_BLOCK_START, POSITION_BLOCK_LENGTH, POSITION_ROW } Position;

// Where a field of the table's schema comes from.
typedef struct {
    bool is_partition;
    size_t index;      // among the partition fields, or the data fields
    Position position; // if it is neither, but says where the row lies in its file
} FieldPlace;

typedef struct {
    TableSource source;
    TableSourceOps ops;
    const FileFormat *format;
    SourceCache *cache;
    SettingList options;
    const SourceOptions *opened_with; // if it was read by path
    bool ignores_corrupt_files, ignores_missing_files;
    bool has_details; // its last fields are those of details.h
    TableFileList files;
    FieldList data_fields, partition_fields;
    Batch partitions; // flat; one row of no columns if the table is not partitioned
    const FieldPlace *places;
    VectorList fills;              // as in SourceOptions: see file_table_fill
    const struct LakeTable *lake;  // the one that lists the files, or NULL
    const struct FileShare *share; // if it is one task's part of a table
    const void *prepared;          // whatever the format's `prepare` put here
} FileTable;

// A morsel: part of a file.
typedef struct {
    const TableFile *file;
    int64_t start, end; // the bytes of Spark's split
    const void *detail; // these two are the format's own
    size_t index;
    uint32_t partition;                // Spark's
    int64_t split_start, split_length; // as they were before the format cut it
    // A format that can start at any row sets these to all of the piece's, and may be given fewer.
    int64_t first_row, end_row;
    const struct RowSet *skipped; // of the whole file, or NULL; only Parquet is given any
} FilePiece;

typedef LIST(FilePiece) FilePieceList;

enum { FILE_PIECE_BYTES = 4 << 20 }; // for a format that has no parts of its own to cut by

// Adds copies of `split` that cover it, each of at most `size` bytes.
void file_piece_cut(Arena *arena, FilePiece split, int64_t size, FilePieceList *out);

// What a format is asked to read.
typedef struct {
    const FileTable *table;
    ColumnList columns; // one for each data field
    IndexList output;   // the data fields to produce; there may be none
    ExprList conjuncts;
    RuntimeFilterList runtime_filters;
} FileScan;

struct FileFormat {
    const char *name;
    bool takes_filters; // it evaluates the conjuncts exactly; otherwise it is given none
    bool prunes_fields; // a scan's table may have data fields with fewer struct fields than its own
    bool is_positional; // it finds a column by its place among the data fields, and not by name
    const FileEncoder *encoder; // NULL if it cannot be written
    // Optional: reads the options, once the files are listed.
    Status (*prepare)(Ctx *ctx, FileTable *table);
    // A STRUCT, or NULL if the files do not say.
    Status (*infer_schema)(Ctx *ctx, const FileTable *table, const Type **out);
    // Optional: refuses what the format cannot hold, once the data fields are known.
    Status (*check_fields)(Ctx *ctx, const FileTable *table);

    // These three are optional, and as in TableSourceOps but for one file and its data fields.
    Status (*count_rows)(Ctx *ctx, const FileTable *table, const FileInfo *file,
                         TableStatistics *out);
    Status (*column_statistics)(Ctx *ctx, const FileTable *table, const FileInfo *file,
                                size_t field, ColumnStatistics *out);
    Status (*read_sample)(Ctx *ctx, const FileTable *table, const FileInfo *file, IndexList fields,
                          size_t about_rows, Batch *out);

    // Optional: false if the file can only be read from its start.
    bool (*is_splittable)(const FileTable *table, const FileInfo *file);
    // Optional: adds the morsels that a split is made of, as changed copies of it.
    Status (*cut)(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out);

    // As in SourceOps, for one worker. `close` runs if `open` set `reader`.
    Status (*open)(Task *task, const FileScan *scan, void **reader);
    Status (*begin)(void *reader, const FilePiece *piece);
    Status (*next)(void *reader, Task *task, Batch *out);
    void (*close)(void *reader);
    // Optional: the place in its file of each row of the latest batch.
    void (*row_indexes)(void *reader, size_t count, int64_t *out);
};

Status file_table_open(Ctx *ctx, SourceCache *cache, const FileFormat *format,
                       const SourceOptions *options, TableSource **out);

// The value of a data field in a file that lacks it, as a literal; NULL if that is NULL.
static inline const Vector *file_table_fill(const FileTable *table, size_t field) {
    return field < table->fills.count ? table->fills.items[field] : NULL;
}

// Whether a partition column replaces one that a positional format has to step over.
static inline bool file_table_has_unread_fields(const FileTable *table) {
    return table->data_fields.count + table->partition_fields.count >
           table->source.schema->fields.count;
}

Status raise_unsupported_column(Ctx *ctx, const char *format, const Field *field);
// Whether the options say to pass over the file whose reading just failed.
bool file_table_ignores_error(const Ctx *ctx, const FileTable *table);

// ---- The parts of a file table

// Without files or fields.
Status file_table_new(Ctx *ctx, SourceCache *cache, const FileFormat *format, SettingList options,
                      FileTable **out);
// Fills in the files, the partition fields and their values.
Status file_table_discover(Ctx *ctx, FileTable *table, const SourceOptions *options);
// A table's location is a glob only if nothing has that very name.
Status location_is_glob(Ctx *ctx, const char *location, bool *out);

Status file_table_statistics(Ctx *ctx, TableSource *source, TableStatistics *out);
Status file_table_column_statistics(Ctx *ctx, TableSource *source, size_t field,
                                    ColumnStatistics *out);
Status file_table_read_sample(Ctx *ctx, TableSource *source, IndexList fields, Batch *out);
Status file_table_offer_filters(Ctx *ctx, const Plan *scan, ExprList conjuncts, Pushdown *answers);
bool file_table_offer_fields(Ctx *ctx, const Plan *scan, size_t field);
Status file_table_scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out);

// The position of a field, by the session's rule for letter case, or -1.
ptrdiff_t fields_find(const Ctx *ctx, FieldList fields, const char *name);
// Raises COLUMN_ALREADY_EXISTS if two have one name.
Status fields_check_unique(Ctx *ctx, FieldList fields);
