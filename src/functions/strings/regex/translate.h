// Translates a regular expression from Java's syntax and meaning to PCRE2's.
#pragma once

#include "base/context.h"

typedef struct {
    bool ignores_case; // as if it began with (?iu)
    // The result is for ASCII text alone, and is compiled without PCRE2_UTF, which is faster.
    bool ascii_text;
    // Spells out lookbehinds, for when PCRE2 has refused one whose length varies.
    bool emulates_lookbehind;
} RegexOptions;

typedef struct {
    Str pattern;
    size_t group_count;
    Str literal; // what it matches, if that is one fixed string; else empty
} Translation;

// Raises INVALID_PARAMETER_VALUE.PATTERN for what Java would refuse.
Status java_regex_translate(Ctx *ctx, Arena *arena, Str source, RegexOptions options,
                            Translation *out);
