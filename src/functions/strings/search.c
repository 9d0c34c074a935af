// Whether and where one string occurs in another.
#include "functions/strings/searcher.h"
#include "types/collation.h"

// ---- contains, startswith and endswith

typedef enum { ANYWHERE, AT_START, AT_END } Place;

static bool occurs_collated(Call *call, Str text, Str needle, Place place) {
    const Collator *collator = collator_of(call->types[0]->collation);
    text = collator_trimmed(collator, text);
    needle = collator_trimmed(collator, needle);
    if (needle.length == 0)
        return true;
    AUTO(Searcher) searcher = searcher_of(call, text, needle);
    Found found;
    if (place == AT_END)
        return searcher_previous(&searcher, text.length, &found) && found.end == text.length;
    return searcher_next(&searcher, 0, &found) && (place == ANYWHERE || found.start == 0);
}

INLINE bool occurs_row(Row row, Place place) {
    Str text = arg_str(row, 0), needle = arg_str(row, 1);
    if (row.call->types[0]->collation)
        return put_bool(row, occurs_collated(row.call, text, needle, place));
    return put_bool(row, place == AT_START ? str_starts_with(text, needle)
                         : place == AT_END ? str_ends_with(text, needle)
                                           : str_find(text, needle) != NOT_FOUND);
}

INLINE bool contains_row(Row row) { return occurs_row(row, ANYWHERE); }
INLINE bool starts_with_row(Row row) { return occurs_row(row, AT_START); }
INLINE bool ends_with_row(Row row) { return occurs_row(row, AT_END); }

typedef void ColumnTest(const View *views, size_t count, Str needle, uint8_t *found);

INLINE Status map_occurs(Call *call, RowFunction *function, ColumnTest *test) {
    Str needle;
    if (call->types[0]->collation || !constant_str(call, 1, &needle))
        return map_rows(call, function);
    test(call->arguments[0]->data, call->count, needle, call->result->data);
    return OK;
}

KERNEL(contains, map_occurs, contains_row, views_contain)
KERNEL(starts_with, map_occurs, starts_with_row, views_start_with)
KERNEL(ends_with, map_occurs, ends_with_row, views_end_with)

static Status bind_occurs(Binding *binding) {
    binding->nullable |= binding_keep_binary(binding);
    const Type *type = binding->arguments[0].type;
    if (type->collation || type->kind == TYPE_BINARY)
        binding_own_function(binding)->role = ROLE_NONE;
    return bind_searchable(binding);
}

// ---- Positions, which count characters from one

INLINE int32_t position_of(Call *call, Str text, Str needle, size_t skipped) {
    needle = needle_trimmed(call, needle);
    if (needle.length == 0)
        return 1;
    AUTO(Searcher) searcher = searcher_of(call, text, needle);
    Found found;
    if (!searcher_next(&searcher, utf8_offset(text, skipped), &found))
        return 0;
    return (int32_t)utf8_count(str_slice(text, 0, found.start)) + 1;
}

INLINE bool instr_row(Row row) {
    return put_int32(row, position_of(row.call, arg_str(row, 0), arg_str(row, 1), 0));
}

INLINE bool locate_row(Row row) {
    if (arg_is_null(row, 2))
        return put_int32(row, 0);
    if (arg_is_null(row, 0) || arg_is_null(row, 1))
        return put_null(row);
    int32_t start = arg_int32(row, 2);
    return put_int32(
        row,
        start < 1 ? 0 : position_of(row.call, arg_str(row, 1), arg_str(row, 0), (size_t)start - 1));
}

INLINE bool find_in_set_row(Row row) {
    const char *collation = row.call->types[0]->collation;
    Str wanted = arg_str(row, 0), list = arg_str(row, 1);
    for (int32_t position = 1;; position++) {
        size_t comma = str_find(list, STR(","));
        Str item = str_slice(list, 0, MIN(comma, list.length));
        if (collation ? collation_compare(collation, item, wanted) == 0 : str_equal(item, wanted))
            return put_int32(row, position);
        if (comma == NOT_FOUND)
            return put_int32(row, 0);
        list = str_from(list, comma + 1);
    }
}

KERNEL(instr, map_rows, instr_row)
KERNEL(locate, map_rows, locate_row)
KERNEL(find_in_set, map_rows, find_in_set_row)

static Status bind_locate(Binding *binding) {
    binding->nullable = binding->arguments[0].nullable || binding->arguments[1].nullable;
    return bind_searchable(binding);
}

// ---- The parts between delimiters

// Occurrences of the delimiter may overlap.
INLINE bool substring_index_row(Row row) {
    Str text = arg_str(row, 0), delimiter = needle_trimmed(row.call, arg_str(row, 1));
    int32_t count = arg_int32(row, 2);
    if (delimiter.length == 0 || count == 0)
        return put_view(row, STR(""));
    AUTO(Searcher) searcher = searcher_of(row.call, text, delimiter);
    Found found = {text.length};
    if (count < 0) {
        for (; count < 0; count++)
            if (!searcher_previous(&searcher, found.start, &found))
                return put_view(row, text);
        return put_view(row, str_from(text, found.end));
    }
    for (size_t from = 0; count > 0; count--, from = utf8_step(text, found.start))
        if (!searcher_next(&searcher, from, &found))
            return put_view(row, text);
    return put_view(row, str_slice(text, 0, found.start));
}

static int64_t count_parts(Searcher *searcher) {
    int64_t count = 1;
    for (Found found = {0}; searcher_next(searcher, found.end, &found);)
        count++;
    return count;
}

INLINE bool split_part_row(Row row) {
    Str text = arg_str(row, 0), delimiter = needle_trimmed(row.call, arg_str(row, 1));
    int64_t part = arg_int32(row, 2);
    if (part == 0)
        return row_raise(row, E_INVALID_INDEX_OF_ZERO,
                         "`split_part` counts parts from 1, or from -1 at the end, never from 0.");
    if (delimiter.length == 0)
        return put_view(row, part == 1 || part == -1 ? text : STR(""));
    AUTO(Searcher) searcher = searcher_of(row.call, text, delimiter);
    if (part < 0)
        part += count_parts(&searcher) + 1;
    Found found = {0};
    while (part > 1 && searcher_next(&searcher, found.end, &found))
        part--;
    if (part != 1)
        return put_view(row, STR(""));
    size_t start = found.end;
    size_t end = searcher_next(&searcher, start, &found) ? found.start : text.length;
    return put_view(row, str_slice(text, start, end));
}

KERNEL(substring_index, map_rows, substring_index_row)
KERNEL(split_part, map_rows, split_part_row)

const Function string_search_functions[] = {
    {.names = "contains",
     .signature = "(str string, part string) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_occurs,
     .kernel = contains,
     .doc = "Whether `part` occurs in `str`.",
     .example = {"contains('firesteel', 'rest')", "true"}},
    {.names = "startswith",
     .signature = "(str string, prefix string) -> boolean",
     .flags = NEVER_FAILS,
     .role = ROLE_STARTS_WITH,
     .bind = bind_occurs,
     .kernel = starts_with,
     .doc = "Whether `str` begins with `prefix`.",
     .example = {"startswith('firesteel', 'fire')", "true"}},
    {.names = "endswith",
     .signature = "(str string, suffix string) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_occurs,
     .kernel = ends_with,
     .doc = "Whether `str` ends with `suffix`.",
     .example = {"endswith('firesteel', 'fire')", "false"}},
    {.names = "instr",
     .signature = "(str string, part string) -> int",
     .flags = NEVER_FAILS,
     .bind = bind_searchable,
     .kernel = instr,
     .doc = "Where `part` first occurs in `str`, counting from 1; 0 if it does not.",
     .example = {"instr('firesteel', 'e')", "4"}},
    {.names = "locate position",
     .signature = "(part string, str string, start int = 1) -> int",
     .flags = NEVER_FAILS | HANDLES_NULLS,
     .bind = bind_locate,
     .kernel = locate,
     .doc = "Where `part` first occurs in `str` at or after `start`; 0 if it does not.",
     .example = {"locate('e', 'firesteel', 5)", "7"}},
    {.names = "find_in_set",
     .signature = "(str string, list string) -> int",
     .flags = NEVER_FAILS,
     .kernel = find_in_set,
     .doc = "Which item of a comma-separated `list` equals `str`, counting from 1; 0 if none does.",
     .example = {"find_in_set('steel', 'flint,steel,tinder')", "2"}},
    {.names = "substring_index",
     .signature = "(str string, delimiter string, count int) -> string",
     .flags = NEVER_FAILS,
     .bind = bind_searchable,
     .kernel = substring_index,
     .doc =
         "What comes before the `count`th `delimiter`. A negative `count` works from the end, and "
         "gives what comes after.",
     .example = {"substring_index('usr/local/bin', '/', -2)", "local/bin"}},
    {.names = "split_part",
     .signature = "(str string, delimiter string, part int) -> string",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_searchable,
     .kernel = split_part,
     .doc = "One of the parts between delimiters, counting from the end if `part` is negative; "
            "empty if there is no such part.",
     .example = {"split_part('usr/local/bin', '/', 2)", "local"}},
    {0},
};
