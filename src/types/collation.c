#include "types/collation.h"

#include "types/collator.h"
#include "types/utf8.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/ucol.h>
#include <unicode/uiter.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

// ---- Names: a family, then any of _CS or _CI, _AS or _AI, and _RTRIM

enum { NAME_SIZE = 48 };

typedef struct {
    char name[NAME_SIZE];
    CollationTraits traits;
} Family;

static const Family fixed_families[] = {
    {"UTF8_BINARY", {COLLATOR_BINARY}},
    {"UTF8_LCASE", {COLLATOR_LOWERCASE, .ignores_case = true}},
    {"UNICODE", {COLLATOR_ICU}},
};

static size_t family_count(void) {
    return COUNT_OF(fixed_families) + (size_t)ucol_countAvailable();
}

// Spark calls a locale language_Script_CTY, and leaves out those with a variant.
static bool family_at(size_t index, Family *out) {
    if (index < COUNT_OF(fixed_families)) {
        *out = fixed_families[index];
        return true;
    }
    const char *locale = ucol_getAvailable((int32_t)(index - COUNT_OF(fixed_families)));
    char language[ULOC_LANG_CAPACITY], script[ULOC_SCRIPT_CAPACITY], variant[NAME_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    uloc_getLanguage(locale, language, sizeof language, &status);
    uloc_getScript(locale, script, sizeof script, &status);
    if (uloc_getVariant(locale, variant, sizeof variant, &status) > 0 || U_FAILURE(status))
        return false;
    const char *country = uloc_getISO3Country(locale);
    *out = (Family){.traits.kind = COLLATOR_ICU};
    snprintf(out->name, sizeof out->name, "%s%s%s%s%s", language, *script ? "_" : "", script,
             *country ? "_" : "", country);
    snprintf(out->traits.locale, sizeof out->traits.locale, "%s", locale);
    return true;
}

static bool take_word(Str *text, Str word) {
    if (text->length < word.length ||
        !str_equal_ignoring_case((Str){text->data, word.length}, word))
        return false;
    *text = str_slice(*text, word.length, text->length);
    return true;
}

static bool parse_modifiers(Str text, CollationTraits *traits) {
    bool may_set_case = traits->kind == COLLATOR_ICU, may_set_accents = may_set_case;
    while (text.length > 0) {
        if (may_set_case &&
            ((traits->ignores_case = take_word(&text, STR("_CI"))) || take_word(&text, STR("_CS"))))
            may_set_case = false;
        else if (may_set_accents && ((traits->ignores_accents = take_word(&text, STR("_AI"))) ||
                                     take_word(&text, STR("_AS"))))
            may_set_accents = false;
        else if (!traits->trims && take_word(&text, STR("_RTRIM")))
            traits->trims = true;
        else
            return false;
    }
    return true;
}

static bool parse_name(const char *name, Family *out) {
    for (size_t i = 0; i < COUNT_OF(fixed_families) || i < family_count(); i++) {
        Str rest = str_of(name);
        if (family_at(i, out) && take_word(&rest, str_of(out->name)) &&
            parse_modifiers(rest, &out->traits))
            return true;
    }
    return false;
}

static const char *canonical_name(Arena *arena, const Family *family) {
    const CollationTraits *traits = &family->traits;
    return arena_printf(arena, "%s%s%s%s", family->name,
                        traits->kind == COLLATOR_ICU && traits->ignores_case ? "_CI" : "",
                        traits->ignores_accents ? "_AI" : "", traits->trims ? "_RTRIM" : "");
}

NameList collation_names(Arena *arena) {
    NameList names = {0};
    Family family;
    for (size_t i = 0; i < family_count(); i++) {
        if (!family_at(i, &family))
            continue;
        for (unsigned form = 0; form < (family.traits.kind == COLLATOR_ICU ? 8 : 2); form++) {
            family.traits.trims = form & 1;
            family.traits.ignores_accents = form & 2;
            family.traits.ignores_case = form & 4;
            list_push(arena, &names, canonical_name(arena, &family));
        }
    }
    return names;
}

Status collation_resolve(Ctx *ctx, const char *name, const char **out) {
    Family family;
    if (parse_name(name, &family)) {
        bool is_default = family.traits.kind == COLLATOR_BINARY && !family.traits.trims;
        *out = is_default ? NULL : canonical_name(ctx->arena, &family);
        return OK;
    }
    NameList nearest = names_nearest(ctx->arena, name, collation_names(ctx->arena), 1);
    return raise_as(ctx, EXCEPTION_SPARK, E_COLLATION_INVALID_NAME,
                    "There is no collation `%s`. Did you mean %s?", name,
                    nearest.count > 0 ? nearest.items[0] : "UTF8_LCASE");
}

bool type_has_indeterminate_collation(const Type *type) {
    FOR_EACH (field, type->fields)
        if (type_has_indeterminate_collation(field->type))
            return true;
    return collation_is_indeterminate(type->collation);
}

Status collation_require_known(Ctx *ctx, Condition condition, const char *what, const Type *type) {
    if (!type_has_indeterminate_collation(type))
        return OK;
    return raise_error(ctx, condition,
                       "`%s` mixes strings of different collations. Choose one with COLLATE.",
                       what);
}

bool collations_agree(const Type *a, const Type *b) {
    if (a->kind == TYPE_STRING && b->kind == TYPE_STRING)
        return a->collation && b->collation ? strcmp(a->collation, b->collation) == 0
                                            : a->collation == b->collation;
    for (size_t i = 0; i < MIN(a->fields.count, b->fields.count); i++)
        if (!collations_agree(type_child(a, i), type_child(b, i)))
            return false;
    return true;
}

// ---- Each thread's collators. There are finitely many names, so none is ever dropped.

typedef struct OpenCollator {
    struct OpenCollator *next;
    char name[NAME_SIZE];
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
    Family family;
    OpenCollator *open = malloc(sizeof *open);
    if (!open || !parse_name(collation, &family))
        abort();
    *open = (OpenCollator){first, .collator.traits = family.traits};
    snprintf(open->name, sizeof open->name, "%s", collation);
    if (family.traits.kind == COLLATOR_ICU)
        open->collator.icu = icu_open(&family.traits);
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

typedef int32_t DisplayName(const char *locale, const char *in, UChar *out, int32_t capacity,
                            UErrorCode *status);

static const char *english_name(Arena *arena, DisplayName *display, const char *locale) {
    UChar name[128];
    char text[4 * COUNT_OF(name)];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = display(locale, "en", name, COUNT_OF(name), &status);
    u_strToUTF8(text, sizeof text, &length, name, length, &status);
    return U_SUCCESS(status) && length > 0 ? str_copy(arena, (Str){text, (size_t)length}) : NULL;
}

CollationDescription collation_describe(Arena *arena, const char *collation) {
    Family family = {0};
    parse_name(collation, &family);
    CollationDescription about = {family.traits};
    if (about.traits.kind == COLLATOR_ICU)
        about.icu_version = U_ICU_VERSION ".0.0";
    if (about.traits.locale[0]) {
        about.language = english_name(arena, uloc_getDisplayLanguage, about.traits.locale);
        about.country = english_name(arena, uloc_getDisplayCountry, about.traits.locale);
    }
    return about;
}
