// Looking for one string within another, under any collation.
#pragma once

#include "functions/strings/common.h"
#include "functions/strings/find.h"

// Bytes of the text. Under a collation, their number need not be the needle's.
typedef struct {
    size_t start, end;
} Found;

// `AUTO(Searcher) searcher = searcher_of(call, text, needle);` where the needle is not empty.
typedef struct {
    Str text, needle;
    CollatorKind kind;
    Utf16 wide; // the text, for ICU
    struct UStringSearch *icu;
} Searcher;

void searcher_open_collated(Searcher *searcher, Call *call);
void searcher_close_collated(Searcher *searcher);
bool searcher_next_collated(Searcher *searcher, size_t from, Found *out);

// Most functions take the spaces off the end of a needle, under a collation that ignores them.
INLINE Str needle_trimmed(const Call *call, Str needle) {
    const char *collation = call->types[0]->collation;
    return unlikely(collation) ? collator_trimmed(collator_of(collation), needle) : needle;
}

// The collation is that of the call's first argument.
INLINE Searcher searcher_of(Call *call, Str text, Str needle) {
    Searcher searcher = {text, needle};
    if (unlikely(call->types[0]->collation))
        searcher_open_collated(&searcher, call);
    return searcher;
}

INLINE void Searcher_cleanup(Searcher *searcher) {
    if (unlikely(searcher->icu))
        searcher_close_collated(searcher);
}

// The first match that starts at or after `from`.
INLINE bool searcher_next(Searcher *searcher, size_t from, Found *out) {
    if (unlikely(searcher->kind != COLLATOR_BINARY))
        return searcher_next_collated(searcher, from, out);
    size_t at = str_find(str_from(searcher->text, from), searcher->needle);
    *out = (Found){from + at, from + at + searcher->needle.length};
    return at != NOT_FOUND;
}

// How many bytes at the start, or the end, of `text` equal the one character; zero if none do.
size_t collated_prefix(const Collator *collator, Str text, Str character);
size_t collated_suffix(const Collator *collator, Str text, Str character);

// The last match that starts before `before`.
bool searcher_previous(Searcher *searcher, size_t before, Found *out);
