#include "types/collation.h"

#include "types/collator.h"

#include "types/scanner.h"
#include <stdio.h>
#include <unicode/ucol.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

// ---- Names: a family, then any of _CS or _CI, _AS or _AI, and _RTRIM

typedef struct {
    char name[COLLATION_NAME_SIZE];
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
    char language[ULOC_LANG_CAPACITY], script[ULOC_SCRIPT_CAPACITY], variant[COLLATION_NAME_SIZE];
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

static bool parse_modifiers(Scanner in, CollationTraits *traits) {
    bool may_set_case = traits->kind == COLLATOR_ICU, may_set_accents = may_set_case;
    while (!scan_is_done(&in)) {
        if (may_set_case &&
            ((traits->ignores_case = scan_word(&in, STR("_CI"))) || scan_word(&in, STR("_CS"))))
            may_set_case = false;
        else if (may_set_accents && ((traits->ignores_accents = scan_word(&in, STR("_AI"))) ||
                                     scan_word(&in, STR("_AS"))))
            may_set_accents = false;
        else if (!traits->trims && scan_word(&in, STR("_RTRIM")))
            traits->trims = true;
        else
            return false;
    }
    return true;
}

static bool parse_name(const char *name, Family *out) {
    for (size_t i = 0; i < COUNT_OF(fixed_families) || i < family_count(); i++) {
        Scanner in = scanner_of(str_of(name));
        if (family_at(i, out) && scan_word(&in, str_of(out->name)) &&
            parse_modifiers(in, &out->traits))
            return true;
    }
    return false;
}

bool collation_parse(const char *name, CollationTraits *out) {
    Family family = {0};
    bool is_known = parse_name(name, &family);
    *out = family.traits;
    return is_known;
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
    CollationDescription about = {0};
    collation_parse(collation, &about.traits);
    if (about.traits.kind == COLLATOR_ICU)
        about.icu_version = U_ICU_VERSION ".0.0";
    if (about.traits.locale[0]) {
        about.language = english_name(arena, uloc_getDisplayLanguage, about.traits.locale);
        about.country = english_name(arena, uloc_getDisplayCountry, about.traits.locale);
    }
    return about;
}
