// Whether and where one string occurs in another.
#include "functions/strings/searcher.h"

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

static Status bind_starts_with(Binding *binding) {
    if (binding->arguments[0].type->collation)
        binding_own_function(binding)->role = ROLE_NONE;
    return bind_searchable(binding);
}

const Function string_search_functions[] = {
    {.names = "contains",
     .signature = "(str string, part string) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_searchable,
     .kernel = contains,
     .doc = "Whether `part` occurs in `str`.",
     .example = {"contains('firesteel', 'rest')", "true"}},
    {.names = "contains",
     .signature = "(bytes binary, part binary) -> boolean",
     .flags = NEVER_FAILS,
     .kernel = contains},
    {.names = "startswith",
     .signature = "(str string, prefix string) -> boolean",
     .flags = NEVER_FAILS,
     .role = ROLE_STARTS_WITH,
     .bind = bind_starts_with,
     .kernel = starts_with,
     .doc = "Whether `str` begins with `prefix`.",
     .example = {"startswith('firesteel', 'fire')", "true"}},
    {.names = "startswith",
     .signature = "(bytes binary, prefix binary) -> boolean",
     .flags = NEVER_FAILS,
     .kernel = starts_with},
    {.names = "endswith",
     .signature = "(str string, suffix string) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_searchable,
     .kernel = ends_with,
     .doc = "Whether `str` ends with `suffix`.",
     .example = {"endswith('firesteel', 'fire')", "false"}},
    {.names = "endswith",
     .signature = "(bytes binary, suffix binary) -> boolean",
     .flags = NEVER_FAILS,
     .kernel = ends_with},
    {0},
};
