#include "functions/strings/searcher.h"

#include <unicode/uchar.h>
#include <unicode/usearch.h>

void searcher_open_collated(Searcher *searcher, Call *call) {
    const Collator *collator = collator_of(call->types[0]->collation);
    searcher->kind = collator->traits.kind;
    if (searcher->kind != COLLATOR_ICU || searcher->text.length == 0)
        return;
    Utf16 needle = utf8_to_utf16(call->scratch, searcher->needle);
    Utf16 text = searcher->wide = utf8_to_utf16(call->scratch, searcher->text);
    UErrorCode status = U_ZERO_ERROR;
    searcher->icu = usearch_openFromCollator(needle.units, needle.length, text.units, text.length,
                                             collator->icu, NULL, &status);
}

void searcher_close_collated(Searcher *searcher) { usearch_close(searcher->icu); }

// ---- UTF8_LCASE

// A match may not end in the middle of a character whose lower case is two.
static bool lowercase_matches_at(const Searcher *searcher, size_t start, Found *out) {
    LowercaseReader text = {searcher->text, start}, needle = {searcher->needle};
    for (int32_t point; (point = lowercase_next(&needle)) >= 0;)
        if (lowercase_next(&text) != point)
            return false;
    *out = (Found){start, text.at};
    return text.pending == 0;
}

// ---- ICU

static int32_t first_unit_from(Utf16 text, size_t offset) {
    int32_t low = 0, high = text.length;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (text.offsets[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool icu_next(Searcher *searcher, size_t from, Found *out) {
    if (from >= searcher->text.length || !searcher->icu)
        return false;
    UErrorCode status = U_ZERO_ERROR;
    Utf16 text = searcher->wide;
    int32_t start = usearch_following(searcher->icu, first_unit_from(text, from), &status);
    if (start == USEARCH_DONE || U_FAILURE(status))
        return false;
    int32_t end = start + usearch_getMatchedLength(searcher->icu);
    *out = (Found){text.offsets[start], text.offsets[MIN(end, text.length)]};
    return out->end > out->start;
}

// ---- Either

bool searcher_next_collated(Searcher *searcher, size_t from, Found *out) {
    if (searcher->kind == COLLATOR_ICU)
        return icu_next(searcher, from, out);
    for (size_t at = from; at < searcher->text.length; utf8_decode(searcher->text, &at))
        if (lowercase_matches_at(searcher, at, out))
            return true;
    return false;
}

bool searcher_previous(Searcher *searcher, size_t before, Found *out) {
    Str text = searcher->text, needle = searcher->needle;
    if (searcher->kind == COLLATOR_BINARY) {
        size_t end = MIN(before + needle.length - 1, text.length);
        size_t at = str_find_last(str_slice(text, 0, end), needle);
        *out = (Found){at, at + needle.length};
        return at != NOT_FOUND;
    }
    if (searcher->kind == COLLATOR_LOWERCASE) {
        while (before > 0)
            if (lowercase_matches_at(searcher, before = utf8_step_back(text, before), out))
                return true;
        return false;
    }
    bool any = false;
    Found next;
    for (size_t from = 0; icu_next(searcher, from, &next) && next.start < before; any = true) {
        *out = next;
        from = utf8_step(text, next.start);
    }
    return any;
}

// ---- Single characters, which may equal a letter together with its combining marks

static bool is_mark_at(Str text, size_t at) {
    return at < text.length && u_getCombiningClass((UChar32)utf8_decode(text, &at)) != 0;
}

size_t collated_prefix(const Collator *collator, Str text, Str character) {
    size_t first = utf8_step(text, 0), end = first;
    while (is_mark_at(text, end))
        end = utf8_step(text, end);
    if (end > first && collator_compare(collator, str_slice(text, 0, end), character) == 0)
        return end;
    return collator_compare(collator, str_slice(text, 0, first), character) == 0 ? first : 0;
}

size_t collated_suffix(const Collator *collator, Str text, Str character) {
    size_t last = utf8_step_back(text, text.length), start = last;
    while (start > 0 && is_mark_at(text, start))
        start = utf8_step_back(text, start);
    if (start < last && collator_compare(collator, str_from(text, start), character) == 0)
        return text.length - start;
    return collator_compare(collator, str_from(text, last), character) == 0 ? text.length - last
                                                                            : 0;
}
