#include "sources/text/transcoder.h"

#include "types/utf8.h"

#include <stdlib.h>
#include <unicode/ucnv.h>

enum { INPUT_SIZE = 64 << 10, PIVOT_UNITS = 4096, MOST_ACCENTS_IN_A_ROW = 3 };

// ---- Names

Status charset_resolve(Ctx *ctx, const char *name, const char **out) {
    *out = NULL;
    if (!name)
        return OK;
    bool is_plain = *name; // ICU would take other punctuation as options, or as a file's path
    for (const char *at = name; *at; at++)
        is_plain &= ascii_is_letter(*at) || ascii_is_digit(*at) || *at == '-' || *at == '_';
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = is_plain ? ucnv_open(name, &status) : NULL;
    if (!converter)
        return raise_error(ctx, E_INVALID_PARAMETER_VALUE__CHARSET,
                           "There is no character set named '%s'.", name);
    if (ucnv_getType(converter) != UCNV_UTF8)
        *out = name_copy(ctx->arena, ucnv_getName(converter, &status));
    ucnv_close(converter);
    return OK;
}

const char *charset_of_head(Str head) {
    if (head.length < 4)
        return NULL;
    if (str_starts_with(head, STR("\xff\xfe\0\0")) || str_starts_with(head, STR("\0\0\xfe\xff")))
        return "UTF-32";
    if (str_starts_with(head, STR("\xff\xfe")) || str_starts_with(head, STR("\xfe\xff")))
        return "UTF-16";
    unsigned zeros = 0;
    for (unsigned i = 0; i < 4; i++)
        zeros = zeros << 1 | (head.data[i] == 0);
    switch (zeros) {
    case 0xe: return "UTF-32BE";
    case 0x7: return "UTF-32LE";
    case 0xa: return "UTF-16BE";
    case 0x5: return "UTF-16LE";
    default: return NULL;
    }
}

// ---- Writing. Java writes big-endian whatever the machine, and a mark only for plain UTF-16.

Str charset_mark(const char *charset) {
    return charset && strcmp(charset, "UTF-16") == 0 ? STR("\xfe\xff") : STR("");
}

Status charset_encode(Ctx *ctx, Arena *arena, const char *charset, Str text, Str *out) {
    *out = text;
    if (!charset || text.length == 0)
        return OK;
    size_t room = 4 * text.length + 16;
    char *bytes = room <= INT32_MAX ? arena_reserve(ctx, arena, room) : NULL;
    if (!bytes)
        return raise_out_of_memory(ctx, room);
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(strcmp(charset, "UTF-16") == 0   ? "UTF-16BE"
                                      : strcmp(charset, "UTF-32") == 0 ? "UTF-32BE"
                                                                       : charset,
                                      &status);
    ucnv_setSubstString(converter, u"?", 1, &status);
    int32_t size = ucnv_fromAlgorithmic(converter, UCNV_UTF8, bytes, (int32_t)room, text.data,
                                        (int32_t)text.length, &status);
    ucnv_close(converter);
    *out = (Str){bytes, (size_t)size};
    return U_SUCCESS(status) ? OK
                             : raise_error(ctx, E_MALFORMED_CHARACTER_CODING,
                                           "The text cannot be written as %s.", charset);
}

// ---- Text that should have been UTF-8

// The first byte from `at` on that is not ASCII, or the length.
INLINE size_t skip_ascii(Str text, size_t at) {
    enum { STRIDE = 32 };
    while (at + STRIDE <= text.length && utf8_is_ascii((Str){text.data + at, STRIDE}))
        at += STRIDE;
    for (; at + 8 <= text.length; at += 8) {
        uint64_t high = load_64(text.data + at) & UTF8_HIGH_BITS;
        if (high)
            return at + (size_t)__builtin_ctzll(high) / 8;
    }
    while (at < text.length && (uint8_t)text.data[at] < 0x80)
        at++;
    return at;
}

size_t charset_find_invalid(Str text) {
    for (size_t at = 0; (at = skip_ascii(text, at)) < text.length;)
        for (size_t start; (start = at) < text.length && (uint8_t)text.data[at] >= 0x80;)
            if (utf8_decode_strictly(text, &at) < 0)
                return start;
    return text.length;
}

// From 0xa0 on, windows-1252 is Unicode. Zero where it has no character.
static uint32_t western_point(char byte) {
    static const uint16_t points[32] = {
        0x20ac, 0,      0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0,      0x017d, 0,      0,      0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0,      0x017e, 0x0178};
    uint8_t value = (uint8_t)byte;
    return value >= 0x80 && value < 0xa0 ? points[value - 0x80] : value;
}

size_t charset_find_foreign(Str text) {
    for (size_t at = 0, start; (start = at) < text.length;) {
        if ((uint8_t)text.data[at] < 0x80) {
            at++;
        } else if (utf8_decode_strictly(text, &at) < 0) {
            for (at = start; at < text.length && (uint8_t)text.data[at] >= 0x80; at++)
                if (!western_point(text.data[at]) || at - start == MOST_ACCENTS_IN_A_ROW)
                    return start;
        }
    }
    return text.length;
}

static size_t put_point(char *out, uint32_t point) {
    int32_t size = 0;
    U8_APPEND_UNSAFE(out, size, point);
    return (size_t)size;
}

size_t charset_repair(Str text, bool is_western, char *out) {
    size_t size = 0;
    for (size_t at = 0, start; (start = at) < text.length;) {
        if ((uint8_t)text.data[at] < 0x80) {
            out[size++] = text.data[at++];
        } else if (utf8_decode_strictly(text, &at) >= 0) {
            memcpy(out + size, text.data + start, at - start);
            size += at - start;
        } else if (is_western) {
            for (at = start; at < text.length && (uint8_t)text.data[at] >= 0x80; at++)
                size += put_point(out + size, western_point(text.data[at]));
        } else {
            size += put_point(out + size, UTF8_REPLACEMENT);
        }
    }
    return size;
}

// ---- Reading

struct Transcoder {
    UConverter *source, *target;
    const char *next, *end; // in `input`
    bool is_last_input, is_done;
    UChar *pivot_next, *pivot_end;
    UChar pivot[PIVOT_UNITS];
    char input[INPUT_SIZE];
};

Status transcoder_new(Ctx *ctx, const char *charset, Transcoder **out) {
    UErrorCode status = U_ZERO_ERROR;
    Transcoder *transcoder = *out = heap_allocate(sizeof *transcoder);
    transcoder->source = ucnv_open(charset, &status);
    transcoder->target = ucnv_open("UTF-8", &status);
    transcoder->pivot_next = transcoder->pivot_end = transcoder->pivot;
    return U_SUCCESS(status) ? OK : raise_out_of_memory(ctx, sizeof *transcoder);
}

void transcoder_free(Transcoder *transcoder) {
    if (!transcoder)
        return;
    ucnv_close(transcoder->source);
    ucnv_close(transcoder->target);
    free(transcoder);
}

Status transcoder_read(Transcoder *transcoder, ByteStream *from, char *into, size_t room,
                       size_t *size) {
    char *next = into;
    while (next < into + room && !transcoder->is_done) {
        if (transcoder->next == transcoder->end && !transcoder->is_last_input) {
            TRY(byte_stream_read(from, transcoder->input, INPUT_SIZE, size));
            transcoder->next = transcoder->input;
            transcoder->end = transcoder->input + *size;
            transcoder->is_last_input = *size < INPUT_SIZE;
        }
        UErrorCode status = U_ZERO_ERROR;
        ucnv_convertEx(transcoder->target, transcoder->source, &next, into + room,
                       &transcoder->next, transcoder->end, transcoder->pivot,
                       &transcoder->pivot_next, &transcoder->pivot_end,
                       transcoder->pivot + PIVOT_UNITS, false, transcoder->is_last_input, &status);
        if (U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR)
            return raise_unreadable(from->ctx, from->file->info.path, "it cannot be decoded");
        transcoder->is_done = transcoder->is_last_input && U_SUCCESS(status);
    }
    *size = (size_t)(next - into);
    return OK;
}
