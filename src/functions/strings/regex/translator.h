// What the two halves of the translator share: its state, and how it reads the source.
#pragma once

#include "functions/strings/regex/translate.h"
#include "types/utf8.h"

#include <unicode/uchar.h>
#include <unicode/uset.h>

// In the order of FLAG_LETTERS.
typedef enum {
    IGNORE_CASE = 1 << 0,
    UNIX_LINES = 1 << 1,
    MULTILINE = 1 << 2,
    DOT_ALL = 1 << 3,
    UNICODE_CASE = 1 << 4,
    COMMENTS = 1 << 5,
    UNICODE_CLASSES = 1 << 6,
} Flag;

#define FLAG_LETTERS "idmsuxU"

enum { END = -1, LAST_POINT = 0x10ffff };

typedef struct {
    Ctx *ctx;
    Arena *arena;
    Str source;
    RegexOptions options;
    Str text; // the source, without \Q and \E
    size_t at;
    unsigned flags;
    size_t group_count, lookbehind_count, highest_reference;
    Text out;
    Text definitions; // of emulated lookbehinds
    Text literal;
    bool is_literal;
} Translator;

typedef USet *Set;

static inline void Set_cleanup(Set *set) { uset_close(*set); }

static inline Status reject(Translator *translator, const char *reason) {
    return raise_as(translator->ctx, EXCEPTION_RUNTIME, E_INVALID_PARAMETER_VALUE__PATTERN,
                    "The regular expression '%.*s' is not valid: %s.",
                    STR_ARGUMENTS(translator->source), reason);
}

// ---- Reading

static inline int32_t next_raw(Translator *translator) {
    return translator->at < translator->text.length
               ? (int32_t)utf8_decode(translator->text, &translator->at)
               : END;
}

// Under (?x), spaces and comments are passed over first.
static inline int32_t peek(Translator *translator) {
    for (bool in_comment = false;;) {
        size_t start = translator->at;
        int32_t c = next_raw(translator);
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r' && c != END);
        if (!(translator->flags & COMMENTS) || !(in_comment || ascii_is_space(c))) {
            translator->at = start;
            return c;
        }
    }
}

static inline int32_t next(Translator *translator) {
    peek(translator);
    return next_raw(translator);
}

static inline bool take(Translator *translator, const char *expected) {
    size_t start = translator->at;
    for (; *expected; expected++)
        if (next(translator) != *expected) {
            translator->at = start;
            return false;
        }
    return true;
}

static inline bool is_among(int32_t c, const char *characters) {
    return c > 0 && c < 0x80 && strchr(characters, c);
}

// Reads from `least` to `most` digits, but none that would take the number past `largest`.
static inline bool take_number(Translator *translator, int8_t radix, size_t least, size_t most,
                               int64_t largest, int32_t *out) {
    size_t count = 0;
    for (*out = 0; count < most; count++) {
        int32_t c = peek(translator), digit = c < 0x80 ? u_digit(c, radix) : -1;
        if (digit < 0 || (int64_t)*out * radix + digit > largest)
            break;
        *out = *out * radix + digit;
        next(translator);
    }
    return count >= least;
}

// What comes before `closer`, which is taken too; NULL if there is none.
static inline const char *take_until(Translator *translator, char closer) {
    Str rest = str_slice(translator->text, translator->at, translator->text.length);
    const char *end = memchr(rest.data, closer, rest.length);
    if (!end)
        return NULL;
    rest.length = (size_t)(end - rest.data);
    translator->at += rest.length + 1;
    return str_copy(translator->arena, rest);
}

// ---- Characters and sets of them, in sets.c

// `letter` followed a backslash, and has been read.
Status regex_parse_escaped_character(Translator *translator, int32_t letter, int32_t *out);
bool regex_is_class_escape(int32_t letter);
Status regex_parse_class_escape(Translator *translator, int32_t letter, USet *set);

// After its [.
Status regex_parse_class(Translator *translator, USet *set);

// With the other cases that the flags ask for.
void regex_add_range(const Translator *translator, USet *set, int32_t first, int32_t last);
