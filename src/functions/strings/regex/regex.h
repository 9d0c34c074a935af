// Matching Java's regular expressions, by PCRE2. The work on one text is bounded.
#pragma once

#include "base/context.h"

// Holds the pattern that was last selected. For one thread; it lasts as long as ctx->arena.
typedef struct Regex Regex;

Regex *regex_new(Ctx *ctx, bool ignores_case);
// Costs one comparison if the pattern is the same as before.
Status regex_select(Regex *regex, Str pattern);

size_t regex_group_count(const Regex *regex);
// What the pattern matches, if that is one fixed string; else empty.
Str regex_literal(const Regex *regex);
bool regex_find_group(const Regex *regex, const char *name, size_t *out);

// One pass over a text, from match to match.
typedef struct {
    Regex *regex;
    Str text; // made valid, so not always the one that was given
    bool is_ascii;
    bool failed;          // an error has been raised
    size_t start, end;    // of the match
    size_t next;          // where the next may start
    const size_t *bounds; // the start and end of each group
} Matcher;

Matcher matcher_start(Regex *regex, Arena *scratch, Str text);
// False when there are no more, or it has failed.
bool matcher_next(Matcher *matcher);

// Empty for a group that took no part.
static inline Str matcher_group(const Matcher *matcher, size_t group) {
    if (group == 0)
        return str_slice(matcher->text, matcher->start, matcher->end);
    size_t start = matcher->bounds[2 * group];
    return start == SIZE_MAX ? STR("")
                             : str_slice(matcher->text, start, matcher->bounds[2 * group + 1]);
}
