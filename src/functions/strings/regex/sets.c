// The parts of a Java regular expression that match one character: escapes and classes.
#include "functions/strings/regex/classes.h"
#include "functions/strings/regex/translator.h"

// ---- Escapes that stand for one character

static bool take_utf16_escape(Translator *translator, int32_t *out) {
    if (!take_number(translator, 16, 4, 4, 0xffff, out))
        return false;
    size_t start = translator->at;
    int32_t low;
    if (U16_IS_LEAD(*out) && take(translator, "\\u") &&
        take_number(translator, 16, 4, 4, 0xffff, &low) && U16_IS_TRAIL(low))
        *out = U16_GET_SUPPLEMENTARY(*out, low);
    else
        translator->at = start;
    return true;
}

static bool take_named_character(Translator *translator, int32_t *out) {
    const char *name = take(translator, "{") ? take_until(translator, '}') : NULL;
    UErrorCode status = U_ZERO_ERROR;
    *out = name ? u_charFromName(U_UNICODE_CHAR_NAME, name, &status) : 0;
    return name && U_SUCCESS(status);
}

static bool take_escaped_character(Translator *translator, int32_t letter, int32_t *out) {
    static const char letters[] = "aefnrt", meanings[] = "\a\x1b\f\n\r\t";
    switch (letter) {
    case '0': return take_number(translator, 8, 1, 3, 0xff, out);
    case 'c': *out = next(translator) ^ 64; return *out >= 0;
    case 'N': return take_named_character(translator, out);
    case 'u': return take_utf16_escape(translator, out);
    case 'x':
        if (!take(translator, "{"))
            return take_number(translator, 16, 2, 2, 0xff, out);
        return take_number(translator, 16, 1, SIZE_MAX, LAST_POINT, out) && take(translator, "}");
    default:
        *out = is_among(letter, letters) ? meanings[strchr(letters, letter) - letters] : letter;
        return *out != END && !ascii_is_alphanumeric(*out);
    }
}

Status regex_parse_escaped_character(Translator *translator, int32_t letter, int32_t *out) {
    return take_escaped_character(translator, letter, out)
               ? OK
               : reject(translator, "a backslash starts no escape that Java knows");
}

// ---- Sets

static void add_other_cases(const Translator *translator, USet *set, bool all_of_unicode) {
    if (!(translator->flags & IGNORE_CASE))
        return;
    if (all_of_unicode) {
        uset_closeOver(set, USET_CASE_INSENSITIVE);
        uset_removeAllStrings(set);
        return;
    }
    for (UChar32 lower = 'a'; lower <= 'z'; lower++)
        if (uset_contains(set, lower) || uset_contains(set, lower - 32)) {
            uset_add(set, lower);
            uset_add(set, lower - 32);
        }
}

void regex_add_range(const Translator *translator, USet *set, int32_t first, int32_t last) {
    AUTO(Set) range = uset_open(first, last);
    add_other_cases(translator, range, translator->flags & UNICODE_CASE);
    uset_addAll(set, range);
}

bool regex_is_class_escape(int32_t letter) { return is_among(letter, "dDhHpPsSvVwW"); }

Status regex_parse_class_escape(Translator *translator, int32_t letter, USet *set) {
    AUTO(Set) named = uset_openEmpty();
    bool unicode = translator->flags & UNICODE_CLASSES;
    if (!java_class_of_escape(named, (uint32_t)letter | 32, unicode)) {
        char short_name[2] = {0};
        const char *name = short_name;
        if (take(translator, "{"))
            name = take_until(translator, '}');
        else
            short_name[0] = ascii_is_letter(peek(translator)) ? (char)next(translator) : '?';
        if (!name || !java_class_of_property(translator->arena, named, name, unicode))
            return reject(translator, "\\p names no class of characters");
        bool is_ascii = uset_charAt(named, uset_size(named) - 1) < 0x80;
        add_other_cases(translator, named, !is_ascii);
    }
    if (letter < 'a')
        uset_complement(named);
    uset_addAll(set, named);
    return OK;
}

// Whether a hyphen comes next, and has something to join.
static bool take_range_hyphen(Translator *translator) {
    size_t start = translator->at;
    if (take(translator, "-") && !is_among(peek(translator), "[]"))
        return true;
    translator->at = start;
    return false;
}

static Status parse_class_member(Translator *translator, USet *set) {
    int32_t first = next(translator);
    if (first == END)
        return reject(translator, "a [ is not closed");
    if (first == '[')
        return regex_parse_class(translator, set);
    if (first == '\\') {
        int32_t letter = next_raw(translator);
        if (regex_is_class_escape(letter))
            return regex_parse_class_escape(translator, letter, set);
        TRY(regex_parse_escaped_character(translator, letter, &first));
    }
    int32_t last = first;
    if (take_range_hyphen(translator) && (last = next(translator)) == '\\')
        TRY(regex_parse_escaped_character(translator, next_raw(translator), &last));
    if (last < first)
        return reject(translator, "a range of characters runs backwards");
    regex_add_range(translator, set, first, last);
    return OK;
}

// Members are united, then the operands of && intersected, and then ^ applies.
Status regex_parse_class(Translator *translator, USet *set) {
    TRY(check_limits(translator->ctx));
    bool is_negated = take(translator, "^"), has_members = false;
    AUTO(Set) common = uset_open(0, LAST_POINT);
    do {
        AUTO(Set) operand = uset_openEmpty();
        size_t count = 0;
        for (; !(has_members && peek(translator) == ']') && !take(translator, "&&"); count++) {
            TRY(parse_class_member(translator, operand));
            has_members = true;
        }
        if (count > 0)
            uset_retainAll(common, operand);
    } while (!has_members || !take(translator, "]"));
    if (is_negated)
        uset_complement(common);
    uset_addAll(set, common);
    return OK;
}
