// Steps through the pages of a column chunk, and reads only those that are asked for.
#pragma once

#include "sources/parquet/footer.h"
#include "sources/parquet/options.h"

// What the column readers of one file and one thread share.
typedef struct {
    Ctx *ctx;
    const Footer *footer;
    ReadOptions options; // with the calendar of this file
    File file;
    Buffer staging; // compressed bytes, on their way into a column's own buffer
    Compressor compressor;
    int64_t loading_nanoseconds; // spent on reading and decompressing
    FileRangeList *started;      // optional: gets the chunks that are started, in ctx->arena
} PageSource;

Status page_source_open(Ctx *ctx, const Footer *footer, ReadOptions options, PageSource *out);
void PageSource_cleanup(PageSource *source);

static inline Status raise_damaged(const PageSource *source, const char *problem) {
    return raise_unreadable(source->ctx, source->footer->file.path, problem);
}

typedef struct {
    PageKind kind;
    int64_t offset; // of its body
    size_t stored_size, size;
    size_t value_count; // NULLs too
    ValueEncoding encoding;
    ValueEncoding definition_encoding, repetition_encoding; // PAGE_DATA
    size_t definition_size, repetition_size; // PAGE_DATA_V2, which never compresses levels
    bool is_compressed, has_checksum;
    uint32_t checksum; // of the stored body
} PageHeader;

enum { PAGE_LOOKAHEAD = 256 };

typedef struct {
    PageSource *source;
    Codec codec;
    int64_t offset; // of the next header
    // Reading a page also fetches the bytes after it, which saves a system call for each header.
    int64_t ahead_offset;
    size_t ahead_size;
    uint8_t ahead[PAGE_LOOKAHEAD];
} PageCursor;

Status page_cursor_start(PageSource *source, const ColumnChunk *chunk, PageCursor *out);
Status page_next_header(PageCursor *cursor, PageHeader *out);
// Puts a page's plain bytes somewhere in `memory`. A dictionary's are at its start.
Status page_load(PageCursor *cursor, const PageHeader *header, Buffer *memory, Str *out);
