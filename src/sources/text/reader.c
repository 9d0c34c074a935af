#include "sources/text/reader.h"

#include "base/warning.h"
#include "encoding/byte_search.h"
#include "types/utf8.h"

enum { BLOCK_SIZE = 512 << 10, PROBE_SIZE = 4096, MOST_BLOCK_BYTES = INT32_MAX - BLOCK_SIZE };

#define BYTE_ORDER_MARK STR("\xef\xbb\xbf")

// ---- Line ends

// Where the first line's end starts, or the length of the text; and in `after`, where it stops.
static size_t find_line_end(const TextOptions *options, Str text, size_t *after) {
    Str line_end = options->line_end;
    if (line_end.length > 0) {
        const char *found = memmem(text.data, text.length, line_end.data, line_end.length);
        *after = found ? (size_t)(found - text.data) + line_end.length : text.length;
        return found ? (size_t)(found - text.data) : text.length;
    }
    size_t at = stops_find((Stops){'\n', '\r', '\r'}, text, 0);
    bool is_pair = at + 1 < text.length && text.data[at] == '\r' && text.data[at + 1] == '\n';
    *after = MIN(at + 1 + is_pair, text.length);
    return at;
}

Str text_take_line(const TextOptions *options, Str *lines) {
    size_t after;
    Str line = {lines->data, find_line_end(options, *lines, &after)};
    *lines = str_slice(*lines, after, lines->length);
    return line;
}

// The size of the lines that are whole, whatever may follow the text.
static size_t whole_lines_size(const TextOptions *options, Str text) {
    size_t size = 0;
    if (options->line_end.length > 0) { // it may overlap itself, so it is sought from the front
        for (size_t after;; size += after)
            if (find_line_end(options, str_slice(text, size, text.length), &after) ==
                text.length - size)
                return size;
    }
    size = text.length - str_ends_with(text, STR("\r"));
    while (size > 0 && text.data[size - 1] != '\n' && text.data[size - 1] != '\r')
        size--;
    return size;
}

// Where the first line that begins after `offset` does, or `limit` if that comes first.
static Status find_line_start(TextReader *reader, int64_t offset, int64_t limit, int64_t *out) {
    int64_t overlap = (int64_t)MAX(reader->options->line_end.length, 1);
    int64_t from = MAX(offset - overlap + 1, 0), file_size = reader->file.info.size;
    *out = limit;
    for (int64_t step = PROBE_SIZE; from < limit; step = BLOCK_SIZE) {
        size_t size = (size_t)MIN(step + overlap, file_size - from), after;
        TRY(buffer_reserve(reader->ctx, &reader->buffer, size, 0));
        TRY(file_read(reader->ctx, &reader->file, from, size, reader->buffer.data));
        size_t at = find_line_end(reader->options, (Str){reader->buffer.data, size}, &after);
        if (at < MIN(size, (size_t)step)) {
            *out = MIN(from + (int64_t)after, limit);
            break;
        }
        from += step;
    }
    return OK;
}

// ---- Pieces

static void close_piece(TextReader *reader) {
    byte_stream_close(&reader->bytes);
    transcoder_free(reader->transcoder);
    file_close(&reader->file);
    *reader = (TextReader){reader->ctx, reader->options, .buffer = reader->buffer,
                           .is_quiet = reader->is_quiet};
}

void TextReader_cleanup(TextReader *reader) {
    close_piece(reader);
    buffer_free(&reader->buffer);
}

static Status detect_unicode(const ByteStream *unread, const char **charset) {
    ByteStream bytes = *unread;
    char head[4];
    size_t size;
    Status status = byte_stream_read(&bytes, head, sizeof head, &size);
    byte_stream_close(&bytes);
    *charset = status == OK ? charset_of_head((Str){head, size}) : NULL;
    return status;
}

Status text_reader_begin(TextReader *reader, FilePiece piece) {
    const FileInfo *file = &piece.file->info;
    close_piece(reader);
    reader->piece = piece;
    TRY(file_open_listed(reader->ctx, file, &reader->file));
    int64_t start = 0, end = file->size;
    if (piece.start > 0)
        TRY(find_line_start(reader, piece.start, MIN(piece.end + 1, file->size), &start));
    if (start > piece.end)
        end = start;
    else if (piece.end < file->size)
        TRY(find_line_start(reader, piece.end, file->size, &end));
    file_expect(&reader->file, (FileRangeList){&(FileRange){start, end - start}, 1}, true);
    reader->bytes =
        (ByteStream){reader->ctx, &reader->file, stream_codec_of_path(file->path), start, end};
    const char *charset = reader->options->charset;
    if (!charset && reader->options->detects_unicode)
        TRY(detect_unicode(&reader->bytes, &charset));
    return charset ? transcoder_new(reader->ctx, charset, &reader->transcoder) : OK;
}

// ---- Blocks

static Str buffered(const TextReader *reader) { return (Str){reader->buffer.data, reader->filled}; }

// The buffer doubles for a long line, so that searching it again stays linear.
static Status read_more(TextReader *reader) {
    Ctx *ctx = reader->ctx;
    if (reader->filled >= MOST_BLOCK_BYTES)
        return raise_unreadable(ctx, reader->file.info.path, "a record is longer than 2 GB");
    size_t room = MIN(MAX(BLOCK_SIZE, reader->filled), MOST_BLOCK_BYTES - reader->filled), size;
    TRY(check_limits(ctx));
    TRY(buffer_reserve(ctx, &reader->buffer, reader->filled + room, reader->filled));
    char *into = (char *)reader->buffer.data + reader->filled;
    TRY(reader->transcoder ? transcoder_read(reader->transcoder, &reader->bytes, into, room, &size)
                           : byte_stream_read(&reader->bytes, into, room, &size));
    bool is_start = reader->piece.start == 0 && reader->offset == 0 && reader->filled == 0;
    reader->is_last = size < room;
    if (is_start && !reader->options->keeps_mark &&
        str_starts_with((Str){into, size}, BYTE_ORDER_MARK))
        memmove(into, into + BYTE_ORDER_MARK.length, size -= BYTE_ORDER_MARK.length);
    reader->filled += size;
    return OK;
}

static Status warn_of_bytes(TextReader *reader, size_t invalid) {
    Ctx *ctx = reader->ctx;
    const char *path = reader->file.info.path;
    const char *wide =
        reader->piece.start == 0 && reader->offset == 0 ? charset_of_head(reader->block) : NULL;
    if (reader->is_quiet || reader->has_warned || (!wide && invalid == reader->block.length))
        return OK;
    reader->has_warned = true;
    if (wide)
        return warn(ctx,
                    "%s is %s text, but is read as UTF-8. Set the options encoding=%s and "
                    "multiLine=true, or autoDetect=true.",
                    path, wide, wide);
    return warn(ctx,
                "%s is not valid UTF-8, so some of its characters are lost. If it was saved on "
                "Windows, set the option encoding=windows-1252 (cp1252), or autoDetect=true.",
                path);
}

static Status check_western(const TextReader *reader) {
    size_t foreign = charset_find_foreign(reader->block);
    if (foreign == reader->block.length || reader->is_quiet)
        return OK;
    error_set(reader->ctx, (Origin){0}, E_MALFORMED_CHARACTER_CODING,
              "The encoding is ambiguous: the text is not UTF-8, and does not look like "
              "windows-1252. Name it with the option `encoding`.");
    return text_reader_blame(reader, reader->block.data + foreign);
}

static Status repair_block(TextReader *reader) {
    Str block = reader->block, tail = str_slice(buffered(reader), block.length, reader->filled);
    bool is_western = reader->options->detects_western;
    size_t invalid = charset_find_invalid(block);
    if (!is_western)
        TRY(warn_of_bytes(reader, invalid));
    if (likely(invalid == block.length) || reader->options->keeps_invalid)
        return OK;
    if (is_western)
        TRY(check_western(reader));
    Buffer repaired = {0};
    TRY(buffer_reserve(reader->ctx, &repaired, 3 * block.length + tail.length, 0));
    size_t size = charset_repair(block, is_western, repaired.data);
    copy_bytes((char *)repaired.data + size, tail.data, tail.length);
    buffer_free(&reader->buffer);
    reader->buffer = repaired;
    reader->filled = size + tail.length;
    reader->block = (Str){repaired.data, size};
    return size <= INT32_MAX ? OK
                             : raise_unreadable(reader->ctx, reader->file.info.path,
                                                "a record is longer than 2 GB");
}

static Status read_block(TextReader *reader, bool wants_all, Str *out) {
    size_t kept = reader->kept, used = reader->block.length - kept, size = 0;
    if (used > 0)
        memmove(reader->buffer.data, reader->block.data + used, reader->filled -= used);
    reader->offset += (int64_t)used;
    reader->kept = 0;
    while (!reader->is_last && size <= kept) {
        TRY(read_more(reader));
        size = wants_all ? 0 : whole_lines_size(reader->options, buffered(reader));
    }
    reader->block = (Str){reader->buffer.data, reader->is_last ? reader->filled : size};
    if (reader->options->repairs && !reader->transcoder)
        TRY(repair_block(reader));
    *out = reader->block;
    return OK;
}

Status text_reader_next(TextReader *reader, Str *out) { return read_block(reader, false, out); }
Status text_reader_all(TextReader *reader, Str *out) { return read_block(reader, true, out); }
void text_reader_keep(TextReader *reader, size_t size) { reader->kept = size; }

// ---- Places

typedef struct {
    int64_t line, column;
} Place;

static void pass_text(const TextOptions *options, Str text, Place *place) {
    while (text.length > 0) {
        Str line = text_take_line(options, &text);
        bool has_end = text.data > line.data + line.length;
        place->line += has_end;
        place->column = has_end ? 1 : place->column + (int64_t)utf8_count(line);
    }
}

static Status pass_piece(const TextReader *reader, FilePiece piece, int64_t size, Place *place) {
    Ctx ctx = *reader->ctx; // the error that is being located must stay
    AUTO(TextReader) again = {&ctx, reader->options, .is_quiet = true};
    TRY(text_reader_begin(&again, piece));
    for (Str block = {0}; size > 0 && !again.is_last; size -= (int64_t)block.length) {
        TRY(text_reader_next(&again, &block));
        pass_text(reader->options, (Str){block.data, (size_t)MIN((int64_t)block.length, size)},
                  place);
    }
    return OK;
}

const char *text_reader_place(const TextReader *reader, const char *at) {
    FilePiece piece = reader->piece, earlier = {piece.file, 0, piece.start};
    Place place = {1, 1};
    if ((piece.start > 0 && pass_piece(reader, earlier, INT64_MAX, &place) != OK) ||
        pass_piece(reader, piece, reader->offset, &place) != OK)
        return piece.file->info.path;
    pass_text(reader->options, (Str){reader->block.data, (size_t)(at - reader->block.data)},
              &place);
    return arena_printf(reader->ctx->arena, "%s, line %lld, column %lld", piece.file->info.path,
                        (long long)place.line, (long long)place.column);
}

Status text_reader_blame(const TextReader *reader, const char *at) {
    Ctx *ctx = reader->ctx;
    return raise_as(ctx, ctx->error.exception, ctx->error.condition, "In %s: %s",
                    text_reader_place(reader, at), name_copy(ctx->arena, ctx->error.message));
}
