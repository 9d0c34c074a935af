// Substrait's string functions that Spark lacks, or has with another meaning.
#include "functions/datetime/common.h"
#include "functions/standard/options.h"
#include "functions/strings/common.h"

#include <unicode/uchar.h>

// ---- Letter case. One character always becomes one.

typedef enum { KEEP, LOWER, UPPER, SWAP, FOLD } Change;

static uint32_t change_case(uint32_t point, Change change, bool only_ascii) {
    UChar32 c = (UChar32)point;
    if (change == KEEP || (only_ascii && point >= 0x80))
        return point;
    if (change == FOLD)
        return (uint32_t)u_foldCase(c, U_FOLD_CASE_DEFAULT);
    return (uint32_t)(change == LOWER || (change == SWAP && u_isupper(c)) ? u_tolower(c)
                                                                          : u_toupper(c));
}

typedef struct {
    Change first, rest; // for a word's first character, and its others
    bool by_word;       // otherwise the whole text is one word
    bool spares_articles;
} Recasing;

static bool is_word_character(uint32_t point) { return u_isalnum((UChar32)point) || point == '\''; }

static bool starts_with_article(Str text) {
    size_t end = 0;
    for (size_t next = 0; next < text.length && is_word_character(utf8_decode(text, &next));)
        end = next;
    return words_include("a an the", str_slice(text, 0, end));
}

static bool recase_row(Row row) {
    const Recasing *how = row.call->function->variant;
    bool only_ascii = row_chose(row, OPTION_CHAR_SET, CHOICE_ASCII_ONLY) ||
                      row_chose(row, OPTION_CASE_SENSITIVITY, CHOICE_CASE_INSENSITIVE_ASCII);
    Str text = arg_str(row, 0);
    Text *out = row_text(row);
    bool is_first = true;
    for (size_t at = 0; at < text.length;) {
        is_first &= !(how->spares_articles && is_first && at > 0 &&
                      starts_with_article(str_from(text, at)));
        uint32_t point = utf8_decode(text, &at);
        utf8_append(out, change_case(point, is_first ? how->first : how->rest, only_ascii));
        is_first = how->by_word && !is_word_character(point);
    }
    return put_text(row);
}

// ---- Searching

// Where `part` ends if it starts at `at`, ignoring case; 0 if it does not.
static size_t match_folded(Str text, size_t at, Str part, bool only_ascii) {
    for (size_t next = 0; next < part.length;)
        if (at == text.length || change_case(utf8_decode(text, &at), FOLD, only_ascii) !=
                                     change_case(utf8_decode(part, &next), FOLD, only_ascii))
            return 0;
    return at;
}

// Takes the text up to the first `part`, which is not empty, and that too.
static bool take_until(Row row, Str *text, Str part, Str *before) {
    Choice sensitivity = call_choice(row.call, OPTION_CASE_SENSITIVITY);
    size_t start = 0, end = 0;
    if (sensitivity == NO_CHOICE || sensitivity == CHOICE_CASE_SENSITIVE) {
        const char *found = memmem(text->data, text->length, part.data, part.length);
        start = found ? (size_t)(found - text->data) : 0;
        end = found ? start + part.length : 0;
    } else {
        bool only_ascii = sensitivity == CHOICE_CASE_INSENSITIVE_ASCII;
        while (start < text->length && (end = match_folded(*text, start, part, only_ascii)) == 0)
            start = utf8_step(*text, start);
    }
    *before = str_slice(*text, 0, start);
    *text = str_from(*text, end);
    return end > 0;
}

static bool strpos_row(Row row) {
    Str text = arg_str(row, 0), part = arg_str(row, 1), before = STR("");
    bool is_there = part.length == 0 || take_until(row, &text, part, &before);
    return put_int64(row, is_there ? (int64_t)utf8_count(before) + 1 : 0);
}

static bool count_substring_row(Row row) {
    Str text = arg_str(row, 0), part = arg_str(row, 1), before;
    int64_t count = 0;
    while (part.length > 0 && take_until(row, &text, part, &before))
        count++;
    return put_int64(row, count);
}

static bool replace_row(Row row) {
    Str text = arg_str(row, 0), part = arg_str(row, 1), before;
    row_text(row);
    while (part.length > 0 && take_until(row, &text, part, &before))
        if (!row_append(row, before) || !row_append(row, arg_str(row, 2)))
            return false;
    return row_append(row, text) && put_text(row);
}

static bool split_row(Row row) {
    Vector *pieces = row.call->result->children[0];
    size_t start = pieces->count;
    Str text = arg_str(row, 0), separator = arg_str(row, 1), before;
    while (separator.length > 0 && take_until(row, &text, separator, &before))
        strings_push(row.call, pieces, before);
    strings_push(row.call, pieces, text);
    return put_elements_since(row, start);
}

// ---- Slices and padding

// As in standard SQL, positions before the first count towards the length.
static bool substring_row(Row row) {
    Str text = arg_str(row, 0);
    int64_t start = arg_int32(row, 1), length = arg_int32(row, 2);
    if (start < 0 && row_chose(row, OPTION_NEGATIVE_START, CHOICE_WRAP_FROM_END))
        start += (int64_t)utf8_count(text) + 1;
    return put_view(row, char_substring(row, text, MAX(start, 1), length + MIN(start - 1, 0)));
}

static bool replace_slice_row(Row row) {
    Str text = arg_str(row, 0);
    int64_t start = arg_int64(row, 1), length = arg_int64(row, 2);
    if (start < 1 || start > (int64_t)utf8_count(text) || length < 0)
        return put_null(row);
    size_t cut = utf8_offset(text, (size_t)start - 1);
    Str rest = str_from(text, cut);
    row_text(row);
    return row_append(row, str_slice(text, 0, cut)) && row_append(row, arg_str(row, 3)) &&
           row_append(row, str_from(rest, utf8_offset(rest, (size_t)length))) && put_text(row);
}

static bool center_row(Row row) {
    Str text = arg_str(row, 0), filler = arg_str(row, 2);
    if (utf8_count(filler) != 1)
        return put_domain_error(row, CHOICE_ERROR);
    size_t missing = (size_t)MAX(arg_int32(row, 1) - (int64_t)utf8_count(text), 0);
    size_t before = (missing + row_chose(row, OPTION_PADDING, CHOICE_LEFT)) / 2;
    size_t size = text.length + missing * filler.length;
    char *bytes = row_bytes(row, size), *end = bytes;
    for (size_t i = 0; bytes && i <= missing; i++)
        end = copy_str(end, i == before ? text : filler);
    return bytes && put_view(row, (Str){bytes, size});
}

KERNEL(recase, map_rows, recase_row)
KERNEL(strpos, map_rows, strpos_row)
KERNEL(count_substring, map_rows, count_substring_row)
KERNEL(replace, map_rows, replace_row)
KERNEL(string_split, map_rows, split_row)
KERNEL(substring, map_rows, substring_row)
KERNEL(replace_slice, map_rows, replace_slice_row)
KERNEL(center, map_rows, center_row)

#define ENTRY(function, parameters, result, flags)                                                 \
    { STANDARD(#function, parameters, result, flags), .bind = bind_options, .kernel = function }
#define RECASE(name, ...)                                                                          \
    {                                                                                              \
        STANDARD(name, "input text", "text", 0), .bind = bind_options, .kernel = recase,           \
                                                 .variant = &(const Recasing){__VA_ARGS__},        \
    }

const Function standard_string_functions[] = {
    RECASE("capitalize", UPPER, KEEP),
    RECASE("fold", FOLD, FOLD),
    RECASE("initcap", UPPER, LOWER, .by_word = true),
    RECASE("lower", LOWER, LOWER),
    RECASE("swapcase", SWAP, SWAP),
    RECASE("title", UPPER, KEEP, .by_word = true, .spares_articles = true),
    RECASE("upper", UPPER, UPPER),
    ENTRY(center, "input text, length int, character text", "text", 0),
    ENTRY(count_substring, "input text, substring text", "bigint", NEVER_FAILS),
    ENTRY(replace, "input text, substring text, replacement text", "text", 0),
    ENTRY(replace_slice, "input text, start bigint, length bigint, replacement text", "text",
          ALWAYS_NULLABLE),
    ENTRY(string_split, "input text, separator text", "array<text>", NEVER_FAILS),
    ENTRY(strpos, "input text, substring text", "bigint", NEVER_FAILS),
    ENTRY(substring, "input text, start int, length int", "text", NEVER_FAILS),
    {0},
};
