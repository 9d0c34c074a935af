// Reads a text file, or a piece of one, as blocks of whole lines in UTF-8, in bounded memory.
//
// As in Hadoop, a piece from `start` to `end` has the lines that begin after `start` and not after
// `end`, and the first piece has the first line too.
#pragma once

#include "sources/files/table.h"
#include "sources/text/transcoder.h"

typedef struct {
    const char *charset; // from charset_resolve
    Str line_end;        // empty for any of \n, \r\n and \r
    bool is_one_piece;   // records may span lines
    bool keeps_mark;     // a byte order mark is text
    bool repairs;        // what is not UTF-8 becomes U+FFFD, with a warning
    bool keeps_invalid;  // with `repairs`: only warn
    // These two count only without a charset.
    bool detects_unicode; // UTF-16 and UTF-32; the file must be one piece
    bool detects_western; // what is not UTF-8 is windows-1252, or else an error
} TextOptions;

// Reads encoding, charset, lineSep, multiLine and autoDetect; with the last, it looks at the files.
// `repairs` is set.
Status text_options_read(Ctx *ctx, const FileTable *table, TextOptions *out);

// FileFormat members, for a table whose `prepared` begins with its TextOptions.
bool text_is_splittable(const FileTable *table, const FileInfo *file);
Status text_cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out);

// `AUTO(TextReader) reader = {ctx, options};`
typedef struct {
    Ctx *ctx;
    const TextOptions *options;
    FilePiece piece;
    Str block;       // the last one given
    bool is_last;    // nothing follows it
    bool has_warned; // that the piece is not UTF-8
    // The rest is private.
    File file;
    ByteStream bytes;
    Transcoder *transcoder;
    Buffer buffer;
    size_t filled, kept; // bytes in the buffer; those at the block's end to give again
    int64_t offset;      // of the block, in the piece's text
    bool is_quiet;
} TextReader;

static inline FilePiece text_whole_file(const TableFile *file) {
    return (FilePiece){file, 0, file->info.size};
}

Status text_reader_begin(TextReader *reader, FilePiece piece);
// The next lines, with their line ends; empty at the end. They are followed by MEMORY_PADDING, and
// last until the next call.
Status text_reader_next(TextReader *reader, Str *out);
// Makes the next block begin with the last `size` bytes of this one, and have more after them
// unless this one is the last. For a record that goes on.
void text_reader_keep(TextReader *reader, size_t size);
// All the rest as one block, of less than 2 GB.
Status text_reader_all(TextReader *reader, Str *out);
void TextReader_cleanup(TextReader *reader);

// Takes the first line off `lines`, which is not empty, and returns it without its end.
Str text_take_line(const TextOptions *options, Str *lines);

// "PATH, line 3, column 14", for a byte of the last block. It reads the file again to find out.
const char *text_reader_place(const TextReader *reader, const char *at);
// Puts that place before the message of the error that was just raised.
Status text_reader_blame(const TextReader *reader, const char *at);

// Goes through all of a table's text on all threads, as schema inference does.
typedef struct {
    const TextOptions *options;
    void *argument;
    // Reads one piece, and leaves its findings in task->ctx->arena. It may rewind the scratch.
    Status (*visit)(Task *task, void *argument, TextReader *reader, void **findings);
    // Takes each piece's findings in order, unless they are NULL. They are freed afterwards.
    Status (*merge)(Ctx *ctx, void *argument, void *findings);
} TextSurvey;

Status text_survey(Ctx *ctx, const FileTable *table, TextSurvey survey);

// Copies the merged findings to `arena`. It does not return NULL.
typedef void *TextSummary(Arena *arena, void *argument);
// Runs the survey, unless this session has on this topic with the same files, options and settings.
// The summary is shared, and lasts as long as ctx->arena.
Status text_survey_once(Ctx *ctx, const FileTable *table, const char *topic, TextSurvey survey,
                        TextSummary *summarize, void **out);
