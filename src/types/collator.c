// Comparing strings under a collation. collation.c has what concerns its name.
#include "types/collator.h"

#include "types/collation.h"
#include "types/utf8.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/ucol.h>
#include <unicode/uiter.h>

// ---- Each thread's collators. There are finitely many names, so none is ever dropped.

typedef struct OpenCollator {
    struct OpenCollator *next;
    char name[COLLATION_NAME_SIZE];
    Collator collator;
} OpenCollator;

static pthread_once_t cache_once = PTHREAD_ONCE_INIT;
static pthread_key_t cache_key;

static void cache_free(void *first) {
    for (OpenCollator *open = first, *next; open; open = next) {
        next = open->next;
        ucol_close(open->collator.icu);
        free(open);
    }
}

static void cache_create(void) {
    if (pthread_key_create(&cache_key, cache_free) != 0)
        abort();
}

static UCollator *icu_open(const CollationTraits *traits) {
    UErrorCode status = U_ZERO_ERROR;
    UCollator *icu = ucol_open(traits->locale, &status);
    UColAttributeValue strength = traits->ignores_accents ? UCOL_PRIMARY
                                  : traits->ignores_case  ? UCOL_SECONDARY
                                                          : UCOL_TERTIARY;
    ucol_setAttribute(icu, UCOL_STRENGTH, strength, &status);
    if (traits->ignores_accents && !traits->ignores_case)
        ucol_setAttribute(icu, UCOL_CASE_LEVEL, UCOL_ON, &status);
    if (U_FAILURE(status)) // the locale is one of ICU's own, so only malloc can have refused
        abort();
    return icu;
}

const Collator *collator_of(const char *collation) {
    static const Collator binary = {0};
    if (!collation || collation_is_indeterminate(collation))
        return &binary;
    pthread_once(&cache_once, cache_create);
    OpenCollator *first = pthread_getspecific(cache_key);
    for (OpenCollator *open = first; open; open = open->next)
        if (strcmp(open->name, collation) == 0)
            return &open->collator;
    OpenCollator *open = heap_allocate(sizeof *open);
    open->next = first;
    if (!collation_parse(collation, &open->collator.traits))
        abort();
    snprintf(open->name, sizeof open->name, "%s", collation);
    if (open->collator.traits.kind == COLLATOR_ICU)
        open->collator.icu = icu_open(&open->collator.traits);
    pthread_setspecific(cache_key, open);
    return &open->collator;
}

// ---- UTF8_LCASE

enum { CAPITAL_DOTTED_I = 0x130, DOT_ABOVE = 0x307, FINAL_SIGMA = 0x3c2, SMALL_SIGMA = 0x3c3 };

int32_t lowercase_next(LowercaseReader *reader) {
    uint32_t point = reader->pending;
    reader->pending = 0;
    if (point != 0)
        return (int32_t)point;
    if (reader->at == reader->text.length)
        return -1;
    point = utf8_decode(reader->text, &reader->at);
    if (point < 0x80)
        return ascii_lower((char)point);
    if (point == CAPITAL_DOTTED_I)
        reader->pending = DOT_ABOVE;
    return point == FINAL_SIGMA ? SMALL_SIGMA : u_tolower((UChar32)point);
}

void lowercase_append(Text *out, Str text) {
    if (utf8_is_ascii(text)) {
        char *room = text_room(out, text.length);
        for (size_t i = 0; i < text.length; i++)
            room[i] = ascii_lower(text.data[i]);
        out->length += text.length;
        return;
    }
    LowercaseReader reader = {text};
    for (int32_t point; (point = lowercase_next(&reader)) >= 0;)
        utf8_append(out, (uint32_t)point);
}

static int lowercase_compare(Str a, Str b) {
    LowercaseReader left = {a}, right = {b};
    for (;;) {
        int32_t first = lowercase_next(&left), second = lowercase_next(&right);
        if (first != second || first < 0)
            return COMPARE(first, second);
    }
}

// ---- Comparing

int collator_compare(const Collator *collator, Str a, Str b) {
    if (collator->traits.kind == COLLATOR_BINARY)
        return str_compare(a, b);
    if (collator->traits.kind == COLLATOR_LOWERCASE)
        return lowercase_compare(a, b);
    UErrorCode status = U_ZERO_ERROR;
    return ucol_strcollUTF8(collator->icu, a.data, (int32_t)a.length, b.data, (int32_t)b.length,
                            &status);
}

int collation_compare(const char *collation, Str a, Str b) {
    const Collator *collator = collator_of(collation);
    return collator_compare(collator, collator_trimmed(collator, a), collator_trimmed(collator, b));
}

static void icu_append_key(Text *key, const UCollator *icu, Str text) {
    UCharIterator characters;
    uiter_setUTF8(&characters, text.data ? text.data : "", (int32_t)text.length);
    uint32_t state[2] = {0};
    int32_t wanted = (int32_t)MIN(4 * text.length + 16, INT32_MAX), written;
    do {
        UErrorCode status = U_ZERO_ERROR;
        uint8_t *room = (uint8_t *)text_room(key, (size_t)wanted);
        written = ucol_nextSortKeyPart(icu, &characters, state, room, wanted, &status);
        key->length += (size_t)written;
    } while (written == wanted);
}

void collation_append_key(Text *key, const char *collation, Str text) {
    const Collator *collator = collator_of(collation);
    text = collator_trimmed(collator, text);
    switch (collator->traits.kind) {
    case COLLATOR_BINARY: text_append(key, text); break;
    case COLLATOR_LOWERCASE: lowercase_append(key, text); break;
    case COLLATOR_ICU: icu_append_key(key, collator->icu, text); break;
    }
}
