// What the parts of the CSV source share.
#pragma once

#include "formats/csv/csv_format.h"
#include "sources/text/reader.h"

// A batch is short enough that its text is still in the cache when its last column is parsed.
enum { CSV_BATCH_ROWS = 1024, MOST_TITLE_LINES = 50 };

// A table's `prepared`.
typedef struct {
    TextOptions text;
    SettingList options; // the user's, after those that were detected
    CsvDialect dialect;
    bool spans_lines;
    bool is_detected; // by autoDetect
    bool trusts_schema, prunes_columns;
    int64_t skipped_lines; // at the start of each file
    // These two come from autoDetect.
    NameList header;     // as the leading file has it, if it has one
    Notation *notations; // one for each data field
} CsvTable;

// ---- Records from a file

typedef struct {
    const CsvTable *table;
    TextReader *text;
    CsvScanner scanner;
    QuoteSigns signs_told;
    bool is_at_start;
} CsvReader;

// For the piece that `text` has just begun. The reader is zeroed, or has read other pieces.
void csv_reader_begin(CsvReader *reader, const CsvTable *table, TextReader *text);
// The header is a record like any other. There are none at the end of the piece.
Status csv_reader_next(CsvReader *reader, Arena *arena, size_t most, CsvRecords *out);
static inline void CsvReader_cleanup(CsvReader *reader) { csv_scanner_free(&reader->scanner); }

// ---- The schema

// The next file to take the names from, if `after` had none; NULL if there are no more.
const TableFile *csv_leading_file(const FileTable *files, const TableFile *after);
// A column without a name gets one from its position, and so do those that share a name.
FieldList csv_name_fields(Ctx *ctx, const CsvRecords *first);
Status csv_infer_schema(Ctx *ctx, const FileTable *files, const Type **out);

// ---- Files as people save them

// Warns if the first lines of a file look as if they were in another dialect.
Status csv_doubt_head(Ctx *ctx, const CsvTable *table, const char *path, Str head);
Status csv_doubt_quotes(Ctx *ctx, const CsvTable *table, const char *path, QuoteSigns signs);
// Puts the options that the files call for before the user's.
Status csv_detect_options(Ctx *ctx, const FileTable *files, CsvTable *table);
// Sets the table's notations, and each type that is NULL.
Status csv_detect_types(Ctx *ctx, const FileTable *files, CsvTable *table, FieldList *fields);
Status raise_ambiguous(Ctx *ctx, const char *path, const char *question);
