#include "functions/strings/format_specifier.h"

#include "functions/strings/common.h"
#include "functions/strings/find.h"

Status specifier_reject(Call *call, const Specifier *specifier, const char *reason) {
    return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                    "The format specifier '%.*s' %s.", STR_ARGUMENTS(specifier->source), reason);
}

static const struct {
    const char *conversions;
    const char *flags; // that they allow
    bool has_precision;
} conversion_rules[] = {
    {"bBhHsS", "-<", true},
    {"cCtT", "-<"},
    {"d", "-+ 0,(<"},
    {"oxX", "-#0<"},
    {"eE", "-#+ 0(<", true},
    {"f", FLAG_CHARACTERS, true},
    {"gG", "-+ 0,(<", true},
    {"aA", "-#+ 0<", true},
    {"%", "-"},
    {"n", ""},
};

static unsigned flag_of(char c) {
    const char *flags = FLAG_CHARACTERS, *found = c ? strchr(flags, c) : NULL;
    return found ? 1u << (found - flags) : 0;
}

static bool is_consistent(const Specifier *specifier, char conversion) {
    unsigned flags = specifier->flags, aligning = flags & (FLAG_LEFT | FLAG_ZEROS);
    if (conversion == '\0' || aligning == (FLAG_LEFT | FLAG_ZEROS) ||
        (flags & FLAG_PLUS && flags & FLAG_SPACE) ||
        (specifier->width == ABSENT ? aligning
                                    : conversion == 'n' || specifier->width > INT32_MAX) ||
        specifier->precision > INT32_MAX)
        return false;
    for (size_t i = 0; i < COUNT_OF(conversion_rules); i++) {
        if (!strchr(conversion_rules[i].conversions, conversion))
            continue;
        for (const char *allowed = conversion_rules[i].flags; *allowed; allowed++)
            flags &= ~flag_of(*allowed);
        return flags == 0 && (conversion_rules[i].has_precision || specifier->precision == ABSENT);
    }
    return false;
}

static int64_t take_count(Str *rest) {
    int64_t count = ABSENT;
    for (; rest->length > 0 && ascii_is_digit(*rest->data); take_character(rest))
        count = MIN(MAX(count, 0) * 10 + *rest->data - '0', (int64_t)UINT32_MAX);
    return count;
}

// At its %. `argument` is left zero unless the specifier gives a number.
static Status parse_specifier(Call *call, Str *rest, Specifier *out) {
    const char *start = take_character(rest).data;
    Str numbered = *rest;
    int64_t number = take_count(&numbered);
    bool is_valid = true;
    if (number != ABSENT && str_take_prefix(&numbered, STR("$"))) {
        out->argument = (size_t)number;
        is_valid = number > 0;
        *rest = numbered;
    }
    for (unsigned flag; rest->length > 0 && (flag = flag_of(*rest->data)); take_character(rest)) {
        is_valid &= !(out->flags & flag);
        out->flags |= flag;
    }
    out->width = take_count(rest);
    out->precision = ABSENT;
    if (str_take_prefix(rest, STR(".")))
        is_valid &= (out->precision = take_count(rest)) != ABSENT;
    char conversion = rest->length > 0 ? *take_character(rest).data : '\0';
    out->conversion = ascii_lower(conversion);
    out->is_upper = conversion != out->conversion;
    out->source = (Str){start, (size_t)(rest->data - start)};
    return is_valid && is_consistent(out, conversion) ? OK
                                                      : specifier_reject(call, out, "is not valid");
}

Status specifiers_parse(Call *call, Arena *arena, Str rest, Format *out) {
    *out = (Format){0};
    size_t in_turn = 0, previous = 0;
    for (size_t at; (at = str_find(rest, STR("%"))) != NOT_FOUND;) {
        Specifier specifier = {str_slice(rest, 0, at)};
        rest = str_from(rest, at);
        TRY(parse_specifier(call, &rest, &specifier));
        if (specifier.conversion == '%' || specifier.conversion == 'n') {
            specifier.argument = 0;
        } else {
            if (specifier.flags & FLAG_PREVIOUS || specifier.argument == 0)
                specifier.argument = specifier.flags & FLAG_PREVIOUS ? previous : ++in_turn;
            previous = specifier.argument;
            if (previous == 0 || previous >= call->argument_count)
                return specifier_reject(call, &specifier, "has no argument");
        }
        list_push(arena, &out->specifiers, specifier);
    }
    out->after = rest;
    return OK;
}
