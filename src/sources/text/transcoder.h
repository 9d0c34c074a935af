// Text in other character sets, to and from UTF-8.
#pragma once

#include "storage/byte_stream.h"

// ICU's name for it, or NULL for UTF-8 and for no name.
Status charset_resolve(Ctx *ctx, const char *name, const char **out);
// UTF-16 or UTF-32, if a byte order mark or the places of NULs in a file's start say so; or NULL.
const char *charset_of_head(Str head);
// What must begin a file in this character set.
Str charset_mark(const char *charset);
// Without that mark. What the character set lacks becomes a question mark.
Status charset_encode(Ctx *ctx, Arena *arena, const char *charset, Str text, Str *out);
// Writes what stands for each byte that is not UTF-8: U+FFFD, or with `is_western` the byte's
// meaning in windows-1252. `out` has room for three times the text. Returns the size.
size_t charset_repair(Str text, bool is_western, char *out);
// Where the text first stops being UTF-8, or its length.
size_t charset_find_invalid(Str text);
// Where it first looks like neither UTF-8 nor a western language in windows-1252, or its length.
size_t charset_find_foreign(Str text);

typedef struct Transcoder Transcoder;

Status transcoder_new(Ctx *ctx, const char *charset, Transcoder **out);
void transcoder_free(Transcoder *transcoder);
// As byte_stream_read, but gives UTF-8.
Status transcoder_read(Transcoder *transcoder, ByteStream *from, char *into, size_t room,
                       size_t *size);
