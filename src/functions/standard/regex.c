// Substrait's regular expressions, which are ICU's where Spark's are Java's.
#include "functions/standard/options.h"
#include "functions/strings/common.h"

#include <unicode/uregex.h>

// In ICU's steps, each of which is about a millisecond of backtracking on one text.
enum { MOST_STEPS = 10000 };

typedef struct {
    URegularExpression *regex; // or NULL
    Text pattern;              // what it was compiled from
    UText subject;
    Str text;
    size_t start, end; // of the match
    UErrorCode status; // once it is a failure, ICU's calls do nothing
} Search;

static void search_close(void *object) {
    Search *search = object;
    if (search->regex)
        uregex_close(search->regex);
    utext_close(&search->subject);
}

static Status prepare_search(Call *call) {
    Arena *arena = call->ctx->arena;
    call->state = NEW(arena, Search, .pattern = {arena}, .subject = UTEXT_INITIALIZER);
    arena_defer(arena, search_close, call->state);
    return OK;
}

static void search_compile(Row row, Search *search, Str pattern) {
    uint32_t flags =
        (row_chose(row, OPTION_CASE_SENSITIVITY, CHOICE_CASE_INSENSITIVE) ? UREGEX_CASE_INSENSITIVE
                                                                          : 0) |
        (row_chose(row, OPTION_MULTILINE, CHOICE_MULTILINE_ENABLED) ? UREGEX_MULTILINE : 0) |
        (row_chose(row, OPTION_DOTALL, CHOICE_DOTALL_ENABLED) ? UREGEX_DOTALL : 0);
    if (search->regex)
        uregex_close(search->regex);
    search->pattern.length = 0;
    text_append(&search->pattern, pattern);
    Utf16 units = utf8_to_utf16(row.call->scratch, pattern.length > 0 ? pattern : STR("(?:)"));
    search->regex = uregex_open(units.units, units.length, flags, NULL, &search->status);
    uregex_setTimeLimit(search->regex, MOST_STEPS, &search->status);
}

// Searches the first argument for the second, from the character at `position`.
static Search *search_begin(Row row, int64_t position) {
    Search *search = row.call->state;
    search->status = position < 1 ? U_INDEX_OUTOFBOUNDS_ERROR : U_ZERO_ERROR;
    Str pattern = arg_str(row, 1), text = arg_str(row, 0);
    if (!search->regex || !str_equal(pattern, text_str(&search->pattern)))
        search_compile(row, search, pattern);
    search->text = text;
    search->start = search->end = utf8_offset(text, (size_t)MAX(position, 1) - 1);
    utext_openUTF8(&search->subject, text.data, (int64_t)text.length, &search->status);
    uregex_setUText(search->regex, &search->subject, &search->status);
    uregex_reset64(search->regex, (int64_t)search->start, &search->status);
    return search;
}

// Moves on by `count` matches.
static bool search_next(Search *search, int64_t count) {
    if (count < 1)
        search->status = U_INDEX_OUTOFBOUNDS_ERROR;
    for (; count > 0; count--)
        if (!uregex_findNext(search->regex, &search->status))
            return false;
    search->start = (size_t)uregex_start64(search->regex, 0, &search->status);
    search->end = (size_t)uregex_end64(search->regex, 0, &search->status);
    return U_SUCCESS(search->status);
}

// Empty for a group that took no part.
static Str search_group(Search *search, int64_t group) {
    int32_t number = (int32_t)MAX(MIN(group, INT32_MAX), -1);
    int64_t start = uregex_start64(search->regex, number, &search->status);
    int64_t end = uregex_end64(search->regex, number, &search->status);
    return U_FAILURE(search->status) || start < 0
               ? STR("")
               : str_slice(search->text, (size_t)start, (size_t)end);
}

static bool search_end(Row row, const Search *search) {
    if (search->status == U_INDEX_OUTOFBOUNDS_ERROR)
        return row_raise(row, E_INVALID_PARAMETER_VALUE,
                         "A position, an occurrence or a group of `%s` is out of range.",
                         row.call->function->names);
    return U_SUCCESS(search->status) ||
           row_raise(row, E_INVALID_PARAMETER_VALUE__PATTERN,
                     "The regular expression '%.*s' failed with %s.",
                     STR_ARGUMENTS(arg_str(row, 1)), u_errorName(search->status));
}

static bool match_row(Row row) {
    Search *search = search_begin(row, arg_int64(row, 2));
    bool is_found = search_next(search, arg_int64(row, 3));
    put_view(row, is_found ? search_group(search, arg_int64(row, 4)) : STR(""));
    return search_end(row, search);
}

static bool match_all_row(Row row) {
    Search *search = search_begin(row, arg_int64(row, 2));
    Vector *matches = row.call->result->children[0];
    size_t first = matches->count;
    while (search_next(search, 1))
        strings_push(row.call, matches, search_group(search, arg_int64(row, 3)));
    return put_elements_since(row, first) && search_end(row, search);
}

static bool strpos_row(Row row) {
    Search *search = search_begin(row, arg_int64(row, 2));
    bool is_found = search_next(search, arg_int64(row, 3));
    put_int64(row,
              is_found ? (int64_t)utf8_count(str_slice(search->text, 0, search->start)) + 1 : 0);
    return search_end(row, search);
}

static bool count_row(Row row) {
    Search *search = search_begin(row, arg_int64(row, 2));
    int64_t count = 0;
    while (search_next(search, 1))
        count++;
    return put_int64(row, count) && search_end(row, search);
}

static bool split_row(Row row) {
    Search *search = search_begin(row, 1);
    Vector *pieces = row.call->result->children[0];
    size_t first = pieces->count, done = 0;
    for (; search_next(search, 1); done = search->end)
        strings_push(row.call, pieces, str_slice(search->text, done, search->start));
    strings_push(row.call, pieces, str_from(search->text, done));
    return put_elements_since(row, first) && search_end(row, search);
}

// Both \1 and ICU's $1 name a group. Before anything else, a backslash only quotes it.
static bool append_replacement(Row row, Search *search, Str rest) {
    while (rest.length > 0) {
        Str piece = take_character(&rest);
        bool is_mark = rest.length > 0 && (*piece.data == '\\' || *piece.data == '$');
        if (is_mark && ascii_is_digit(*rest.data))
            piece = search_group(search, *take_character(&rest).data - '0');
        else if (is_mark && *piece.data == '\\')
            piece = take_character(&rest);
        if (!row_append(row, piece))
            return false;
    }
    return true;
}

static bool replace_row(Row row) {
    Search *search = search_begin(row, arg_int64(row, 3));
    int64_t occurrence = arg_int64(row, 4); // 0 for all
    size_t done = 0;
    row_text(row);
    for (bool wants_more = true; wants_more && search_next(search, occurrence ? occurrence : 1);) {
        if (!row_append(row, str_slice(search->text, done, search->start)) ||
            !append_replacement(row, search, arg_str(row, 2)))
            return false;
        done = search->end;
        wants_more = occurrence == 0;
    }
    return row_append(row, str_from(search->text, done)) && put_text(row) &&
           search_end(row, search);
}

KERNEL(regexp_match_substring, map_rows, match_row)
KERNEL(regexp_match_substring_all, map_rows, match_all_row)
KERNEL(regexp_strpos, map_rows, strpos_row)
KERNEL(regexp_count_substring, map_rows, count_row)
KERNEL(regexp_string_split, map_rows, split_row)
KERNEL(regexp_replace, map_rows, replace_row)

#define ENTRY(function, more_parameters, result)                                                   \
    {                                                                                              \
        STANDARD(#function, "input text, pattern text" more_parameters, result, 0),                \
            .bind = bind_options, .prepare = prepare_search, .kernel = function                    \
    }

const Function standard_regex_functions[] = {
    ENTRY(regexp_count_substring, ", position bigint", "bigint"),
    ENTRY(regexp_match_substring, ", position bigint, occurrence bigint, group bigint", "text"),
    ENTRY(regexp_match_substring_all, ", position bigint, group bigint", "array<text>"),
    ENTRY(regexp_replace, ", replacement text, position bigint, occurrence bigint", "text"),
    ENTRY(regexp_string_split, "", "array<text>"),
    ENTRY(regexp_strpos, ", position bigint, occurrence bigint", "bigint"),
    {0},
};
