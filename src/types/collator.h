// What a collation's name means, for code that does more with one than compare.
#pragma once

#include "base/text.h"

typedef enum { COLLATOR_BINARY, COLLATOR_LOWERCASE, COLLATOR_ICU } CollatorKind;

typedef struct {
    CollatorKind kind;
    bool ignores_case, ignores_accents;
    bool trims;      // _RTRIM: spaces at the end do not count
    char locale[32]; // ICU's name for it; empty for the root
} CollationTraits;

typedef struct {
    CollationTraits traits;
    struct UCollator *icu; // for COLLATOR_ICU
} Collator;

// `collation` is a canonical name, or NULL. The result belongs to the calling thread, so a worker
// asks again for each batch.
const Collator *collator_of(const char *collation);

// The text as the collator compares it: without trailing spaces, if it trims.
static inline Str collator_trimmed(const Collator *collator, Str text) {
    while (collator->traits.trims && text.length > 0 && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}

// Compares them as they are, with any trailing spaces.
int collator_compare(const Collator *collator, Str a, Str b);

// Reads the code points that UTF8_LCASE compares: `LowercaseReader reader = {text};`
typedef struct {
    Str text;
    size_t at;
    uint32_t pending; // the second half of a character whose lower case is two; else zero
} LowercaseReader;

int32_t lowercase_next(LowercaseReader *reader); // -1 at the end
void lowercase_append(Text *out, Str text);

enum { COLLATION_NAME_SIZE = 48 };

// False if there is no such collation.
bool collation_parse(const char *name, CollationTraits *out);
// The canonical name of every collation.
NameList collation_names(Arena *arena);

typedef struct {
    CollationTraits traits;
    const char *language, *country, *icu_version; // in English; NULL where there is none
} CollationDescription;

CollationDescription collation_describe(Arena *arena, const char *collation);
