// Cuts JSON files into the texts that are parsed one at a time, and warns of layouts that Spark's
// rules misread.
#pragma once

#include "encoding/json.h"
#include "sources/text/reader.h"

typedef enum {
    JSON_LINES,
    JSON_WHOLE_FILES, // multiLine
    JSON_SEQUENCE,    // from autoDetect: values laid out anyhow, alone or in arrays
} JsonLayout;

// A JSON table's `prepared`.
typedef struct {
    TextOptions text;
    JsonLayout layout;
    unsigned leniency;
    bool detects, has_own_schema; // which was inferred
} JsonFiles;

Status json_files_prepare(Ctx *ctx, FileTable *table);

// `JsonTexts texts = {reader, files};` for a piece that the reader has begun.
typedef struct {
    TextReader *reader;
    const JsonFiles *files;
    Str rest; // of the block
    size_t open_arrays;
    bool has_begun, has_warned;
} JsonTexts;

typedef struct {
    Str text;            // in the reader's block; without data at the end of that
    Str decoded;         // what is to be parsed
    const char *problem; // if it cannot be
} JsonText;

// Moves on to the next block, if this one is used up. `rest` is empty at the end of the piece.
Status json_texts_refill(JsonTexts *texts);
Status json_texts_take(JsonTexts *texts, Arena *arena, JsonText *out);
// Looks at where parsing stopped. Locates an error; otherwise warns if something was passed over.
Status json_texts_review(JsonTexts *texts, const JsonText *text, const JsonReader *parsed,
                         Status status);
// The first of a piece's warnings is given. `remark` follows the file's name.
Status json_texts_warn(JsonTexts *texts, const char *remark);
